"""Reading one template, and joining it with its bricks."""

from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from geneseed_loop.catalog.documents import Document, Invalid, Problem, read_json
from geneseed_loop.catalog.models import Template, unknown_key, validate
from geneseed_loop.catalog.origins import SHIPPED
from geneseed_loop.engine import graph_rules
from geneseed_loop.engine.errors import LoopError
from geneseed_loop.engine.graph import Brick, Graph, Ring

LARGEST = 8 * 1024 * 1024
MOST_NODES = 10_000


class LoadedTemplate(NamedTuple):
    template: Template
    graph: Graph


def load(path: Path, brick_named: Callable[[str], Brick]) -> LoadedTemplate:
    """Raises `Invalid` with every problem of the file, its bricks and its graph."""
    document = read_json(path, LARGEST)
    data = document.data if isinstance(document.data, dict) else {}
    nodes = _items(data, "nodes")
    if len(nodes) > MOST_NODES:
        raise Invalid([document.problem(("nodes",), f"more than {MOST_NODES} nodes; split the template")])
    # Importing jsonschema is slow, and the tests hold the shipped files to the schema.
    problems = [] if path.parent == SHIPPED / "loops" else list(_schema_problems(document))
    bricks = {}
    for index, node in enumerate(nodes):
        try:
            bricks[str(node)] = brick_named(str(node))
        except Invalid as broken:
            problems += broken.problems
        except LoopError as unknown:
            problems.append(document.problem(("nodes", index), str(unknown)))
    # The graph's rules run on whatever has a graph's shape, so that one run lists everything.
    edges = [(str(e.get("from")), str(e.get("on")), str(e.get("to"))) for e in _records(data, "edges")]
    rings = [
        Ring(str(r.get("name")), tuple(map(str, _items(r, "nodes"))), 0, r.get("iteration") is True)
        for r in _records(data, "loops")
    ]
    if nodes and edges and isinstance(start := data.get("start"), str):
        broken_rules = graph_rules.problems(list(map(str, nodes)), start, edges, rings, bricks)
        problems += [document.problem(place, message) for place, message in broken_rules]
    elif not problems:
        problems.append(document.problem(("edges",), "`$close` is not reachable; add an edge that ends there"))
    if problems:
        raise Invalid(problems)
    template = validate(Template, document)
    wiring: dict[str, dict[str, str]] = {node: {} for node in bricks}
    for source, outcome, target in edges:
        wiring[source][outcome] = target
    rings = [ring._replace(max=loop.max) for ring, loop in zip(rings, template.loops, strict=True)]
    graph = Graph(template.name, template.start, bricks, wiring, tuple(rings), tuple(template.rules))
    return LoadedTemplate(template, graph)


def _items(data: dict[str, Any], key: str) -> list[Any]:
    return data[key] if isinstance(data.get(key), list) else []


def _records(data: dict[str, Any], key: str) -> list[dict[str, Any]]:
    return [item if isinstance(item, dict) else {} for item in _items(data, key)]


@cache
def _validator() -> Any:
    from jsonschema import Draft202012Validator

    return Draft202012Validator(Template.model_json_schema())


def _schema_problems(document: Document) -> Iterator[Problem]:
    for error in _validator().iter_errors(document.data):
        place = tuple(error.absolute_path)
        if error.validator == "additionalProperties":
            unknown = [key for key in error.instance if key not in error.schema["properties"]]
        elif "propertyNames" in error.schema_path:
            unknown = [error.instance]
        else:
            reason = " or ".join(option.message for option in error.context) or error.message
            yield document.problem(place, reason if len(reason) < 200 else f"breaks the rule `{error.validator}`")
            continue
        for key in unknown:
            yield document.problem((*place, key), unknown_key(_validator().schema, (*place, key)))
