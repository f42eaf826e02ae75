"""The hook's opinions, in each host's format."""

import json
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from geneseed_loop import disk
from geneseed_loop.gate.hook import SHELL_TOOLS, STOP_EVENTS, WORKING, claim_file
from geneseed_loop.git import locate

Event = dict[str, Any]
SENT_BACK = 2


def respond(event: Event, cwd: str, host: str | None) -> str:
    from geneseed_loop.gate import gate

    claim, given = claim_file(str(event.get("session_id"))), event.get("tool_input") or {}
    if event.get("hook_event_name") in STOP_EVENTS:
        return _at_stop(claim)
    if event["tool_name"] in SHELL_TOOLS:
        opinion = gate.judge(given["command"], cwd, on_work=lambda folder: _claim(claim, folder))
        by_hand = f" If it is meant, a person runs it in {cwd}: {given['command']}"
    elif "loop" in event["tool_name"]:
        if event["tool_name"].rpartition("_")[2] in WORKING and isinstance(given.get("worktree"), str):
            _claim(claim, os.path.join(cwd, given["worktree"]))
        return ""
    else:
        opinions = (gate.judge_edit(os.path.join(cwd, os.path.expanduser(path))) for path in _edited(given))
        opinion = next((found for found in opinions if found.decision != "pass"), gate.PASS)
        by_hand = " If it is meant, a person makes that edit."
    if opinion.decision == "pass":
        return ""
    host = host or (
        "gemini" if event.get("hook_event_name") == "BeforeTool" else "codex" if "turn_id" in event else "claude"
    )
    # Only Claude Code honours "ask": Codex runs the command, and Gemini hangs.
    if opinion.decision == "ask" and host != "claude":
        opinion = gate.Opinion("deny", opinion.reason + by_hand)
    if host == "gemini":
        return json.dumps(opinion._asdict())
    answer = {"permissionDecision": opinion.decision, "permissionDecisionReason": opinion.reason}
    return json.dumps({"hookSpecificOutput": {"hookEventName": "PreToolUse", **answer}})


def _edited(given: Event) -> Iterator[str]:
    yield from (given[key] for key in ("file_path", "filePath", "path", "notebook_path") if key in given)
    patch = given.get("patchText") or given.get("command") or ""
    yield from (path.strip() for path in re.findall(r"(?m)^\*\*\* (?:\w+ File|Move to): (.+)", patch))


def _claim(claim: str, folder: str) -> None:
    checkout = locate.find(folder)
    if checkout and checkout.on_loop() and locate.first_line(claim) != checkout.root:
        with suppress(OSError):  # the stop hook is a help, and no reason to refuse a command
            os.makedirs(os.path.dirname(claim), mode=0o700, exist_ok=True)
            disk.replace(claim, os.fsencode(f"{checkout.root}\n\n0"))


def _at_stop(claim: str) -> str:
    import shlex

    from geneseed_loop.store.store import Store, checkout_at

    root, step, times = os.fsdecode(disk.read(claim) or b"").rsplit("\n", 2)
    store = Store(checkout_at(root))
    if not store.load() or store.state.status != "running" or "LOOP_STEP_FILE" in os.environ:
        disk.remove(claim)
        return ""
    count = int(times) if step == store.state.step else 0
    if count >= SENT_BACK or os.path.exists(store.agent_file):
        return ""
    disk.replace(claim, os.fsencode(f"{root}\n{store.state.step}\n{count + 1}"))
    reason = (
        f"Your loop is still running. Go on with `loop -C {shlex.quote(root)} next --advance`. "
        "If you cannot do the step, record the outcome `error` and say why."
    )
    return json.dumps({"decision": "block", "reason": reason})
