"""Putting the hook into a host's files, finding it there, and taking it out."""

import json
import shlex
from pathlib import Path

from geneseed_loop import hosts
from geneseed_loop.engine.errors import LoopError
from geneseed_loop.hosts.common.record import HOOK_PROGRAM, CommandHook, Hook, Json, Plugin
from geneseed_loop.setup.edits import Edits, drop_entry, set_entry

TABLE = "hooks"
FORWARD = Path(__file__).with_name("forward.js")
# A hook that is missing or broken refuses on a loop's branch, and is in no one's way elsewhere.
FAIL_CLOSED = (
    '|| { s=$?; case "$s $(git symbolic-ref -q HEAD 2>/dev/null)" in 2*|*refs/heads/loop/*) '
    'echo "The gate of geneseed-loop failed; run: loop doctor" >&2; exit 2;; esac; }'
)
FAIL_OPEN = "|| true"


def install(edits: Edits, hook: Hook, path: Path, argv: list[str]) -> None:
    if isinstance(hook.kind, Plugin):
        forward = FORWARD.read_text().replace("__TOOLS__", hook.tools.pattern())
        forward = forward.replace("__HOOK__", json.dumps(argv))
        edits.put(path, f"{forward}\n{hook.kind.shim}")
        return
    line = shlex.join(argv)
    wanted = {
        hook.before_tool: {"matcher": hook.tools.pattern(), **_group(hook.kind, f"{line} {FAIL_CLOSED}")},
        hook.at_stop: _group(hook.kind, f"{line} {FAIL_OPEN}"),
    }
    with edits.data(path, TABLE) as data:
        for event, ours in wanted.items():
            groups = _groups(data, event)
            if ours not in groups:
                set_entry(data, TABLE, event, [*_without_ours(groups), ours])


def remove(edits: Edits, hook: Hook, path: Path) -> None:
    if isinstance(hook.kind, Plugin):
        edits.put(path, None)
        return
    with edits.data(path, TABLE) as data:
        for event in (hook.before_tool, hook.at_stop):
            groups = _groups(data, event)
            theirs = _without_ours(groups)
            if theirs:
                set_entry(data, TABLE, event, theirs)
            elif groups:
                drop_entry(data, TABLE, event)


def installed(name: str, project: str | None) -> str | None:
    """The hook's shell command, or its JavaScript file."""
    host = hosts.named(name)
    path = Path(host.places(project).hooks)
    if not path.exists():
        return None
    if isinstance(host.hook.kind, Plugin):
        return str(path)
    try:
        with Edits().data(path, TABLE) as data:
            for group in _groups(data, host.hook.before_tool):
                for entry in group.get("hooks", []):
                    if _is_ours(entry):
                        return str(entry["command"])
    except LoopError:
        pass
    return None


def _group(kind: CommandHook, command: str) -> Json:
    return {"hooks": [{"type": "command", "command": command, "timeout": kind.timeout}]}


def _groups(data: Json, event: str) -> list[Json]:
    return list(data.get(TABLE, {}).get(event, []))


def _without_ours(groups: list[Json]) -> list[Json]:
    kept = []
    for group in groups:
        entries = group.get("hooks", [])
        theirs = [entry for entry in entries if not _is_ours(entry)]
        if theirs == entries:
            kept.append(group)
        elif theirs:
            kept.append({**group, "hooks": theirs})
    return kept


def _is_ours(entry: Json) -> bool:
    unquoted = entry.get("command", "").replace("'", "")
    return any(f"{HOOK_PROGRAM} {name}" in unquoted for name in hosts.names())
