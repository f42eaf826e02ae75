"""`special-file`, `file-removed`, `file-added` and `opaque-change`: what the kind of a change says."""

from collections.abc import Iterator

from geneseed_loop.engine.risk import Finding
from geneseed_loop.signals.change import EXECUTABLE, GITLINK, SYMLINK, Change

SPECIAL = {SYMLINK: "a symlink", GITLINK: "a submodule or embedded repository"}


def findings(change: Change) -> Iterator[Finding]:
    if change.is_removed:
        yield change.finding("file-removed", "the whole file was deleted")
        return
    if special := SPECIAL.get(change.mode) or SPECIAL.get(change.old_mode):
        yield change.finding("special-file", f"{special} was {'added' if change.is_new else 'changed'}")
    elif change.opaque:
        yield change.finding("opaque-change", "the content is binary, or too large to compare")
    elif (change.mode == EXECUTABLE) != (change.old_mode == EXECUTABLE):
        yield change.finding("opaque-change", "the executable bit changed")
    if change.is_new:
        yield change.finding("file-added", "a new file")
