"""Records to JSON and back, for files that the engine wrote itself. pydantic validates all others."""

from collections.abc import Callable
from functools import cache
from types import UnionType
from typing import Any, Literal, TypeVar, Union, cast, get_args, get_origin

from geneseed_loop.engine.state import FORMAT, State

T = TypeVar("T")
Convert = Callable[[Any], Any]
_PLAIN = (str, int, float, bool, type(None))


def encode(value: Any) -> Any:
    if type(value) in _PLAIN:
        return value
    if hasattr(value, "_fields"):
        # Every field is written, so a default that changes later cannot change a stored loop.
        fields = zip(value._fields, value, strict=True)
        if _is_flat(cast(Any, type(value))):
            return dict(fields)
        return {name: item if type(item) in _PLAIN else encode(item) for name, item in fields}
    if isinstance(value, tuple | list):
        return [encode(item) for item in value]
    return {key: encode(item) for key, item in (value if isinstance(value, dict) else vars(value)).items()}


@cache
def _is_flat(record: Any) -> bool:
    return not any(map(_decoder, record.__annotations__.values()))


def encode_state(state: State) -> dict[str, Any]:
    opening = {"format": FORMAT, "preset": None, "contracts": None, "status": state.status}
    return {**opening, **encode(state)}


def decode(kind: type[T], data: Any) -> T:
    convert = _decoder(cast(Any, kind))
    return cast(T, convert(data) if convert else data)


@cache
def _decoder(kind: Any) -> Convert | None:
    """How to build a `kind` from JSON, or None where JSON already is one."""
    origin, args = get_origin(kind), get_args(kind)
    if kind in (*_PLAIN, Any) or origin is Literal:
        return None
    if origin is tuple:
        member = _decoder(args[0])
        return (lambda data: tuple(map(member, data))) if member else tuple
    if origin is dict:
        item = _decoder(args[1])
        return (lambda data: {key: item(value) for key, value in data.items()}) if item else None
    if origin in (UnionType, Union):
        return _union([arg for arg in args if _decoder(arg)])
    fields = kind.__annotations__
    nested = [(name, convert) for name, of in fields.items() if (convert := _decoder(of))]

    def record(data: dict[str, Any]) -> Any:
        known = data if data.keys() <= fields.keys() else {key: data[key] for key in data if key in fields}
        return kind(**{**known, **{name: convert(data[name]) for name, convert in nested if name in data}})

    return record


def _union(records: list[Any]) -> Convert | None:
    if len(records) <= 1:
        return (lambda data: data and decode(records[0], data)) if records else None
    # The records of a union end in a literal field that tells them apart.
    tag = records[0]._fields[-1]
    by_tag = {value: record for record in records for value in get_args(record.__annotations__[tag])}
    return lambda data: data and decode(by_tag[data[tag]], data)
