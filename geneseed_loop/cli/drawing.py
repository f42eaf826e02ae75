"""A template's rings, as text and as Mermaid."""

from collections.abc import Iterator

from geneseed_loop.engine.graph import CLOSE, STOP, Graph


def _bound(graph: Graph) -> str:
    return f"At most {graph.most_calls()} agent calls between two verdicts, every retry included."


def text(graph: Graph) -> Iterator[str]:
    budgets, inside = graph.budgets(), set(graph.iteration.nodes)
    width = max(map(len, graph.bricks))

    def line(node: str) -> str:
        brick = graph.bricks[node]
        edges = ", ".join(f"{on}{' (gate)' * (on in brick.gate_on)} → {to}" for on, to in graph.edges[node].items())
        return f"{node:{width}}  {brick.effect:6}  ×{budgets[node]:<2}  {edges}"

    yield from (f"  {line(node)}" for node in graph.bricks if node not in inside)
    yield f"╭ {graph.iteration.name}: up to {graph.iteration.max} times, one commit each"
    yield from (f"│ {line(node)}" for node in graph.iteration.nodes)
    yield "╰"
    for ring in graph.rings:
        if not ring.iteration:
            yield f"↺ {ring.name}: {' → '.join(ring.nodes)}, max {ring.max}"
    yield from ("", f"Starts at {graph.start}. ×N is a node's budget in one unit.")
    yield f"Checks: {', '.join(graph.checks()) or 'none'}."
    yield _bound(graph)
    yield from (f"Rule: {rule}" for rule in graph.rules)


def mermaid(graph: Graph) -> Iterator[str]:
    def label(words: str) -> str:
        return '"' + "".join(char if char.isalnum() or char in " -,×$" else f"#{ord(char)};" for char in words) + '"'

    ids = {node: f"n{index}" for index, node in enumerate((*graph.bricks, CLOSE, STOP))}
    budgets, inside = graph.budgets(), set(graph.iteration.nodes)
    rings: dict[str, str] = {}
    for ring in graph.rings:
        rings.update({} if ring.iteration else {n: f"{rings.get(n, '')}, {ring.name}" for n in ring.nodes})
    boxes = {node: f"{ids[node]}[{label(f'{node} ×{budgets[node]}' + rings.get(node, ''))}]" for node in graph.bricks}
    yield from ("flowchart TD", f"  %% {_bound(graph)}")
    yield from (f"  {box}" for node, box in boxes.items() if node not in inside)
    yield f"  subgraph iteration[{label(f'{graph.iteration.name}, max {graph.iteration.max}')}]"
    yield from (*(f"    {boxes[node]}" for node in graph.iteration.nodes), "  end")
    for node, edges in graph.edges.items():
        for outcome, target in edges.items():
            yield f"  {ids[node]} -->|{label(outcome)}| {ids[target]}" + f"([{label(target)}])" * (
                target in (CLOSE, STOP)
            )
