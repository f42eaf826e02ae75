"""A template joined with its bricks: what `init` freezes and the machine walks."""

from collections.abc import Callable, Iterable
from typing import Literal, NamedTuple

from geneseed_loop.engine.text import unique

CLOSE = "$close"
STOP = "$stop"
ERROR = "error"
ASKED_AGAIN = 2  # how often a node that was refused gets another try


class Brick(NamedTuple):
    name: str
    effect: Literal["read", "mutate"]
    outcomes: tuple[str, ...]
    prompt: str
    agent: str | None = None
    skill: str | None = None
    gate_on: tuple[str, ...] = ()
    check: str | None = None
    expect_failure: str | None = None
    repeat: int | None = None
    context: tuple[str, ...] = ()

    @property
    def reviews(self) -> bool:
        """Whether an agent judges the unit's diff here."""
        return not self.mutates and not self.check and (self.name == "review" or self.agent == "reviewer")

    @property
    def mutates(self) -> bool:
        return self.effect == "mutate"

    @property
    def way_forward(self) -> str:
        return self.outcomes[0]


class Ring(NamedTuple):
    name: str
    nodes: tuple[str, ...]
    max: int
    iteration: bool = False


class Graph(NamedTuple):
    name: str
    start: str
    bricks: dict[str, Brick]
    edges: dict[str, dict[str, str]]
    rings: tuple[Ring, ...]
    rules: tuple[str, ...] = ()

    @property
    def iteration(self) -> Ring:
        return next(ring for ring in self.rings if ring.iteration)

    @property
    def head(self) -> str:
        return self.iteration.nodes[0]

    def budgets(self) -> dict[str, int]:
        """How often each node may be entered in one unit."""
        budgets = dict.fromkeys(self.bricks, 1)
        for ring in self.rings:
            if ring.iteration:
                continue
            for node in ring.nodes:
                budgets[node] = max(budgets[node], 1 + ring.max)
        return budgets

    def checks(self) -> tuple[str, ...]:
        named = (name for brick in self.bricks.values() for name in (brick.check, brick.expect_failure))
        return unique(*filter(None, named))

    def goals(self) -> set[str]:
        """The checks that the loop is there to turn green: it iterates while they fail, and closes when they pass."""
        goals = set()
        for node, brick in self.bricks.items():
            iterates = self.head in (node, self.edges[node].get("fail"))
            if brick.check and iterates and self._only_checks_follow(node):
                goals.add(brick.check)
        return goals

    def _only_checks_follow(self, node: str) -> bool:
        def onward(at: str) -> list[str]:
            if at in self.bricks and self.bricks[at].check:
                return [self.edges[at].get("pass", STOP)]
            return []

        return CLOSE in reachable([node], onward)

    def may_start_red(self) -> bool:
        """Whether the work can be about a failure that is already there: a goal, a flake or a bug."""
        for node, brick in self.bricks.items():
            reproduces_first = brick.expect_failure and node not in self.iteration.nodes
            if brick.repeat or reproduces_first:
                return True
        return bool(self.goals())

    def unit_from(self, node: str) -> set[str]:
        """The nodes that a unit can pass from this one on."""
        ends = {self.head, CLOSE, STOP}
        return reachable([node], lambda at: set(self.edges[at].values()) - ends)

    def leads_to_changes(self, node: str) -> bool:
        """Whether the way forward from a node passes one that mutates, within the same unit."""
        target = self.edges[node].get(self.bricks[node].way_forward, STOP)
        if target in (self.head, CLOSE, STOP):
            return False
        return any(self.bricks[later].mutates for later in self.unit_from(target))

    def most_calls(self) -> int:
        """An upper bound on the steps handed out between two verdicts."""
        iterations = self.iteration.max + 1  # past the ceiling, the head is asked once more
        attempts = 2 * iterations
        calls = attempts * self._most_calls_from(self.head)
        if self.start != self.head:
            calls += self._most_calls_from(self.start)
        return calls

    def _most_calls_from(self, first: str) -> int:
        budgets = self.budgets()
        calls = 0
        for node in self.unit_from(first):
            calls += budgets[node]
            if self.bricks[node].expect_failure or CLOSE in self.edges[node].values():
                calls += budgets[node] * ASKED_AGAIN
        # One refusal by a commit hook restarts the budgets.
        return 2 * calls


def reachable(starts: Iterable[str], successors: Callable[[str], Iterable[str]]) -> set[str]:
    seen = set(starts)
    todo = list(seen)
    while todo:
        new = set(successors(todo.pop())) - seen
        seen |= new
        todo += new
    return seen
