"""A template joined with its bricks: what `init` freezes and the machine walks."""

from collections.abc import Callable, Iterable
from typing import Literal, NamedTuple

CLOSE = "$close"
STOP = "$stop"
ERROR = "error"
ASKED_AGAIN = 2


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
            if not ring.iteration:
                budgets.update({node: max(budgets[node], 1 + ring.max) for node in ring.nodes})
        return budgets

    def checks(self) -> list[str]:
        named = (name for brick in self.bricks.values() for name in (brick.check, brick.expect_failure))
        return list(dict.fromkeys(name for name in named if name))

    def unit_from(self, node: str) -> set[str]:
        """The nodes that a unit can pass from this one on."""
        ends = {self.head, CLOSE, STOP}
        return reachable([node], lambda at: set(self.edges[at].values()) - ends)

    def most_calls(self) -> int:
        """An upper bound on the steps handed out between two verdicts."""
        budgets = self.budgets()

        def asks(node: str) -> int:
            refusable = self.bricks[node].expect_failure or CLOSE in self.edges[node].values()
            return 1 + ASKED_AGAIN * bool(refusable)

        def attempt(first: str) -> int:
            # One refusal by a commit hook restarts the budgets.
            return 2 * sum(budgets[node] * asks(node) for node in self.unit_from(first))

        setup = 0 if self.start == self.head else attempt(self.start)
        return setup + 2 * (self.iteration.max + 1) * attempt(self.head)


def reachable(starts: Iterable[str], successors: Callable[[str], Iterable[str]]) -> set[str]:
    seen = set(starts)
    todo = list(seen)
    while todo:
        new = set(successors(todo.pop())) - seen
        seen |= new
        todo += new
    return seen
