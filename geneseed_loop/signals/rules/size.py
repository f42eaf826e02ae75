"""`size`: a diff that brings much. What only moved is not brought."""

import re
from collections import Counter
from collections.abc import Iterator

from geneseed_loop.engine.risk import LOCK_FILES, Finding
from geneseed_loop.signals.change import Change
from geneseed_loop.signals.rule import Context, Rule, Watcher

LARGE = 80
HUGE = 1000
GENERATED_NAMES = (".min.js", ".min.css", ".js.map", ".snap", ".pb.go", "_pb2.py", "_pb2.pyi", "_pb2_grpc.py")
GENERATED_MARK = r"(?i)@generated\b|generated\b.*\bdo not edit|auto-?generated (by|file|code)"


class Size(Watcher):
    def __init__(self, context: Context) -> None:
        self._surroundings = context.surroundings
        self._added: Counter[str] = Counter()
        self._piped: Counter[str] = Counter()
        self._deletes = False

    def see(self, change: Change) -> None:
        if change.added and not _generated(change):
            self._added[change.path] = change.added
            self._piped[change.path] = change.piped_added
        if change.deleted:
            self._deletes = True

    def findings(self) -> Iterator[Finding]:
        brought = self._added
        if self._deletes and brought.total() > LARGE:
            moves = self._surroundings.moves
            brought = Counter({path: moves.added(path, count) for path, count in brought.items()}) | self._piped
        added = brought.total()
        files = tuple(path for path, _ in brought.most_common())
        if added > HUGE:
            yield Finding(RULE.name, f"{added} lines added, more than {HUGE}", files, action="api")
        elif added > LARGE:
            yield Finding(RULE.name, f"{added} lines added, more than {LARGE}", files)


def _generated(change: Change) -> bool:
    if change.name in LOCK_FILES or change.name.endswith(GENERATED_NAMES):
        return True
    # A mark that the diff itself puts on an existing file does not count.
    top = (change.old or change.new)[:500]
    return "generated" in top.lower() and re.search(GENERATED_MARK, top) is not None


RULE = Rule("size", score="logic", rank=20, of_diff=Size)
