"""The engine runs the checks, and its result is the outcome."""

import os
import signal
import sys

import pytest

from tests.support import GREEN_UNLESS_BROKEN, Repo, brick, eventually, is_running, template


def test_a_pass_reported_over_a_red_suite_gets_no_commit(repo):
    repo.init("--test", GREEN_UNLESS_BROKEN)
    base = repo.head
    repo.begin()
    repo.write({"app.txt": "broken here\n"})
    repo.record("pass")
    reply = repo.record("pass")
    assert reply["outcome"] == "fail"
    assert reply["node"] == "apply"
    assert "broken here" in repo.loop("next")["notes"][-1]
    assert repo.head == base
    assert "broken here" not in repo.read("LOOP.md")
    assert "grep" not in repo.read("LOOP.md")


def test_a_tree_that_changed_after_its_check_is_checked_again(repo):
    repo.init("--test", GREEN_UNLESS_BROKEN)
    repo.to_verify({"app.txt": "two\n"})
    repo.write({"app.txt": "broken\n"})
    reply = repo.loop("score", "--diff")
    assert reply["commit"] is False
    assert reply["node"] == "apply"


def test_a_check_that_last_ran_on_another_tree_is_not_named_as_verified(repo):
    wiring = (
        "identify more>lint done>$close; lint pass>apply fail>apply; apply pass>test; test pass>identify fail>$stop"
    )
    repo.init("--test", "true", "--check", "lint=false", graph=template(wiring, "identify lint apply test"))
    step = repo.begin()
    assert step["node"] == "apply"
    assert "lint" in [event.get("check") for event in step["events"]]
    repo.write({"app.txt": "two\n"})
    repo.answer("pass")
    assert repo.trailers()["Loop-Verified"] == "test"


def test_a_reproduction_that_changed_after_it_was_proven_is_proven_again(repo):
    repo.init("--test", GREEN_UNLESS_BROKEN, graph="bugfix")
    base = repo.head
    repo.declare()
    repo.write({"app.txt": "broken\n"})
    assert repo.record("pass")["verify"]
    repo.write({"app.txt": "harmless\n"})
    reply = repo.loop("score", "--diff")
    assert repo.head == base
    assert "no new failure" in reply["refused"]
    assert reply["node"] == "reproduce"


def test_a_reproduction_that_does_not_fail_is_asked_again_twice_then_waits(repo):
    repo.init("--test", "true", graph="bugfix")
    repo.declare()
    for _ in range(2):
        step = repo.answer("pass")
        assert step["node"] == "reproduce"
        assert "no new failure" in step["notes"][-1]
    wait = repo.answer("pass")["awaiting"]
    assert wait["kind"] == "error"


def test_the_loop_cannot_close_while_its_reproduction_is_red(repo):
    repo.init("--test", GREEN_UNLESS_BROKEN, graph="bugfix")
    repo.declare()
    repo.write({"app.txt": "broken\n"})
    repo.answer("pass")
    assert "still red" in repo.record("done")["refused"]
    repo.iterate({"app.txt": "mended\n"})
    assert repo.answer("done")["terminal"] == "$close"


@pytest.fixture
def last_unit(repo):
    """A red reproduction is committed, and the open node changes files on its way to `$close`."""
    wiring = "reproduce pass>identify fail>$stop; identify more>identify done>apply; apply pass>$close"
    repo.init("--test", GREEN_UNLESS_BROKEN, graph=template(wiring, "identify"))
    repo.declare()
    repo.write({"app.txt": "broken\n"})
    repo.answer("pass")
    repo.answer("done")
    repo.declare()
    return repo


def test_a_unit_with_changes_cannot_close_the_loop_while_the_reproduction_is_red(last_unit):
    last_unit.write({"app.txt": "still broken\n"})
    assert "still red" in last_unit.record("pass")["refused"]
    last_unit.write({"app.txt": "mended\n"})
    assert last_unit.answer("pass")["terminal"] == "$close"


@pytest.mark.parametrize("text", ["broken again\n", "broken\n"], ids=["changed", "undone"])
def test_a_fix_that_is_lost_before_its_diff_is_scored_does_not_close_the_loop(last_unit, text):
    base = last_unit.head
    last_unit.write({"app.txt": "mended\n"})
    assert last_unit.record("pass")["verify"]
    last_unit.write({"app.txt": text})
    reply = last_unit.loop("score", "--diff")
    assert last_unit.state["status"] == "running"
    assert last_unit.head == base
    assert "still red" in reply["refused"]


def test_rewinding_past_the_fix_makes_the_reproduction_count_again(repo):
    repo.init("--test", GREEN_UNLESS_BROKEN, graph="bugfix")
    repo.declare()
    repo.write({"app.txt": "broken\n"})
    repo.answer("pass")
    repo.iterate({"app.txt": "mended\n"})
    repo.loop("rewind", "0")
    reply = repo.record("done")
    assert repo.state["status"] == "running"
    assert "still red" in reply["refused"]


def test_a_check_that_cannot_start_is_an_error_and_its_command_can_be_mended(repo):
    repo.init("--test", "test ! -e new.txt || no-such-runner")
    repo.begin("new.txt")
    repo.write({"new.txt": "new\n"})
    wait = repo.answer("pass")["awaiting"]
    assert wait["kind"] == "error"
    assert "not found" in wait["output"]
    repo.loop("resume", "--test", "true")
    assert repo.decide("ok", "--advance")["node"] == "review"


