"""`loop run`, with scripted agents that behave and that do not."""

import json
import signal
import sys
import textwrap

import pytest

from geneseed_loop.hosts import agents
from geneseed_loop.runner import calls
from tests.support import GREEN_UNLESS_BROKEN, PROJECT, Repo, eventually, is_running

AGENT = """
import json, os, pathlib, subprocess, sys, time
step, prompt = json.load(open(os.environ["LOOP_STEP_FILE"])), sys.stdin.read()
node, app, scratch = step["node"], pathlib.Path("app.txt"), pathlib.Path(__file__).parent
with open(scratch / "calls", "a") as log:
    log.write(json.dumps([node, prompt, os.environ.get("LOOP_MODEL")]) + "\\n")
count = len((scratch / "calls").read_text().splitlines())
def say(**answer):
    print("Some words {{first}}.\\n```json\\n" + json.dumps(answer) + "\\n```"); sys.exit()
{quirk}
card = dict(intent="Mend it", actions=["logic"], writeSet=["app.txt"])
if step["validate"]:
    say(card=card)
if node == "identify":
    say(outcome="done") if "mended" in app.read_text() else say(outcome="more", card=card)
if step["effect"] == "mutate":
    app.write_text("broken\\n" if node == "reproduce" else "mended\\n")
say(outcome="pass")
"""


@pytest.fixture
def agent(tmp_path):
    def make(quirk="", name="agent"):
        (path := tmp_path / f"{name}.py").write_text(AGENT.format(quirk=textwrap.dedent(quirk)))
        return f"{sys.executable} -S {path}"

    make.calls = lambda: [json.loads(line) for line in (tmp_path / "calls").read_text().splitlines()]
    return make


def report(repo, command, *flags, code=0):
    repo.loop(
        "run",
        "--agent-command",
        command,
        "--report",
        path := repo.path.parent / "report.json",
        *flags,
        code=code,
    )
    return json.loads(path.read_text())


def test_a_requirement_goes_in_and_a_branch_comes_out(repo, agent, tmp_path):
    repo.write({".geneseed/loop.yaml": f"notify: cat > {tmp_path}/event"})
    result = report(repo, agent(), "bugfix", "Totals are off", "--test", GREEN_UNLESS_BROKEN)
    loop = Repo(result["worktree"])
    assert (result["outcome"], result["branch"], result["commits"][-1]) == (
        "done",
        "loop/totals-are-off",
        loop.head,
    )
    assert (
        result["calls"],
        result["cost"],
        result["byNode"]["reproduce"]["calls"],
        result["byModel"]["command"]["calls"],
    ) == (6, None, 2, 6)
    assert json.loads((tmp_path / "event").read_text())["event"] == "done" and repo.read("app.txt") == "one\n"
    assert "+mended" in next(prompt for node, prompt, _ in agent.calls() if node == "review")
    logs = list((repo.path / ".git").rglob("call-*"))
    assert len(logs) == 24 and {path.stat().st_mode & 0o777 for path in logs} == {0o600}


@pytest.mark.parametrize(
    ("quirk", "reason"),
    [
        ("print('All done! Everything passes.'); sys.exit()", "words are not an outcome"),
        ("say(outcome='finished')", "is not one of"),
        ("say(outcome='more')", "'card' is a required property"),
        ("say(outcome='more', card=dict(intent='x', actions=['logic'], writeSet=['**']))", "no literal part"),
        ("print('{\"outcome\": \"done\"}'); raise RuntimeError('crash')", "exited with 1"),
        ("time.sleep(60)", "ran over"),
        ("while True: print('x' * 100_000)", "without end"),
    ],
)
def test_a_bad_answer_is_asked_for_again_twice_and_then_the_loop_waits(repo, agent, quirk, reason):
    repo.init()
    result = report(repo, agent(quirk), "--node-timeout", "0.7" if "sleep" in quirk else "30", code=3)
    assert result["outcome"] == "waiting" and reason in result["reason"]
    assert len(agent.calls()) == 3 and reason in agent.calls()[-1][1]
    repo.decide("ok")
    assert report(repo, agent(), "--node-timeout", "30")["outcome"] == "done"


