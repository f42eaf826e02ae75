"""Codex."""

import json
import os
from collections.abc import Iterator, Sequence

from geneseed_loop.hosts.common.belongings import Belongings, OwnSandbox, under
from geneseed_loop.hosts.common.failures import reported, status_in
from geneseed_loop.hosts.common.output import objects, of_type
from geneseed_loop.hosts.common.record import (
    HOOK_PROGRAM,
    MCP_SECONDS,
    SHARED_SKILLS,
    Call,
    CommandHook,
    Deed,
    Fault,
    Hook,
    Host,
    Json,
    Mcp,
    Places,
    Said,
    Signs,
    Tools,
    ToolUse,
    Words,
    folder_from,
    in_home,
)
from geneseed_loop.hosts.common.usage import figures, with_usage

LISTING_ID = 2
SETTINGS = "config.toml hooks.json rules"  # a user has them, and so may a project
STATUS = r"(unexpected status|last status:) (?P<status>\d{3})\b"
SIGNS = Signs(
    later=(
        r"hit your usage limit|model is at capacity|capacity is unavailable|experiencing high demand"
        r"|stream disconnected before completion|error sending request"
    ),
    mend=(
        r"(token|session) could not be refreshed|not logged in|missing environment variable|out of credits|spend cap"
        r"|quota exceeded\. check your plan|to use codex with your chatgpt plan"
    ),
)


def _parse(out: str, err: str) -> Said:
    events = objects(out)
    last = events[-1]
    if last["type"] == "turn.failed":
        message = last["error"]["message"]
        return reported(message, SIGNS, status_in(message, STATUS))
    turn = of_type("turn.completed", events)[-1]
    items = [event.get("item", {}) for event in events]
    return with_usage(
        Said(of_type("agent_message", items)[-1]["text"]),
        read=figures([turn], "usage.input_tokens"),
        written=figures([turn], "usage.output_tokens"),
    )


def _deeds(event: Json) -> Iterator[Deed]:
    match event.get("type"), event.get("item"):
        case "item.completed", {"type": "agent_message", "text": str(text)}:
            yield Words(f"{text}\n")
        case "item.started", {"type": "command_execution", "command": line}:
            yield ToolUse("shell", {"command": line})
        case "item.started", {"type": "mcp_tool_call", "tool": str(name)}:
            yield ToolUse(name, {})
        case "item.completed", {"type": "web_search", "query": query}:
            yield ToolUse("web_search", {"query": query})
        case "item.completed", {"type": "file_change", "changes": [*changes]}:
            for path in figures(changes, "path"):
                yield ToolUse("apply_patch", {"path": path})


def _places(folder: str, shared_skills: str) -> Places:
    return Places(
        hooks=f"{folder}/hooks.json",
        mcp=f"{folder}/config.toml",
        skills=shared_skills,
        other_skills=(f"{folder}/skills",),
    )


def _diagnose(root: str) -> Fault | None:
    trust = _trust(root)
    if trust == "trusted":
        return None
    return Fault(f"Codex skips the hook: it is {trust}", "Open Codex, run /hooks and trust it.")


def _trust(root: str) -> str:
    from shutil import which

    if not which("codex"):
        return "not known to be trusted, as `codex` is not on PATH"
    try:
        ours = [hook for hook in _hooks(root) if HOOK_PROGRAM in str(hook)]
        states = [str(hook["trustStatus"]) for hook in ours]
    except LookupError:
        return "not known to be trusted, as Codex gave no answer"
    if not states:
        return "not loaded"
    return next((state for state in states if state != "trusted"), "trusted")


def _hooks(root: str) -> list[Json]:
    from geneseed_loop.hosts.common import probe

    requests = (
        {"id": 1, "method": "initialize", "params": {"clientInfo": {"name": "loop", "version": "0"}}},
        {"method": "initialized"},
        {"id": LISTING_ID, "method": "hooks/list", "params": {"cwds": [root]}},
    )
    feed = "".join(f"{json.dumps(request)}\n" for request in requests)
    printed = probe.conversation("codex", "app-server", feed=feed, until=lambda text: bool(_listings(text)))
    return list(_listings(printed)[0]["result"]["data"][0]["hooks"])


def _listings(printed: str) -> list[Json]:
    return [reply for reply in objects(printed) if reply.get("id") == LISTING_ID]


def _belongings() -> Belongings:
    folder = folder_from("CODEX_HOME", ".codex")
    return Belongings(
        state=(folder,),
        logins=under(folder, "auth.json .credentials.json config.toml"),
        variables=("OPENAI_*", "CODEX_*", *_provider_keys(f"{folder}/config.toml")),
        guarded=(*under(folder, f"{SETTINGS} AGENTS.md"), *under(".codex", SETTINGS)),
    )


def _provider_keys(settings_file: str) -> list[str]:
    import tomllib

    try:
        with open(settings_file, "rb") as file:
            providers = tomllib.load(file).get("model_providers", {})
    except (OSError, ValueError):
        return []
    return [provider["env_key"] for provider in providers.values() if "env_key" in provider]


def _permissions(readable: Sequence[str], writable: Sequence[str], hidden: Sequence[str]) -> list[str]:
    """A permission profile, in which commands have no network."""
    access = dict.fromkeys(readable, "read")
    access |= dict.fromkeys(hidden, "deny")
    access |= dict.fromkeys((":tmpdir", *writable), "write")
    table = ", ".join(f'{json.dumps(path, ensure_ascii=False)} = "{right}"' for path, right in access.items())
    return ["-c", "default_permissions=loop", "-c", f"permissions.loop.filesystem={{{table}}}"]


def _binding_permissions(readable: Sequence[str], writable: Sequence[str], hidden: Sequence[str]) -> list[str]:
    """Unless the profile hides a path, Codex runs a command that one of its rules allows with no sandbox."""
    rules = folder_from("CODEX_HOME", ".codex") + "/rules"
    return _permissions(readable, writable, [*hidden, os.path.realpath(rules)])


HOST = Host(
    preference=20,
    tested_version="0.177.4",
    call=Call(
        flags="exec --json --disable unbounded_connection_retries -c allow_login_shell=false",
        parse=_parse,
        signs=SIGNS,
        deeds=_deeds,
        write_flags="-s workspace-write",
        read_flags="-s read-only",
        model_flag="-m",
        may="edit files and run commands in the worktree, in Codex's sandbox, without network",
    ),
    project_places=lambda root: _places(f"{root}/.codex", f"{root}/{SHARED_SKILLS}"),
    user_places=lambda: _places(folder_from("CODEX_HOME", ".codex"), in_home(SHARED_SKILLS)),
    hook=Hook(
        kind=CommandHook(),
        tools=Tools(shell=("Bash",), edit=("apply_patch",), patch_key="command"),
        can_ask=False,  # it runs a command that the hook asks about
        recognises=lambda event: "turn_id" in event,
    ),
    mcp=Mcp(table="mcp_servers", timeout={"tool_timeout_sec": MCP_SECONDS}),
    setup_note="Codex skips a new hook until you trust it: open Codex and run /hooks.",
    diagnose=_diagnose,
    belongings=_belongings,
    own_sandbox=OwnSandbox(
        flags=_binding_permissions,
        trial=("sandbox",),
        # With no paths to keep, this mode needs no namespaces, and still cuts its commands off from the network.
        nested_flags=("--enable", "use_legacy_landlock", *_permissions((), (":root",), ())),
    ),
)
