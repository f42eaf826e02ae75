"""What goes into the machine (an event and facts) and what comes out (effects)."""

from collections.abc import Mapping
from typing import Literal, NamedTuple

from geneseed_loop.engine.risk import Card, Finding, Preset

Verdict = Literal["ok", "no", "amend"]
VERDICTS: tuple[Verdict, ...] = ("ok", "no", "amend")


class Result(NamedTuple):
    """What the engine saw when it ran a check."""

    outcome: str
    detail: str = ""
    known_failures: int = 0
    newly_red: tuple[str, ...] | None = None  # None where there is no report
    still_red: bool = False
    weakened: tuple[Finding, ...] = ()
    failing: tuple[str, ...] = ()  # the tests that matter now: newly red, or else still owed


class Assessment(NamedTuple):
    findings: tuple[Finding, ...]
    patch: str = ""


class Facts(NamedTuple):
    """The tree as it is now, and what has been found out about it."""

    tree: str
    results: Mapping[str, Result]
    assessment: Assessment | None = None


class Declare(NamedTuple):
    card: Card | None


class Report(NamedTuple):
    outcome: str | None  # None where the engine runs the node
    note: str = ""
    card: Card | None = None


class Score(NamedTuple):
    pass


class Decide(NamedTuple):
    verdict: Verdict
    note: str = ""
    by: str = ""
    skip_hooks: bool = False


class Interrupt(NamedTuple):
    """The walk cannot go on as it is. `hook` is a refusal by a pre-commit hook."""

    then: Literal["hook", "wait", "abandon", "stop"]
    reason: str


class Resume(NamedTuple):
    extend: int = 0


class Retune(NamedTuple):
    preset: Preset
    contracts: tuple[str, ...]


class MoveBase(NamedTuple):
    tree: str
    reason: str


Event = Declare | Report | Score | Decide | Interrupt | Resume | Retune | MoveBase


class Needs(Exception):
    """The machine lacks a fact: a run of `check`, or else the assessment of the diff."""

    def __init__(self, check: str | None = None, repeat: int | None = None) -> None:
        self.check, self.repeat = check, repeat


class Commit(NamedTuple):
    tree: str
    subject: str
    trailers: dict[str, str]
    skip_hooks: bool
    effect: Literal["commit"] = "commit"


class Restore(NamedTuple):
    """Save the worktree under `ref` and bring back `tree`; also on the branch where `branch` says how."""

    tree: str
    ref: str
    branch: Literal["leave", "revert", "reset"]
    commit: str | None = None
    effect: Literal["restore"] = "restore"


class Close(NamedTuple):
    skip_hooks: bool
    effect: Literal["close"] = "close"


Effect = Commit | Restore | Close
