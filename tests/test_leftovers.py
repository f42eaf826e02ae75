"""Nothing outlives its step, and no command waits in silence."""

import os
import signal
import subprocess
import sys

import pytest

from geneseed_loop import Loop, disk
from tests.careless import needs_sandbox
from tests.support import Repo, eventually, is_running

# Leaves a child in another group, one that is deaf to SIGTERM, and an orphan in another session.
LITTER = """
import os, signal, time

def leave(prepare):
    reading, writing = os.pipe()
    if os.fork() == 0:
        prepare()
        os.write(writing, b"%d " % os.getpid())
        time.sleep(120)
        os._exit(0)
    return os.read(reading, 20).decode()

def daemon():
    os.setsid()
    if os.fork():
        os._exit(0)

pids = leave(os.setpgrp) + leave(lambda: signal.signal(signal.SIGTERM, signal.SIG_IGN)) + leave(daemon)
print(pids, file=open("pids", "w"), flush=True)
"""
either_way = pytest.mark.parametrize("flags", [pytest.param((), marks=needs_sandbox), ("--no-sandbox",)])


@pytest.fixture
def litter(repo, home):
    repo.commit({".gitignore": "pids\n"})
    (home / "litter.py").write_text(LITTER)
    return f"{sys.executable} -S ~/litter.py"


def pids_in(loop):
    file = loop.path / "pids"
    eventually(lambda: file.exists() and file.read_text())
    return file.read_text().split()


def left_running(loop):
    return list(filter(is_running, pids_in(loop)))


def test_nothing_outlives_a_check_that_ends(repo, litter):
    repo.init("--test", litter)
    assert left_running(repo) == []


def test_nothing_outlives_a_check_that_runs_over_its_time(repo, litter):
    repo.commit({".geneseed/loop.yaml": "checkTimeout: 2"})
    repo.init("--test", f"{litter}; sleep 120")
    assert left_running(repo) == []


@either_way
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGHUP, signal.SIGKILL])
def test_nothing_outlives_a_run_that_is_ended_and_no_lock_stays_taken(repo, litter, flags, number):
    loop = repo.init_worktree()
    loop.begin()
    with loop.spawn("run", *flags, "--agent-command", f"{litter}; sleep 120") as run:
        assert len(left_running(loop)) == 3
        run.send_signal(number)
    # The lock is held until the last of them is gone, so two agents never share the worktree.
    with disk.lock(Loop(loop.path).view().files.runner_lock):
        assert left_running(loop) == []


@pytest.mark.skipif(sys.platform != "linux", reason="it looks into /proc")
def test_a_check_is_given_no_lock(repo):
    repo.commit({".gitignore": "open\n"})
    repo.init("--test", "ls -l /proc/$$/fd/ > open")
    assert "test.log" in repo.read("open")
    assert "/lock" not in repo.read("open")


@pytest.mark.parametrize("feed", [b"", b"other.txt\0"], ids=["unfed", "fed"])
def test_git_keeps_the_lock_of_a_killed_command_and_its_daemon_does_not(repo, home, feed):
    daemon = f"sleep 120 < /dev/null > /dev/null 2>&1 & echo $! > {home}/pids"
    repo.git("config", "filter.slow.clean", f"{daemon}; until [ -f {home}/go ]; do sleep 0.05; done; cat")
    repo.write({".gitattributes": "other.txt filter=slow\n", "other.txt": "changed at length\n"})
    lock = str(home / "lock")
    arguments = ("update-index", "--add", "-z", "--stdin") if feed else ("add", "other.txt")
    command = f"""
from geneseed_loop import disk
from geneseed_loop.git.command import Git
with disk.lock({lock!r}) as lock:
    Git({str(repo.path)!r}, lock)(*{arguments}, feed={feed})
"""

    def is_free():
        with disk.lock(lock, wait=False) as descriptor:
            return descriptor is not None

    with subprocess.Popen([sys.executable, "-c", command]) as process:
        [pid] = pids_in(Repo(home))
        process.kill()
    try:
        assert not is_free()
        (home / "go").touch()
        eventually(is_free)
        assert is_running(pid)
    finally:
        (home / "go").touch()
        os.kill(int(pid), signal.SIGKILL)


def test_a_command_that_waits_for_a_lock_says_so(repo):
    repo.init()
    lock = Loop(repo.path).view().files.lock
    with disk.lock(lock):
        stop = repo.spawn("stop")
        assert os.path.realpath(lock) in stop.stderr.readline()
    stop.communicate()
    assert repo.state["status"] == "stopped"
