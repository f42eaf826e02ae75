"""What in a unit needs a person's approval, and which of it a grant for the rest of the loop has given."""

from collections.abc import Iterable
from typing import NamedTuple

from geneseed_loop.engine import risk
from geneseed_loop.engine.risk import Finding
from geneseed_loop.engine.state import State
from geneseed_loop.engine.text import unique


class Concern(NamedTuple):
    """A card's action or a finding that blocks."""

    name: str  # the action or the rule
    action: str | None = None  # of a rule

    @property
    def can_be_granted(self) -> bool:
        return self.name not in risk.NEVER_GRANTED

    def grant_in(self, state: State) -> str | None:
        for name in (self.name, self.action):
            if self.can_be_granted and name in state.grants:
                return name
        return None


def of_actions(state: State, actions: Iterable[str]) -> list[Concern]:
    return [Concern(action) for action in actions if risk.blocks(state.policy.weights[action], state.preset)]


def of_unit(state: State, findings: Iterable[Finding]) -> list[Concern]:
    """All that blocks, and that no approved card covers."""
    unapproved = [claim.card for claim in state.unit.claims if claim.standing != "approved"]
    return of_actions(state, (action for card in unapproved for action in card.actions)) + of_findings(state, findings)


def of_findings(state: State, findings: Iterable[Finding]) -> list[Concern]:
    blocking = (finding for finding in findings if not finding.covered and risk.blocks(finding.score, state.preset))
    return [Concern(finding.rule, finding.action) for finding in blocking]


def ungranted(state: State, concerns: Iterable[Concern]) -> list[Concern]:
    return [concern for concern in concerns if not concern.grant_in(state)]


def used(state: State, concerns: Iterable[Concern]) -> tuple[str, ...]:
    return unique(*filter(None, (concern.grant_in(state) for concern in concerns)))
