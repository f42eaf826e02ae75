"""`loop run` through usage limits, costly failures and an interrupted start."""

import json
import os
import re
import signal
from datetime import UTC, datetime, timedelta

import pytest

from geneseed_loop import Loop
from tests.support import Repo, eventually
from tests.test_runner import Agents, report

AT_ITS_LIMIT = "print('Try again in ~403 min.', file=sys.stderr); sys.exit(75)"


@pytest.fixture
def agent(tmp_path):
    return Agents(tmp_path)


def ledger_of(repo):
    return next((repo.path / ".git").rglob("ledger.jsonl"))


def test_a_usage_limit_is_slept_through_within_the_time_budget(repo, agent):
    repo.init()
    shown = repo.loop("run", "--no-sandbox", "--agent-command", agent(AT_ITS_LIMIT), "--max-minutes", "0.1", code=4)
    assert len(agent.calls()) == 1
    entries = [json.loads(line) for line in ledger_of(repo).read_text().splitlines() if line]
    until = datetime.fromisoformat(entries[-2]["pausedUntil"])
    assert until > datetime.now(UTC) + timedelta(hours=6)
    assert f"paused until {until:%a %d %b %H:%M}" in shown


def test_the_fallback_works_until_the_reset(repo, agent):
    profiles = {"first": {"command": agent(AT_ITS_LIMIT, "first"), "fallback": "next"}, "next": {"command": agent()}}
    repo.commit({".geneseed/loop.yaml": {"profiles": profiles, "agent": "first"}})
    repo.init()
    shown = repo.loop("run", "--no-sandbox")
    assert shown.count("first is not available") == 1
    assert re.search(r"first is not available until \w+ \d\d \w+ \d\d:\d\d", shown)


@pytest.mark.parametrize("ending", ["sys.exit(75)", "time.sleep(60)"])
def test_money_that_was_spent_before_a_failure_counts(repo, agent, ending):
    repo.init()
    costly = agent(f"""print('{{"cost": 4}}', flush=True); {ending}""")
    result = report(repo, costly, "--max-cost", "1", "--node-timeout", "2", code=4)
    assert result["calls"] == 1
    assert result["cost"] == 4


def test_absurd_figures_in_an_earlier_ledger_count_as_unknown(repo, agent):
    repo.init()
    report(repo, agent(), "--max-calls", "1", code=4)
    ledger = ledger_of(repo)
    poisoned = ledger.read_text().replace('"cost": null', f'"cost": {10**400}')
    ledger.write_text(poisoned.replace('"tokensIn": null', '"tokensIn": "many"'))
    result = report(repo, agent(), "--max-calls", "99")
    assert result["cost"] is None
    assert result["tokensIn"] is None


def test_a_start_that_fails_in_prepare_keeps_its_agent_and_budget(repo, agent):
    repo.commit({".geneseed/loop.yaml": "prepare: 'false'\n"})
    flags = ("--test", "true", "--agent-command", agent(), "--max-calls", "2")
    assert "`prepare` failed" in repo.error("run", "--no-sandbox", "feature", "Task", *flags)
    repo.commit({".geneseed/loop.yaml": "prepare: 'true'\n"})
    loop = Repo(f"{repo.path}-loop-task")
    loop.loop("resume")
    assert "2 calls are used" in loop.loop("run", "--no-sandbox", code=4)


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGHUP, signal.SIGKILL])
@pytest.mark.parametrize("kill", [os.kill, os.killpg])
def test_a_kill_while_the_worktree_is_made_leaves_nothing(repo, agent, tmp_path, kill, ending):
    repo.hook("post-checkout", f"touch {tmp_path}/began; until [ -e {tmp_path}/killed ]; do sleep 0.05; done")
    with repo.spawn(
        "run", "--no-sandbox", "feature", "Task", "--agent-command", agent(), start_new_session=True
    ) as process:
        eventually((tmp_path / "began").exists)
        kill(process.pid, ending)
        (tmp_path / "killed").touch()
    eventually(lambda: repo.git("branch") == "* main")
    assert not os.path.exists(f"{repo.path}-loop-task")


def test_a_start_that_git_refuses_leaves_nothing(repo, agent):
    repo.hook("post-checkout", "echo Refused >&2; exit 1")
    assert "Refused" in repo.error("run", "--no-sandbox", "feature", "Task", "--agent-command", agent())
    assert repo.git("branch") == "* main"


def test_a_home_path_is_masked_before_the_title_is_cut(repo, home):
    words = "x" * 50
    Loop.init(repo.path, requirement=f"{words} {home}/a.txt\nMore", graph="refactor")
    assert repo.state["title"] == f"{words} ~/a.txt"
