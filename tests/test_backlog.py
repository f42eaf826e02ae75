"""`loop run --tasks`: order, going on, budgets and signals."""

import json
import os
import shutil
import signal
import subprocess

import pexpect
import pytest

from geneseed_loop import disk
from tests.backlogs import CALLS_OF_A_TASK, Backlog, states, task
from tests.careless import HAS_SANDBOX
from tests.support import eventually, is_running


@pytest.fixture
def backlog(repo):
    return Backlog(repo)


def children_of(process):
    listing = subprocess.check_output(["ps", "-A", "-o", "pid=", "-o", "ppid="], text=True)
    return [int(pid) for pid, parent in map(str.split, listing.splitlines()) if int(parent) == process.pid]


def test_tasks_start_from_the_work_that_they_come_after(backlog, repo):
    start = repo.head
    backlog.write(task("d", after=["b", "c"]), task("b", after="a"), task("c", after=["a"]), task("a"))
    report = backlog.run("--jobs", "2", "--report", backlog.folder / "report.json")
    last = backlog.loop("d")
    assert report["outcome"] == "done"
    assert report["calls"] == 4 * CALLS_OF_A_TASK
    assert report["cost"] == 4.0
    assert report["tasks"]["d"]["spent"]["cost"] == 1.0
    assert json.loads((backlog.folder / "report.json").read_text())["counts"]["done"] == 4
    assert last.read("d.txt") == "a app b c long other\n"
    assert backlog.loop("c").read("c.txt") == "a app long other\n"
    assert repo.head == start
    assert backlog.loop("a").loop("status", "--json")["status"] == "done"
    assert [row["commit"] for row in last.loop("log", "--json")["iterations"]] == [last.head]
    last.assert_audited()
    assert repo.loop("audit", "main..loop/d", "--json")["commits"] == 4

    for name in "abcd":
        backlog.loop(name).loop("close")
        repo.git("merge", "--no-edit", f"loop/{name}")
    assert not (repo.path / "LOOP.md").exists()
    assert backlog.run()["calls"] == report["calls"]


def test_the_audit_sees_an_unscored_commit_on_the_side_that_was_merged_in(backlog):
    backlog.write(task("a"), task("b"))
    backlog.run("--jobs", "2")
    slipped_in = backlog.loop("b").commit({"slipped.txt": "in\n"})
    backlog.write(task("a"), task("b"), task("c", after=["a", "b"]))
    backlog.run()
    audit = backlog.loop("c").loop("audit", "--json", code=1)
    assert audit["problems"][0]["commit"] == slipped_in


def test_a_conflict_holds_up_one_task_until_the_person_has_merged(backlog, repo):
    backlog.write(task("a", "clashes"), task("b", "clashes"), task("c", after=["a", "b"]), task("d", after=["c"]))
    report = backlog.run("--jobs", "2", code=1)
    assert states(report) == {"a": "done", "b": "done", "c": "error", "d": "held"}
    assert "loop/b conflicts with loop/a in app.txt" in report["tasks"]["c"]["reason"]
    assert backlog.branches() == ["a", "b"]

    for name in "ab":
        backlog.loop(name).loop("close")
        repo.git("merge", "--no-edit", "-X", "theirs", f"loop/{name}")
    backlog.run()
    assert backlog.loop("d").read("app.txt") == "b\n"


def test_a_wait_holds_up_only_what_comes_after_it(backlog):
    backlog.write(task("a", "blocks"), task("b", after=["a"]), task("c"))
    report = backlog.run(code=3)
    assert states(report) == {"a": "waiting", "b": "held", "c": "done"}
    assert report["reason"] == "1 done, 1 waiting, 0 stopped, 1 held up"
    assert backlog.branches() == ["a", "c"]

    backlog.loop("a").decide("ok")
    assert backlog.run()["calls"] == 3 * CALLS_OF_A_TASK
    assert backlog.loop("b").read("other.txt") == "outside\n"


def test_a_task_works_ahead_as_far_as_it_or_the_flag_says(backlog):
    backlog.write(task("a", "blocks"), task("b", "blocks", ahead=5))
    report = backlog.run("--jobs", "2", "--ahead", "0", code=3)
    assert report["tasks"]["a"]["spent"]["calls"] == CALLS_OF_A_TASK - 1
    assert report["tasks"]["b"]["spent"]["calls"] == CALLS_OF_A_TASK


