"""What the cards of a unit allow, and what a person has already approved."""

from collections.abc import Callable, Sequence

from geneseed_loop.engine.globs import PathSet
from geneseed_loop.engine.risk import OLD_TEST_FAILS, Finding
from geneseed_loop.engine.state import Claim


class _Reach:
    """The paths of a card's write set, without those that had changed before the card came."""

    def __init__(self, claim: Claim, changed_in: Callable[[str], set[str]]) -> None:
        self.claim = claim
        self._write_set = PathSet(claim.card.write_set)
        self._earlier = changed_in(claim.tree) if claim.tree else set()

    def __contains__(self, path: str) -> bool:
        return path in self._write_set and path not in self._earlier


class Scope:
    def __init__(self, claims: Sequence[Claim], changed_in: Callable[[str], set[str]], by_hand: str = "") -> None:
        """A person needs no card for what they changed in the tree `by_hand`."""
        self._by_hand = changed_in(by_hand) if by_hand else set()
        self._reaches = [_Reach(claim, changed_in) for claim in claims]
        self._approved = [reach for reach in self._reaches if reach.claim.standing == "approved"]

    def allows(self, path: str) -> bool:
        return path in self._by_hand or any(path in reach for reach in self._reaches)

    def covers(self, finding: Finding) -> bool:
        if finding.rule == OLD_TEST_FAILS:  # whoever approved the card has not seen which test breaks
            return False
        reaches = [reach for reach in self._approved if finding.action in reach.claim.card.actions]
        if not reaches:
            return False
        return all(any(path in reach for reach in reaches) for path in finding.files)
