"""A killed call, a full disk and calls at once: no commit is lost or doubled."""

import errno
import itertools
import json
import os
import shutil
import subprocess
from functools import partial

import pytest

from geneseed_loop import Loop, LoopError, disk
from tests.night import Night, iteration
from tests.support import Repo, card, eventually

# How a child ends: its call met no fault, met one, or raised what it should not.
UNDISTURBED = 0
DISTURBED = 9
CRASHED = 1
SEAMS = (
    (disk, "write"),
    (os, "replace"),
    (os, "unlink"),
    (subprocess.Popen, "__init__"),
    (subprocess.Popen, "__exit__"),
)


def attempt(call, fault, at):
    """Make a call in a child that meets the fault at its nth write or git call. False if it has fewer."""
    child = os.fork()
    if child:
        _, wait_status = os.waitpid(child, 0)
        status = os.waitstatus_to_exitcode(wait_status)
        assert status in (UNDISTURBED, DISTURBED)
        return status == DISTURBED
    count = itertools.count(1)

    def faulty(real):
        def seam(*args, **kwargs):
            if next(count) >= at:
                fault(real, args)
            return real(*args, **kwargs)

        return seam

    status = CRASHED
    try:
        for owner, name in SEAMS:
            setattr(owner, name, faulty(getattr(owner, name)))
        call()
        status = UNDISTURBED if next(count) <= at else DISTURBED
    except (OSError, LoopError):
        status = DISTURBED
    finally:
        os._exit(status)


