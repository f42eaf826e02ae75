"""What each host's failures mean, what they cost, and when a usage limit ends."""

import json
import time
from datetime import datetime

import pytest

from geneseed_loop import hosts
from geneseed_loop.hosts.common import output
from geneseed_loop.runner import resets
from geneseed_loop.runner.answers import quoted_failure

TRACE = "TypeError: x is undefined\n    at rateLimit (/app/connect.js:512:7)\n    at login (/app/apiKey.js:401:3)\n"
PI_USAGE = {"input": 1, "cacheRead": 20, "cacheWrite": 300, "output": 5, "cost": {"total": 4}}


def lines(*events):
    return "".join(f"{json.dumps(event)}\n" for event in events)


def pi_turn(**fields):
    return {"type": "message_end", "message": {"role": "assistant", "content": [], **fields}}


def failure_of(host, message, status=None):
    if host == "pi" and status:
        message = f"{status}: {message}"
    formats = {
        "claude": {"type": "result", "is_error": True, "result": message, "api_error_status": status},
        "codex": {"type": "turn.failed", "error": {"message": message}},
        "gemini": {"type": "result", "status": "error", "error": {"message": message}},
        "opencode": {
            "type": "error",
            "error": {"name": "APIError", "data": {"message": message, "statusCode": status}},
        },
        "pi": pi_turn(stopReason="error", errorMessage=message),
    }
    return lines(formats[host])


def read(host, out, err="", exit_status=1):
    return output.from_host(hosts.named(host).call, out, err, exit_status)


@pytest.mark.parametrize(
    ("host", "message", "status", "kind"),
    [
        ("claude", "You've hit your limit · resets 5pm (Europe/Paris)", None, "outage"),
        ("claude", "You've hit your session limit", None, "outage"),
        ("claude", "5-hour limit reached", None, "outage"),
        ("claude", "Credit balance is too low", 400, "key"),
        ("claude", "OAuth token revoked", None, "key"),
        ("claude", "This organization has been disabled.", 400, "key"),
        ("claude", "You've hit your monthly spend limit", 429, "key"),
        ("claude", "The tool `rate_limit` has a wrong schema", 400, "other"),
        ("codex", "Selected model is at capacity. Please try a different model.", None, "outage"),
        ("codex", "We're currently experiencing high demand", None, "outage"),
        ("codex", "You've hit your usage limit. Try again at 3:05 PM.", None, "outage"),
        ("codex", "unexpected status 503 Oops", None, "outage"),
        ("codex", "Your access token could not be refreshed.", None, "key"),
        ("codex", "Your workspace is out of credits.", None, "key"),
        ("codex", "You hit your spend cap set in your workspace.", None, "key"),
        ("codex", "Quota exceeded. Check your plan and billing details.", None, "key"),
        ("gemini", "Your quota will reset after 3h12m5s.", None, "outage"),
        ("gemini", "No capacity available for model x", None, "outage"),
        ("gemini", "You exceeded your current quota, please check your plan and billing details.", 429, "outage"),
        ("gemini", "API key not valid.", 400, "key"),
        ("gemini", "Log in", 41, "key"),
        ("gemini", "Oops", 403, "key"),
        ("gemini", "Oops", 503, "outage"),
        ("gemini", "The tool `rate_limit` has a wrong schema", 400, "other"),
        ("opencode", "Oops", 529, "outage"),
        ("opencode", "Oops", 402, "key"),
        ("pi", "Try again in ~403 min.", None, "outage"),
        ("pi", "terminated", None, "outage"),
        ("pi", "socket hang up", None, "outage"),
        ("pi", "Service unavailable", None, "outage"),
        ("pi", '{"code": "insufficient_quota"}', 429, "key"),
    ],
)
def test_a_reported_failure_is_told_apart(host, message, status, kind):
    exit_status = (status or 1) % 256  # as Gemini CLI's is; the others say all in their output
    assert read(host, failure_of(host, message, status), exit_status=exit_status).failure == kind


@pytest.mark.parametrize("host", hosts.names())
@pytest.mark.parametrize("text", [TRACE, "Error: Unknown feature flag: unbounded_connection_retries"])
def test_a_crash_or_an_unknown_flag_is_neither_an_outage_nor_a_bad_key(host, text):
    assert read(host, "", text).failure == "other"
    assert read(host, failure_of(host, text)).failure == "other"


