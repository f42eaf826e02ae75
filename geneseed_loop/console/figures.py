"""The geometry of the console's two drawings. The templates turn it into SVG."""

from collections.abc import Iterator
from math import atan2, cos, hypot, pi, sin
from typing import NamedTuple

from geneseed_loop.engine.graph import CLOSE, STOP, Graph
from geneseed_loop.protocol import Iteration, LoopStatus

MOST_NODES = 40
HALF_HEIGHT = 14
ARROW_GAP = 3
ROW_HEIGHT = 64
COLUMN_GAP = 80
CHART_WIDTH = 400
CHART_HEIGHT = 200
MOST_LABELS = 12


class Point(NamedTuple):
    x: float
    y: float

    def __str__(self) -> str:
        return f"{self.x:.0f} {self.y:.0f}"


class Node(NamedTuple):
    name: str
    x: float
    y: float
    half_width: float
    lit: bool


class Edge(NamedTuple):
    path: str
    back: bool
    title: str


class Rings(NamedTuple):
    nodes: list[Node]
    edges: list[Edge]
    radius: int
    view_box: str


class Scores(NamedTuple):
    iteration: int
    declared: float
    actual: float


class Band(NamedTuple):
    name: str
    top: float
    height: float
    highest_score: float


class Mark(NamedTuple):
    risk: Scores
    x: float
    declared_y: float
    actual_y: float
    labelled: bool


class Chart(NamedTuple):
    bands: list[Band]
    marks: list[Mark]


def rings(graph: Graph, current: str | None) -> Rings | None:
    """The iteration on a circle with its head on top, what comes before it to the left, and the ends to the right."""
    if len(graph.bricks) > MOST_NODES:
        return None
    circle = _circle(graph)
    radius = max(100, 24 * len(circle))
    nodes = {}
    for name, place in _places(graph, circle, radius).items():
        half_width = 12 + 3.7 * len(name)
        nodes[name] = Node(name, place.x, place.y, half_width, lit=name == current)
    drawn = list(nodes.values())
    edges = list(_edges(graph, nodes, circle))
    return Rings(drawn, edges, radius, _view_box(drawn, radius))


def _circle(graph: Graph) -> list[str]:
    """The way that an iteration takes when all goes well."""
    circle = [graph.head]
    node = _onward(graph, graph.head)
    while node in graph.iteration.nodes and node not in circle:
        circle.append(node)
        node = _onward(graph, node)
    return circle


def _onward(graph: Graph, node: str) -> str:
    for outcome in graph.bricks[node].outcomes:
        target = graph.edges[node].get(outcome, STOP)
        if target not in (CLOSE, STOP):
            return target
    return STOP


def _places(graph: Graph, circle: list[str], radius: int) -> dict[str, Point]:
    places = {}
    for index, node in enumerate(circle):
        angle = 2 * pi * index / len(circle)
        places[node] = Point(radius * sin(angle), -radius * cos(angle))
    after_head = graph.unit_from(graph.head)
    others = [node for node in graph.bricks if node not in circle]
    left = [node for node in reversed(others) if node not in after_head]
    right = [node for node in others if node in after_head]
    for row, node in enumerate(left):
        places[node] = Point(-radius - COLUMN_GAP, -radius - ROW_HEIGHT * row)
    for row, node in enumerate([*right, CLOSE]):
        places[node] = Point(radius + COLUMN_GAP, -radius - ROW_HEIGHT * row)
    return places


def _edges(graph: Graph, nodes: dict[str, Node], circle: list[str]) -> Iterator[Edge]:
    for source, targets in graph.edges.items():
        first_outcome = graph.bricks[source].outcomes[0]
        for outcome, target in targets.items():
            if target == STOP:
                continue
            on_circle = source in circle and target in circle
            yield Edge(
                path=_path(nodes[source], nodes[target], on_circle),
                back=outcome != first_outcome and target != CLOSE,
                title=f"{source}: {outcome} → {target}",
            )


def _path(source: Node, target: Node, on_circle: bool) -> str:
    if source == target:
        start = Point(source.x - source.half_width, source.y - 6)
        return f"M{start}c-30 -16 -30 28 -3 12"
    across = target.x - source.x
    down = target.y - source.y
    bend = 0.2 if on_circle else 16 / hypot(across, down)
    middle = Point((source.x + target.x) / 2, (source.y + target.y) / 2)
    control = Point(middle.x + down * bend, middle.y - across * bend)
    return f"M{_rim(source, control)}Q{control} {_rim(target, control)}"


def _rim(node: Node, towards: Point) -> Point:
    """Where a line from a node's centre leaves its box."""
    angle = atan2(towards.y - node.y, towards.x - node.x)
    across = cos(angle)
    down = sin(angle)
    to_side = (node.half_width + ARROW_GAP) / (abs(across) or 1e-9)
    to_top = (HALF_HEIGHT + ARROW_GAP) / (abs(down) or 1e-9)
    reach = min(to_side, to_top)
    return Point(node.x + reach * across, node.y + reach * down)


def _view_box(nodes: list[Node], radius: int) -> str:
    left = min(node.x - node.half_width for node in nodes) - 30
    right = max(node.x + node.half_width for node in nodes) + 10
    top = min(node.y for node in nodes) - 30
    bottom = radius + 44
    return f"{left} {top} {right - left} {bottom - top}"


def chart(iterations: list[Iteration], status: LoopStatus) -> Chart:
    """Declared and actual risk for each commit, and for what waits, over the preset's bands."""
    silent, soft = status["threshold"]
    bands = [
        _band("silent", 0, silent),
        _band("soft", silent, soft),
        _band("blocking", soft, 1),
    ]
    risks = list(_risks(iterations, status))
    return Chart(bands, list(_marks(risks)))


def _risks(iterations: list[Iteration], status: LoopStatus) -> Iterator[Scores]:
    for row in iterations:
        if row["commit"]:
            yield Scores(row["iteration"], row["declared"], row["actual"])
    wait = status["awaiting"]
    if wait and "score" in wait:
        yield Scores(wait["iteration"], status["declared"], wait["score"])


def _marks(risks: list[Scores]) -> Iterator[Mark]:
    label_every = len(risks) // MOST_LABELS + 1
    for index, risk in enumerate(risks):
        yield Mark(
            risk=risk,
            x=round(CHART_WIDTH * (index + 0.5) / len(risks), 1),
            declared_y=_y_of(risk.declared),
            actual_y=_y_of(risk.actual),
            labelled=index % label_every == 0,
        )


def _band(name: str, lowest: float, highest: float) -> Band:
    top = _y_of(highest)
    return Band(name, top, height=_y_of(lowest) - top, highest_score=highest)


def _y_of(score: float) -> float:
    return round(CHART_HEIGHT * (1 - score), 1)
