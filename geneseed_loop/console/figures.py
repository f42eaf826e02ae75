"""The geometry of the console's two drawings. The templates turn it into SVG."""

from math import atan2, cos, hypot, pi, sin
from typing import Any

from geneseed_loop.engine.graph import CLOSE, STOP, Graph
from geneseed_loop.untyped import Reply

Point = tuple[float, float]
MOST_NODES = 40
HALF_HEIGHT = 14
CHART_WIDTH, CHART_HEIGHT = 400, 200


def _half_width(name: str) -> float:
    return 12 + 3.7 * len(name)


def _rim(name: str, centre: Point, towards: Point) -> Point:
    """Where a line from a node's centre leaves its box."""
    angle = atan2(towards[1] - centre[1], towards[0] - centre[0])
    reach = min((_half_width(name) + 3) / (abs(cos(angle)) or 1e-9), (HALF_HEIGHT + 3) / (abs(sin(angle)) or 1e-9))
    return centre[0] + reach * cos(angle), centre[1] + reach * sin(angle)


def _onward(graph: Graph, node: str) -> str:
    ways = [graph.edges[node].get(outcome, STOP) for outcome in graph.bricks[node].outcomes]
    return next((way for way in ways if way not in (CLOSE, STOP)), STOP)


def rings(graph: Graph, current: str | None) -> dict[str, Any] | None:
    """The iteration on a circle with its head on top, what comes before it to the left, and the ends to the right."""
    if len(graph.bricks) > MOST_NODES:
        return None
    # The circle is the way that an iteration takes when all goes well.
    inside = [graph.head]
    while (onward := _onward(graph, inside[-1])) in graph.iteration.nodes and onward not in inside:
        inside.append(onward)
    radius = max(100, 24 * len(inside))
    places: dict[str, Point] = {
        node: (radius * sin(2 * pi * at / len(inside)), -radius * cos(2 * pi * at / len(inside)))
        for at, node in enumerate(inside)
    }
    after = graph.unit_from(graph.head)
    before = [node for node in graph.bricks if node not in places and node not in after]
    later = [*(node for node in graph.bricks if node not in places and node in after), CLOSE]
    places |= {node: (-radius - 80, -radius - 64 * at) for at, node in enumerate(reversed(before))}
    places |= {node: (radius + 80, -radius - 64 * at) for at, node in enumerate(later)}
    edges = []
    for source, targets in graph.edges.items():
        for outcome, target in targets.items():
            if target == STOP:
                continue
            (x1, y1), (x2, y2) = start, end = places[source], places[target]
            if source == target:
                path = f"M{x1 - _half_width(source):.0f} {y1 - 6:.0f}c-30 -16 -30 28 -3 12"
            else:
                bend = 0.2 if source in inside and target in inside else 16 / hypot(x2 - x1, y2 - y1)
                control = ((x1 + x2) / 2 + (y2 - y1) * bend, (y1 + y2) / 2 - (x2 - x1) * bend)
                points = (_rim(source, start, control), control, _rim(target, end, control))
                path = "M{:.0f} {:.0f}Q{:.0f} {:.0f} {:.0f} {:.0f}".format(
                    *(value for point in points for value in point)
                )
            back = outcome != graph.bricks[source].outcomes[0] and target != CLOSE
            edges.append({"path": path, "back": back, "title": f"{source}: {outcome} → {target}"})
    nodes = [
        {"name": name, "x": x, "y": y, "half": _half_width(name), "lit": name == current}
        for name, (x, y) in places.items()
    ]
    left = min(x - _half_width(name) for name, (x, _) in places.items()) - 30
    right = max(x + _half_width(name) for name, (x, _) in places.items()) + 10
    top = min(y for _, y in places.values()) - 30
    return {
        "nodes": nodes,
        "edges": edges,
        "radius": radius,
        "box": f"{left} {top} {right - left} {radius + 44 - top}",
    }


def chart(iterations: list[Reply], status: Reply) -> dict[str, Any]:
    """Declared and actual risk for each commit, and for what waits, over the preset's bands."""
    rows = [row for row in iterations if row["commit"]]
    if (wait := status["awaiting"]) and "score" in wait:
        rows.append({"iteration": wait["iteration"], "declared": status["declared"], "actual": wait["score"]})

    def height(score: float) -> float:
        return round(CHART_HEIGHT * (1 - score), 1)

    silent, soft = status["threshold"]
    spans = (("silent", 0, silent), ("soft", silent, soft), ("blocking", soft, 1))
    every = len(rows) // 12 + 1
    return {
        "bands": [
            {"name": name, "top": height(high), "height": height(low) - height(high), "to": high}
            for name, low, high in spans
        ],
        "points": [
            {
                **row,
                "x": round(CHART_WIDTH * (at + 0.5) / len(rows), 1),
                "low": height(row["declared"]),
                "high": height(row["actual"]),
                "labelled": at % every == 0,
            }
            for at, row in enumerate(rows)
        ],
    }
