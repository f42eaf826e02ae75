"""What makes a graph safe to walk. Every algorithm here is linear and none recurses."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from geneseed_loop.engine.errors import did_you_mean
from geneseed_loop.engine.graph import CLOSE, ERROR, STOP, Brick, Ring, reachable
from geneseed_loop.engine.text import first_few

Place = tuple[str | int, ...]  # the keys and indexes that lead to a value of a template
Edge = tuple[str, str, str]  # source, outcome and target
Problems = Iterator[tuple[Place, str]]
MOST_SUGGESTED = 50


def problems(
    nodes: Sequence[str],
    start: str,
    edges: Sequence[Edge],
    rings: Sequence[Ring],
    bricks: Mapping[str, Brick],
) -> Problems:
    """Each broken rule, with its place in the template. Nodes missing from `bricks` get no outcome check."""
    yield from _repeated_nodes(nodes)
    yield from _unknown_nodes(nodes, start, edges, rings)
    yield from _wrong_edges(edges, bricks)
    yield from _missing_edges(nodes, edges, bricks)
    if start in nodes:
        yield from _unreachable(nodes, start, edges)
    iterations = [ring for ring in rings if ring.iteration]
    if len(iterations) != 1:
        yield ("loops",), f'exactly one loop needs "iteration": true, and {len(iterations)} have it'
    elif iterations[0].nodes:
        yield from _side_entries(start, edges, iterations[0])
        yield from _outside_the_iteration(edges, rings, iterations[0])
        yield from _undeclared_cycles(edges, rings, iterations[0])


def _repeated_nodes(nodes: Sequence[str]) -> Problems:
    listed: set[str] = set()
    for index, node in enumerate(nodes):
        if node in listed:
            yield ("nodes", index), f"`{node}` is listed twice; remove one"
        listed.add(node)


def _unknown_nodes(nodes: Sequence[str], start: str, edges: Sequence[Edge], rings: Sequence[Ring]) -> Problems:
    known = set(nodes)

    def unknown(place: Place, node: str, *ends: str) -> Problems:
        if node not in known and node not in ends:
            hint = did_you_mean(node, [*nodes[:MOST_SUGGESTED], *ends])
            yield place, f"`{node}` is not in `nodes`; {hint}"

    yield from unknown(("start",), start)
    for index, (source, _, target) in enumerate(edges):
        yield from unknown(("edges", index, "from"), source)
        yield from unknown(("edges", index, "to"), target, CLOSE, STOP)
    for index, ring in enumerate(rings):
        for at, node in enumerate(ring.nodes):
            yield from unknown(("loops", index, "nodes", at), node)


def _wrong_edges(edges: Sequence[Edge], bricks: Mapping[str, Brick]) -> Problems:
    wired: set[tuple[str, str]] = set()
    for index, (source, outcome, _) in enumerate(edges):
        brick = bricks.get(source)
        if (source, outcome) in wired:
            yield ("edges", index), f"`{source}` has a second edge on `{outcome}`; keep one"
        elif brick and outcome not in (*brick.outcomes, ERROR):
            hint = did_you_mean(outcome, brick.outcomes)
            yield ("edges", index, "on"), f"`{source}` has no outcome `{outcome}`; {hint}"
        wired.add((source, outcome))


def _missing_edges(nodes: Sequence[str], edges: Sequence[Edge], bricks: Mapping[str, Brick]) -> Problems:
    wired = {(source, outcome) for source, outcome, _ in edges}
    for index, node in enumerate(nodes):
        if node not in bricks:
            continue
        for outcome in bricks[node].outcomes:
            if outcome != ERROR and (node, outcome) not in wired:
                yield ("nodes", index), f"`{node}` has no edge for its outcome `{outcome}`; add one"


def _unreachable(nodes: Sequence[str], start: str, edges: Sequence[Edge]) -> Problems:
    successors = _successors(edges)
    reached = reachable([start], successors.__getitem__)
    for index, node in enumerate(nodes):
        if node not in reached:
            yield ("nodes", index), f"`{node}` is not reachable from `{start}`; add an edge or remove it"
    if CLOSE not in reached:
        yield ("edges",), f"`{CLOSE}` is not reachable from `{start}`; add an edge that ends there"


def _side_entries(start: str, edges: Sequence[Edge], iteration: Ring) -> Problems:
    head = iteration.nodes[0]
    inside = set(iteration.nodes)
    past_the_head = inside - {head}
    if start in past_the_head:
        yield ("start",), f"`{start}` lies inside the iteration; start at its head, `{head}`"
    for index, (source, _, target) in enumerate(edges):
        if source not in inside and target in past_the_head:
            yield ("edges", index), f"`{source}` enters the iteration at `{target}`; aim it at the head, `{head}`"


def _outside_the_iteration(edges: Sequence[Edge], rings: Sequence[Ring], iteration: Ring) -> Problems:
    head = iteration.nodes[0]
    component = _components(edges)
    through_head = {node for node, root in component.items() if root == component.get(head)}
    outside = sorted(through_head.difference(iteration.nodes))
    if outside:
        place = ("loops", rings.index(iteration), "nodes")
        yield place, f"{first_few(outside)}: on a cycle through the head `{head}`; add to the iteration loop"


def _undeclared_cycles(edges: Sequence[Edge], rings: Sequence[Ring], iteration: Ring) -> Problems:
    head = iteration.nodes[0]
    inner_rings: dict[str, set[int]] = defaultdict(set)
    for index, ring in enumerate(rings):
        if not ring.iteration:
            for node in ring.nodes:
                inner_rings[node].add(index)
    without_head = [(source, outcome, target) for source, outcome, target in edges if head not in (source, target)]
    component = _components(without_head)
    for index, (source, _, target) in enumerate(edges):
        on_cycle = source in component and component[source] == component.get(target)
        if on_cycle and inner_rings[source].isdisjoint(inner_rings[target]):
            remedy = "put both in one inner loop with a `max`"
            yield ("edges", index), f"`{source}` -> `{target}` is on an undeclared cycle; {remedy}"


def _successors(edges: Sequence[Edge]) -> dict[str, list[str]]:
    successors = defaultdict(list)
    for source, _, target in edges:
        successors[source].append(target)
    return successors


def _components(edges: Sequence[Edge]) -> dict[str, str]:
    """For each node, one node of its strongly connected component, by Kosaraju's two passes."""
    predecessors = _successors([(target, outcome, source) for source, outcome, target in edges])
    component: dict[str, str] = {}

    def unassigned_predecessors(node: str) -> list[str]:
        return [before for before in predecessors[node] if before not in component]

    for root in reversed(_finishing_order(_successors(edges))):
        if root not in component:
            members = reachable([root], unassigned_predecessors)
            component.update(dict.fromkeys(members, root))
    return component


def _finishing_order(successors: dict[str, list[str]]) -> list[str]:
    """The nodes in the order in which a depth-first search leaves them."""
    finished = []
    seen = set()
    stack = [(node, False) for node in successors]
    while stack:
        node, leaving = stack.pop()
        if leaving:
            finished.append(node)
        elif node not in seen:
            seen.add(node)
            stack.append((node, True))
            stack.extend((target, False) for target in successors[node])
    return finished
