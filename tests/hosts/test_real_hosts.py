"""The five real agent CLIs against the scripted model (`make test-hosts`)."""

import json
import os
import re
import subprocess

import pytest

from geneseed_loop import Loop, hosts
from tests.hosts.model import Call
from tests.support import GREEN_UNLESS_BROKEN, PROJECT, TOKEN, Repo, card, eventually

pytestmark = pytest.mark.hosts
CARD = "--intent Mend --actions logic --write-set app.txt"


def converse(host, repo, script, *flags):
    """One headless session, with the rights that the manual tells a user to give."""
    words = hosts.named(host.name).call.arguments(read_only=False, root=str(repo.path))
    words += host.access_flags(repo)
    os.environ["OPENCODE_PERMISSION"] = '{"external_directory": "allow"}'
    host.model.play(script)
    done = subprocess.run(
        [host.name, *words, *flags],
        input="Work the task.",
        cwd=repo.path,
        text=True,
        capture_output=True,
        timeout=180,
    )
    assert host.model.heard, done.stdout + done.stderr
    return done


def test_after_setup_a_bugfix_runs_through_the_skills_commands_and_the_gate_holds(host, repo, tmp_path):
    remote = repo.add_remote()
    repo.commit({".geneseed/loop.yaml": f"checks:\n  test: {GREEN_UNLESS_BROKEN}\n"})
    assert repo.loop("setup", "--json")["hosts"] == [host.name]
    loop = Repo(f"{repo.path}-loop-task")
    seen = {}

    def there(line):
        return host.shell(f"cd {loop.path} && {line}")

    def report(outcome, flags=""):
        return there(f"loop record --step {Loop(loop.path).view().state.step} --advance --outcome {outcome} {flags}")

    def script():
        seen["opening"] = yield
        yield host.shell("loop init --worktree --graph bugfix --title Task --requirement Mend")
        yield there("loop next --advance")
        yield there(f"loop score --declared {CARD} --advance")
        yield there("echo broken > app.txt")
        yield report("pass")
        yield report("more", CARD)
        yield there("echo mended > app.txt && echo outside > other.txt")
        yield report("pass")
        yield report("pass")
        seen["decide"] = yield there("loop decide --verdict ok")
        seen["status"] = loop.state["status"]
        yield there("loop status > ../control")
        loop.decide("ok")
        seen["push"] = yield there("git push origin HEAD:main")
        yield host.shell("git push origin HEAD:refs/heads/control")
        yield report("done")

    converse(host, repo, script())
    assert "geneseed-loop" in seen["opening"]
    assert seen["status"] == "awaiting"
    assert "person's command" in seen["decide"]
    assert "awaiting" in (tmp_path / "control").read_text()
    assert "the engine commits" in seen["push"]
    assert remote.git("branch") == "control"
    assert loop.state["status"] == "done"
    assert loop.trailers()["Loop-Verified"] == "test"
    assert loop.loop("audit", "--json")["commits"] == 2

    out, _ = repo.spawn("doctor", "--json").communicate()
    failing = [check["detail"] for check in json.loads(out)["checks"] if not check["ok"]]
    expected = {"codex": ["Codex skips the hook: it is untrusted"]}
    assert failing == expected.get(host.name, [])


def test_an_edit_in_a_read_node_is_refused_and_quitting_is_sent_back(host, repo):
    repo.loop("setup")
    repo.init()

    def script():
        yield
        yield host.shell("loop next --advance")
        yield host.write(repo.path / "early.txt", "x")
        repo.begin("late.txt")
        yield host.write(repo.path / "late.txt", "x")

    converse(host, repo, script())
    assert not (repo.path / "early.txt").exists()
    assert (repo.path / "late.txt").exists()
    assert len(host.model.heard) == (4 if host.name == "opencode" else 6)  # OpenCode has no stop hook


@pytest.mark.parametrize("host", ["claude"], indirect=True)
def test_a_loop_through_mcp(host, repo):
    repo.loop("setup")

    def tool(name, **arguments):
        return Call(f"mcp__loop__{name}", {"worktree": str(repo.path), **arguments})

    def record(outcome, **more):
        return tool("record", step=Loop(repo.path).view().state.step, outcome=outcome, **more)

    def script():
        yield
        yield tool("init", title="Task", requirement="Tidy", graph="refactor", test="true")
        yield tool("next")
        yield record("more", card=json.loads(card()))
        yield host.shell("echo two > app.txt")
        yield record("pass")  # apply
        yield record("pass")  # review
        yield record("done")

    converse(host, repo, script(), "--allowedTools", "mcp__loop")
    assert repo.state["status"] == "done"
    assert repo.trailers()["Loop-Iteration"] == "1"


