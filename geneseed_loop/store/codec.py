"""Records to JSON and back, for files that the engine wrote itself. pydantic validates all others."""

from collections.abc import Callable
from functools import cache
from types import NoneType, UnionType
from typing import Any, Literal, TypeVar, Union, cast, get_args, get_origin, is_typeddict

from geneseed_loop.engine.state import FORMAT, State

T = TypeVar("T")
Json = Any
Decoder = Callable[[Json], Any]
PLAIN = (str, int, float, bool, NoneType)
# The records of a union are told apart by the literal field with one of these names.
TAGS = ("phase", "effect")


def encode(value: Any) -> Json:
    if type(value) in PLAIN:
        return value
    if hasattr(value, "_fields"):
        return _encode_record(value)
    if isinstance(value, tuple | list):
        return [encode(item) for item in value]
    members = value if isinstance(value, dict) else vars(value)
    return {key: encode(item) for key, item in members.items()}


def _encode_record(record: Any) -> Json:
    # Every field is written, so a default that changes later cannot change a stored loop.
    fields = dict(zip(record._fields, record, strict=True))
    for name in _nested_fields(record.__class__):
        fields[name] = encode(fields[name])
    return fields


def encode_state(state: State) -> dict[str, Json]:
    # What a person may edit stands first.
    opening: dict[str, Json] = {"format": FORMAT, "preset": state.preset, "contracts": [], "status": state.status}
    return {**opening, **encode(state)}


def decode(kind: type[T], data: Json) -> T:
    decoder = _decoder(cast(Any, kind))
    return cast(T, decoder(data) if decoder else data)


@cache
def _decoder(kind: Any) -> Decoder | None:
    """How to build a `kind` from JSON, or None where JSON already is one."""
    origin = get_origin(kind)
    if kind in PLAIN or origin is Literal or is_typeddict(kind):
        return None
    if origin is tuple:
        return _tuple_decoder(get_args(kind)[0])
    if origin is dict:
        return _dict_decoder(get_args(kind)[1])
    if origin in (UnionType, Union):
        return _union_decoder(get_args(kind))
    return _record_decoder(kind)


def _tuple_decoder(item: Any) -> Decoder:
    decode_item = _decoder(item)
    if decode_item is None:
        return tuple
    return lambda data: tuple(map(decode_item, data))


def _dict_decoder(value: Any) -> Decoder | None:
    decode_value = _decoder(value)
    if decode_value is None:
        return None
    return lambda data: {key: decode_value(item) for key, item in data.items()}


def _union_decoder(members: tuple[Any, ...]) -> Decoder | None:
    records = [member for member in members if _decoder(member)]
    if not records:
        return None
    choose = _chooser(records)
    return lambda data: None if data is None else decode(choose(data), data)


def _chooser(records: list[Any]) -> Callable[[Json], Any]:
    if len(records) == 1:
        return lambda data: records[0]
    tag = next(name for name in TAGS if name in records[0]._fields)
    by_tag = {value: record for record in records for value in get_args(record.__annotations__[tag])}
    return lambda data: by_tag[data[tag]]


@cache
def _nested_fields(record: Any) -> dict[str, Decoder]:
    """The fields that are not JSON as they stand."""
    decoders = {name: _decoder(kind) for name, kind in record.__annotations__.items()}
    return {name: decoder for name, decoder in decoders.items() if decoder}


def _record_decoder(record: Any) -> Decoder:
    names = record.__annotations__.keys()
    nested = _nested_fields(record).items()

    def decode_record(data: dict[str, Json]) -> Any:
        if data.keys() <= names:
            fields = data.copy()
        else:
            fields = {name: data[name] for name in names & data.keys()}
        for name, decode_field in nested:
            if name in fields:
                fields[name] = decode_field(fields[name])
        return record(**fields)

    return decode_record
