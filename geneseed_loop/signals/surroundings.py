"""What a rule may look up beyond the change that it is shown."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from geneseed_loop.signals.change import Change

if TYPE_CHECKING:
    from geneseed_loop.signals.moves import Moves


class Surroundings:
    """Each answer costs a call of git, so a rule asks only when it is about to report. Here there is nothing."""

    def changes(self) -> Iterable[Change]:
        """The diff once more."""
        return ()

    def earlier_changes(self) -> Iterable[Change]:
        """What the loop itself had changed before this diff."""
        return ()

    def files_with(self, texts: Sequence[str]) -> list[str]:
        """The files that hold all these texts, as the diff leaves them."""
        return []

    def tests_with(self, texts: Sequence[str], also: str) -> list[str]:
        """The same among the files of test code and one more, which may have tests inside it."""
        return []

    @cached_property
    def moves(self) -> "Moves":
        from geneseed_loop.signals.moves import Moves

        moves = Moves(self.changes())
        moves.forget(Moves(self.earlier_changes()))
        return moves
