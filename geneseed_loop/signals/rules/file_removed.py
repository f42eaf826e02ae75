"""`file-removed`: a whole file is gone, unless its lines live on elsewhere or were its own loop's."""

from collections.abc import Iterator

from geneseed_loop.engine.risk import Finding
from geneseed_loop.signals.change import Change
from geneseed_loop.signals.rule import Context, Rule, Watcher

# A file that is split up may lose a few lines, such as its imports: one in so many.
KEPT_FOR_ONE_LOST = 5


class FileRemoved(Watcher):
    def __init__(self, context: Context) -> None:
        self._surroundings = context.surroundings
        self._lengths: dict[str, int] = {}

    def see(self, change: Change) -> None:
        if change.is_removed:
            self._lengths[change.path] = change.deleted

    def findings(self) -> Iterator[Finding]:
        for path, length in self._lengths.items():
            if not self._surroundings.moves.lives_on(path, but_for=length // KEPT_FOR_ONE_LOST):
                yield Finding(RULE.name, "the whole file was deleted", (path,))


RULE = Rule("file-removed", score="delete", rank=80, of_diff=FileRemoved)
