"""`deleted-lines`: a diff that takes much away. What moved, or what its own loop had added, is not taken away."""

from collections import Counter
from collections.abc import Iterator

from geneseed_loop.engine.globs import PathSet
from geneseed_loop.engine.risk import Finding
from geneseed_loop.signals.change import Change
from geneseed_loop.signals.rule import Context, Rule, Watcher


class DeletedLines(Watcher):
    def __init__(self, context: Context) -> None:
        self._surroundings = context.surroundings
        self._threshold = context.policy.deletion_threshold
        self._ignored = PathSet(context.policy.ignore_deletions)
        self._deleted: Counter[str] = Counter()
        self._piped: Counter[str] = Counter()
        self._old_paths: dict[str, str] = {}

    def see(self, change: Change) -> None:
        if change.deleted and change.path not in self._ignored:
            self._deleted[change.path] = change.deleted
            self._piped[change.path] = change.piped_deleted
            self._old_paths[change.path] = change.old_path

    def findings(self) -> Iterator[Finding]:
        if self._deleted.total() <= self._threshold:
            return
        moves = self._surroundings.moves
        lost = Counter({path: moves.deleted(self._old_paths[path], count) for path, count in self._deleted.items()})
        lost |= self._piped
        if lost.total() > self._threshold:
            files = tuple(path for path, _ in lost.most_common())
            yield Finding(RULE.name, f"{lost.total()} lines deleted, more than {self._threshold}", files)


RULE = Rule("deleted-lines", score="delete", rank=10, of_diff=DeletedLines)
