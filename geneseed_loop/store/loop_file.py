"""LOOP.md: an account for people, their own prose, and the state block."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

from geneseed_loop.engine import replies, risk
from geneseed_loop.engine.errors import LoopError
from geneseed_loop.engine.state import FORMAT, Awaiting, Row, State
from geneseed_loop.engine.text import one_line, safe_json
from geneseed_loop.engine.walk import EMPTY
from geneseed_loop.git.locate import BEGIN, END

PROSE = "## Your notes"
ONE_TO_A_LINE = ("history", "notes", "remarks")
_json = json.JSONEncoder(ensure_ascii=False).encode


class Damaged(LoopError):
    def __init__(self, cause: str) -> None:
        super().__init__(f"LOOP.md {cause}. `loop repair` restores it, and keeps the prose that was added.")


def escape(text: str) -> str:
    """Text that cannot open a tag, a comment, a link, a fence or a table cell."""
    text = text.replace("\\", "\\\\").replace("<", "&lt;").replace("[", "\\[").replace("|", "\\|")
    return text.replace("```", "\\`\\`\\`").replace("~~~", "\\~\\~\\~")


def render(state: State, encoded: dict[str, Any], prose: str) -> bytes:
    lines = [*_account(state), *([PROSE, "", prose, ""] if prose else []), *_STATE_HEADING]
    lines += [BEGIN, "", _block(encoded), "", END, ""]
    return "\n".join(lines).encode(errors="backslashreplace")


_STATE_HEADING = ("## State", "", "You may edit `preset` and `contracts` here, and add prose above.", "")


def _account(state: State) -> Iterator[str]:
    where, command = replies.standing(state)
    yield from (f"# {escape(state.title)}", "")
    yield from (f"> {escape(line)}".rstrip() for line in state.requirement.splitlines())
    yield from ("", "## Where it stands", "", f"{escape(one_line(where, 800))}.", "")
    yield f"- Branch `{escape(state.branch)}`, template `{escape(one_line(state.graph.name))}`"
    yield f"- Trust: {risk.threshold(state.preset)} (silent up to the first score, blocking above the second)"
    yield f"- Checks that the engine runs: {', '.join(state.checks) or 'none'}"
    if card := state.card:
        files = escape(one_line(", ".join(card.write_set), 400))
        yield f"- Card: {escape(card.intent)} ({', '.join(card.actions)}; {files})"
    yield from (f"- Next: `{command}`", "")
    if isinstance(state.at, Awaiting):
        yield from (f"## Waiting for you ({state.at.kind})", "")
        if state.at.findings:
            yield from (*(f"- {escape(one_line(str(finding), 400))}" for finding in state.at.findings), "")
        yield from ("Run `loop decide` to see the diff and answer, or answer at once:", "")
        for verdict, meaning in replies.meanings(state, state.at).items():
            yield f"- `loop decide --verdict {verdict}{' --note TEXT' * (verdict == 'amend')}`: {meaning}"
        yield ""
    if state.history:
        yield from (
            "## Iterations",
            "",
            "| # | intent | declared | actual | decision | tests |",
            "|---" * 6 + "|",
        )
        yield from (*map(_row, state.history), "")
    if state.remarks:
        yield from ("## Also to review", "")
        for remark in state.remarks:
            aside = f"set aside under `{escape(remark.ref)}`: " if remark.ref else ""
            yield f"- Iteration {remark.iteration}: {aside}{escape(one_line(remark.text, 400))}"
        yield ""


def _row(row: Row) -> str:
    scores = " | " if row.decision == EMPTY else f"{row.declared} | {row.actual}"
    return f"| {row.iteration} | {escape(row.intent)} | {scores} | {row.decision} | {row.tests} |"


def _block(encoded: dict[str, Any]) -> str:
    """Indented, so that Markdown shows it as code and no fence can be closed; a record to a line, for diffs."""

    def member(key: str, value: Any, margin: str) -> str:
        inner = margin + "  "
        if value and key in ONE_TO_A_LINE:
            # Inside a string the quotes would be escaped, so this finds only the starts of records.
            records = _json(value)[1:-1].replace('}, {"iteration"', f'}},\n{inner}{{"iteration"')
            text = f"[\n{inner}{records}\n{margin}]"
        elif isinstance(value, dict) and key in ("", "unit", "graph", "bricks", "edges", "policy"):
            members = (
                inner + f"{_json(k)}: {member('-' if key in ('bricks', 'edges') else k, v, inner)}"
                for k, v in value.items()
            )
            text = "{\n" + ",\n".join(members) + f"\n{margin}}}"
        else:
            text = _json(value)
        return text

    return safe_json("    " + member("", encoded, "    ").replace("<!--", "\\u003c!--")).decode()


def split(text: str) -> tuple[str, str | None]:
    """What stands outside the state block, and what stands inside if both markers are there."""
    before, found, rest = f"\n{text}".rpartition(f"\n{BEGIN}")
    block, ended, after = rest.partition(END)
    if not found:
        before, found, rest = text.rpartition(BEGIN)
        block, ended, after = rest.partition(END)
    return (f"{before}\n{after}", block) if found and ended else (before if found else text, None)


def decode_text(data: bytes) -> str:
    try:
        return data.decode("utf-8-sig").replace("\r\n", "\n").replace("\r", "\n")
    except UnicodeDecodeError:
        raise Damaged("is not UTF-8 (save it with that encoding)") from None


def parse_block(text: str) -> dict[str, Any]:
    if (block := split(text)[1]) is None:
        raise Damaged("has no state block")
    start = max(block.find("{"), 0)
    try:
        data = json.loads(block[start : block.rfind("}") + 1], object_pairs_hook=_unique)
    except json.JSONDecodeError as error:
        line = text.count("\n", 0, text.rfind(block) + start) + error.lineno
        raise Damaged(f"has a state block that is not JSON (line {line}: {error.msg})") from None
    except RecursionError:
        raise Damaged("has a state block that is nested too deeply") from None
    if "format" not in data and "iteration" in data and "id" not in data:
        raise LoopError(
            "This LOOP.md was written by Geneseed's Node.js tool. Finish that loop with it, "
            "or remove the file and start anew with `loop init`."
        )
    if isinstance(data.get("format"), int) and data["format"] > FORMAT:
        raise LoopError(f"LOOP.md has format {data['format']}, from a newer release. Upgrade geneseed-loop.")
    return dict(data)


def _unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if repeated := [key for key, count in Counter(key for key, _ in pairs).items() if count > 1]:
        raise Damaged(f"has the key `{one_line(repeated[0])}` twice")
    return dict(pairs)


def validate(block: dict[str, Any]) -> State:
    """A state from a block that this machine did not write."""
    from pydantic import ValidationError

    from geneseed_loop.store import foreign_state

    try:
        state = foreign_state.ADAPTER.validate_python(block)
    except ValidationError as error:
        detail = error.errors()[0]
        raise Damaged(f"is not valid at `{'.'.join(map(str, detail['loc']))}`: {detail['msg']}") from None
    for fault in foreign_state.problems(state):
        raise Damaged(f"is not valid: {one_line(fault)}")
    return state


def state_in(text: str) -> State:
    return validate(parse_block(text))


def added_prose(text: str, shown: State) -> str:
    """The lines that are not the engine's account of `shown`, however a formatter has spaced those."""

    def essence(line: str) -> str:
        return "".join(filter(str.isalnum, line)) or "".join(sorted(set(line) - set(" :")))

    ours = Counter(map(essence, (*_account(shown), PROSE, *_STATE_HEADING)))
    theirs = []
    for line in split(text)[0].split("\n"):
        is_ours = bool(line.strip()) and ours[essence(line)] > 0
        ours[essence(line)] -= is_ours
        theirs.append("" if is_ours else line.replace("<!-- loop-state", "&lt;!-- loop-state"))
    return re.sub(r"\n\s*\n\s*\n", "\n\n", "\n".join(theirs)).strip("\n").rstrip()
