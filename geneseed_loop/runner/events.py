"""What a runner tells its listener: the engine's happenings, and these of its own."""

from collections.abc import Callable
from datetime import datetime
from typing import NamedTuple

from geneseed_loop.engine.happenings import Happening


class NodeBegan(NamedTuple):
    iteration: int
    node: str
    declares: bool  # the agent is asked for its card, and not yet for the work


class AnswerRefused(NamedTuple):
    node: str
    reason: str


class Outage(NamedTuple):
    agent: str
    reason: str
    reset: datetime | None  # where the message states one


class Paused(NamedTuple):
    seconds: float
    until: datetime
    outlasts_budget: bool


class Stalled(NamedTuple):
    pass


class NotifyFailed(NamedTuple):
    output: str


class WentAhead(NamedTuple):
    """All that follows happens in a rehearsal, until `CameBack`."""

    reason: str  # why the loop waits


class CameBack(NamedTuple):
    obstacle: str = ""  # why no work could go ahead


Event = Happening | WentAhead | CameBack | NodeBegan | AnswerRefused | Outage | Paused | Stalled | NotifyFailed
Tell = Callable[[Event], None]
