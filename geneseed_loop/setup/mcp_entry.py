"""The entry `loop` among a host's MCP servers."""

import os
from pathlib import Path

from geneseed_loop.hosts.common.record import Json, Mcp
from geneseed_loop.setup.edits import Edits, drop_entry, set_entry

NAME = "loop"


def install(edits: Edits, mcp: Mcp, path: Path, program: str) -> list[str]:
    """Returns notes for the user. Keys that they added to the entry stay, and so does their timeout."""
    with edits.data(path, mcp.table) as data:
        present = _entry(data, mcp)
        if _is_anothers(present):
            return [f"{path} has another MCP server named `loop`, which was left as it is."]
        entry = present | mcp.entry(program)
        for key, limit in mcp.timeout.items():
            entry.setdefault(key, limit)
        set_entry(data, mcp.table, NAME, entry)
    return []


def remove(edits: Edits, mcp: Mcp, path: Path) -> None:
    with edits.data(path, mcp.table) as data:
        if not _is_anothers(_entry(data, mcp)):
            drop_entry(data, mcp.table, NAME)


def _entry(data: Json, mcp: Mcp) -> Json:
    return dict(data.get(mcp.table, {}).get(NAME, {}))


def _is_anothers(entry: Json) -> bool:
    if not entry:
        return False
    argv = entry.get("command", [])
    if isinstance(argv, str):
        argv = [argv, *entry.get("args", [])]
    return [os.path.basename(word) for word in argv] != ["loop", "mcp"]
