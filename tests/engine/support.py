"""A small loop, states of it, and a way to send one event.

The unit starts on the tree "start", and the agent's work is the tree "work".
"""

from dataclasses import dataclass, replace

import pytest

from geneseed_loop.engine import machine
from geneseed_loop.engine.card import Card
from geneseed_loop.engine.errors import LoopError
from geneseed_loop.engine.facts import (
    Assessment,
    CleanRun,
    Facts,
    ForeignCommits,
    Lacking,
    NeedAssessment,
    NeedCleanRun,
    NeedForeignCommits,
    NeedHiddenFiles,
    NeedNamedButHidden,
    NeedReplay,
    NeedTree,
    NeedTreeAsLeft,
    Replay,
    Result,
)
from geneseed_loop.engine.graph import CLOSE, STOP, Brick, Graph, Ring
from geneseed_loop.engine.risk import Policy
from geneseed_loop.engine.state import Claim, FinalProof, Proof, State, Unit

BUGFIX = Graph(
    name="bugfix",
    start="reproduce",
    bricks={
        "reproduce": Brick("reproduce", "mutate", ("pass", "fail"), "", expect_failure="test"),
        "identify": Brick("identify", "read", ("more", "done"), ""),
        "apply": Brick("apply", "mutate", ("pass",), ""),
        "test": Brick("test", "read", ("pass", "fail"), "", check="test"),
        "review": Brick("review", "read", ("pass", "fail"), ""),
    },
    edges={
        "reproduce": {"pass": "identify", "fail": STOP},
        "identify": {"more": "apply", "done": CLOSE},
        "apply": {"pass": "test"},
        "test": {"pass": "review", "fail": "apply"},
        "review": {"pass": "identify", "fail": "apply"},
    },
    rings=(
        Ring("iteration", ("identify", "apply", "test", "review"), 3, iteration=True),
        Ring("mend", ("apply", "test", "review"), 2),
    ),
)
CARD = Card("mend it", ("logic",), ("src",))
RISKY = Card("reshape it", ("rename", "api"), ("src",))
GREEN = Result("pass")
RED = Result("fail", "it failed", still_red=True)
BROKEN = Result("error", "no such command")
FINAL = FinalProof(passed=("test",))
ASIDE = "refs/loop/task/id-1"


def with_brick(node, graph=BUGFIX, **changes):
    return graph._replace(bricks=graph.bricks | {node: graph.bricks[node]._replace(**changes)})


def with_edges(node, edges, graph=BUGFIX):
    return graph._replace(edges=graph.edges | {node: graph.edges[node] | edges})


def fresh(**changes):
    """A unit in which nothing has happened."""
    return replace(Unit(start="start", seen="start"), **changes)


def worked(**changes):
    """A unit whose card is scored, and whose work has passed the tests."""
    unit = fresh(
        seen="work",
        bricks=("identify", "apply", "test"),
        claims=(Claim(CARD, None, "scored"),),
        proofs={"test": Proof("test", "work", passed=True)},
        tests="pass",
        last_mutate="apply",
    )
    return replace(unit, **changes)


def loop(at, unit=None, **changes):
    state = State(
        preset="balanced",
        contracts=(),
        id="id",
        title="Task",
        slug="task",
        branch="loop/task",
        requirement="Mend the bug.",
        at=at,
        iteration=1,
        ceiling=3,
        unit=unit or fresh(),
        graph=BUGFIX,
        policy=Policy(),
        checks=("test",),
    )
    return replace(state, **changes)


@dataclass
class OfItsKind:
    """Happenings are tuples, so on their own `Resumed()` would equal `UnitDropped()`."""

    happening: tuple

    def __eq__(self, other):
        return type(other) is type(self.happening) and other == self.happening


def send(state, event, answers=None, tree=None):
    """Unless told otherwise, the files are as last seen and nothing is amiss. No check runs without an answer."""
    tree = tree or state.unit.seen
    usual = {
        NeedTree(): tree,
        NeedTreeAsLeft(): tree,
        NeedHiddenFiles(): (),
        NeedNamedButHidden(): (),
        NeedAssessment(): Assessment((), "patch"),
        NeedForeignCommits(): ForeignCommits("base"),
        NeedCleanRun(): CleanRun(FINAL),
    }
    known = usual | (answers or {})
    while True:
        try:
            transition = machine.step(state, event, Facts(known))
            break
        except Lacking as lacking:
            if not isinstance(lacking.need, NeedReplay):
                raise
            known[lacking.need] = Replay()
    return transition._replace(happenings=tuple(map(OfItsKind, transition.happenings)))


def refusal(call, *arguments):
    with pytest.raises(LoopError) as raised:
        call(*arguments)
    return str(raised.value)


def told(state):
    """What the engine has told the agent."""
    return [note.text for note in state.notes if (note.source, note.kind) == ("engine", "finding")]
