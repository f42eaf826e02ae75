"""What lies behind a wait, where work has gone ahead as if the verdict were `ok`."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from geneseed_loop.engine import grants, risk
from geneseed_loop.engine.card import Card
from geneseed_loop.engine.risk import Finding
from geneseed_loop.engine.state import Awaiting, State, WaitKind

NEVER_PASSED = ("secret", "test-weakened", "test-gamed", "guardrail")


class Milestone(NamedTuple):
    """A wait, a commit or the end, as the work ahead met it."""

    kind: WaitKind | Literal["commit", "end"]
    answers: int  # how many of the agent's came before it
    iteration: int
    tree: str
    card: Card | None
    text: str  # a commit's intent, or where the loop then stands
    score: float = 0.0
    findings: tuple[Finding, ...] = ()
    verified: tuple[str, ...] = ()  # the checks that passed on its tree
    can_be_passed: bool = False

    @property
    def is_a_wait(self) -> bool:
        return self.kind not in ("commit", "end")

    def is_diff_of(self, earlier: "Milestone") -> bool:
        """Whether one verdict answers both. What is never passed is always asked about by itself."""
        is_same_unit = (self.iteration, self.card) == (earlier.iteration, earlier.card)
        is_a_diff = self.kind == "commit" or (self.kind == "actual" and self.can_be_passed)
        return earlier.kind == "declared" and is_same_unit and is_a_diff


def of_wait(state: State, wait: Awaiting, answers: int) -> Milestone:
    blocking = (finding.rule for finding in wait.findings if risk.blocks(finding.score, state.preset))
    return Milestone(
        kind=wait.kind,
        answers=answers,
        iteration=state.iteration,
        tree=wait.tree,
        card=state.card,
        text=wait.reason,
        score=wait.score or 0.0,
        findings=wait.findings,
        verified=tuple(check for check, proof in state.unit.proofs.items() if proof.passed and proof.tree == wait.tree),
        can_be_passed=wait.kind in ("declared", "actual") and set(blocking).isdisjoint(NEVER_PASSED),
    )


def is_granted(milestone: Milestone, state: State) -> bool:
    """Whether a wait will not come after all."""
    if not (state.grants and milestone.can_be_passed and milestone.card):
        return False
    if milestone.kind == "declared":
        return not grants.ungranted(state, grants.of_actions(state, milestone.card.actions))
    return not grants.ungranted(state, grants.of_findings(state, milestone.findings))


class Outlook:
    def __init__(self, wait: Milestone, met: Sequence[Milestone]) -> None:
        """The work ahead has not met a wait that a stricter preset has brought since."""
        self.wait = wait
        self.later = [milestone for milestone in met if milestone.answers > wait.answers]
        for at, milestone in enumerate(met):
            if (milestone.answers, milestone.kind, milestone.tree) == (wait.answers, wait.kind, wait.tree):
                self.later = list(met[at + 1 :])

    @property
    def diff(self) -> Milestone | None:
        """The one that a waiting card has led to."""
        if self.later and self.later[0].is_diff_of(self.wait):
            return self.later[0]
        return None

    @property
    def waits(self) -> list[Milestone]:
        """Those that each need a verdict, this one first."""
        pairs = zip([self.wait, *self.later], self.later, strict=False)
        own = (later for earlier, later in pairs if later.is_a_wait and not later.is_diff_of(earlier))
        return [self.wait, *own]

    @property
    def rests(self) -> list[Milestone]:
        """What a person would want to know is built on the wait."""
        waits = self.waits
        later = (milestone for milestone in self.later if not milestone.is_a_wait or milestone in waits)
        return [
            milestone for milestone in later if (milestone.kind, milestone.iteration) != ("commit", self.wait.iteration)
        ]

    def has_room(self, most_waits: int) -> bool:
        """Whether work may go on from the newest milestone. The last card that fits still gets its diff."""
        newest = [self.wait, *self.later][-1]
        if not self.wait.can_be_passed or not (newest.kind == "commit" or newest.can_be_passed):
            return False
        if newest.kind == "declared":
            return len(self.waits) <= most_waits
        return len(self.waits) < most_waits
