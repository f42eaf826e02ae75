"""Making text fit for LOOP.md, which is pushed: no secrets, and no paths of this machine."""

import json
import os

from geneseed_loop.engine.state import State
from geneseed_loop.engine.text import printable
from geneseed_loop.signals.secret import first_in, mask
from geneseed_loop.store import codec
from geneseed_loop.store.codec import Json


def scrub(text: str, root: str) -> str:
    text = text.replace(f"{root}/", "").replace(root, ".")
    home = os.path.expanduser("~")
    if len(home) > 1:
        text = text.replace(f"{home}/", "~/")
    return printable(mask(text)).strip()


def without_secrets(state: State, encoded: dict[str, Json]) -> tuple[State, dict[str, Json]]:
    """The state as LOOP.md shows it. A secret can come in any field: a path, a contract, a finding or a name."""
    # An escape such as `\\n` would join its letter to the next word.
    text = json.dumps(encoded, ensure_ascii=False).replace("\\n", " ").replace("\\t", " ").replace("\\r", " ")
    if not first_in(text):
        return state, encoded
    masked = _masked(encoded)
    return codec.decode(State, masked), masked


def _masked(value: Json) -> Json:
    if isinstance(value, str):
        return mask(value)
    if isinstance(value, list):
        return [_masked(item) for item in value]
    if isinstance(value, dict):
        return {mask(key): _masked(item) for key, item in value.items()}
    return value
