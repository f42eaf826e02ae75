"""Reading stdin without ever hanging on an idle one."""

import os
import re
import select
import sys

from geneseed_loop.engine.errors import LoopError
from geneseed_loop.engine.text import TEXT_LIMIT


def _read(patience: float, limit: int) -> bytes:
    data = bytearray()
    if sys.stdin is not None and not sys.stdin.isatty():
        while len(data) <= limit and select.select([0], [], [], patience)[0] and (chunk := os.read(0, 65536)):
            data += chunk
    return bytes(data)


def note(path: str) -> str:
    if path in ("-", "/dev/stdin"):
        data = _read(2, TEXT_LIMIT)
    else:
        with open(path, "rb") as file:
            data = file.read(TEXT_LIMIT + 4)
    try:
        return data.decode("utf-8-sig", "replace" if len(data) > TEXT_LIMIT else "strict")
    except UnicodeDecodeError:
        raise LoopError(f"{path} is not UTF-8. Save the note with that encoding.") from None


def numstat() -> dict[str, tuple[int, int]]:
    """The rows of `git diff --numstat`, by path; for a rename, by the new one."""
    rows = {}
    for added, deleted, path in re.findall(rb"(?m)^(\d{1,12}|-)\t(\d{1,12}|-)\t([^\r\n\0]+)", _read(0.1, 64 << 20)):
        path = re.sub(rb"\{[^{}]* => ([^{}]*)\}", rb"\1", path).replace(b"//", b"/").rpartition(b" => ")[2]
        if path.startswith(b'"'):  # git quotes unusual names as C does
            path = path[1:-1].decode("unicode_escape", "replace").encode("latin-1", "replace")
        rows[os.fsdecode(path)] = (int(added.replace(b"-", b"0")), int(deleted.replace(b"-", b"0")))
    return rows