def test_a_run_that_stays_takes_a_verdict_from_elsewhere_and_holds_no_slot_for_the_wait(backlog):
    backlog.write(task("a", "blocks"), task("b", after=["a"]), task("c"))
    run = backlog.spawn("--stay", "--json")
    assert any(line.startswith("c: done") for line in run.stderr)
    backlog.loop("a").decide("ok")
    assert states(backlog.finish(run)) == {"a": "done", "b": "done", "c": "done"}


def test_an_edit_of_a_task_that_has_begun_is_told_and_nothing_is_done_twice(backlog):
    backlog.write(task("a"))
    backlog.run()
    backlog.write(task("b"), task("a", "Write it better"))
    report = backlog.run()
    assert states(report) == {"a": "done", "b": "done"}
    assert "before the edit of `requirement`" in report["tasks"]["a"]["warnings"][0]
    assert len(backlog.calls("a")) == CALLS_OF_A_TASK


@pytest.mark.parametrize("merge", ["--ff-only", "--squash"])
def test_a_task_that_was_finished_by_hand_merged_and_cleared_away_stays_done(backlog, repo, merge):
    backlog.write(task("a", "blocks"), task("b", after=["a"]))
    backlog.run(code=3)
    loop = backlog.loop("a")
    loop.decide("ok")
    loop.loop("run", "--no-sandbox")
    loop.loop("close")
    repo.git("merge", merge, "loop/a")
    repo.git("commit", "--allow-empty", "-m", "Take it in")
    repo.git("worktree", "remove", loop.path)
    repo.git("branch", "-D", "loop/a")
    assert states(backlog.run()) == {"a": "done", "b": "done"}
    assert backlog.branches() == ["b"]
    assert backlog.loop("b").read("b.txt") == "a app long other\n"


def test_finished_work_outlasts_its_worktree_but_not_its_branch(backlog, repo):
    backlog.write(task("a"))
    backlog.run()
    repo.git("worktree", "remove", "--force", backlog.loop("a").path)
    backlog.write(task("a"), task("b", after=["a"]))
    backlog.run()
    repo.git("branch", "-D", "loop/a")
    backlog.write(task("a"), task("c", after=["a"]))
    report = backlog.run(code=1)
    assert states(report) == {"a": "done", "c": "error"}
    assert "restore it: `git branch loop/a " in report["tasks"]["c"]["reason"]
    repo.git("branch", "loop/a", "main")
    assert states(backlog.run(code=1)) == {"a": "done", "c": "error"}


def test_a_task_that_is_rewound_during_the_run_is_finished_again_first(backlog):
    backlog.script("if name == 'b': until((scratch / 'go').exists)")
    backlog.write(task("a"), task("b"), task("c", after=["a"]))
    run = backlog.spawn("--json")
    eventually(lambda: backlog.calls("b"), seconds=120)
    backlog.loop("a").loop("rewind", "0")
    (backlog.folder / "go").touch()
    backlog.finish(run)
    assert backlog.loop("c").read("c.txt") == "a app long other\n"


def test_a_loop_that_was_given_up_is_not_done(backlog, repo):
    backlog.write(task("a", "blocks"), task("b", after=["a"]))
    backlog.run(code=3)
    loop = backlog.loop("a")
    loop.loop("stop")
    assert states(backlog.run(code=4)) == {"a": "stopped", "b": "held"}
    loop.loop("close")
    assert "was closed before it was done" in backlog.run(code=1)["tasks"]["a"]["reason"]
    repo.git("worktree", "remove", "--force", loop.path)
    repo.git("branch", "-D", "loop/a")
    assert states(backlog.run(code=3)) == {"a": "waiting", "b": "held"}


def test_a_name_that_something_else_has_is_refused(backlog, repo):
    repo.git("branch", "loop/a")
    repo.git("update-ref", "refs/remotes/origin/loop/b", "HEAD")
    backlog.loop("c").path.mkdir()
    backlog.write(task("a"), task("b"), task("c"), task("d"))
    report = backlog.run(code=1)
    assert "The branch loop/a is not this task's" in report["tasks"]["a"]["reason"]
    assert "the branch loop/b, here or on a remote" in report["tasks"]["b"]["reason"]
    assert f"remove {backlog.loop('c').path}" in report["tasks"]["c"]["reason"]

    backlog.file = backlog.folder / "other.yaml"
    backlog.write(task("d", "Something else"))
    assert "is not this task's" in backlog.run(code=1)["tasks"]["d"]["reason"]
    backlog.write(task("d"))
    assert backlog.run()["calls"] == 0


