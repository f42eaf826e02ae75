"""What makes a graph safe to walk. Every algorithm here is linear and none recurses."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from geneseed_loop.engine.errors import did_you_mean
from geneseed_loop.engine.graph import CLOSE, ERROR, STOP, Brick, Ring, reachable
from geneseed_loop.engine.text import first_few

Place = tuple[str | int, ...]
Edge = tuple[str, str, str]
Problems = Iterator[tuple[Place, str]]


def problems(
    nodes: Sequence[str],
    start: str,
    edges: Sequence[Edge],
    rings: Sequence[Ring],
    bricks: Mapping[str, Brick],
) -> Problems:
    """Each broken rule, with its place in the template. Nodes missing from `bricks` get no outcome check."""
    yield from _names(nodes, start, edges, rings)
    yield from _outcomes(nodes, edges, bricks)
    successors: dict[str, list[str]] = defaultdict(list)
    for source, _, target in edges:
        successors[source].append(target)
    if start in nodes:
        reached = reachable([start], successors.__getitem__)
        for index, node in enumerate(nodes):
            if node not in reached:
                yield ("nodes", index), f"`{node}` is not reachable from `{start}`; add an edge or remove it"
        if CLOSE not in reached:
            yield ("edges",), f"`{CLOSE}` is not reachable from `{start}`; add an edge that ends there"
    iterations = [ring for ring in rings if ring.iteration]
    if len(iterations) != 1:
        yield ("loops",), f'exactly one loop needs "iteration": true, and {len(iterations)} have it'
    elif iterations[0].nodes:
        yield from _entries(start, edges, iterations[0])
        yield from _cycles(edges, rings, iterations[0])


def _names(nodes: Sequence[str], start: str, edges: Sequence[Edge], rings: Sequence[Ring]) -> Problems:
    known: set[str] = set()
    for index, node in enumerate(nodes):
        if node in known:
            yield ("nodes", index), f"`{node}` is listed twice; remove one"
        known.add(node)
    uses: list[tuple[Place, str]] = [(("start",), start)]
    for index, (source, _, target) in enumerate(edges):
        uses.append((("edges", index, "from"), source))
        if target not in (CLOSE, STOP):
            uses.append((("edges", index, "to"), target))
    for index, ring in enumerate(rings):
        uses += [(("loops", index, "nodes", at), node) for at, node in enumerate(ring.nodes)]
    for place, node in uses:
        if node not in known:
            choices = [*nodes[:50], *((CLOSE, STOP) if place[-1] == "to" else ())]
            yield place, f"`{node}` is not in `nodes`; {did_you_mean(node, choices)}"


def _outcomes(nodes: Sequence[str], edges: Sequence[Edge], bricks: Mapping[str, Brick]) -> Problems:
    wired: set[tuple[str, str]] = set()
    for index, (source, outcome, _) in enumerate(edges):
        if (source, outcome) in wired:
            yield ("edges", index), f"`{source}` has a second edge on `{outcome}`; keep one"
        elif source in bricks and outcome not in (*bricks[source].outcomes, ERROR):
            hint = did_you_mean(outcome, list(bricks[source].outcomes))
            yield ("edges", index, "on"), f"`{source}` has no outcome `{outcome}`; {hint}"
        wired.add((source, outcome))
    for index, node in enumerate(nodes):
        for outcome in bricks[node].outcomes if node in bricks else ():
            if outcome != ERROR and (node, outcome) not in wired:
                yield ("nodes", index), f"`{node}` has no edge for its outcome `{outcome}`; add one"


def _entries(start: str, edges: Sequence[Edge], iteration: Ring) -> Problems:
    inside, head = set(iteration.nodes), iteration.nodes[0]
    if start in inside and start != head:
        yield ("start",), f"`{start}` lies inside the iteration; start at its head, `{head}`"
    for index, (source, _, target) in enumerate(edges):
        if source not in inside and target in inside and target != head:
            yield (
                ("edges", index),
                f"`{source}` enters the iteration at `{target}`; aim it at the head, `{head}`",
            )


def _cycles(edges: Sequence[Edge], rings: Sequence[Ring], iteration: Ring) -> Problems:
    head = iteration.nodes[0]
    component = _components(edges)
    through_head = {node for node, root in component.items() if root == component.get(head)}
    if outside := sorted(through_head - set(iteration.nodes)):
        place = ("loops", rings.index(iteration), "nodes")
        yield place, f"{first_few(outside)}: on a cycle through the head `{head}`; add to the iteration loop"
    holders: dict[str, set[int]] = defaultdict(set)
    for index, ring in enumerate(rings):
        for node in () if ring.iteration else ring.nodes:
            holders[node].add(index)
    component = _components([edge for edge in edges if head not in (edge[0], edge[2])])
    for index, (source, _, target) in enumerate(edges):
        on_cycle = source in component and component[source] == component.get(target)
        if on_cycle and holders[source].isdisjoint(holders[target]):
            yield (
                ("edges", index),
                f"`{source}` -> `{target}` is on an undeclared cycle; put both in one inner loop with a `max`",
            )


def _components(edges: Sequence[Edge]) -> dict[str, str]:
    """Each node's strongly connected component, by Kosaraju's two passes."""
    forward: dict[str, list[str]] = defaultdict(list)
    backward: dict[str, list[str]] = defaultdict(list)
    for source, _, target in edges:
        forward[source].append(target)
        backward[target].append(source)
    finished: list[str] = []
    seen: set[str] = set()
    stack = [(node, False) for node in forward]
    while stack:
        node, leaving = stack.pop()
        if leaving:
            finished.append(node)
        elif node not in seen:
            seen.add(node)
            stack += [(node, True), *((target, False) for target in forward[node])]
    component: dict[str, str] = {}
    for root in reversed(finished):
        if root not in component:
            members = reachable([root], lambda at: (node for node in backward[at] if node not in component))
            component.update(dict.fromkeys(members, root))
    return component
