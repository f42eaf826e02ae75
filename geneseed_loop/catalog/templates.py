"""Reading one template, and joining it with its bricks."""

from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from geneseed_loop.catalog.documents import Document, Invalid, Problem
from geneseed_loop.catalog.json_document import read_json
from geneseed_loop.catalog.models import Template
from geneseed_loop.catalog.origins import SHIPPED
from geneseed_loop.catalog.validation import unknown_key, validate
from geneseed_loop.engine import graph_rules
from geneseed_loop.engine.errors import LoopError
from geneseed_loop.engine.graph import Brick, Graph, Ring

LARGEST = 8 * 1024 * 1024
MOST_NODES = 10_000
LONGEST_REASON = 200


class LoadedTemplate(NamedTuple):
    template: Template
    graph: Graph


def is_file_name(name_or_file: str) -> bool:
    return name_or_file.lower().endswith(".json") or "/" in name_or_file


def load(path: Path, brick_named: Callable[[str], Brick]) -> LoadedTemplate:
    """Raises `Invalid` with every problem of the file, its bricks and its graph."""
    document = read_json(path, LARGEST)
    nodes = _strings(document.data, "nodes")
    if len(nodes) > MOST_NODES:
        raise Invalid([document.problem(("nodes",), f"more than {MOST_NODES} nodes; split the template")])
    problems: list[Problem] = []
    # Importing jsonschema is slow, and the tests hold the shipped files to the schema.
    if path.parent != SHIPPED / "loops":
        problems += _schema_problems(document)
    bricks = {}
    for index, node in enumerate(nodes):
        try:
            bricks[node] = brick_named(node)
        except Invalid as broken:
            problems += broken.problems
        except LoopError as unknown:
            problems.append(document.problem(("nodes", index), str(unknown)))
    # The graph's rules run on whatever has a graph's shape, so that one run lists everything.
    start = _get(document.data, "start")
    edges = [_edge(entry) for entry in _items(document.data, "edges")]
    rings = [_ring(entry) for entry in _items(document.data, "loops")]
    if nodes and edges and isinstance(start, str):
        for place, message in graph_rules.problems(nodes, start, edges, rings, bricks):
            problems.append(document.problem(place, message))
    elif not problems:
        problems.append(document.problem(("edges",), "`$close` is not reachable; add an edge that ends there"))
    if problems:
        raise Invalid(problems)
    template = validate(Template, document)
    return LoadedTemplate(template, _graph(template, bricks))


def _graph(template: Template, bricks: dict[str, Brick]) -> Graph:
    edges: dict[str, dict[str, str]] = {node: {} for node in bricks}
    for edge in template.edges:
        edges[edge.source][edge.on] = edge.to
    rings = [Ring(ring.name, tuple(ring.nodes), ring.max, ring.iteration) for ring in template.loops]
    return Graph(template.name, template.start, bricks, edges, tuple(rings), tuple(template.rules))


def _get(data: object, key: str) -> object:
    """Of data that may have any shape."""
    if isinstance(data, dict):
        return data.get(key)
    return None


def _items(data: object, key: str) -> list[object]:
    items = _get(data, key)
    if isinstance(items, list):
        return items
    return []


def _strings(data: object, key: str) -> list[str]:
    return [str(item) for item in _items(data, key)]


def _edge(entry: object) -> tuple[str, str, str]:
    return str(_get(entry, "from")), str(_get(entry, "on")), str(_get(entry, "to"))


def _ring(entry: object) -> Ring:
    """For the graph's rules, which do not look at `max`."""
    return Ring(
        name=str(_get(entry, "name")),
        nodes=tuple(_strings(entry, "nodes")),
        max=0,
        iteration=_get(entry, "iteration") is True,
    )


@cache
def _validator() -> Any:
    from jsonschema import Draft202012Validator

    return Draft202012Validator(Template.model_json_schema())


def _schema_problems(document: Document) -> Iterator[Problem]:
    validator = _validator()
    for error in validator.iter_errors(document.data):
        place = tuple(error.absolute_path)
        if error.validator == "additionalProperties":
            unknown = [key for key in error.instance if key not in error.schema["properties"]]
        elif "propertyNames" in error.schema_path:
            unknown = [error.instance]
        else:
            yield document.problem(place, _reason(error))
            continue
        for key in unknown:
            inner = (*place, key)
            yield document.problem(inner, unknown_key(validator.schema, inner))


def _reason(error: Any) -> str:
    reason: str = " or ".join(option.message for option in error.context) or error.message
    # A message quotes the value, which may be half the file.
    if len(reason) >= LONGEST_REASON:
        return f"breaks the rule `{error.validator}`"
    return reason
