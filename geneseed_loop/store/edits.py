"""What a person has changed in LOOP.md."""

from contextlib import suppress
from typing import NamedTuple

from geneseed_loop.engine import risk
from geneseed_loop.engine.errors import LoopError
from geneseed_loop.engine.state import State
from geneseed_loop.engine.text import first_few, one_line
from geneseed_loop.store import codec, loop_file
from geneseed_loop.store.codec import Json
from geneseed_loop.store.scrub import without_secrets
from geneseed_loop.store.state_block import Damaged, decode_text, parse_block

EDITABLE = ("preset", "contracts")


class Edits(NamedTuple):
    preset: risk.Preset
    contracts: tuple[str, ...]
    prose: str


def read_edits(data: bytes | None, *candidates: State) -> Edits:
    """The file may show any of the candidates. A change to more than it may edit is damage."""
    if data is None:
        raise Damaged("is gone")
    text = decode_text(data)
    block = parse_block(text)
    shown = next((state for state in candidates if not _changed_fields(block, state)), None)
    if shown is None:
        changed = first_few([f"`{key}`" for key in _changed_fields(block, candidates[0])])
        raise Damaged(f"was changed at {one_line(changed)}, which is the engine's")
    prose = loop_file.added_prose(text, shown)
    if block.get("preset") == shown.preset and block.get("contracts") == _as_shown(shown).get("contracts"):
        return Edits(shown.preset, shown.contracts, prose)
    edited = _validated(block)
    return Edits(edited.preset, edited.contracts, prose)


def _as_shown(state: State) -> dict[str, Json]:
    _, block = without_secrets(state, codec.encode_state(state))
    return block


def _changed_fields(block: dict[str, Json], state: State) -> list[str]:
    ours = _as_shown(state)
    # An earlier release wrote no field that has been added since.
    with suppress(LookupError, TypeError, AttributeError, ValueError):
        block = block | codec.encode(codec.decode(State, block))
    return [key for key in ours | block if key not in EDITABLE and block.get(key) != ours.get(key)]


def _validated(block: dict[str, Json]) -> State:
    from geneseed_loop.store import foreign_state

    try:
        risk.parse_preset(block.get("preset"))
    except LoopError as error:
        raise Damaged(f"has an unknown preset ({error})") from None
    return foreign_state.validate(block)
