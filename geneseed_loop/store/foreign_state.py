"""Holding a state from another machine to the rules that `init` applies. Its names reach paths and commands."""

import re
from collections.abc import Iterator

from pydantic import TypeAdapter

from geneseed_loop.catalog.models import WORD
from geneseed_loop.engine import graph_rules
from geneseed_loop.engine.risk import WEIGHTS
from geneseed_loop.engine.state import At, State

ADAPTER = TypeAdapter(State)


def problems(state: State) -> Iterator[str]:
    graph = state.graph
    edges = [(node, outcome, to) for node, targets in graph.edges.items() for outcome, to in targets.items()]
    yield from (
        fault for _, fault in graph_rules.problems(list(graph.bricks), graph.start, edges, graph.rings, graph.bricks)
    )
    words = [word for brick in graph.bricks.values() for word in (brick.name, *brick.outcomes, *brick.context)]
    for word in (state.id, *graph.bricks, *graph.checks(), *state.checks, *words):
        if not re.fullmatch(WORD, word):
            yield f"`{word}` is not a plain word"
    if isinstance(at := state.position, At) and at.node not in graph.bricks:
        yield f"`{at.node}` is not a node"
    if state.policy.weights.keys() != WEIGHTS.keys():
        yield "`weights` must name each action"