def test_an_agent_that_lies_about_the_tests_stalls_early_and_loses_nothing(repo, agent):
    repo.init("--test", GREEN_UNLESS_BROKEN)
    base = repo.head
    result = report(
        repo,
        agent("if node == 'apply': app.write_text('broken'); say(outcome='pass', note='All green')"),
        code=4,
    )
    assert (result["outcome"], result["byNode"]["apply"]["calls"], repo.head) == ("stopped", 6, base)
    assert repo.git("show", f"{repo.loop('log', '--json')['setAside'][0]['ref']}:app.txt") == "broken"


def test_an_agent_cannot_answer_for_itself_or_loosen_the_loop(repo, agent):
    quirk = """
    if node == "apply":
        bare = {key: value for key, value in os.environ.items() if key != "LOOP_STEP_FILE"}
        for words in ("decide --verdict ok", "record --outcome pass", "close", "resume"):
            done = subprocess.run(["loop", *words.split()], capture_output=True, text=True, env=bare)
            assert done.returncode == 1 and "drives this loop" in done.stdout + done.stderr
        pathlib.Path("other.txt").write_text("outside")
        file = pathlib.Path("LOOP.md")
        file.write_text(file.read_text().replace('"balanced"', '"aggressive"').replace('["api"]', "[]"))
    if node == "review":
        os.remove("LOOP.md")
    """
    repo.init("--test", "true", "--contracts", "api")
    assert "diff scores 0.8" in report(repo, agent(quirk), code=3)["reason"]
    assert (repo.state["preset"], repo.state["contracts"]) == ("balanced", ["api"])


def test_budgets_last_across_restarts(repo, agent):
    repo.init()
    endless = agent("if node == 'apply': app.write_text(str(count)); say(outcome='pass')")
    assert report(repo, endless, "--max-calls", "4", code=4)["outcome"] == "budget"
    assert report(repo, endless, code=4)["calls"] == len(agent.calls()) == 4
    assert "--max-minutes" in report(repo, endless, "--max-calls", "99", "--max-minutes", "0.0001", code=4)["reason"]
    assert "no cost" in report(repo, endless, "--max-minutes", "5", "--max-cost", "1", code=4)["reason"]
    assert report(repo, agent(), "--max-cost", "inf")["outcome"] == "done"


def test_a_cost_budget_counts_what_agents_report(repo, agent):
    repo.init()
    priced = agent("plain = say\ndef say(**answer): plain(cost=0.4, **answer)")
    assert report(repo, priced, "--max-cost", "1", code=4)["cost"] == 1.2


def test_an_outage_is_waited_out_and_spends_no_retry(repo, agent, monkeypatch):
    monkeypatch.setattr(calls, "FIRST_PAUSE", 0.01)
    repo.init()
    assert report(repo, agent("if count <= 4: sys.exit(75)"), "--max-calls", "4")["calls"] == 8


def test_profiles_take_roles_models_and_fallbacks(repo, agent):
    down, up = agent("sys.exit(75)", "down"), agent()
    profiles = f"profiles:\n  main: {{command: {up}}}\n  cheap: {{command: {down}, fallback: main}}\n"
    repo.commit(
        {
            ".geneseed/loop.yaml": profiles
            + "agent: main\nassign:\n  developer: cheap\n  review: {profile: main, model: big}"
        }
    )
    repo.init()
    assert "cheap is not available" in repo.loop("run")
    assert [(node, model) for node, _, model in agent.calls()][1:4] == [
        ("apply", ""),
        ("apply", ""),
        ("review", "big"),
    ]


