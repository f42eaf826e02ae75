"""The project's AGENTS.md, for an agent that does not read it by itself."""

import re
from pathlib import Path

from geneseed_loop import hosts
from geneseed_loop.hosts.common.record import AGENTS_FILE

LONGEST = 32 * 1024
# On a line of its own. An import that is spelled otherwise only has the text given twice.
IMPORT = rf"(?m)^@(\./)?{re.escape(AGENTS_FILE)}\s*$"
FENCED = r"(?ms)^```.*?^```"


def unread_by(host: str | None, root: str) -> str:
    """Up to one character more than `LONGEST`."""
    text = _read(Path(root, AGENTS_FILE), root)
    if not text or host is None:
        return text
    own_text = _read_by(host, root)
    if own_text == text or re.search(IMPORT, re.sub(FENCED, "", own_text)):
        return ""
    return text


def _read_by(host: str, root: str) -> str:
    for name in hosts.named(host).instructions:
        if Path(root, name).exists():
            return _read(Path(root, name), root)
    return ""


def _read(path: Path, root: str) -> str:
    """The runner is outside the sandbox, so it follows no link out of the worktree."""
    try:
        if not path.is_file() or not path.resolve().is_relative_to(Path(root).resolve()):
            return ""
        with path.open(encoding="utf-8-sig", errors="replace") as file:
            return file.read(LONGEST + 1)
    except OSError:
        return ""
