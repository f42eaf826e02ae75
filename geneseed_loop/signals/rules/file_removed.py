"""`file-removed`: a whole file is gone, unless its lines live on elsewhere or were its own loop's."""

import re
from collections.abc import Iterator

from geneseed_loop.engine.risk import Finding
from geneseed_loop.signals.additions import IMPORT
from geneseed_loop.signals.change import Change
from geneseed_loop.signals.rule import Context, Rule, Watcher

# A file that is split up may lose a few lines: one in so many.
KEPT_FOR_ONE_LOST = 5


class FileRemoved(Watcher):
    def __init__(self, context: Context) -> None:
        self._surroundings = context.surroundings
        self._allowances: dict[str, int] = {}

    def see(self, change: Change) -> None:
        if change.is_removed:
            self._allowances[change.path] = _allowance(change)

    def findings(self) -> Iterator[Finding]:
        for path, allowance in self._allowances.items():
            if not self._surroundings.moves.lives_on(path, but_for=allowance):
                yield Finding(RULE.name, "the whole file was deleted", (path,))


def _allowance(change: Change) -> int:
    """How many lines it may lose and still have moved. A file that takes it in may have its imports already."""
    imports = len(re.findall(rf"(?m)^(?:package |{IMPORT})", change.old))
    return min(change.deleted // KEPT_FOR_ONE_LOST + imports, change.deleted * 2 // 3)


RULE = Rule("file-removed", score="delete", rank=80, of_diff=FileRemoved)