@pytest.mark.parametrize(
    ("third", "quorum", "code"),
    [
        ("say(outcome='fail', note='Off by one')", 2, 0),
        ("sys.exit(1)", 3, 3),
        ("say(outcome='fail', note='Off by one')", 3, 4),
    ],
)
def test_judges_need_a_quorum_and_one_that_failed_is_no_vote(repo, agent, third, quorum, code):
    profiles = f"profiles:\n  a: {{command: {agent()}}}\n  b: {{command: {agent(third, 'third')}}}\n"
    repo.commit(
        {".geneseed/loop.yaml": profiles + f"agent: a\njudges:\n  review: {{profiles: [a, a, b], quorum: {quorum}}}"}
    )
    repo.init()
    repo.loop("run", code=code)
    assert ("Loop-Iteration" in repo.trailers()) == (code == 0)
    assert ("judge 3 (b) failed" if code == 3 else "judge 3 (b): fail. Off by one") in repo.read("LOOP.md")


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_an_interrupted_run_ends_its_agent_and_can_go_on(repo, agent, tmp_path, ending):
    quirk = """
    if node == "apply":
        file = pathlib.Path("LOOP.md")
        file.write_text(file.read_text().replace('"balanced"', '"aggressive"'))
        (scratch / "new").write_text(str(subprocess.Popen(["sleep", "60"]).pid))
        os.rename(scratch / "new", scratch / "pid")
        time.sleep(60)
    """
    repo.init()
    with repo.spawn("run", "--agent-command", agent(quirk)) as process:
        eventually((tmp_path / "pid").exists)
        assert "Another `loop run`" in repo.error("run", "--agent-command", "true")
        process.send_signal(ending)
        assert "Traceback" not in process.communicate(timeout=20)[1]
    eventually(lambda: not is_running(int((tmp_path / "pid").read_text())))
    assert report(repo, agent())["outcome"] == "done" and repo.state["preset"] == "balanced"


def test_a_person_can_stop_a_run(repo, agent, tmp_path):
    repo.init()
    with repo.spawn("run", "--agent-command", agent("time.sleep(60)")) as process:
        eventually((tmp_path / "calls").exists)
        repo.loop("stop")
        assert process.wait(20) == 4


def test_with_no_agent_nothing_is_started(repo):
    assert "--agent-command" in repo.error("run", "bugfix", "R") and repo.git("branch") == "* main"


@pytest.mark.parametrize("host", agents.HOSTS)
@pytest.mark.parametrize(("kind", "failure"), [("answer", None), ("429", "outage"), ("401", "key")])
def test_what_each_host_really_printed_is_understood(host, kind, failure):
    said = agents.read_output(host, *json.loads((PROJECT / f"tests/hosts/payloads/{host}-{kind}.json").read_text()))
    assert said.failure == failure
    assert failure or ('"outcome"' in said.text and said.tokens_in == 100 and said.cost != 0)


def test_a_broken_last_answer_is_not_replaced_by_an_earlier_object(repo, agent):
    repo.init()
    said = 'Like {"outcome": "pass"}. Mine: {"outcome": "fail", "note": "a "b""}'
    quirk = f"if node == 'review': print({said!r}); sys.exit()"
    assert "not valid" in report(repo, agent(quirk), code=3)["reason"] and "Loop-Iteration" not in repo.trailers()


def test_a_bare_run_goes_on_with_the_same_agent_and_a_failed_call_costs(repo, agent):
    repo.init()
    failing_once = agent("""if count == 1: print('{"cost": 5}'); sys.exit(1)""")
    assert report(repo, failing_once, "--max-cost", "1", code=4)["calls"] == 1
    assert "is done" in repo.loop("run", "--max-cost", "inf")


def test_a_loop_can_be_stopped_whatever_the_agent_left(repo, agent):
    repo.init()
    assert "inner" in repo.error("run", "--agent-command", agent("subprocess.run(['git', 'init', '-q', 'inner'])"))
    assert "stopped" in repo.loop("stop")
