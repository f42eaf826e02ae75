"""Telling a person what `loop run` is doing: a live line on a terminal, and plain lines that stay."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext

from rich.live import Live
from rich.text import Text

from geneseed_loop.cli import terminal
from geneseed_loop.engine.text import one_line, plural
from geneseed_loop.runner.ledger import Ledger
from geneseed_loop.untyped import Reply


def spent(seconds: float, total: Reply) -> str:
    cost = "cost unknown" if total["cost"] is None else f"${total['cost']:.2f}"
    return f"{int(seconds // 60)}:{int(seconds % 60):02}, {plural(total['calls'], 'call')}, {cost}"


def _lines(event: Reply) -> Iterator[tuple[str, str]]:
    match event:
        case {"event": "node", "validate": False}:
            yield f"iteration {event['iteration']}: {event['node']}", "bold"
        case {"event": "unusable"}:
            yield f"  {event['node']}: {event['reason']}", "yellow"
        case {"event": "outage"}:
            yield f"  {event['agent']} is not available: {event['reason']}", "yellow"
        case {"event": "pause"}:
            yield f"  trying again in {event['seconds']:g} s", "yellow"
        case {"event": "stall"}:
            yield "  stalled: the same failure on the same files", "red"
        case {"committed": commit}:
            scored = f"risk {event['score']}, {event['decision']}"
            yield f"  committed {commit[:8]}: {scored}", terminal.STYLES[event["decision"]]
        case {"decision": decision}:
            yield (
                f"  the {'diff' if 'commit' in event else 'card'} scores {event['score']}: {decision}",
                "dim",
            )
        case {"check": check, "result": result}:
            expected = ", as a reproduction must" if result == "fail" and event.get("outcome", "fail") != "fail" else ""
            yield (
                f"  the engine ran `{check}`: {result}{expected}",
                "red" if result != "pass" and not expected else "green",
            )
        case {"outcome": outcome} if outcome != "pass":
            yield f"  reported {outcome}", "dim"
    for key, label in (
        ("refused", "refused:"),
        ("setAside", "set aside under"),
        ("pushError", "the push failed:"),
    ):
        if key in event:
            yield f"  {label} {event[key]}", "yellow"


class Progress:
    def __init__(self, quiet: bool) -> None:
        self._screen, self._now, self._commits = terminal.console(stderr=quiet), "starting", 0

    def tell(self, event: Reply) -> None:
        self._commits += "committed" in event
        if event["event"] == "node":
            self._now = f"iteration {event['iteration']}: {event['node']}"
        for text, style in _lines(event):
            self.line("  " * text.startswith(" ") + one_line(text, 500), style)

    def line(self, text: str, style: str = "") -> None:
        self._screen.print(terminal.plain(text, style), soft_wrap=True)

    @contextmanager
    def live(self, ledger: Callable[[], Ledger | None]) -> Iterator[None]:
        def footer() -> Text:
            so_far = spent(book.seconds, book.total) if (book := ledger()) else ""
            return terminal.plain(f"… {self._now} · {so_far} · {plural(self._commits, 'commit')}", "cyan")

        shown = Live(console=self._screen, get_renderable=footer, transient=True)
        with shown if self._screen.is_terminal else nullcontext():
            yield
