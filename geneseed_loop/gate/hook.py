"""`loop-hook [HOST]`: runs before an agent's shell commands and edits, and when it stops.

It runs that often, so the gate's modules import the engine and start git only where a rule needs them.
"""

import json
import os
import re
import sys

from geneseed_loop import hosts
from geneseed_loop.gate import sending_back
from geneseed_loop.gate.checkouts import on_loop_branch
from geneseed_loop.hosts.common.record import Hook, Json, Tools

REFUSED = 2  # with a reason on stderr, this status denies on every host
PATCHED_PATH = r"(?m)^\*\*\* (?:\w+ File|Move to): (.+)"


def main() -> None:
    cwd = os.getcwd()
    status = 0
    try:
        event = json.load(sys.stdin.buffer)
        cwd = os.path.join(cwd, event.get("cwd") or "")
        hook = _senders_hook(event)
        cwd = _tools_folder(hook.tools, event, cwd)
        answer = _answer(hook, event, cwd)
        if answer:
            print(json.dumps(answer), end="", flush=True)
    except Exception as error:
        if on_loop_branch(cwd):
            message = f"The loop's gate failed, so this is refused: {error!r}. Run `loop doctor`."
            print(message, file=sys.stderr, flush=True)
            status = REFUSED
    os._exit(status)  # spares the agent the interpreter's shutdown


def _senders_hook(event: Json) -> Hook:
    if len(sys.argv) > 1:
        return hosts.named(sys.argv[1]).hook
    hooks = [hosts.named(name).hook for name in hosts.names()]
    return next((hook for hook in hooks if hook.recognises(event)), hooks[0])


def _tools_folder(tools: Tools, event: Json, cwd: str) -> str:
    given = event.get("tool_input") or {}
    folder = given.get(tools.folder_key) or ""
    return os.path.normpath(os.path.join(cwd, folder))


def _answer(hook: Hook, event: Json, cwd: str) -> Json | None:
    conversation = sending_back.Conversation(str(event.get("session_id")))
    if event.get("hook_event_name") == hook.at_stop:
        return _at_stop(hook, conversation)
    return _before_tool(hook, conversation, event, cwd)


def _at_stop(hook: Hook, conversation: sending_back.Conversation) -> Json | None:
    try:
        reason = conversation.reason_to_go_on()
    except Exception:
        return None  # at a stop, a refusal would mean "go on", and without end
    if reason is None:
        return None
    return hook.send_back(reason)


def _before_tool(hook: Hook, conversation: sending_back.Conversation, event: Json, cwd: str) -> Json | None:
    from geneseed_loop.gate import gate, loop_rules

    tool = event["tool_name"]
    given = event.get("tool_input") or {}
    if tool in hook.tools.shell:
        line = given[hook.tools.command_key]
        opinion = gate.judge(line, cwd, on_work=conversation.works_in)
        by_hand = f"If it is meant, a person runs it in {cwd}: {line}"
    elif tool in hook.tools.edit:
        opinion = gate.judge_edits(_edited_paths(hook.tools, given), cwd)
        by_hand = "If it is meant, a person makes that edit."
    else:
        working_tools = {hook.tools.mcp_prefix + name for name in loop_rules.WORKING}
        worktree = given.get("worktree")
        if tool in working_tools and isinstance(worktree, str):
            conversation.works_in(os.path.join(cwd, worktree))
        return None
    if opinion.decision == "pass":
        return None
    if opinion.decision == "ask" and not hook.can_ask:
        return hook.answer("deny", f"{opinion.reason} {by_hand}")
    return hook.answer(opinion.decision, opinion.reason)


def _edited_paths(tools: Tools, given: Json) -> list[str]:
    paths = [given[key] for key in tools.path_keys if key in given]
    if tools.patch_key:
        patch = given.get(tools.patch_key) or ""
        paths += [path.strip() for path in re.findall(PATCHED_PATH, patch)]
    return paths
