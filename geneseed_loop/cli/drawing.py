"""A template's rings, as text and as Mermaid."""

from collections.abc import Iterator

from geneseed_loop.engine.graph import CLOSE, STOP, Graph

ENDS = (CLOSE, STOP)


def _bound(graph: Graph) -> str:
    return f"At most {graph.most_calls()} agent calls between two verdicts, every retry included."


def _outside(graph: Graph) -> list[str]:
    inside = set(graph.iteration.nodes)
    return [node for node in graph.bricks if node not in inside]


def text(graph: Graph) -> Iterator[str]:
    rows = _rows(graph)
    iteration = graph.iteration
    for node in _outside(graph):
        yield f"  {rows[node]}"
    yield f"╭ {iteration.name}: up to {iteration.max} times, one commit each"
    for node in iteration.nodes:
        yield f"│ {rows[node]}"
    yield "╰"
    for ring in graph.rings:
        if not ring.iteration:
            yield f"↺ {ring.name}: {' → '.join(ring.nodes)}, max {ring.max}"
    yield ""
    yield f"Starts at {graph.start}. ×N is a node's budget in one unit."
    checks = ", ".join(graph.checks()) or "none"
    yield f"Checks: {checks}."
    yield _bound(graph)
    for rule in graph.rules:
        yield f"Rule: {rule}"


def _rows(graph: Graph) -> dict[str, str]:
    budgets = graph.budgets()
    width = max(map(len, graph.bricks))
    rows = {}
    for node, brick in graph.bricks.items():
        edges = ", ".join(_edges(graph, node))
        rows[node] = f"{node:{width}}  {brick.effect:6}  ×{budgets[node]:<2}  {edges}"
    return rows


def _edges(graph: Graph, node: str) -> Iterator[str]:
    for outcome, target in graph.edges[node].items():
        if outcome in graph.bricks[node].gate_on:
            yield f"{outcome} (gate) → {target}"
        else:
            yield f"{outcome} → {target}"


def mermaid(graph: Graph) -> Iterator[str]:
    ids = {node: f"n{index}" for index, node in enumerate([*graph.bricks, *ENDS])}
    captions = _captions(graph)
    boxes = {node: f"{ids[node]}[{_label(captions[node])}]" for node in graph.bricks}
    iteration = graph.iteration
    yield "flowchart TD"
    yield f"  %% {_bound(graph)}"
    for node in _outside(graph):
        yield f"  {boxes[node]}"
    title = _label(f"{iteration.name}, max {iteration.max}")
    yield f"  subgraph iteration[{title}]"
    for node in iteration.nodes:
        yield f"    {boxes[node]}"
    yield "  end"
    for node, edges in graph.edges.items():
        for outcome, target in edges.items():
            arrow = f"  {ids[node]} -->|{_label(outcome)}| {ids[target]}"
            if target in ENDS:
                arrow += f"([{_label(target)}])"
            yield arrow


def _captions(graph: Graph) -> dict[str, str]:
    """Each node's name and budget, and the inner rings that hold it."""
    budgets = graph.budgets()
    captions = {node: f"{node} ×{budgets[node]}" for node in graph.bricks}
    for ring in graph.rings:
        if not ring.iteration:
            for node in set(ring.nodes):
                captions[node] += f", {ring.name}"
    return captions


def _label(words: str) -> str:
    escaped = "".join(map(_escape, words))
    return f'"{escaped}"'


def _escape(char: str) -> str:
    if char.isalnum() or char in " -,×$":
        return char
    return f"#{ord(char)};"
