"""What the cards of a unit allow, and what a person has already approved."""

from collections.abc import Callable, Sequence

from geneseed_loop.engine.globs import PathSet
from geneseed_loop.engine.risk import Finding
from geneseed_loop.engine.state import Claim


class Scope:
    def __init__(self, claims: Sequence[Claim], changed_in: Callable[[str], set[str]]) -> None:
        self._cards = [
            (claim, PathSet(claim.card.write_set), changed_in(claim.tree) if claim.tree else set()) for claim in claims
        ]
        self._approved = [card for card in self._cards if card[0].standing == "approved"]

    def allows(self, path: str) -> bool:
        return any(path in write_set and path not in earlier for _, write_set, earlier in self._cards)

    def covers(self, finding: Finding) -> bool:
        cards = [card for card in self._approved if finding.action in card[0].card.actions]
        return bool(cards) and all(
            any(path in write_set and path not in earlier for _, write_set, earlier in cards) for path in finding.files
        )
