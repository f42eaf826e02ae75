"""The real agent CLIs at their limits, and their quirks under `loop run` (`make test-hosts`)."""

import json
import os
import time

import pytest

from tests.hosts.model import Call, Handler

pytestmark = pytest.mark.hosts
DONE = '{"outcome": "done"}'
ALLOWS_SHELL_BUT_NO_READING = """\
[[rule]]
toolName = "read_file"
decision = "deny"
priority = 500
[[rule]]
toolName = "run_shell_command"
decision = "allow"
priority = 999
"""


def play(host, *turns):
    host.model.play(turn for turn in (None, *turns))


def refuse_with(monkeypatch, error, headers=()):
    def fail(handler, status):
        body = json.dumps({"error": error}).encode()
        handler.send_response(status)
        for name, value in (("content-type", "application/json"), ("content-length", len(body)), *headers):
            handler.send_header(name, value)
        handler.end_headers()
        handler.wfile.write(body)

    monkeypatch.setattr(Handler, "fail", fail)


@pytest.mark.parametrize("host", ["claude", "codex", "gemini"], indirect=True)
def test_a_usage_limit_pauses_until_its_reset(host, repo, monkeypatch):
    reset = int(time.time()) + 3 * 3600
    google = {"@type": "type.googleapis.com/google.rpc.ErrorInfo", "domain": "cloudcode-pa.googleapis.com"}
    error = {
        "type": "usage_limit_reached",
        "message": "Your quota will reset after 3h0m0s.",
        "resets_at": reset,
        "details": [{**google, "reason": "QUOTA_EXHAUSTED"}],
    }
    if host.name == "gemini":  # Codex cannot read a code that is a number
        error["code"] = 429
    limit = {"status": "rejected", "reset": reset, "representative-claim": "five_hour"}
    refuse_with(monkeypatch, error, [(f"anthropic-ratelimit-unified-{key}", value) for key, value in limit.items()])
    os.environ.update(ANTHROPIC_API_KEY="", CLAUDE_CODE_OAUTH_TOKEN="dummy")
    repo.init()
    play(host, *[429] * 20)
    assert "paused until" in repo.loop("run", "--no-sandbox", "--max-minutes", "0.3", code=4)


@pytest.mark.parametrize("host", ["codex", "opencode", "pi"], indirect=True)
def test_an_empty_account_ends_the_run(host, repo, monkeypatch):
    error = {"type": "insufficient_quota", "code": "insufficient_quota", "message": "Quota exceeded."}
    refuse_with(monkeypatch, error, [("retry-after-ms", 1)])
    repo.init()
    play(host, *[429] * 50)
    assert "cannot work" in repo.error("run", "--no-sandbox", "--max-minutes", "1")


@pytest.mark.parametrize("host", ["gemini"], indirect=True)
def test_gemini_expands_no_file_and_keeps_the_users_policy_and_ours(host, repo, home):
    (home / ".gemini/policies").mkdir()
    (home / ".gemini/policies/mine.toml").write_text(ALLOWS_SHELL_BUT_NO_READING)
    repo.commit({"private.txt": "PRIVATE-WORDS\n"})
    repo.loop("init", "--title", "T", "--requirement", "Mind @long.txt", "--graph", "refactor", "--test", "true")
    play(host, Call("read_file", {"file_path": "private.txt"}), host.shell("touch written"), DONE)
    repo.loop("run", "--no-sandbox")
    assert "line 59" not in host.model.heard[0]
    assert "PRIVATE-WORDS" not in host.model.heard[-1]
    assert not (repo.path / "written").exists()


@pytest.mark.parametrize("host", ["opencode"], indirect=True)
def test_opencode_can_read_a_log_outside_the_worktree(host, repo, tmp_path):
    (tmp_path / "check.log").write_text("WORDS-OF-THE-LOG\n")
    repo.init()
    play(host, Call("read", {"filePath": str(tmp_path / "check.log")}), DONE)
    repo.loop("run", "--no-sandbox")
    assert "WORDS-OF-THE-LOG" in host.model.heard[-1]
