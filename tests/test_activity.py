"""What `status` and `list` say of who is at work on a loop, and of what it has cost."""

import fcntl
import threading
from datetime import UTC, datetime, timedelta

import pytest

from geneseed_loop import disk
from geneseed_loop.runner import lock
from tests.support import Pause, eventually
from tests.test_long_runs import AT_ITS_LIMIT
from tests.test_runner import Agents, report

PRICED_BUT_THE_SECOND = """
plain = say
def say(**answer):
    plain(**answer) if count == 2 else plain(cost=0.25, **answer)
"""


@pytest.fixture
def agent(tmp_path):
    return Agents(tmp_path)


def status(repo):
    return repo.loop("status", "--json")


def assert_shown(repo, activity, words):
    [listed] = repo.loop("list", "--json")["loops"]
    assert listed["activity"] == activity
    assert listed["status"] == "running"
    assert status(repo)["activity"] == activity
    assert repo.loop("list").startswith(activity)
    assert words in repo.loop("list")
    assert words in repo.loop("status")


def test_a_loop_in_a_conversation_is_not_called_abandoned(repo):
    repo.init()
    repo.begin()
    assert status(repo)["activity"] is None
    assert status(repo)["spent"] is None
    assert repo.loop("list").startswith("running")


def test_a_run_works_then_is_killed_and_a_conversation_takes_over(repo, agent):
    repo.init()
    command = agent(PRICED_BUT_THE_SECOND + "if count == 2: time.sleep(60)")
    with repo.spawn("run", "--no-sandbox", "--agent-command", command) as run:
        try:
            eventually(lambda: (agent.folder / "calls").exists() and len(agent.calls()) == 2)
            assert_shown(repo, "working", "1 call, $0.25\n")
            earlier = status(repo)["spent"]["seconds"]
            eventually(lambda: status(repo)["spent"]["seconds"] > earlier)
        finally:
            run.kill()
    eventually(lambda: status(repo)["activity"] != "working")
    assert_shown(repo, "no runner", "1 call, $0.25 + 1 unpriced")
    repo.loop("next")
    assert status(repo)["activity"] is None


def test_a_pause_shows_its_end_for_as_long_as_the_run_lives(repo, agent):
    repo.init()
    with repo.spawn("run", "--no-sandbox", "--agent-command", agent(AT_ITS_LIMIT)) as run:
        try:
            eventually(lambda: status(repo)["pausedUntil"])
            until = datetime.fromisoformat(status(repo)["pausedUntil"])
            assert until > datetime.now(UTC) + timedelta(hours=6)
            assert_shown(repo, "paused", f"Paused until {until:%a %d %b %H:%M}")
        finally:
            run.kill()
    assert status(repo)["activity"] == "no runner"
    assert status(repo)["pausedUntil"] is None


def test_a_spent_budget_is_named_and_an_unpriced_call_leaves_the_rest_known(repo, agent):
    repo.init()
    command = agent(PRICED_BUT_THE_SECOND)
    summary = repo.loop("run", "--no-sandbox", "--agent-command", command, "--max-calls", "3", code=4)
    assert "3 calls, $0.50 + 1 unpriced" in summary
    assert_shown(repo, "budget", "raise --max-calls")
    result = report(repo, command, "--max-calls", "9")
    assert result["cost"] is None
    assert result["knownCost"] == 0.75
    assert result["unpricedCalls"] == 1
    assert result["byNode"]["identify"]["cost"] == 0.5
    assert status(repo)["activity"] is None
    assert status(repo)["spent"]["knownCost"] == 0.75


def test_a_run_that_is_still_starting_is_at_work(repo, agent, tmp_path):
    pause = Pause(tmp_path)
    flags = ("--test", pause.line, "--agent-command", agent(), "--max-calls", "1")
    with repo.spawn("run", "--no-sandbox", "refactor", "Task", *flags), pause:
        [listed] = repo.loop("list", "--json")["loops"]
        assert listed["activity"] == "working"


def test_a_loop_can_wait_and_be_at_work_at_once(repo):
    repo.init()
    repo.block()
    with disk.lock(f"{repo.path}/.git/loop/task/runner"):
        assert status(repo)["status"] == "awaiting"
        assert status(repo)["activity"] == "working"
        assert "loop decide" in repo.loop("status")
        assert "is at work" in repo.loop("list")


def test_a_look_at_the_lock_passes_for_a_runner_with_no_one(repo, agent, monkeypatch):
    monkeypatch.setattr(lock, "ENDING_SECONDS", 0)
    repo.init()
    with open(repo.path / ".git/loop/task/runner", "w") as look:
        fcntl.flock(look, fcntl.LOCK_SH)
        assert status(repo)["activity"] is None
        threading.Timer(0.5, look.close).start()
        assert report(repo, agent())["outcome"] == "done"


def test_the_time_that_a_run_stays_for_a_verdict_is_not_spent_even_if_it_is_interrupted(repo, agent):
    repo.init()
    repo.block()
    with repo.spawn("run", "--no-sandbox", "--stay", "--ahead", "0", "--agent-command", agent()) as run:
        try:
            eventually(lambda: "stays" in status(repo)["doing"], 60)
            seconds = status(repo)["spent"]["seconds"]
            in_the_log = repo.loop("log", "--json")["spent"]["seconds"]
        finally:
            run.terminate()
        run.communicate()
    assert status(repo)["spent"]["seconds"] == seconds
    assert in_the_log == seconds


def test_a_run_that_is_turned_away_leaves_the_loop_its_agent(repo, agent, monkeypatch):
    monkeypatch.setattr(lock, "ENDING_SECONDS", 0)
    repo.init()
    repo.loop("run", "--no-sandbox", "--agent-command", agent(), "--max-calls", "1", code=4)
    with disk.lock(f"{repo.path}/.git/loop/task/runner"):
        assert "Another `loop run`" in repo.error("run", "--no-sandbox", "--agent-command", "false")
    repo.loop("run", "--no-sandbox", "--max-calls", "20")
