"""What the process of a task tells the backlog, or asks of it."""

from typing import Literal, NamedTuple

from geneseed_loop.hosts.common.record import Said
from geneseed_loop.protocol import RunOutcome


class Began(NamedTuple):
    worktree: str


class Warned(NamedTuple):
    warning: str


class Doing(NamedTuple):
    state: Literal["working", "paused"]
    what: str


class WantsCall(NamedTuple):
    """The reply is None, or else why the file's budget allows no call."""


class MadeCall(NamedTuple):
    model: str
    seconds: float
    said: Said


class WantsReset(NamedTuple):
    """The reply is the time at which the agent's usage limit ends."""

    agent: str


class MetLimit(NamedTuple):
    agent: str
    reset: float


class Mark(NamedTuple):
    """A loop's stored state as a run left it. Any change shows that someone has moved the loop on."""

    file: str
    stamp: tuple[int, int] | None


class Ended(NamedTuple):
    outcome: RunOutcome
    reason: str
    mark: Mark | None = None


Message = Began | Warned | Doing | WantsCall | MadeCall | WantsReset | MetLimit | Ended
