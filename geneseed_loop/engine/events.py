"""All that can happen to a loop. Each is sent to `machine.step`."""

from typing import Literal, NamedTuple

from geneseed_loop.engine.card import Card
from geneseed_loop.engine.errors import LoopError, did_you_mean
from geneseed_loop.engine.risk import Preset

Verdict = Literal["ok", "no", "amend"]
VERDICTS: tuple[Verdict, ...] = ("ok", "no", "amend")
CommitFault = Literal["refused", "failed", "altered"]


def parse_verdict(word: str) -> Verdict:
    for verdict in VERDICTS:
        if verdict == word:
            return verdict
    raise LoopError(f"`{word}` is not a verdict; {did_you_mean(word, VERDICTS)}")


# From the agent


class Declare(NamedTuple):
    card: Card | None = None  # None for the card that the unit already has


class Report(NamedTuple):
    outcome: str | None  # None where the engine runs the node
    note: str = ""
    card: Card | None = None


class Score(NamedTuple):
    pass


# From a person


class Decide(NamedTuple):
    verdict: Verdict
    note: str = ""
    by: str = ""
    skip_hooks: bool = False
    always: bool = False
    diff: str | None = None  # on a card: the tree that it has led to, which the person saw with it
    names_the_wait: bool = True


class Advise(NamedTuple):
    """A note that comes with no verdict."""

    note: str


class Stop(NamedTuple):
    reason: str


class Resume(NamedTuple):
    pass


class Equip(NamedTuple):
    """The loop is given more iterations, or commands for more of its checks."""

    iterations: int = 0
    checks: tuple[str, ...] = ()


class Retune(NamedTuple):
    preset: Preset
    contracts: tuple[str, ...]
    tighten_only: bool = False


class Rewind(NamedTuple):
    iteration: int


class Reopen(NamedTuple):
    """With a note, for a round of review. With none, only to take something in before the loop is done again."""

    note: str = ""


class Close(NamedTuple):
    skip_hooks: bool = False


class CloseByHand(NamedTuple):
    """Someone has made the commit that removes LOOP.md."""


# From the runner


class GiveUp(NamedTuple):
    """The node gets no usable answer."""

    reason: str
    has_tree: bool = True  # without one, the wait is on the last tree that was seen


class Stall(NamedTuple):
    """The attempt makes no progress."""

    reason: str


class LeaveSandbox(NamedTuple):
    """A run begins with no sandbox."""


# From the session


class TryTests(NamedTuple):
    """The worktree is ready, and no work has begun."""


class NoticeGitChange(NamedTuple):
    """Git's hooks or settings are not what they were."""

    what: str


class FailCommit(NamedTuple):
    fault: CommitFault
    for_a_person: bool = False  # the same work has passed the hooks before, so there is nothing for the agent to mend


class MoveBase(NamedTuple):
    """The next unit starts from another tree. A remark, if any, says why."""

    tree: str
    remark: str = ""


class TakeInBase(NamedTuple):
    """The unit starts from a merge of the base branch."""

    branch: str
    commit: str  # its tip
    tree: str  # as git alone merges it
    conflicts: tuple[str, ...] = ()
    check_out: str = ""  # the merge, unless someone has put it on the branch already
    as_a_unit: bool = True  # if one can begin


class TakeInWork(NamedTuple):
    """What a person has committed or changed since the loop was done becomes a unit."""


class Mention(NamedTuple):
    """Something for the person to review, and for every later step to know."""

    text: str


class SetAsideAhead(NamedTuple):
    """Work that went ahead of a verdict will not land, and is saved under a ref."""

    ref: str
    reason: str


class AdoptChanges(NamedTuple):
    """A program that the engine ran may have changed files, and that is no stray change."""


Event = (
    Declare
    | Report
    | Score
    | Decide
    | Advise
    | Stop
    | Resume
    | Equip
    | Retune
    | Rewind
    | Close
    | CloseByHand
    | GiveUp
    | Stall
    | LeaveSandbox
    | TryTests
    | NoticeGitChange
    | FailCommit
    | MoveBase
    | TakeInBase
    | TakeInWork
    | Reopen
    | SetAsideAhead
    | Mention
    | AdoptChanges
)
