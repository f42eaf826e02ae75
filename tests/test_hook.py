"""The hook program, fed payloads that the real hosts sent (recorded by `make test-hosts`)."""

import json
import os
import subprocess
from typing import NamedTuple

import pytest

from tests.support import PROJECT, Repo

HOSTS = ("claude", "codex", "gemini", "opencode", "pi")
PUSH_TO_MAIN = "git push origin HEAD:main"


class Answer(NamedTuple):
    decision: str
    reason: str


def payload(host, kind, cwd, subject=""):
    text = (PROJECT / f"tests/hosts/payloads/{host}-{kind}.json").read_text()
    escaped = json.dumps(subject)[1:-1]
    return text.replace("@CWD@", str(cwd)).replace("@SUBJECT@", escaped)


def send(text, *arguments, **options):
    return subprocess.run(["loop-hook", *arguments], input=text, capture_output=True, text=True, **options)


def hook(host, kind, repo, subject=""):
    done = send(payload(host, kind, repo.path, subject), host)
    assert done.returncode == 0, done.stderr
    if not done.stdout:
        return None
    answer = json.loads(done.stdout)
    if host == "gemini" or kind == "stop":
        return Answer(**answer)
    answer = answer["hookSpecificOutput"]
    return Answer(answer["permissionDecision"], answer["permissionDecisionReason"])


def test_claude_is_asked(repo):
    repo.init()
    assert hook("claude", "shell", repo, PUSH_TO_MAIN).decision == "ask"


@pytest.mark.parametrize("host", ["codex", "gemini", "opencode", "pi"])
def test_the_others_are_denied_and_get_the_command_for_a_person(repo, host):
    repo.init()
    answer = hook(host, "shell", repo, PUSH_TO_MAIN)
    assert answer.decision == "deny"
    assert PUSH_TO_MAIN in answer.reason


@pytest.mark.parametrize("host", HOSTS)
def test_what_the_gate_allows_or_passes_goes_through(repo, host):
    assert hook(host, "shell", repo, PUSH_TO_MAIN) is None
    repo.init()
    assert hook(host, "shell", repo, "git push origin HEAD:loop/task").decision == "allow"
    assert hook(host, "shell", repo, "git add app.txt") is None


@pytest.mark.parametrize("host", ["claude", "codex", "gemini"])
def test_without_a_hosts_name_it_answers_in_the_senders_format(repo, host):
    repo.init()
    text = payload(host, "shell", repo.path, PUSH_TO_MAIN)
    answer = send(text).stdout
    assert "the engine commits" in answer
    assert answer == send(text, host).stdout


@pytest.mark.parametrize(("host", "key"), [("gemini", "dir_path"), ("opencode", "workdir")])
def test_a_command_is_judged_in_the_folder_that_its_tool_names(repo, host, key):
    repo.init("--worktree", "--test", "true")
    event = json.loads(payload(host, "shell", repo.path, "git stash"))
    assert send(json.dumps(event), host).stdout == ""
    event["tool_input"][key] = "../repo-loop-task"
    assert "could destroy" in send(json.dumps(event), host).stdout


@pytest.mark.parametrize("host", HOSTS)
def test_an_edit_is_refused_during_a_read_node(repo, host):
    assert hook(host, "edit", repo, "new.txt") is None
    repo.init()
    assert hook(host, "edit", repo, "new.txt").decision == "deny"
    assert hook(host, "edit", repo, "../elsewhere.txt") is None
    repo.begin()
    assert hook(host, "edit", repo, "new.txt") is None
    assert "steers the loop" in hook(host, "edit", repo, "LOOP.md").reason


@pytest.mark.parametrize("host", ["claude", "codex", "gemini", "pi"])
def test_an_agent_that_quits_its_own_running_loop_is_sent_back_twice(repo, host):
    loop = Repo(repo.init("--worktree", "--test", "true")["worktree"])
    assert hook(host, "stop", loop) is None
    hook(host, "shell", repo, f"cd {loop.path} && loop next --advance")
    assert hook(host, "stop", repo).decision == "block"
    assert hook(host, "stop", repo).decision == "block"
    assert hook(host, "stop", repo) is None
    loop.iterate()
    assert "next --advance" in hook(host, "stop", repo).reason
    loop.block()
    assert hook(host, "stop", repo) is None


@pytest.mark.parametrize(
    ("host", "prefix"), [("claude", "mcp__loop__"), ("gemini", "mcp_loop_"), ("pi", "mcp__loop__")]
)
def test_working_a_loop_through_mcp_makes_it_the_agents_own(repo, host, prefix):
    repo.init()
    event = json.loads(payload(host, "shell", repo.path))
    event["tool_input"] = {"worktree": str(repo.path)}
    send(json.dumps({**event, "tool_name": f"{prefix}status"}), host)
    assert hook(host, "stop", repo) is None
    send(json.dumps({**event, "tool_name": f"{prefix}next"}), host)
    assert hook(host, "stop", repo).decision == "block"


def test_a_tool_that_only_reads_is_never_refused(repo):
    repo.init()
    text = payload("claude", "edit", repo.path, "LOOP.md").replace('"Write"', '"Read"')
    assert send(text, "claude", check=True).stdout == ""


def test_a_hook_that_fails_refuses_only_inside_a_loop(repo):
    assert send("not json", cwd=repo.path).returncode == 0
    repo.init()
    assert send("not json", cwd=repo.path).returncode == 2


def test_a_hook_that_fails_at_a_stop_lets_the_agent_stop(repo):
    repo.init()
    hook("claude", "shell", repo, "loop next")
    repo.write({".git/loop/task/state.json": "damaged"})
    assert hook("claude", "stop", repo) is None


def test_an_ordinary_line_loads_no_other_host_and_nothing_heavy(repo):
    repo.init()
    text = payload("codex", "shell", repo.path, "git stash list && rm -f *.o > log")
    log = send(text, "codex", env={**os.environ, "PYTHONVERBOSE": "1"}).stderr
    assert "import 'geneseed_loop.hosts.codex'" in log
    for module in ("click", "subprocess", "geneseed_loop.store", "geneseed_loop.hosts.claude"):
        assert f"import '{module}'" not in log
