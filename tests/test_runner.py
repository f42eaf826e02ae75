"""`loop run`, with scripted agents that behave and that do not. They log their calls, so they have no sandbox."""

import json
import os
import signal
import subprocess
import sys
import textwrap
import threading
from types import SimpleNamespace
from typing import NamedTuple

import pytest

from geneseed_loop import hosts
from geneseed_loop.cli.progress import Progress
from geneseed_loop.engine.happenings import CheckRan
from geneseed_loop.hosts.common import output
from geneseed_loop.runner import calls, judges
from geneseed_loop.runner.answers import Answer
from tests.support import GREEN_UNLESS_BROKEN, PROJECT, Repo, eventually, is_running

AGENT = """
import json, os, pathlib, subprocess, sys, time
step, prompt = json.load(open(os.environ["LOOP_STEP_FILE"])), sys.stdin.read()
node, app, scratch = step["node"], pathlib.Path("app.txt"), pathlib.Path(__file__).parent
with open(scratch / "calls", "a") as log:
    log.write(json.dumps(dict(node=node, prompt=prompt, model=os.environ.get("LOOP_MODEL"))) + "\\n")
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


class Call(NamedTuple):
    node: str
    prompt: str
    model: str


class Agents:
    """Writes scripted agents into a folder, where they log their calls."""

    def __init__(self, folder):
        self.folder = folder

    def __call__(self, quirk="", name="agent"):
        """The command of an agent that runs the quirk before it behaves."""
        script = self.folder / f"{name}.py"
        script.write_text(AGENT.format(quirk=textwrap.dedent(quirk)))
        return f"{sys.executable} -S {script}"

    def calls(self):
        lines = (self.folder / "calls").read_text().splitlines()
        return [Call(**json.loads(line)) for line in lines]


@pytest.fixture
def agent(tmp_path):
    return Agents(tmp_path)


def report(repo, command, *flags, code=0):
    path = repo.path.parent / "report.json"
    repo.loop("run", "--no-sandbox", "--agent-command", command, "--report", path, *flags, code=code)
    return json.loads(path.read_text())


def test_a_requirement_goes_in_and_a_branch_comes_out(repo, agent, tmp_path):
    repo.write({".geneseed/loop.yaml": f"notify: cat > {tmp_path}/event"})
    result = report(repo, agent(), "bugfix", "Totals are off", "--test", GREEN_UNLESS_BROKEN)
    loop = Repo(result["worktree"])
    assert result["outcome"] == "done"
    assert result["branch"] == "loop/totals-are-off"
    assert result["commits"][-1] == loop.head
    assert result["calls"] == 6
    assert result["cost"] is None
    assert result["byNode"]["reproduce"]["calls"] == 2
    assert result["byModel"]["command"]["calls"] == 6
    assert json.loads((tmp_path / "event").read_text())["event"] == "done"
    assert repo.read("app.txt") == "one\n"
    review = next(call for call in agent.calls() if call.node == "review")
    assert "+mended" in review.prompt
    logs = list((repo.path / ".git").rglob("call-*"))
    assert len(logs) == 24
    assert {path.stat().st_mode & 0o777 for path in logs} == {0o600}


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
    timeout = "0.7" if "sleep" in quirk else "30"
    result = report(repo, agent(quirk), "--node-timeout", timeout, code=3)
    assert result["outcome"] == "waiting"
    assert reason in result["reason"]
    assert len(agent.calls()) == 3
    assert reason in agent.calls()[-1].prompt
    repo.decide("ok")
    assert report(repo, agent(), "--node-timeout", "30")["outcome"] == "done"


def test_an_agent_that_lies_about_the_tests_stalls_early_and_loses_nothing(repo, agent):
    repo.init("--test", GREEN_UNLESS_BROKEN)
    base = repo.head
    liar = agent("if node == 'apply': app.write_text('broken'); say(outcome='pass', note='All green')")
    result = report(repo, liar, code=4)
    assert result["outcome"] == "stopped"
    assert result["byNode"]["apply"]["calls"] == 6
    assert repo.head == base
    ref = repo.loop("log", "--json")["setAside"][0]["ref"]
    assert repo.git("show", f"{ref}:app.txt") == "broken"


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
    assert repo.state["preset"] == "balanced"
    assert repo.state["contracts"] == ["api"]


def test_budgets_last_across_restarts(repo, agent):
    repo.init()
    endless = agent("if node == 'apply': app.write_text(str(count)); say(outcome='pass')")
    assert report(repo, endless, "--max-calls", "4", code=4)["outcome"] == "budget"
    assert report(repo, endless, code=4)["calls"] == 4
    assert len(agent.calls()) == 4
    out_of_time = report(repo, endless, "--max-calls", "99", "--max-minutes", "0.0001", code=4)
    assert "--max-minutes" in out_of_time["reason"]
    unpriced = report(repo, endless, "--max-minutes", "5", "--max-cost", "1", code=4)
    assert "no cost" in unpriced["reason"]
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
    down = agent("sys.exit(75)", "down")
    up = agent()
    settings = f"""
    profiles:
      main: {{command: {up}}}
      cheap: {{command: {down}, fallback: main}}
    agent: main
    assign:
      developer: cheap
      review: {{profile: main, model: big}}
    """
    repo.commit({".geneseed/loop.yaml": textwrap.dedent(settings)})
    repo.init()
    assert "cheap is not available" in repo.loop("run", "--no-sandbox")
    after_identify = agent.calls()[1:4]
    assert [call.node for call in after_identify] == ["apply", "apply", "review"]
    assert [call.model for call in after_identify] == ["", "", "big"]


@pytest.mark.parametrize(
    ("third", "quorum", "code", "note"),
    [
        ("say(outcome='fail', note='Off by one')", 2, 0, "judge 3 (b): fail. Off by one"),
        ("sys.exit(1)", 3, 3, "judge 3 (b) failed"),
        ("say(outcome='fail', note='Off by one')", 3, 4, "judge 3 (b): fail. Off by one"),
    ],
)
def test_judges_need_a_quorum_and_one_that_failed_is_no_vote(repo, agent, third, quorum, code, note):
    settings = f"""
    profiles:
      a: {{command: {agent()}}}
      b: {{command: {agent(third, "third")}}}
    agent: a
    judges:
      review: {{profiles: [a, a, b], quorum: {quorum}}}
    """
    repo.commit({".geneseed/loop.yaml": textwrap.dedent(settings)})
    repo.init()
    repo.loop("run", "--no-sandbox", code=code)
    committed = "Loop-Iteration" in repo.trailers()
    assert committed == (code == 0)
    assert note in repo.read("LOOP.md")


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
    with repo.spawn("run", "--no-sandbox", "--agent-command", agent(quirk)) as process:
        eventually((tmp_path / "pid").exists)
        assert "Another `loop run`" in repo.error("run", "--no-sandbox", "--agent-command", "true")
        process.send_signal(ending)
        _, errors = process.communicate(timeout=20)
        assert "Traceback" not in errors
    child = int((tmp_path / "pid").read_text())
    eventually(lambda: not is_running(child))
    assert report(repo, agent())["outcome"] == "done"
    assert repo.state["preset"] == "balanced"


def test_a_person_can_stop_a_run(repo, agent, tmp_path):
    repo.init()
    with repo.spawn("run", "--no-sandbox", "--agent-command", agent("time.sleep(60)")) as process:
        eventually((tmp_path / "calls").exists)
        repo.loop("stop")
        assert process.wait(20) == 4


def test_with_no_agent_nothing_is_started(repo):
    assert "--agent-command" in repo.error("run", "bugfix", "R")
    assert repo.git("branch") == "* main"


@pytest.mark.parametrize("host", hosts.names())
@pytest.mark.parametrize(("kind", "failure"), [("answer", None), ("429", "outage"), ("401", "key")])
def test_what_each_host_really_printed_is_understood(host, kind, failure):
    payload = PROJECT / f"tests/hosts/payloads/{host}-{kind}.json"
    status, out, err = json.loads(payload.read_text())
    said = output.from_host(hosts.named(host).call, out, err, status)
    assert said.failure == failure
    if failure is None:
        assert '"outcome"' in said.text
        assert said.tokens_in == 100
        assert said.cost != 0


def test_a_broken_last_answer_is_not_replaced_by_an_earlier_object(repo, agent):
    repo.init()
    said = 'Like {"outcome": "pass"}. Mine: {"outcome": "fail", "note": "a "b""}'
    quirk = f"if node == 'review': print({said!r}); sys.exit()"
    assert "not valid" in report(repo, agent(quirk), code=3)["reason"]
    assert "Loop-Iteration" not in repo.trailers()


def test_a_bare_run_goes_on_with_the_same_agent_and_a_failed_call_costs(repo, agent):
    repo.init()
    failing_once = agent("""if count == 1: print('{"cost": 5}'); sys.exit(1)""")
    assert report(repo, failing_once, "--max-cost", "1", code=4)["calls"] == 1
    assert "is done" in repo.loop("run", "--no-sandbox", "--max-cost", "inf")


def test_a_loop_can_be_stopped_whatever_the_agent_left(repo, agent):
    repo.init()
    littering = agent("subprocess.run(['git', 'init', '-q', 'inner'])")
    assert "inner" in repo.error("run", "--no-sandbox", "--agent-command", littering)
    assert "stopped" in repo.loop("stop")


# Put together here, so that no scanner takes this file for a leak.
TOKEN_BODY = "q7Zk2Lm9Xw4Rt8Vb1Nc6Hd3Jf5Gs0Py7Ua2E"
TOKEN = "ghp_" + TOKEN_BODY
PART_OF_TOKEN = TOKEN_BODY[:10].lower()


def test_a_secret_is_masked_before_the_title_is_cut(repo, agent):
    result = report(repo, agent(), "refactor", f"Stop logging in with the token {TOKEN} please", "--test", "true")
    assert result["title"].startswith("Stop logging in with")
    assert PART_OF_TOKEN not in result["branch"]
    assert PART_OF_TOKEN not in Repo(result["worktree"]).read("LOOP.md").lower()


def test_a_secret_is_masked_before_a_bad_answer_is_cut(repo, agent):
    repo.init()
    outcome = f"{'x' * 260} {TOKEN}"
    result = report(repo, agent(f"say(outcome={outcome!r})"), code=3)
    assert "x" * 260 in result["reason"]
    assert PART_OF_TOKEN not in repo.read("LOOP.md").lower()


def test_a_secret_is_masked_before_the_note_of_a_judge_is_cut():
    vote = Answer("pass", f"{'x' * 1460} {TOKEN} {'y' * 100}", card=None)
    answer = judges.count_votes({"a": vote, "b": vote}, "pass", quorum=2)
    assert "x" * 1460 in answer.note
    assert PART_OF_TOKEN not in answer.note.lower()


def test_text_that_looks_like_a_placeholder_reaches_the_agent_as_it_is(repo, agent):
    report(repo, agent(), "refactor", "Charge $5 for $node and ${diff}", "--test", "true")
    assert "## Requirement\nCharge $5 for $node and ${diff}\n" in agent.calls()[0].prompt


def test_progress_shows_a_check_that_nothing_follows_and_ignores_an_unknown_happening(capsys):
    progress = Progress(quiet=False)
    with progress.live(lambda: None):
        progress.tell(CheckRan("test", "error"))
        progress.tell(object())
    assert capsys.readouterr().out == "  the engine ran `test`: error\n"


def test_the_demo_minds_neither_a_dollar_in_its_path_nor_the_formats_that_the_user_prefers(tmp_path):
    folder = tmp_path / "$HOME"
    folder.mkdir()
    env = {**os.environ, "TMPDIR": str(folder), "GIT_DEFAULT_HASH": "sha256", "GIT_DEFAULT_REF_FORMAT": "reftable"}
    shown = subprocess.check_output(["loop", "demo"], text=True, env=env, cwd=tmp_path)
    assert "Loop-Approved" in shown
    assert list(folder.iterdir()) == []


def test_an_interrupt_as_a_call_begins_ends_that_call(monkeypatch):
    submit = judges.ThreadPoolExecutor.submit

    def interrupted(*args):
        submit(*args)
        raise KeyboardInterrupt

    cancel = threading.Event()
    caller = SimpleNamespace(cancel=cancel, ask=lambda *_: cancel.wait(5))
    panel = SimpleNamespace(judges=[[SimpleNamespace(name="agent")]])
    monkeypatch.setattr(judges.ThreadPoolExecutor, "submit", interrupted)
    with pytest.raises(KeyboardInterrupt):
        judges.ask(caller, panel, question=None, is_stopped=lambda: False)
    assert cancel.is_set()
