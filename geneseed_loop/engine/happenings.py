"""What an event led to. Replies are made from these, and a face can listen to them."""

from typing import NamedTuple

from geneseed_loop.engine.facts import CheckOutcome
from geneseed_loop.engine.risk import Decision, Finding, Preset
from geneseed_loop.engine.state import FinalProof


class CardScored(NamedTuple):
    score: float
    preset: Preset
    decision: Decision


class CheckRan(NamedTuple):
    check: str
    result: CheckOutcome
    still_red: tuple[str, ...] | None = None  # where it passes only because these may stay red for now
    known: str = ""  # the names of the known failures


class ProvenRed(NamedTuple):
    check: str


class DebtUnpaid(NamedTuple):
    check: str


class Proven(NamedTuple):
    """The final proof is made, as far as it can be."""

    proof: FinalProof


class Concluded(NamedTuple):
    """A node's outcome stands."""

    node: str
    outcome: str
    tree: str


class Refused(NamedTuple):
    reason: str


class DiffHeld(NamedTuple):
    score: float
    decision: Decision
    findings: tuple[Finding, ...]


class DiffPassed(NamedTuple):
    iteration: int
    score: float
    decision: Decision
    findings: tuple[Finding, ...] = ()


class NothingChanged(NamedTuple):
    pass


class NotCommitted(NamedTuple):
    """The unit was complete, but goes back to a node or to a person."""


class WorkSetAside(NamedTuple):
    ref: str
    went_ahead: bool = False


class Merged(NamedTuple):
    """A commit of the base branch has been taken in."""

    commit: str
    conflicts: tuple[str, ...]


class VerdictStale(NamedTuple):
    pass


class UnitDropped(NamedTuple):
    pass


class Resumed(NamedTuple):
    pass


# The session tells the last three, as it carries out an effect.


class LeftToCaller(NamedTuple):
    message_file: str
    trailers: str


class Committed(NamedTuple):
    commit: str
    trailers: str


class Pushed(NamedTuple):
    error: str | None


Happening = (
    CardScored
    | CheckRan
    | ProvenRed
    | DebtUnpaid
    | Proven
    | Concluded
    | Refused
    | DiffHeld
    | DiffPassed
    | NothingChanged
    | NotCommitted
    | WorkSetAside
    | Merged
    | VerdictStale
    | UnitDropped
    | Resumed
    | LeftToCaller
    | Committed
    | Pushed
)