def test_the_cause_is_kept_whether_it_comes_first_or_last():
    shown = quoted_failure(f"Unknown argument {'help ' * 900} Error: last")
    assert shown.startswith("Unknown argument")
    assert shown.endswith("Error: last")
    assert len(shown) < 500


def test_turns_before_a_failure_count_with_their_cached_tokens():
    tokens = {"input": 1, "cache": {"read": 20, "write": 300}, "output": 2, "reasoning": 3}
    earlier = {
        "pi": pi_turn(usage=PI_USAGE),
        "opencode": {"type": "step_finish", "part": {"tokens": tokens, "cost": 4}},
    }
    for host, turn in earlier.items():
        said = read(host, lines(turn) + failure_of(host, "Oops", 500))
        assert (said.failure, said.tokens_in, said.tokens_out, said.cost) == ("outage", 321, 5, 4)


def test_geminis_thoughts_count():
    stats = {"input_tokens": 1, "output_tokens": 2, "total_tokens": 33}
    assert read("gemini", lines({"type": "result", "status": "success", "stats": stats})).tokens_out == 32


def test_geminis_answer_is_what_it_says_after_its_last_tool():
    def says(piece, role="assistant"):
        return {"type": "message", "role": role, "content": piece}

    tool = {"type": "tool_use", "tool_name": "glob", "parameters": {}}
    end = {"type": "result", "status": "success"}
    assert read("gemini", lines(says("Before"), tool, says("Af"), says("ter"), end)).text == "After"
    assert read("gemini", lines(says('{"outcome": "pass"}', role="user"), end)).text == ""


def test_gemini_gives_some_reasons_outside_its_result():
    blocked = lines({"type": "error", "message": "Blocked"}, {"type": "result", "status": "error"})
    assert read("gemini", blocked).text == "Blocked"
    assert read("gemini", "", "The wrong kind of login", exit_status=41).failure == "key"


@pytest.mark.parametrize("figure", [10**400, -1, float("nan"), float("inf"), "4", True, [4]], ids=lambda f: str(f)[:6])
def test_a_figure_that_cannot_be_true_is_unknown_and_the_answer_stands(figure):
    result = {"type": "result", "result": "x", "total_cost_usd": figure, "usage": {"input_tokens": figure}}
    assert read("claude", lines(result)) == ("x", None, None, None, None)
    assert output.from_command(0, lines({"cost": figure}), "").cost is None


@pytest.mark.parametrize("piece", ['{"', '{"a":', '{"a":[1,'])
def test_an_object_is_found_after_a_flood_of_broken_ones(piece):
    text = piece * 1_000_000 + '\n!{"outcome": "pass"}'
    assert list(output.spans(text)) == [({"outcome": "pass"}, len(text))]


@pytest.fixture
def in_new_york(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("TZ", "America/New_York")
        time.tzset()
        yield
    time.tzset()


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        ("resets 5pm (Europe/Paris)", "2027-01-02T16:00Z"),
        ("resets 9:30am (Asia/Tokyo)", "2027-01-03T00:30Z"),
        ("resets 2:55pm (UTC)", "2027-01-02T14:55Z"),
        ("weekly limit · resets Mon 12:00am", "2027-01-04T05:00Z"),
        ("resets Jan 6, 2:54pm (UTC)", "2027-01-06T14:54Z"),
        ("Try again at Jan 9th, 2027 3:05 PM.", "2027-01-09T20:05Z"),
        ("or try again at 12:05 PM.", "2027-01-02T17:05Z"),
        ("reset after 3h12m5s.", "2027-01-02T18:12:05Z"),
        ("Try again in ~403 min.", "2027-01-02T21:43Z"),
        ("try again in 2 days 3 hours", "2027-01-04T18:00Z"),
        ("retry in 500ms", None),
        ("resets 5pm (No/Where)", None),
        ("resets Jan 1, 5pm", None),
        ("reset after 999999999h", None),
    ],
)
def test_a_stated_reset_is_read(in_new_york, message, expected):
    now = datetime.fromisoformat("2027-01-02T15:00Z").timestamp()
    moment = expected and datetime.fromisoformat(expected).timestamp()
    assert resets.stated_in(message, now) == moment
