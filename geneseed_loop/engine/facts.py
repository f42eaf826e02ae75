"""What the machine can ask about the world, and the answers. `evidence/` finds them out."""

from collections.abc import Mapping
from typing import Any, Generic, Literal, NamedTuple, TypeVar, cast

from geneseed_loop.engine.risk import Finding
from geneseed_loop.engine.state import Debt, FinalProof

Fact = TypeVar("Fact")
CheckOutcome = Literal["pass", "fail", "flaky", "error"]
# A run that crashed, was cut short or ran no test is neither a pass nor a reproduction.
Trouble = Literal["crashed", "empty"]


class Result(NamedTuple):
    """What the engine saw when it ran a check."""

    outcome: CheckOutcome
    detail: str = ""
    trouble: Trouble | None = None
    still_red: bool = False  # it failed, or a debt on it is not paid
    weakened: tuple[Finding, ...] = ()
    # These need a report.
    known: tuple[str, ...] = ()  # tests that fail, and may: since the loop's start, or as its reproduction
    newly_red: tuple[str, ...] | None = None  # new tests that fail; None where there is no report
    regressed: tuple[str, ...] = ()  # tests that the base has, and that fail with no excuse
    unpaid: tuple[str, ...] = ()  # tests that were proven red, and are not green yet


class Setback(NamedTuple):
    """A check that fails in a clean checkout because of the loop's work."""

    check: str
    detail: str


class CleanRun(NamedTuple):
    """What checks showed in a clean checkout."""

    proof: FinalProof
    setbacks: tuple[Setback, ...] = ()


class Replay(NamedTuple):
    """What tests that have been edited show of the new source, when they are run as they were."""

    outcome: Literal["", "pass", "fail", "unknown"] = ""  # none where no test was edited
    findings: tuple[Finding, ...] = ()
    remarks: tuple[str, ...] = ()


class Assessment(NamedTuple):
    findings: tuple[Finding, ...]  # weighed, and riskiest first
    patch: str = ""  # a fingerprint of the diff
    remarks: tuple[str, ...] = ()  # on what its tests do not show


class ForeignCommits(NamedTuple):
    """What anyone but the engine has committed since the unit's base."""

    base: str
    hold_a_merge: bool = False
    hold_a_secret: bool = False


class Landmark(NamedTuple):
    """The branch as a finished iteration left it."""

    commit: str
    tree: str
    debts: tuple[Debt, ...]
    is_tip: bool
    merged: str = ""


class Need(Generic[Fact]):
    """A question whose answer is a `Fact`. Two are equal if they ask the same."""

    outlasts_changes = False  # whether the answer still holds once a check has changed files

    def __eq__(self, other: object) -> bool:
        return type(self) is type(other) and vars(self) == vars(other)

    def __hash__(self) -> int:
        return hash(type(self))


class NeedTree(Need[str]):
    """The worktree's content as it is now."""


class NeedTreeAsLeft(Need[str]):
    """The worktree's content when the event came, before any check could change it."""

    outlasts_changes = True


class NeedChangedFiles(Need[tuple[str, ...]]):
    """The paths in which the worktree differs from a tree."""

    def __init__(self, since: str) -> None:
        self.since = since


class NeedCheck(Need[Result]):
    """A run of a check on the worktree."""

    def __init__(self, check: str, repeat: int | None = None) -> None:
        self.check = check
        self.repeat = repeat


class NeedCleanRun(Need[CleanRun]):
    """A run of checks in a clean checkout of the worktree's content. With none named, of all the general ones."""

    def __init__(self, checks: tuple[str, ...] | None = None) -> None:
        self.checks = checks


class NeedHiddenFiles(Need[tuple[str, ...]]):
    """Files that the agent has made, and that no commit would hold."""


class NeedNamedButHidden(Need[tuple[str, ...]]):
    """Files that the agent has written under the card, and that git ignores."""


class NeedReplay(Need[Replay]):
    """A replay of the tests of the unit's base, of the reproductions that it pays, and at last of the loop's start."""

    def __init__(self, paid: tuple[Debt, ...] = (), final: bool = False) -> None:
        self.paid = paid
        self.final = final


class NeedAssessment(Need[Assessment]):
    """The findings of the unit's diff, with those that its checks brought up."""

    def __init__(self, from_checks: tuple[Finding, ...] = (), old_tests_pass: bool = False) -> None:
        self.from_checks = from_checks
        self.old_tests_pass = old_tests_pass


class NeedConflictMarkers(Need[tuple[str, ...]]):
    """The files of the unit's merge that still hold some."""


class NeedForeignCommits(Need[ForeignCommits]):
    pass


class NeedLandmark(Need[Landmark]):
    """Where an iteration left the branch."""

    def __init__(self, iteration: int) -> None:
        self.iteration = iteration


class Lacking(Exception):
    """The machine cannot go on until it has this fact."""

    def __init__(self, need: Need[Any]) -> None:
        self.need = need


class Facts:
    def __init__(self, known: Mapping[Need[Any], object] | None = None) -> None:
        self._known = {} if known is None else known

    def __getitem__(self, need: Need[Fact]) -> Fact:
        if need not in self._known:
            raise Lacking(need)
        return cast(Fact, self._known[need])