def test_a_time_limit_ends_the_whole_process_group(repo, tmp_path):
    command = f"grep one app.txt && exit; (trap '' TERM; sleep 60) & echo $! > {tmp_path}/pid; sleep 60"
    repo.commit({".geneseed/loop.yaml": f'checks:\n  test:\n    command: "{command}"\n    timeout: 1\n'})
    repo.init("--preset", "balanced")
    repo.begin()
    repo.write({"app.txt": "two\n"})
    step = repo.answer("pass")
    assert step["node"] == "apply"
    assert "ran over" in step["notes"][-1]
    child = int((tmp_path / "pid").read_text())
    eventually(lambda: not is_running(child))


@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGINT, signal.SIGTERM])
def test_reads_answer_during_a_check_and_a_killed_call_leaves_no_orphan(repo, tmp_path, ending):
    pid = tmp_path / "pid"
    hang = f"touch litter.out; sleep 60 & echo $! > {pid}.new; mv {pid}.new {pid}; wait"
    repo.init("--test", f"grep one app.txt || test -e {pid} || {{ {hang}; }}")
    step = repo.begin()["step"]
    repo.write({"app.txt": "two\n"})
    call = ("record", "--step", step, "--outcome", "pass", "--advance")
    with repo.spawn(*call) as process:
        eventually(pid.exists)
        assert repo.loop("next")["node"] == "test"
        assert repo.loop("status", "--json")["status"] == "running"
        process.send_signal(ending)
        _, errors = process.communicate(timeout=20)
        assert "Traceback" not in errors
    child = int(pid.read_text())
    eventually(lambda: not is_running(child))
    assert repo.loop(*call)["node"] == "review"
    repo.answer("pass")
    assert repo.committed_files() == {"LOOP.md", "app.txt"}


def test_what_a_check_leaves_behind_is_left_out(repo):
    repo.init("--test", "echo $$ > report.out")
    repo.iterate()
    repo.iterate()
    assert repo.trailers()["Loop-Iteration"] == "2"
    assert "report.out" not in repo.git("ls-files")


def test_a_check_that_rewrites_tracked_files_is_run_again_on_what_it_made(repo):
    repo.init("--test", "echo formatted > app.txt")
    repo.iterate()
    assert repo.git("show", "HEAD:app.txt") == "formatted"
    assert repo.trailers()["Loop-Verified"] == "test"
    repo.loop("resume", "--test", "echo again >> app.txt")
    repo.begin()
    wait = repo.answer("pass")["awaiting"]
    assert "app.txt changed again" in wait["reason"]


def test_an_edit_in_the_same_second_is_not_tested_from_stale_bytecode(repo):
    repo.commit({"value.py": "X = 0\n"})
    repo.init("--test", f"{sys.executable} -c 'import value; assert value.X < 2'")
    repo.begin("value.py")

    def result_with(value):
        repo.write({"value.py": f"X = {value}\n"})
        os.utime(repo.path / "value.py", (2e9, 2e9))
        events = repo.answer("pass")["events"]
        return events[-1]["result"]

    assert result_with(1) == "pass"
    repo.answer("fail")
    assert result_with(2) == "fail"


def test_a_worktree_is_prepared_once(repo, tmp_path):
    repo.commit({".geneseed/loop.yaml": f"prepare: echo ran >> {tmp_path}/prepared; touch built.out\nprepareReads: []"})
    loop = repo.init_worktree()
    loop.iterate()
    loop.iterate()
    assert (tmp_path / "prepared").read_text() == "ran\n"
    assert "built.out" not in loop.git("ls-files")


def test_a_failed_prepare_can_be_mended_in_the_settings(repo):
    repo.write({".geneseed/loop.yaml": "prepare: echo no network; false\n"})
    refusal = repo.error("init", "--worktree", "--title", "T", "--requirement", "R", "--graph", "feature")
    assert "no network" in refusal
    repo.write({".geneseed/loop.yaml": "prepare: true\n"})
    loop = Repo(f"{repo.path}-loop-t")
    loop.loop("resume")
    assert loop.answer("pass")["node"] == "identify"


def test_context_commands_join_the_prompt_cut_to_size_and_may_fail(repo):
    settings = f"context:\n  big: {sys.executable} -c \"print('x' * 50000, 'END')\"\n  bad: echo sorry; exit 3\n"
    head = brick("identify", outcomes="more, done", context="big, bad, absent")
    repo.commit({".geneseed/loop.yaml": settings, ".geneseed/bricks/identify.md": head})
    repo.init()
    prompt = repo.loop("next")["prompt"]
    assert len(prompt) < 5000
    assert "END" in prompt
    assert "exit 3" in prompt
    assert "sorry" in prompt
    assert "no such command" in prompt


def test_a_file_that_a_check_made_is_work_once_the_agent_edits_it(repo):
    snapshot_test = "mkdir -p snaps; test -e snaps/a || echo new > snaps/a; grep right snaps/a"
    repo.init("--test", f"grep one app.txt || {{ {snapshot_test}; }}")
    repo.begin("snaps", "app.txt")
    repo.write({"app.txt": "two\n"})
    assert repo.answer("pass")["node"] == "apply"
    repo.write({"snaps/a": "right\n"})
    repo.answer("pass")
    repo.answer("pass")
    assert repo.git("show", "HEAD:snaps/a") == "right"


@pytest.mark.parametrize("writes", ["report.out", "app.txt"])
@pytest.mark.parametrize("flags", [(), ("--advance",)])
def test_what_a_context_command_writes_is_not_blamed_on_the_agent(repo, writes, flags):
    head = brick("identify", outcomes="more, done", context="survey")
    settings = f"context:\n  survey: echo surveyed > {writes}\n"
    repo.commit({".geneseed/loop.yaml": settings, ".geneseed/bricks/identify.md": head})
    repo.init()
    repo.loop("next", *flags)
    assert repo.read(writes) == "surveyed\n"
    assert repo.begin()["node"] == "apply"
