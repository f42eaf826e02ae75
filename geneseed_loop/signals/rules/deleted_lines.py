"""`deleted-lines`: a diff that takes much away."""

from collections import Counter
from collections.abc import Iterator

from geneseed_loop.engine.globs import PathSet
from geneseed_loop.engine.risk import Finding
from geneseed_loop.signals.change import Change
from geneseed_loop.signals.rule import Context, Rule, Watcher


class DeletedLines(Watcher):
    def __init__(self, context: Context) -> None:
        self._threshold = context.policy.deletion_threshold
        self._ignored = PathSet(context.policy.ignore_deletions)
        self._deleted: Counter[str] = Counter()

    def see(self, change: Change) -> None:
        if change.deleted and change.path not in self._ignored:
            self._deleted[change.path] = change.deleted

    def findings(self) -> Iterator[Finding]:
        deleted = self._deleted.total()
        if deleted > self._threshold:
            files = tuple(path for path, _ in self._deleted.most_common())
            yield Finding(RULE.name, f"{deleted} lines deleted, more than {self._threshold}", files)


RULE = Rule("deleted-lines", score="delete", rank=10, of_diff=DeletedLines)
