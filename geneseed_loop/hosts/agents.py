"""How to call each agent CLI, and how to read what it printed. Exit codes mislead, so the output decides."""

import json
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any, Literal, NamedTuple

Failure = Literal["outage", "key", "other"]
TRY_LATER = 75  # EX_TEMPFAIL of sysexits.h
GEMINI_READ_ONLY = """\
[[rule]]
toolName = ["enter_plan_mode", "exit_plan_mode", "run_shell_command", "write_file", "replace"]
decision = "deny"
priority = 999
"""


class Said(NamedTuple):
    text: str = ""
    tokens_in: int | None = None
    tokens_out: int | None = None
    cost: float | None = None
    failure: Failure | None = None


class Host(NamedTuple):
    """Arguments may hold {root}, and {policy} for a file with GEMINI_READ_ONLY."""

    base: str
    write: str
    read: str
    model: str
    parse: Callable[[str, str], Said]
    may: str
    env: tuple[tuple[str, str], ...] = ()
    read_env: tuple[tuple[str, str], ...] = ()


def objects(text: str) -> Iterator[dict[str, Any]]:
    return (found for found, _ in spans(text))


def spans(text: str) -> Iterator[tuple[dict[str, Any], int]]:
    """The outermost JSON objects in a text, each with the place where it ends."""
    decoder, end, misses = json.JSONDecoder(), 0, 0
    for start in re.finditer(r'\{\s*"', text):
        # Each miss costs a scan of the text, so a flood of them must not be followed to the end.
        if start.start() >= end and (misses < 200 or start.start() > len(text) - 20_000):
            try:
                found, end = decoder.raw_decode(text, start.start())
            except (ValueError, RecursionError):
                misses += 1
            else:
                yield found, end


def failed(message: str, status: object = None) -> Said:
    about = f"{status or ''} {message}"
    signs: dict[Failure, str] = {
        "key": r"^(?!.*\b429\b).*(\b40[13]\b|unauthori[sz]ed|api.?key|not logged in|authenticat|auth method)",
        "outage": r"\b(429|5\d\d)\b|rate.?limit|usage limit|overloaded|quota|connect|fetch failed|timed? ?out|network",
    }
    kind = next((kind for kind, sign in signs.items() if re.search(f"(?is){sign}", about)), None)
    return Said(message.strip() or "it printed no answer", failure=kind or "other")


def _claude(out: str, err: str) -> Said:
    result = [event for event in objects(out) if event.get("type") == "result"][-1]
    if result.get("is_error"):
        said = failed(str(result.get("result") or result.get("subtype")), result.get("api_error_status"))
        return said._replace(cost=result.get("total_cost_usd"))
    usage = result["usage"]
    read = sum(usage.get(f"{kind}input_tokens", 0) for kind in ("", "cache_read_", "cache_creation_"))
    return Said(result["result"], read, usage["output_tokens"], result.get("total_cost_usd"))


def _codex(out: str, err: str) -> Said:
    events = list(objects(out))
    if events[-1]["type"] == "turn.failed":
        return failed(events[-1]["error"]["message"])
    texts = [event["item"]["text"] for event in events if event.get("item", {}).get("type") == "agent_message"]
    return Said(texts[-1], events[-1]["usage"]["input_tokens"], events[-1]["usage"]["output_tokens"])


def _gemini(out: str, err: str) -> Said:
    result = list(objects(out if out.strip() else err))[-1]
    if error := result.get("error"):
        return failed(error["message"], error.get("code"))
    used = [model["tokens"] for model in result["stats"]["models"].values()]
    return Said(result["response"], sum(t["prompt"] for t in used), sum(t["candidates"] for t in used))


def _opencode(out: str, err: str) -> Said:
    events = list(objects(out))
    if events[-1]["type"] == "error":
        data = events[-1]["error"]["data"]
        return failed(data["message"], data.get("statusCode"))
    steps = [event["part"] for event in events if event["type"] == "step_finish"]
    text = [event["part"]["text"] for event in events if event["type"] == "text"][-1]
    return _priced(text, [step["tokens"] for step in steps], sum(step["cost"] for step in steps))


def _pi(out: str, err: str) -> Said:
    ended = [event["message"] for event in objects(out) if event.get("type") == "message_end"]
    turns = [message for message in ended if message["role"] == "assistant"]
    if turns[-1].get("stopReason") == "error":
        return failed(turns[-1]["errorMessage"])
    text = "".join(part.get("text", "") for part in turns[-1]["content"])
    return _priced(text, [turn["usage"] for turn in turns], sum(turn["usage"]["cost"]["total"] for turn in turns))


def _priced(text: str, usages: list[dict[str, int]], cost: float) -> Said:
    # These hosts report 0 for a model whose price they do not know.
    return Said(text, sum(usage["input"] for usage in usages), sum(usage["output"] for usage in usages), cost or None)


HOSTS = {
    "claude": Host(
        "-p --output-format json",
        "--permission-mode acceptEdits --allowedTools Bash",
        "--permission-mode dontAsk --tools Read,Grep,Glob",
        "--model",
        _claude,
        "edit files in the worktree and run any shell command as you",
        env=(("CLAUDE_CODE_MAX_RETRIES", "2"),),  # its own ten take three minutes to report a bad key
    ),
    "codex": Host(
        "exec --json --disable unbounded_connection_retries -c allow_login_shell=false",
        "-s workspace-write",
        "-s read-only",
        "-m",
        _codex,
        "edit files and run commands in the worktree, in Codex's sandbox, without network",
    ),
    "gemini": Host(
        "-o json",
        "--approval-mode yolo",
        "--approval-mode default --policy {policy}",
        "-m",
        _gemini,
        "edit files and run any shell command as you",
        env=(("GEMINI_CLI_TRUST_WORKSPACE", "true"),),
    ),
    "opencode": Host(
        "run --format json --dir {root}",
        "",
        "",
        "-m",
        _opencode,
        "edit files and run any shell command as you",
        read_env=(("OPENCODE_PERMISSION", '{"edit":"deny","bash":"deny"}'),),
    ),
    "pi": Host(
        "--mode json --no-session",
        "",
        "--tools read,grep,find,ls",
        "--model",
        _pi,
        "edit files and run any shell command as you",
    ),
}


def read_output(host: str | None, status: int, out: str, err: str) -> Said:
    if host is not None:
        with suppress(LookupError, TypeError, AttributeError):
            return HOSTS[host].parse(out, err)
        return failed(err[-600:])
    cost = [{}, *objects(out)][-1].get("cost")
    cost = cost if isinstance(cost, int | float) and cost >= 0 else None
    if status == 0:
        return Said(out, cost=cost)
    failures: dict[int, Failure] = {TRY_LATER: "outage", 126: "key", 127: "key"}
    return Said(f"it exited with {status}: {err[-600:].strip()}", cost=cost, failure=failures.get(status, "other"))