def test_the_budgets_are_the_files_across_tasks_and_restarts(backlog):
    backlog.write(task("a"), task("b"), task("c"))
    report = backlog.run("--jobs", "2", "--max-calls", "3", code=4)
    assert states(report) == {"a": "budget", "b": "budget", "c": "budget"}
    assert backlog.branches() == ["a", "b"]
    backlog.run(code=4)
    assert len(backlog.calls()) == 3
    assert backlog.run("--max-calls", "99", "--max-cost", "1.5", code=4)["cost"] == 1.5
    assert backlog.run("--max-cost", "inf")["calls"] == 3 * CALLS_OF_A_TASK

    backlog.write(task("another", maxCalls=1))
    report = backlog.run(code=4)
    assert report["calls"] == 1
    assert "the task's own limit" in report["tasks"]["another"]["reason"]


def test_the_files_time_ends_a_call_of_a_task_that_has_time_of_its_own(backlog):
    backlog.script("time.sleep(600)")
    backlog.write(task("a", maxMinutes=60), task("b"))
    report = backlog.run("--max-minutes", "0.1", code=4)
    assert "0.1 minutes are used" in report["tasks"]["a"]["reason"]
    assert backlog.branches() == ["a"]


def test_a_usage_limit_pauses_every_task_of_that_agent(backlog):
    backlog.script("""
        if name == "a":
            until((scratch / "began").exists)
            sys.exit(print("Try again in 2 hours", file=sys.stderr) or 75)
        (scratch / "began").touch()
        until((scratch / "go").exists)
    """)
    backlog.write(task("a"), task("b"))
    run = backlog.spawn("--jobs", "2")
    assert any(line.startswith("a: paused") for line in run.stdout)
    (backlog.folder / "go").touch()
    assert any(line.startswith("b: paused") for line in run.stdout)
    run.terminate()
    run.communicate()
    assert len(backlog.calls("b")) == 1


@pytest.mark.parametrize(
    ("send", "number"),
    [(os.killpg, signal.SIGINT), (os.kill, signal.SIGTERM), (os.kill, signal.SIGKILL), (os.killpg, signal.SIGKILL)],
)
def test_a_signal_ends_all_agents_and_the_same_command_goes_on(backlog, send, number):
    backlog.script("if node == 'review': time.sleep(600)")
    backlog.write(task("a"), task("b"), task("c", after=["a"]))
    run = backlog.spawn("--jobs", "2", start_new_session=True)
    eventually(lambda: len(backlog.calls()) == 6, seconds=120)
    send(run.pid, number)
    _, errors = run.communicate(timeout=60)
    assert "Traceback" not in errors
    assert ("Nothing is lost" in errors) == (number != signal.SIGKILL)
    eventually(lambda: not any(is_running(call["pid"]) for call in backlog.calls()))

    backlog.script()
    backlog.run("--jobs", "2")
    assert [call["node"] for call in backlog.calls("a")] == ["identify", "apply", "review", "review", "identify"]


@pytest.mark.parametrize("with_workers", [False, True])
def test_a_kill_while_the_worktree_is_made_leaves_the_name_free(backlog, repo, with_workers):
    repo.hook("post-checkout", f"[ -e {backlog.folder}/making ] || {{ touch {backlog.folder}/making; sleep 2; }}")
    backlog.write(task("a"))
    run = backlog.spawn()
    eventually((backlog.folder / "making").exists, seconds=120)
    workers = children_of(run) if with_workers else []
    for pid in (*workers, run.pid):
        os.kill(pid, signal.SIGKILL)
    run.communicate()
    assert backlog.run()["tasks"]["a"]["branch"] == "loop/a"


def test_a_task_whose_process_dies_fails_alone(backlog):
    backlog.script("if name == 'a': time.sleep(600)")
    backlog.write(task("a"), task("b"))
    run = backlog.spawn("--json")
    eventually(backlog.calls, seconds=120)
    [worker] = children_of(run)
    os.kill(worker, signal.SIGKILL)
    assert states(backlog.finish(run, code=1)) == {"a": "error", "b": "done"}


def test_a_failed_push_and_a_missing_proof_are_told(backlog, repo):
    repo.write({".geneseed/loop.yaml": "push: nowhere\n"})
    backlog.write(task("a", test="test -e ../tasks.yaml"))
    report = backlog.run()["tasks"]["a"]
    assert "The push failed" in report["warnings"][0]
    assert "does not pass in a clean checkout" in report["reason"]


