"""The hook program, fed payloads that the real hosts sent (recorded by `make test-hosts`)."""

import json
import os
import subprocess

import pytest

from tests.support import PROJECT, Repo
from tests.test_gate import ASKS

HOSTS = ("claude", "codex", "gemini", "opencode", "pi")


def payload(host, kind, cwd, subject=""):
    text = (PROJECT / f"tests/hosts/payloads/{host}-{kind}.json").read_text()
    return text.replace("@CWD@", str(cwd)).replace("@SUBJECT@", json.dumps(subject)[1:-1])


def hook(host, kind, repo, subject="", **options):
    text = payload(host, kind, repo.path, subject)
    done = subprocess.run(["loop-hook", host], input=text, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr
    if not done.stdout:
        return None
    answer = json.loads(done.stdout)
    if host == "gemini" or kind == "stop":
        return answer["decision"], answer["reason"]
    answer = answer["hookSpecificOutput"]
    return answer["permissionDecision"], answer["permissionDecisionReason"]


@pytest.mark.parametrize("host", HOSTS)
def test_only_claude_is_asked_and_the_others_get_the_command_for_a_person(repo, host):
    assert hook(host, "shell", repo, "git push origin HEAD:main") is None
    repo.init()
    decision, reason = hook(host, "shell", repo, "git push origin HEAD:main")
    assert (
        decision == "ask" if host == "claude" else (decision, "git push origin HEAD:main" in reason) == ("deny", True)
    )
    assert hook(host, "shell", repo, "git push origin HEAD:loop/task")[0] == "allow"
    assert hook(host, "shell", repo, "ls") is hook(host, "shell", repo, "git add app.txt") is None


@pytest.mark.parametrize("host", HOSTS)
def test_an_edit_is_refused_during_a_read_node(repo, host):
    assert hook(host, "edit", repo, "new.txt") is None
    repo.init()
    assert hook(host, "edit", repo, "new.txt")[0] == "deny" and hook(host, "edit", repo, "../elsewhere.txt") is None
    repo.begin()
    assert hook(host, "edit", repo, "new.txt") is None
    assert hook(host, "edit", repo, "LOOP.md")[0] in ("ask", "deny")


@pytest.mark.parametrize("host", ["claude", "codex", "gemini", "pi"])
def test_an_agent_that_quits_its_own_running_loop_is_sent_back_twice(repo, host):
    loop = Repo(repo.init("--worktree", "--test", "true")["worktree"])
    assert hook(host, "stop", loop) is None
    hook(host, "shell", repo, f"cd {loop.path} && loop next --advance")
    assert [bool(hook(host, "stop", repo)) for _ in range(3)] == [True, True, False]
    loop.iterate()
    assert "next --advance" in hook(host, "stop", repo)[1]
    loop.block()
    assert hook(host, "stop", repo) is None


def test_the_quick_exit_lets_nothing_through_that_the_gate_objects_to(repo):
    repo.init()
    repo.git("config", "alias.ci", "commit")
    lines = [*ASKS.strip().split("\n"), "rm *.md", "sed -i s/a/b/ *"]
    assert [line for line in lines if not hook("claude", "shell", repo, line)] == []


def test_a_tool_that_only_reads_is_never_refused(repo):
    repo.init()
    text = payload("claude", "edit", repo.path, "LOOP.md").replace('"Write"', '"Read"')
    assert subprocess.run(["loop-hook"], input=text, capture_output=True, text=True, check=True).stdout == ""


def test_a_hook_that_fails_refuses_only_inside_a_loop(repo):
    def status():
        return subprocess.run(["loop-hook"], input=b"not json", cwd=repo.path, capture_output=True).returncode

    assert status() == 0
    repo.init()
    assert status() == 2


def test_with_no_opinion_it_imports_next_to_nothing(repo):
    repo.init()
    text, env = (
        payload("claude", "shell", repo.path, "git status && ls"),
        {**os.environ, "PYTHONPROFILEIMPORTTIME": "1"},
    )
    log = subprocess.run(["loop-hook"], input=text, capture_output=True, text=True, env=env).stderr
    assert {line.rpartition("|")[2].strip() for line in log.splitlines()}.isdisjoint(
        {"click", "json", "typing", "subprocess"}
    )
