"""Reading JSON, with the line of each key and a plain word for each common slip."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from geneseed_loop.catalog.documents import Document, Invalid, invalid, lines_by_place, read_text
from geneseed_loop.engine.graph_rules import Place

# By the character at which reading stopped.
SLIPS = {
    "/": "JSON allows no comments",
    "'": 'JSON needs "double" quotes',
    "“": "these quotes are curly",
}
TOKEN = r'(?P<string>"(?:[^"\\]|\\.)*")(?P<colon>[ \t]*:)?|\n|[^\s"]'


def read_json(path: Path, limit: int) -> Document:
    text = read_text(path, limit)

    def find_lines() -> dict[Place, int]:
        return lines_by_place(path, _places(text))

    def without_duplicates(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        mapping = dict(pairs)
        if len(mapping) < len(pairs):
            find_lines()  # raises, with both lines of the key
        return mapping

    try:
        data = json.loads(text, object_pairs_hook=without_duplicates, parse_constant=str)
    except json.JSONDecodeError as error:
        raise _refusal(path, text, error) from None
    except (RecursionError, ValueError):
        raise invalid(path, 1, "the JSON is nested too deeply, or holds an endless number") from None
    return Document(path, data, find_lines)


def _refusal(path: Path, text: str, error: json.JSONDecodeError) -> Invalid:
    before = text[: error.pos].rstrip()
    after = text[error.pos :]
    # Versions of Python differ in which side of the comma they stop on.
    stopped_after_comma = before.endswith(",") and after[:1] in "]}"
    if stopped_after_comma or re.match(r",\s*[\]}]", after):
        return invalid(path, before.count("\n") + 1, "JSON allows no trailing comma; remove it")
    cause = SLIPS.get(after[:1], error.msg)
    return invalid(path, error.lineno, f"not valid JSON: {cause}")


def _places(text: str) -> Iterator[tuple[Place, int]]:
    """The line of every key and list item. `json` keeps none."""
    place: list[str | int] = []
    line = 1
    starts_item = False
    for match in re.finditer(TOKEN, text):
        token = match[0]
        if token == "\n":
            line += 1
            continue
        if starts_item and token != "]":
            yield tuple(place), line
        starts_item = False
        if match["colon"]:
            place[-1] = json.loads(match["string"])
            yield tuple(place), line
        elif token == "{":
            place.append("")
        elif token == "[":
            place.append(0)
            starts_item = True
        elif token in ("]", "}"):
            place.pop()
        elif token == "," and isinstance(place[-1], int):
            place[-1] += 1
            starts_item = True
