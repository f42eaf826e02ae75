"""Holding a state from another machine to the rules that `init` applies. Its names reach paths and commands."""

import re
from collections.abc import Iterator

from pydantic import TypeAdapter, ValidationError

from geneseed_loop.catalog.models import WORD
from geneseed_loop.engine import graph_rules
from geneseed_loop.engine.risk import WEIGHTS
from geneseed_loop.engine.state import At, State
from geneseed_loop.engine.text import one_line
from geneseed_loop.store.codec import Json
from geneseed_loop.store.state_block import Damaged, parse_block

ADAPTER = TypeAdapter(State)


def state_in(loop_file: str) -> State:
    return validate(parse_block(loop_file))


def validate(block: dict[str, Json]) -> State:
    try:
        state = ADAPTER.validate_python(block)
    except ValidationError as error:
        detail = error.errors()[0]
        place = ".".join(map(str, detail["loc"]))
        raise Damaged(f"is not valid at `{place}`: {detail['msg']}") from None
    problem = next(_problems(state), None)
    if problem:
        raise Damaged(f"is not valid: {one_line(problem)}")
    return state


def _problems(state: State) -> Iterator[str]:
    graph = state.graph
    edges = [(node, outcome, target) for node in graph.edges for outcome, target in graph.edges[node].items()]
    for _, problem in graph_rules.problems(list(graph.bricks), graph.start, edges, graph.rings, graph.bricks):
        yield problem
    for word in _words(state):
        if not re.fullmatch(WORD, word):
            yield f"`{word}` is not a plain word"
    position = state.position
    if isinstance(position, At) and position.node not in graph.bricks:
        yield f"`{position.node}` is not a node"
    if state.policy.weights.keys() != WEIGHTS.keys():
        yield "`weights` must name each action"


def _words(state: State) -> Iterator[str]:
    yield state.id
    yield from state.graph.bricks
    yield from state.graph.checks()
    yield from state.checks
    for brick in state.graph.bricks.values():
        yield brick.name
        yield from brick.outcomes
        yield from brick.context