def kill(real, args):
    if real.__name__ == "write":
        path, content = args[:2]
        real(path, content[: len(content) // 2])
    os._exit(DISTURBED)


def fill_disk(real, args):
    if real.__name__ == "write":
        raise OSError(errno.ENOSPC, "No space left on device")


def outcome(repo):
    status = Loop(repo.path).next(advance=True)
    return {
        "log": repo.git("log", "--format=%s%n%b%n%T"),
        "set aside": repo.git("for-each-ref", "--format=%(tree)", "refs/loop"),
        "step": status.get("step"),
        "changes": repo.git("status", "--porcelain"),
        "app.txt": repo.read("app.txt"),
    }


def survives(repo, tmp_path, call, fault):
    def copy(name):
        return Repo(shutil.copytree(repo.path, tmp_path / name, symlinks=True))

    undisturbed = copy("undisturbed")
    call(Loop(undisturbed.path))
    expected = outcome(undisturbed)
    for at in itertools.count(1):
        disturbed = copy(f"at-{at}")
        loop = Loop(disturbed.path)
        if not attempt(partial(call, loop), fault, at):
            break
        if loop.status()["status"] != "closed":
            loop.next()
        call(loop)
        assert outcome(disturbed) == expected, f"at seam {at}"
    assert at > 5


@pytest.mark.parametrize("fault", [kill, fill_disk])
@pytest.mark.parametrize("node", ["identify", "apply", "review"])
def test_a_fault_at_every_seam_of_an_iteration_ends_in_the_same_commits(repo, tmp_path, node, fault):
    repo.init()
    if node != "identify":
        repo.begin("app.txt", "new.txt")
        repo.write({"app.txt": "two\n", "new.txt": "new\n"})
    if node == "review":
        repo.answer("pass")
    step = repo.loop("next")["step"]
    answer = {"outcome": "pass"}
    if node == "identify":
        answer = {"outcome": "more", "card": json.loads(card())}

    def record(loop):
        loop.record(step=step, advance=True, note="A note", **answer)

    survives(repo, tmp_path, record, fault)


@pytest.mark.parametrize("verdict", ["ok", "no"])
def test_a_kill_at_every_seam_of_a_verdict_loses_nothing(repo, tmp_path, verdict):
    repo.init()
    repo.begin()
    repo.commit({"other.txt": "committed by the agent\n"})
    repo.write({"app.txt": "two\n", "new.txt": "new\n"})
    repo.answer("pass")
    repo.answer("pass")

    def decide(loop):
        if loop.status()["awaiting"]:
            loop.decide(verdict)
        else:
            loop.next(advance=True)

    survives(repo, tmp_path, decide, kill)


def test_a_kill_at_every_seam_of_closing_closes_once(repo, tmp_path):
    repo.init()
    repo.iterate()
    repo.answer("done")
    survives(repo, tmp_path, Loop.close, kill)


def test_a_call_killed_inside_a_commit_hook_commits_once(repo, tmp_path):
    repo.hook("pre-commit", f"test -e {tmp_path}/inside || {{ touch {tmp_path}/inside; sleep 60; }}")
    repo.init()
    repo.to_verify({"app.txt": "two\n"})
    with repo.spawn("score", "--diff") as process:
        eventually((tmp_path / "inside").exists)
        assert repo.loop("next")["verify"]
        process.kill()
    assert "committed" in repo.loop("score", "--diff")
    assert repo.git("rev-list", "--count", "HEAD") == "2"


def test_many_records_of_one_step_at_once_advance_it_once(repo):
    repo.init()
    repo.begin()
    repo.write({"app.txt": "two\n"})
    step = repo.answer("pass")["step"]
    calls = [repo.spawn("record", "--step", step, "--outcome", "pass", "--advance") for _ in range(12)]
    replies = [json.loads(call.communicate()[0]) for call in calls]
    accepted = [reply for reply in replies if "repeated" not in reply]
    assert len(accepted) == 1
    assert len({reply["step"] for reply in replies}) == 1
    assert repo.git("rev-list", "--count", "HEAD") == "2"


def test_a_kill_at_every_seam_of_a_landing_ends_in_the_same_commits(tmp_path):
    night = Night(tmp_path / "night", iteration("a", card="delete"))
    night.run()
    checks = night.checks
    card_id = night.wait["id"]

    def decide(loop):
        wait = loop.status()["awaiting"]
        if wait and wait["id"] == card_id:
            loop.decide("ok")
        else:
            loop.next(advance=True)

    survives(night.repo, tmp_path, decide, kill)
    assert night.checks == checks


def test_a_kill_at_every_seam_of_working_ahead_commits_nothing_and_loses_no_answer(tmp_path):
    night = Night(tmp_path / "night", iteration("a", card="delete"))
    night.run("--ahead", "0")
    os.environ["TMPDIR"] = str(tmp_path)

    def work_ahead(loop):
        loop.end_rehearsal()
        copy = loop.begin_rehearsal(1)
        step = copy and copy.next_ahead(1)
        while step:
            if step["node"] == "apply":
                Repo(copy.root).write({"app.txt": "ahead\n"})
            copy.record("pass", step=step["step"], advance=True)
            step = copy.next_ahead(1)
        loop.end_rehearsal()

    for at in itertools.count(1):
        repo = Repo(shutil.copytree(night.repo.path, tmp_path / f"at-{at}", symlinks=True))
        loop = Loop(repo.path)
        if not attempt(partial(work_ahead, loop), kill, at):
            break
        assert repo.head == night.repo.head, f"at seam {at}"
        work_ahead(loop)
        loop.decide("ok")
        assert repo.git("show", "HEAD:app.txt") == "ahead", f"at seam {at}"
        assert repo.trailers()["Loop-Verified"] == "test", f"at seam {at}"
        assert len(repo.git("worktree", "list").splitlines()) == 1, f"at seam {at}"
    assert at > 5


def test_a_kill_at_every_seam_of_a_sync_merges_once(repo, tmp_path):
    os.environ.update(GIT_AUTHOR_DATE="2020-01-01T00:00Z", GIT_COMMITTER_DATE="2020-01-01T00:00Z")
    repo.git("switch", "-qc", "side")
    theirs = repo.commit({"new.txt": "new\n"})
    repo.git("switch", "-q", "main")
    repo.init()
    repo.iterate()
    repo.git("branch", "-f", "main", theirs)
    survives(repo, tmp_path, Loop.sync, kill)
