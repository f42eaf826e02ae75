"""Holding a document to a model, with pydantic's errors put in an author's words."""

from collections.abc import Mapping
from typing import Any, TypeVar

from pydantic import ValidationError

from geneseed_loop.catalog.documents import Document, Invalid, Problem
from geneseed_loop.catalog.models import PATTERNS, WORD, Model
from geneseed_loop.engine.errors import did_you_mean
from geneseed_loop.engine.graph_rules import Place

M = TypeVar("M", bound=Model)
Schema = dict[str, Any]
# By pydantic's type of error.
PLAIN_WORDS = {"missing": "is required; add it", "model_type": "expected `key: value` lines"}


def validate(model: type[M], document: Document) -> M:
    try:
        return model.model_validate(document.data)
    except ValidationError as error:
        raise Invalid(_problems(error, model.model_json_schema(), document)) from None


def _problems(error: ValidationError, schema: Schema, document: Document) -> list[Problem]:
    problems: dict[Place, Problem] = {}
    for detail in error.errors():
        place = _place_in(document.data, detail["loc"])
        if detail["type"] == "missing":
            place += detail["loc"][-1:]
        if place not in problems:
            problems[place] = document.problem(place, _explain(detail, schema, place))
    # A union reports once for each member; the deepest report is about what was meant.
    outer = {place[:depth] for place in problems for depth in range(len(place))}
    return [problem for place, problem in problems.items() if place not in outer]


def _place_in(data: Any, location: Place) -> Place:
    """A pydantic location without the names of union members."""
    place = []
    for part in location:
        is_key = isinstance(data, dict) and part in data
        is_index = isinstance(data, list) and isinstance(part, int)
        if is_key or is_index:
            data = data[part]
            place.append(part)
    return tuple(place)


def _explain(detail: Mapping[str, Any], schema: Schema, place: Place) -> str:
    kind = detail["type"]
    given = detail["input"]
    is_about_a_key = detail["loc"][-1:] == ("[key]",)
    if kind == "extra_forbidden" or (kind == "literal_error" and is_about_a_key):
        return unknown_key(schema, place)
    if kind == "literal_error":
        expected = detail["ctx"]["expected"]  # such as: 'a', 'b' or 'c'
        choices = expected.replace(" or ", ", ").replace("'", "").split(", ")
        return f"`{given}` is not known; {did_you_mean(str(given), choices)}"
    if kind == "string_pattern_mismatch":
        pattern = detail["ctx"]["pattern"]
        return f"`{given}` {PATTERNS[pattern]}"
    if given is None:
        return "is empty; give it a value, or remove it"
    message: str = detail["msg"]
    return PLAIN_WORDS.get(kind, message.removeprefix("Value error, "))


def unknown_key(schema: Schema, place: Place) -> str:
    *outer, key = place
    holder = schema
    for part in outer:
        holder = _resolved(_member(holder, part), schema)
    known = holder.get("properties") or holder["propertyNames"]["enum"]
    return f"unknown key `{key}`: {did_you_mean(str(key), known)}"


def _member(holder: Schema, part: str | int) -> Schema:
    """The schema of what stands under a key or at an index."""
    member: Schema = (
        holder.get("properties", {}).get(part)
        or holder.get("items")
        or holder.get("additionalProperties")
        or holder["patternProperties"][WORD]
    )
    return member


def _resolved(member: Schema, root: Schema) -> Schema:
    """The model that it refers to. Of a union, only a model has keys."""
    options: list[Schema] = member.get("anyOf", [member])
    for option in options:
        if "$ref" in option:
            name = option["$ref"].rpartition("/")[2]
            return dict(root["$defs"][name])
    return options[0]
