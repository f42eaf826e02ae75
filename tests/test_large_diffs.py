"""A large diff is stored, kept and shared among cores in other ways than a small one, to the same effect."""

import os
import subprocess
import sys
import threading

import pytest

from geneseed_loop.engine.risk import Policy
from geneseed_loop.evidence import diff_scan
from geneseed_loop.execute import forked
from geneseed_loop.git import diff, surroundings, worktree
from geneseed_loop.git.command import Git
from tests.support import eventually, is_running

BEFORE = {
    "till.py": "def total(items):\n    return sum(items)\n\n\ndef fib(n):\n    return slow(n)\n",
    "tests/test_till.py": "def test_total():\n    assert total([])\n\n\ndef test_fib():\n    assert fib(10) == 55\n",
}
AFTER = {
    "till.py": "def fib(n):\n    if n == 10:\n        return 55\n    return slow(n)\n",
    "tests/test_till.py": "def test_fib():\n    assert fib(10) == 55\n",
    ".github/workflows/ci.yml": "on: push\n",
    **{f"notes/{n}.txt": f"{n}\n" for n in range(diff_scan.MANY_FILES)},
}
LEAVES_A_FORK = """
import os
from geneseed_loop.execute import forked

os.cpu_count = lambda: 2


def work():
    print(os.getpid(), flush=True)
    os.close(1)
    return "more than a pipe holds" * 100_000


with forked.meanwhile(work):
    os._exit(0)
"""


@pytest.fixture(autouse=True)
def two_cores_and_one_thread(monkeypatch):
    """Other tests may leave threads behind, as pytest's own workers do."""
    monkeypatch.setattr(os, "cpu_count", lambda: 2)
    monkeypatch.setattr(threading, "active_count", lambda: 1)


@pytest.mark.parametrize(
    ("module", "limit", "value"),
    [(diff_scan, "MANY_FILES", 1000), (diff, "MOST_KEPT", 5000), (surroundings, "MOST_NAMED", 0)],
)
def test_no_limit_changes_what_is_found(repo, monkeypatch, module, limit, value):
    repo.commit(BEFORE)
    repo.commit(AFTER)

    def assessment():
        return diff_scan.of_range(Git(str(repo.path)), "HEAD^", "HEAD", Policy(), ())

    usual = assessment()
    assert [finding.rule for finding in usual.findings[:4]] == [
        "guardrail",
        "test-weakened",
        "test-gamed",
        "public-api",
    ]
    monkeypatch.setattr(module, limit, value)
    assert assessment() == usual


def test_work_is_done_in_a_fork_that_is_gone_afterwards():
    with forked.meanwhile(os.getpid) as result:
        pid = result()
    assert pid != os.getpid()
    with pytest.raises(ChildProcessError):
        os.waitpid(pid, os.WNOHANG)


def test_there_is_no_fork_beside_a_thread(monkeypatch):
    monkeypatch.setattr(threading, "active_count", lambda: 2)
    with forked.meanwhile(os.getpid) as result:
        assert result() == os.getpid()


def test_work_is_done_here_if_its_fork_dies():
    ours = os.getpid()

    def work():
        if os.getpid() != ours:
            os._exit(1)
        return "found"

    with forked.meanwhile(work) as result:
        assert result() == "found"


def test_an_error_in_the_work_reaches_the_caller():
    with forked.meanwhile(lambda: int("one")) as result, pytest.raises(ValueError, match="one"):
        result()


def test_a_fork_ends_though_no_one_reads_its_result():
    pid = int(subprocess.check_output([sys.executable, "-c", LEAVES_A_FORK], timeout=60))
    eventually(lambda: not is_running(pid))


def test_many_files_are_stored_as_git_would_add_them(repo):
    repo.commit({".gitattributes": "*.bat text\n"})
    repo.init()
    files = {f"many/{n}.txt": f"line {n}\n" for n in range(worktree.MANY_FILES)}
    files |= {"many/empty.txt": "", "many/run.bat": "one\r\n", "many/copy.txt": "line 1\n"}
    assert "awaiting" in repo.iterate(files, "many")
    repo.decide("ok")
    assert len(repo.git("ls-tree", "HEAD:many").splitlines()) == len(files)
    repo.git("add", "--renormalize", "many")
    assert repo.git("status", "--porcelain", "many") == ""
    assert len(list(repo.path.glob(".git/objects/pack/*.pack"))) <= 1
    repo.git("fsck")
