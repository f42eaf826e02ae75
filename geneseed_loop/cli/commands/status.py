"""`loop status`: where the loop stands, and what to do next."""

from collections.abc import Iterator, Sequence

from rich.text import Text

from geneseed_loop.cli import terminal
from geneseed_loop.cli.base import answer, command
from geneseed_loop.cli.terminal import Field, plain
from geneseed_loop.engine.text import plural
from geneseed_loop.loop import Loop
from geneseed_loop.protocol import LoopStatus
from geneseed_loop.review import spending
from geneseed_loop.review.status import tag

MOST_NODES = 12
NEXT_FOR_A_PERSON = {
    "running": "loop run   (or your agent: loop next --advance)",
    "working": "loop watch",
    "paused": "loop watch",
    "budget": "loop run, with a higher budget",
    "no runner": "loop run",
    "awaiting": "loop decide",
    "done": "loop log, then loop ship or loop close",
}


@command("status")
def status_command() -> None:
    answer(Loop().status(), _show_status)


def _show_status(status: LoopStatus) -> None:
    terminal.show(terminal.heading(status), terminal.fields(_fields(status)))


def _fields(status: LoopStatus) -> Iterator[Field]:
    wait = status["awaiting"]
    is_open = status["status"] not in ("done", "closed")
    waits_on_error = wait is not None and wait["kind"] == "error"
    yield "Branch", plain(f"{status['branch']}  ({status['graph']}, {status['preset']})")
    yield "Now", plain(status["where"])
    yield "Work", plain(status["doing"])
    yield "Spent", plain(spending.in_words(status["spent"]))
    yield "Ring", _ring(status)
    if is_open:
        yield "Left", _budgets_left(status)
    yield "Card", terminal.card(status)
    if wait:
        yield from terminal.risk_fields(wait, status)
    if wait and "ahead" in wait:
        yield "Rests on it", terminal.resting(wait["ahead"])
    if is_open:
        yield "Checks", terminal.checks(status)
    if status["status"] == "stopped" or waits_on_error:
        yield "Output", plain(status["output"])
    if status["review"]:
        items = plural(len(status["review"]), "item")
        yield "Review", plain(f"{items}: loop log")
    next_step = NEXT_FOR_A_PERSON.get(tag(status), status["next"])
    yield "Next", plain(next_step, "bold")


def _budgets_left(status: LoopStatus) -> Text:
    finished = max(0, status["iteration"] - 1)
    iterations_left = max(0, status["ceiling"] - finished)
    iterations = f"iterations {iterations_left} of {status['ceiling']}"
    retries = []
    for node, budget in status["budgets"].items():
        if budget["of"] > 1:
            left = budget["of"] - budget["used"]
            retries.append(f"{node} {left} of {budget['of']}")
    return plain(", ".join([iterations, *retries[:MOST_NODES]]))


def _ring(status: LoopStatus) -> Text:
    current = status["node"]
    inside = next(ring["nodes"] for ring in status["rings"] if ring["iteration"])
    members = set(inside)
    outside = [node for node in status["budgets"] if node not in members]
    ring = Text.assemble("( ", _chain(inside, current), " ↺ )")
    if not outside:
        return ring
    return Text.assemble(_chain(outside, current), " → ", ring)


def _chain(nodes: Sequence[str], current: str | None) -> Text:
    """As many nodes as fit, with the current one and the one after it among them."""
    start = 0
    if current in nodes:
        start = max(0, nodes.index(current) + 2 - MOST_NODES)
    names = []
    for node in nodes[start : start + MOST_NODES]:
        if node == current:
            names.append(plain(f"[{node}]", "bold cyan"))
        else:
            names.append(plain(node))
    if len(names) < len(nodes):
        names.append(Text("…"))
    return Text(" → ").join(names)
