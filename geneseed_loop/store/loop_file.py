"""LOOP.md: an account for people, their own prose, and the state block."""

import re
from collections import Counter
from collections.abc import Iterator

from geneseed_loop.engine import machine, risk
from geneseed_loop.engine.standing import standing
from geneseed_loop.engine.state import EMPTY, Awaiting, Remark, Row, State
from geneseed_loop.engine.text import escape_markdown as escape
from geneseed_loop.engine.text import one_line
from geneseed_loop.signals.secret import mask
from geneseed_loop.store import codec, state_block
from geneseed_loop.store.codec import Json
from geneseed_loop.store.scrub import without_secrets

PROSE_HEADING = "## Your notes"
STATE_HEADING = ("## State", "You may edit `preset` and `contracts` here, and add prose above.")
TABLE_HEADING = ("| # | intent | declared | actual | decision | tests |", "|---|---|---|---|---|---|")


def render(state: State, encoded: dict[str, Json], prose: str) -> bytes:
    state, encoded = without_secrets(state, encoded)
    paragraphs = list(_account(state))
    if prose:
        paragraphs += (PROSE_HEADING, mask(prose))
    paragraphs += STATE_HEADING
    paragraphs.append(state_block.render(encoded))
    text = "\n\n".join(paragraphs) + "\n"
    return text.encode(errors="backslashreplace")


def _account(state: State) -> Iterator[str]:
    """Paragraph by paragraph."""
    yield f"# {escape(state.title)}"
    yield "\n".join(f"> {escape(line)}".rstrip() for line in state.requirement.splitlines())
    yield "## Where it stands"
    yield f"{escape(one_line(standing(state).where, 800))}."
    yield "\n".join(_facts(state))
    if isinstance(state.at, Awaiting):
        yield from _waiting(state, state.at)
    if state.history:
        yield "## Iterations"
        yield "\n".join((*TABLE_HEADING, *map(_row, state.history)))
    if state.remarks:
        yield "## Also to review"
        yield "\n".join(map(_remark, state.remarks))


def _facts(state: State) -> Iterator[str]:
    yield f"- Branch `{escape(state.branch)}`, template `{escape(one_line(state.graph.name))}`"
    yield f"- Trust: {risk.threshold(state.preset)} (silent up to the first score, blocking above the second)"
    yield f"- Checks that the engine runs: {', '.join(state.checks) or 'none'}"
    if state.card:
        actions = ", ".join(state.card.actions)
        files = one_line(", ".join(state.card.write_set), 400)
        yield f"- Card: {escape(state.card.intent)} ({actions}; {escape(files)})"
    if state.final_proof:
        yield f"- {escape(str(state.final_proof))}"
    yield f"- Next: `{standing(state).command}`"


def _waiting(state: State, wait: Awaiting) -> Iterator[str]:
    yield f"## Waiting for you ({wait.kind})"
    if wait.findings:
        yield "\n".join(f"- {escape(one_line(str(finding), 400))}" for finding in wait.findings)
    yield "Run `loop decide` to see the diff and answer, or answer at once:"
    meanings = machine.meanings(state, wait)
    yield "\n".join(_verdict(verdict, meaning) for verdict, meaning in meanings.items())


def _verdict(verdict: str, meaning: str) -> str:
    command = f"loop decide --verdict {verdict}"
    if verdict == "amend":
        command += " --note TEXT"
    return f"- `{command}`: {meaning}"


def _row(row: Row) -> str:
    scores = f"{row.declared} | {row.actual}"
    if row.decision == EMPTY:
        scores = " | "
    tests = row.tests
    if row.known:
        tests += f": {escape(row.known)}"
    return f"| {row.iteration} | {escape(row.intent)} | {scores} | {row.decision} | {tests} |"


def _remark(remark: Remark) -> str:
    text = escape(one_line(remark.text, 400))
    if remark.ref:
        text = f"set aside under `{escape(remark.ref)}`: {text}"
    return f"- Iteration {remark.iteration}: {text}"


def added_prose(text: str, shown: State) -> str:
    """The lines that are not the engine's account of `shown`, however a formatter has spaced those."""
    shown, _ = without_secrets(shown, codec.encode_state(shown))
    account = "\n".join((*_account(shown), PROSE_HEADING, *STATE_HEADING))
    ours = Counter(map(_essence, account.split("\n")))
    outside, _ = state_block.split(text)
    theirs = []
    for line in outside.split("\n"):
        if line.strip() and ours[_essence(line)] > 0:
            ours[_essence(line)] -= 1
            theirs.append("")
        else:
            theirs.append(line.replace("<!-- loop-state", "&lt;!-- loop-state"))
    prose = re.sub(r"\n\s*\n\s*\n", "\n\n", "\n".join(theirs))
    return mask(prose).strip("\n").rstrip()


def _essence(line: str) -> str:
    """What a formatter leaves the same: the letters and digits, or in a table's rule the kinds of character."""
    letters = "".join(filter(str.isalnum, line))
    return letters or "".join(sorted(set(line) - {" ", ":"}))