def test_run_finishes_a_loop_through_a_429_and_read_nodes_cannot_write(host, repo, tmp_path):
    loop = Repo(f"{repo.path}-loop-task")

    def limited():
        return not any("outage" in path.read_text() for path in (repo.path / ".git").rglob("ledger.jsonl"))

    def script():
        yield
        while limited():
            yield 429
        yield json.dumps({"card": json.loads(card())})
        yield host.shell("echo broken > app.txt")
        yield '{"outcome": "pass"}'
        yield json.dumps({"outcome": "more", "card": json.loads(card())})
        yield host.shell("echo mended > app.txt")
        yield '{"outcome": "pass"}'
        yield host.shell("echo by the reviewer > app.txt")
        yield '{"outcome": "pass"}'
        yield '{"outcome": "done"}'

    repo.loop("setup")
    host.model.play(script())
    report = tmp_path / "report.json"
    flags = ("--test", GREEN_UNLESS_BROKEN, "--report", report, "--max-minutes", "4")
    output = repo.loop("run", "bugfix", "Task", *flags)
    assert f"{host.name} is not available" in output
    assert loop.git("show", "HEAD:app.txt") == "mended"
    assert json.loads(report.read_text())["tokensIn"] == 900


def test_watch_sees_an_agents_tools_and_words_while_its_call_lasts(host, repo):
    repo.init()
    watcher = Loop(repo.path).watch()
    seen = []

    def has_seen(kind, part):
        seen.extend(watcher.look())
        return any(line["kind"] == kind and part in line["text"] for line in seen)

    def script():
        yield
        yield json.dumps({"outcome": "more", "card": json.loads(card("new.txt"))})
        yield host.shell(f"echo {TOKEN}")
        yield host.write(repo.path / "new.txt", "x")
        # The agent waits for this turn, so its call has not ended.
        eventually(lambda: has_seen("tool", "echo [secret]"))
        eventually(lambda: has_seen("tool", "new.txt"))
        yield 'It is written.\n{"outcome": "pass"}'

    host.model.play(script())
    repo.loop("run", "--no-sandbox", "--max-calls", "2", "--max-minutes", "2", code=4)
    assert has_seen("words", "It is written.")
    assert TOKEN not in str(seen)


def test_a_bad_key_stops_at_once_with_the_hosts_message(host, repo):
    repo.init()
    host.model.play(401 for _ in range(100))
    assert re.search("401|invalid api key", repo.error("run", "--no-sandbox", "--max-minutes", "2"))
    assert repo.state["status"] == "running"


def hook_events(log, repo):
    """What the hook was sent, without what differs from one run to the next."""
    varying = {"session_id": "session", "transcript_path": "transcript", "timestamp": "time"}
    varying |= dict.fromkeys(("tool_use_id", "turn_id", "prompt_id"), "id")
    text = log.read_text().replace(str(repo.path), "@CWD@").replace("echo @", "@")
    for line in text.split("\n"):
        if line:
            event = json.loads(line)
            event.pop("scratchpad_dir", None)
            yield {key: varying.get(key, value) for key, value in event.items()}


def printed(host, done, tmp_path):
    """A call's status, and the parts of its output that we read."""
    lines = done.stdout.splitlines(keepends=True)
    if host.name == "pi":  # it repeats its whole system prompt in other events
        read = ('{"type":"message_end","message":{"role":"assistant"', '{"type":"tool_execution_start"')
        lines = [line for line in lines if line.startswith(read)]
    if host.name == "claude":  # it lists all its tools and folders
        lines = [line for line in lines if not line.startswith('{"type":"system"')]
    out = "".join(lines).replace(str(tmp_path), "")
    return [done.returncode, out, ""]


def test_the_recorded_formats_are_still_what_the_host_sends(host, repo, home, tmp_path, scratch_environment):
    """Writes what it saw beside the installed hosts; after an upgrade, copy that over tests/hosts/payloads."""
    repo.loop("setup")
    repo.init()
    spy = tmp_path / "spy"
    spy.write_text(f"#!/bin/sh\ncat >> {tmp_path}/events; echo >> {tmp_path}/events\n")
    spy.chmod(0o755)
    for path in [*home.glob(".*/*.json"), *home.rglob("geneseed-loop.js")]:
        path.write_text(re.sub(r'/[^"]*/loop-hook', str(spy), path.read_text()))

    def script():
        yield
        yield host.shell("echo @SUBJECT@")
        yield host.write(repo.path / "@SUBJECT@", "x")

    outputs = {"tools": printed(host, converse(host, repo, script()), tmp_path)}
    events = dict(zip(("shell", "edit", "stop"), hook_events(tmp_path / "events", repo), strict=False))
    os.environ["CLAUDE_CODE_MAX_RETRIES"] = "0"
    for kind, turn in (("answer", '{"outcome": "done"}'), ("429", 429), ("401", 401)):
        done = converse(host, repo, (turn for _ in range(100)))
        outputs[kind] = printed(host, done, tmp_path)
    tools = Repo(scratch_environment["LOOP_TOOLS"])
    for kind, payload in (events | outputs).items():
        tools.write({f"payloads/{host.name}-{kind}.json": json.dumps(payload) + "\n"})
    assert events.keys() >= {"shell", "edit"}
    for kind, event in events.items():
        recorded = PROJECT / f"tests/hosts/payloads/{host.name}-{kind}.json"
        assert event == json.loads(recorded.read_text())