def test_a_second_run_of_the_file_is_refused(backlog):
    backlog.script("until((scratch / 'go').exists)")
    backlog.write(task("a"))
    first = backlog.spawn("--json")
    eventually(backlog.calls, seconds=120)
    assert "Another `loop run` is working this task file" in backlog.run(code=1)["error"]
    (backlog.folder / "go").touch()
    assert backlog.finish(first)["calls"] == CALLS_OF_A_TASK


def test_an_agent_that_cannot_work_gets_no_further_worktree(backlog):
    refusal = {"type": "result", "is_error": True, "api_error_status": 401, "result": "Invalid API key"}
    claude = backlog.folder / "bin/claude"
    claude.parent.mkdir()
    claude.write_text(f"#!/bin/sh\necho '{json.dumps(refusal)}'\n")
    claude.chmod(0o755)
    os.environ["PATH"] += f":{claude.parent}"
    backlog.write(task("a", agent="claude"), task("b", agent="claude"), task("c"))
    assert states(backlog.run(code=1)) == {"a": "error", "b": "error", "c": "done"}
    assert backlog.branches() == ["a", "c"]


def test_a_task_sets_what_the_flags_set(backlog, repo):
    repo.git("switch", "-c", "release")
    repo.commit({"released.txt": "yes\n"})
    repo.git("switch", "main")
    (backlog.folder / "asked.md").write_text("\n# Write it\n\nIn full.\n")
    own = {"base": "release", "preset": "aggressive", "test": "echo own", "contracts": "api/*"}
    backlog.write({"name": "a", "template": "plain.json", "requirementFile": "asked.md", **own}, task("b"))
    backlog.run("--jobs", "2", "--contracts", "all/*")
    loop = backlog.loop("a")
    assert loop.state["requirement"] == "# Write it\n\nIn full."
    assert loop.state["preset"] == "aggressive"
    assert loop.state["contracts"] == ["all/*", "api/*"]
    assert "released" in loop.read("a.txt")
    assert "released" not in backlog.loop("b").read("b.txt")
    assert "echo own" in (repo.path / ".git/worktrees/repo-loop-a/loop/a/state.json").read_text()


@pytest.mark.skipif(not HAS_SANDBOX, reason="this machine has no sandbox")
def test_many_at_once_in_the_sandbox_do_not_trip_over_each_other(backlog, repo):
    repo.write({".geneseed/loop.yaml": "prepare: 'true'\npush: true\n"})
    remote = repo.add_remote()
    backlog.flags = []
    backlog.write(*(task(f"t{number}") for number in range(6)))
    assert backlog.run("--jobs", "6")["counts"]["done"] == 6
    assert len(remote.git("branch").splitlines()) == 6


def test_a_clean_checkout_waits_for_a_worktree_that_is_half_made(repo):
    repo.init()
    repo.iterate()
    step = repo.loop("next")["step"]
    with disk.lock(f"{repo.path}/.git/loop-init.lock"):
        repo.write({".git/worktrees/half/commondir": "", ".git/worktrees/half/gitdir": "/nowhere/.git\n"})
        ending = repo.spawn("record", "--step", step, "--outcome", "done", "--advance")
        assert "loop-init.lock" in ending.stderr.readline()
        shutil.rmtree(repo.path / ".git/worktrees/half")
    assert json.loads(ending.communicate()[0])["summary"]["finalProof"]["passed"] == ["test"]


def test_a_terminal_gets_a_table_and_a_summary_in_which_text_stays_text(backlog, repo):
    backlog.script("""
        until((scratch / "go").exists)
        if name == "b":
            say(outcome="error", note="[red]x\\x1b]0;title\\x07")
    """)
    backlog.write(task("a"), task("b"))
    child = pexpect.spawn("loop", backlog.words(), cwd=repo.path, env={**os.environ, "TERM": "xterm"}, encoding="utf-8")
    child.setwinsize(30, 200)
    child.expect("iteration 1: identify", timeout=120)
    (backlog.folder / "go").touch()
    child.expect(pexpect.EOF, timeout=120)
    child.close()
    assert child.exitstatus == 3
    assert "1 done, 1 waiting, 0 stopped (" in child.before
    assert "[red]x" in child.before
    assert "\x1b]" not in child.before
