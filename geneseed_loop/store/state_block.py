"""The JSON at the end of LOOP.md: laying it out, and finding it again in a file that people have edited."""

import json
from collections import Counter

from geneseed_loop.engine.errors import LoopError
from geneseed_loop.engine.state import FORMAT
from geneseed_loop.engine.text import one_line, safe_json
from geneseed_loop.git.names import BEGIN, END
from geneseed_loop.store.codec import Json

MARGIN = "    "  # Markdown shows what is indented as code, and there is no fence that a text could close
INDENT = "  "
# So that diffs stay readable: lists with a record on each line, and objects with a member on each line.
RECORD_LISTS = ("history", "notes", "remarks")
OPEN_OBJECTS = ("unit", "graph", "policy")
TABLES = ("bricks", "edges")  # their keys are authors' words, and so say nothing about the layout
_json = json.JSONEncoder(ensure_ascii=False).encode


class Damaged(LoopError):
    def __init__(self, cause: str) -> None:
        super().__init__(f"LOOP.md {cause}. `loop repair` restores it, and keeps the prose that was added.")


def render(encoded: dict[str, Json]) -> str:
    text = MARGIN + _open_object(encoded, MARGIN)
    text = text.replace("<!--", "\\u003c!--")
    return f"{BEGIN}\n\n{safe_json(text).decode()}\n\n{END}"


def _open_object(members: dict[str, Json], margin: str) -> str:
    laid_out = {key: _member(key, value, margin + INDENT) for key, value in members.items()}
    return _braced(laid_out, margin)


def _member(key: str, value: Json, margin: str) -> str:
    if key in RECORD_LISTS and value:
        return _record_list(value, margin)
    if key in OPEN_OBJECTS:
        return _open_object(value, margin)
    if key in TABLES and isinstance(value, dict):
        return _braced({name: _json(row) for name, row in value.items()}, margin)
    return _json(value)


def _braced(members: dict[str, str], margin: str) -> str:
    lines = ",\n".join(f"{margin}{INDENT}{_json(key)}: {text}" for key, text in members.items())
    return f"{{\n{lines}\n{margin}}}"


def _record_list(records: list[Json], margin: str) -> str:
    new_line = f"\n{margin}{INDENT}"
    # One call encodes them all, for speed. Inside a string the quotes are escaped, so this finds only their starts.
    lines = _json(records)[1:-1].replace('}, {"iteration"', f'}},{new_line}{{"iteration"')
    return f"[{new_line}{lines}\n{margin}]"


def split(text: str) -> tuple[str, str | None]:
    """What stands outside the state block, and what stands inside if both markers are there."""
    before, begun, rest = f"\n{text}".rpartition(f"\n{BEGIN}")
    if not begun:  # a formatter may have joined its line to another
        before, begun, rest = text.rpartition(BEGIN)
    if not begun:
        return text, None
    block, ended, after = rest.partition(END)
    if not ended:
        return before, None
    return f"{before}\n{after}", block


def decode_text(data: bytes) -> str:
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise Damaged("is not UTF-8 (save it with that encoding)") from None
    return text.replace("\r\n", "\n").replace("\r", "\n")


def parse_block(text: str) -> dict[str, Json]:
    _, block = split(text)
    if block is None:
        raise Damaged("has no state block")
    start = max(block.find("{"), 0)
    end = block.rfind("}") + 1
    try:
        data: dict[str, Json] = json.loads(block[start:end], object_pairs_hook=_without_repeats)
    except json.JSONDecodeError as error:
        lines_above = text.count("\n", 0, text.rfind(block) + start)
        raise Damaged(f"has a state block that is not JSON (line {lines_above + error.lineno}: {error.msg})") from None
    except RecursionError:
        raise Damaged("has a state block that is nested too deeply") from None
    _require_our_format(data)
    return data


def _require_our_format(data: dict[str, Json]) -> None:
    if "iteration" in data and data.keys().isdisjoint(("format", "id")):
        raise LoopError(
            "This LOOP.md was written by Geneseed's Node.js tool. Finish that loop with it, "
            "or remove the file and start anew with `loop init`."
        )
    stated = data.get("format")
    if isinstance(stated, int) and stated > FORMAT:
        raise LoopError(f"LOOP.md has format {stated}, from a newer release. Upgrade geneseed-loop.")


def _without_repeats(pairs: list[tuple[str, Json]]) -> dict[str, Json]:
    for key, count in Counter(key for key, _ in pairs).items():
        if count > 1:
            raise Damaged(f"has the key `{one_line(key)}` twice")
    return dict(pairs)
