"""`loop setup`: the skills, hooks and MCP entry of each host."""

import json
import os
import re
import shlex
import shutil
import sysconfig
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from geneseed_loop import disk
from geneseed_loop.catalog.origins import SHIPPED
from geneseed_loop.engine.errors import LoopError
from geneseed_loop.engine.replies import Reply
from geneseed_loop.git import locate
from geneseed_loop.hosts.layout import NAMES, layout
from geneseed_loop.setup import project_settings
from geneseed_loop.setup.edits import Edits
from geneseed_loop.store.store import checkout_at

HOOK = "loop-hook"
OURS = "source: geneseed-loop"
SHIMS = Path(__file__).parent / "shims"
# For each host with command hooks: its two events, the tools that matter, and 20 seconds in its unit.
EVENTS = {
    "claude": ("PreToolUse", "Stop", "Bash|Edit|Write|NotebookEdit|mcp__loop__.*", 20),
    "codex": ("PreToolUse", "Stop", "Bash|apply_patch|mcp__loop__.*", 20),
    "gemini": ("BeforeTool", "AfterAgent", "run_shell_command|write_file|replace|mcp_loop_.*", 20_000),
}
# A hook that is missing or broken refuses on a loop's branch, and is in no one's way elsewhere.
FAIL_CLOSED = (
    '|| { s=$?; case "$s $(git symbolic-ref -q HEAD 2>/dev/null)" in 2*|*refs/heads/loop/*) '
    'echo "The gate of geneseed-loop failed; run: loop doctor" >&2; exit 2;; esac; }'
)


def installed_hosts() -> list[str]:
    return [host for host in NAMES if shutil.which(host)]


def _program(name: str, project: Path | None) -> str:
    """A team's files name the program; a user's give its path, as a host's PATH may lack it."""
    beside = Path(sysconfig.get_path("scripts"), name)
    return name if project else str(beside) if beside.exists() else shutil.which(name) or name


def setup(hosts: Sequence[str], for_project: bool, dry_run: bool, remove: bool) -> Reply:
    project = Path(checkout_at(".").root) if for_project else None
    chosen = list(hosts or (NAMES if remove else installed_hosts()))
    if not chosen:
        raise LoopError(f"No agent is on PATH ({', '.join(NAMES)}). Install one, or name it with --host.")
    edits, notes = Edits(), []
    has_mcp = find_spec("mcp") is not None
    for host in chosen:
        _hooks(edits, host, project, remove)
        if remove or has_mcp:
            notes += _mcp(edits, host, project, remove)
    # Hosts share a folder of skills, which stays for as long as one of them is set up.
    needed = {layout(host, project).skills for host in NAMES if host not in chosen and hook_of(host, project)}
    for folder in {layout(host, project).skills for host in chosen} - (needed if remove else set()):
        notes += _skills(edits, folder, remove)
    if not remove:
        notes += [] if has_mcp else ["No MCP entry was made: the `mcp` extra is not installed."]
        notes += ["Codex skips a new hook until you trust it: open Codex and run /hooks."] * ("codex" in chosen)
        if checkout := locate.find("."):
            notes += project_settings.propose(edits, Path(checkout.root))
        notes.append("`loop doctor` checks that it all works.")
    changes = edits.changes()
    if not dry_run:
        edits.write()
    return {"hosts": chosen, "changes": changes, "notes": notes}


def hook_of(host: str, project: Path | None) -> str | None:
    """The installed hook's shell command, or its JavaScript file."""
    path = layout(host, project).hooks
    if host not in EVENTS:
        return str(path) if path.exists() else None
    try:
        with Edits().data(path) as data:
            groups = data.get("hooks", {}).get(EVENTS[host][0], [])
            return next(
                (str(hook["command"]) for group in groups for hook in group.get("hooks", []) if _is_ours(hook)),
                None,
            )
    except LoopError:
        return None


def _is_ours(hook: dict[str, Any]) -> bool:
    return any(f"{HOOK}{quote} {host}" in hook.get("command", "") for host in EVENTS for quote in ("", "'"))


def _hooks(edits: Edits, host: str, project: Path | None, remove: bool) -> None:
    path, argv = layout(host, project).hooks, [_program(HOOK, project), host]
    if host not in EVENTS:
        source = f"{(SHIMS / 'forward.js').read_text()}\n{(SHIMS / f'{host}.js').read_text()}"
        edits.put(path, None if remove else source.replace("__HOOK__", json.dumps(argv)))
        return
    before_tool, at_stop, tools, timeout = EVENTS[host]

    def group(ending: str) -> dict[str, Any]:
        return {"hooks": [{"type": "command", "command": f"{shlex.join(argv)} {ending}", "timeout": timeout}]}

    wanted = {before_tool: {"matcher": tools, **group(FAIL_CLOSED)}, at_stop: group("|| true")}
    with edits.data(path) as data:
        for event, ours in wanted.items():
            groups = data.get("hooks", {}).get(event, [])
            if (ours in groups and not remove) or (
                remove and not any(_is_ours(h) for g in groups for h in g.get("hooks", []))
            ):
                continue
            kept = []
            for theirs in groups:
                hooks = [hook for hook in theirs.get("hooks", []) if not _is_ours(hook)]
                kept += [theirs] if hooks == theirs.get("hooks", []) else [{**theirs, "hooks": hooks}] * bool(hooks)
            _set(data, "hooks", event, (kept or None) if remove else [*kept, ours])


def _set(data: Any, table: str, key: str, value: Any) -> None:
    """None takes the key out, and with it a table that is then empty."""
    if value is not None:
        if table not in data:
            data[table] = {key: value}
        data[table][key] = value
    elif key in data.get(table, {}):
        del data[table][key]
        if not data[table]:
            del data[table]


def _mcp(edits: Edits, host: str, project: Path | None, remove: bool) -> list[str]:
    path, program = layout(host, project).mcp, _program("loop", project)
    table = {"codex": "mcp_servers", "opencode": "mcp"}.get(host, "mcpServers")
    entry: dict[str, Any] = {"command": program, "args": ["mcp"]} | ({"exposure": "direct"} if host == "pi" else {})
    entry = {"type": "local", "command": [program, "mcp"]} if host == "opencode" else entry
    with edits.data(path) as data:
        present = dict(data.get(table, {}).get("loop", {}))
        command = present.get("command", [])
        argv = [command, *present.get("args", [])] if isinstance(command, str) else command
        if present and [os.path.basename(word) for word in argv] != ["loop", "mcp"]:
            return [] if remove else [f"{path} has another MCP server named `loop`, which was left as it is."]
        if remove or present != present | entry:
            _set(data, table, "loop", None if remove else present | entry)
    return []


def _sealed(skill: str) -> str:
    """The skill with a checksum of itself, so that a later setup can tell whether someone has edited it."""
    bare = re.sub(rf"{OURS}.*", OURS, skill, count=1)
    return bare.replace(OURS, f"{OURS} {disk.checksum(bare.encode())}", 1)


def _skills(edits: Edits, folder: Path, remove: bool) -> list[str]:
    notes = []
    for source in sorted((SHIPPED / "skills").glob("*/SKILL.md")):
        target = folder / source.parent.name / source.name
        present = (edits.text(target) or "").replace("\r\n", "\n")
        if not present or (OURS in present and present == _sealed(present)):
            edits.put(target, None if remove else _sealed(source.read_text(encoding="utf-8")))
        elif OURS in present or not remove:
            notes.append(f"{target} was edited or is another skill of that name, and was left as it is.")
    return notes
