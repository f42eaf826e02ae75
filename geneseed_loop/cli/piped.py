"""Reading stdin without ever hanging on an idle one."""

import os
import re
import select
import sys

from geneseed_loop.engine.errors import LoopError
from geneseed_loop.engine.text import TEXT_LIMIT

STDIN = 0
CHUNK = 65536
LONGEST_NUMSTAT = 64 << 20
NUMSTAT_ROW = rb"(?m)^(\d{1,12}|-)\t(\d{1,12}|-)\t([^\r\n\0]+)"
RENAMED_PART = rb"\{[^{}]* => ([^{}]*)\}"


def _read(patience: float, limit: int) -> bytes:
    if sys.stdin is None or sys.stdin.isatty():
        return b""
    data = bytearray()
    while len(data) <= limit:
        ready, _, _ = select.select([STDIN], [], [], patience)
        if not ready:
            break
        chunk = os.read(STDIN, CHUNK)
        if not chunk:
            break
        data += chunk
    return bytes(data)


def note(path: str) -> str:
    if path in ("-", "/dev/stdin"):
        data = _read(patience=2, limit=TEXT_LIMIT)
    else:
        with open(path, "rb") as file:
            data = file.read(TEXT_LIMIT + 4)
    if len(data) > TEXT_LIMIT:
        # The read may have ended inside a character, which says nothing of the encoding.
        return data.decode("utf-8-sig", "replace")
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise LoopError(f"{path} is not UTF-8. Save the note with that encoding.") from None


def numstat() -> dict[str, tuple[int, int]]:
    """The rows of `git diff --numstat`, by path; for a rename, by the new one."""
    data = _read(patience=0.1, limit=LONGEST_NUMSTAT)
    rows = {}
    for added, deleted, path in re.findall(NUMSTAT_ROW, data):
        rows[_new_path(path)] = (_count(added), _count(deleted))
    return rows


def _count(column: bytes) -> int:
    if column == b"-":  # a binary file
        return 0
    return int(column)


def _new_path(column: bytes) -> str:
    """Git writes a rename as `old => new`, or as `src/{old => new}/file` where either part may be empty."""
    path = re.sub(RENAMED_PART, rb"\1", column).replace(b"//", b"/")
    _, _, path = path.rpartition(b" => ")
    if path.startswith(b'"'):  # git quotes unusual names as C does
        unquoted = path[1:-1].decode("unicode_escape", "replace")
        path = unquoted.encode("latin-1", "replace")
    return os.fsdecode(path)
