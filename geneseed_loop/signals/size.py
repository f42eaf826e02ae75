"""`deleted-lines` and `size`: how much a diff takes away and brings."""

import re
from collections.abc import Iterator

from geneseed_loop.engine.globs import PathSet
from geneseed_loop.engine.risk import LOCK_FILES, Finding, Policy
from geneseed_loop.signals.change import Change, DiffRule

LARGE, HUGE = 80, 1000
GENERATED_NAMES = (".min.js", ".min.css", ".js.map", ".snap", ".pb.go", "_pb2.py", "_pb2.pyi", "_pb2_grpc.py")
GENERATED_MARK = r"(?i)@generated\b|generated\b.*\bdo not edit|auto-?generated (by|file|code)"


class Size(DiffRule):
    def __init__(self, policy: Policy) -> None:
        self._threshold = policy.deletion_threshold
        self._ignored = PathSet(policy.ignore_deletions)
        self._added: dict[str, int] = {}
        self._deleted: dict[str, int] = {}

    def see(self, change: Change) -> None:
        if change.deleted and change.path not in self._ignored:
            self._deleted[change.path] = change.deleted
        if change.added and not _generated(change):
            self._added[change.path] = change.added

    def findings(self) -> Iterator[Finding]:
        if (deleted := sum(self._deleted.values())) > self._threshold:
            reason = f"{deleted} lines deleted, more than {self._threshold}"
            yield Finding("deleted-lines", reason, _largest_first(self._deleted))
        if (added := sum(self._added.values())) > LARGE:
            limit, action = (HUGE, "api") if added > HUGE else (LARGE, "logic")
            reason = f"{added} lines added, more than {limit}"
            yield Finding("size", reason, _largest_first(self._added), action=action)


def _generated(change: Change) -> bool:
    if change.name in LOCK_FILES or change.name.endswith(GENERATED_NAMES):
        return True
    # A mark that the diff itself puts on an existing file does not count.
    top = (change.old or change.new)[:500]
    return "generated" in top.lower() and re.search(GENERATED_MARK, top) is not None


def _largest_first(counts: dict[str, int]) -> tuple[str, ...]:
    return tuple(sorted(counts, key=lambda path: -counts[path]))
