"""Looking at loops: `status`, `log` and `list`."""

import os
import shlex
from collections.abc import Iterator

import click
from rich.cells import cell_len, set_cell_size
from rich.text import Text

from geneseed_loop.cli import terminal
from geneseed_loop.cli.base import answer, command, say
from geneseed_loop.cli.terminal import STYLES, fields, plain, show
from geneseed_loop.engine.text import clip, one_line, plural
from geneseed_loop.loop import Loop
from geneseed_loop.untyped import Reply

LONGEST_RING = 12


@command("status")
def status_command() -> None:
    answer(Loop().status(), _show_status)


def _ring(status: Reply) -> Text:
    inside = next(ring["nodes"] for ring in status["rings"] if ring["iteration"])

    def chain(nodes: list[str]) -> Text:
        first = max(0, nodes.index(status["node"]) - LONGEST_RING + 2) if status["node"] in nodes else 0
        shown = nodes[first : first + LONGEST_RING]
        names = (plain(f"[{node}]", "bold cyan") if node == status["node"] else plain(node) for node in shown)
        return Text(" → ").join([*names, *([Text("…")] if len(nodes) > len(shown) else [])])

    outside = [node for node in status["budgets"] if node not in set(inside)]
    ring = Text.assemble("( ", chain(list(inside)), " ↺ )")
    return Text.assemble(chain(outside), " → ", ring) if outside else ring


def _show_status(status: Reply) -> None:
    budgets = [(node, budget) for node, budget in status["budgets"].items() if budget["of"] > 1][:LONGEST_RING]
    left = [f"{node} {budget['of'] - budget['used']} of {budget['of']}" for node, budget in budgets]
    iterations = f"iterations {max(0, status['ceiling'] - max(status['iteration'] - 1, 0))} of {status['ceiling']}"
    wait, is_open = status["awaiting"], status["status"] not in ("done", "closed")
    next_step = {"running": "loop run   (or your agent: loop next --advance)", "awaiting": "loop decide"}
    show(
        terminal.heading(status),
        fields(
            ("Branch", plain(f"{status['branch']}  ({status['graph']}, {status['preset']})")),
            ("Now", plain(status["where"])),
            ("Ring", _ring(status)),
            ("Left", plain(", ".join([iterations, *left])) if is_open else None),
            ("Card", terminal.card(status)),
            ("Score", terminal.gauge(wait["score"], status) if wait and "score" in wait else None),
            ("Findings", terminal.findings(wait) if wait else None),
            ("Checks", terminal.checks(status) if is_open else None),
            (
                "Output",
                plain(status["output"])
                if status["status"] == "stopped" or (wait and wait["kind"] == "error")
                else None,
            ),
            (
                "Review",
                plain(f"{plural(len(status['review']), 'item')}: loop log") if status["review"] else None,
            ),
            ("Next", plain(next_step.get(status["status"], status["next"]), "bold")),
        ),
    )


@command("log")
@click.option(
    "--format", "form", type=click.Choice(["text", "markdown", "json"]), help="markdown suits a pull request."
)
def log_command(form: str | None) -> None:
    answer(Loop().log(), _show_log if form != "markdown" else lambda log: say("\n".join(_markdown(log))))


def _cells(row: Reply) -> list[str]:
    if not row["commit"]:
        return [str(row["iteration"]), row["intent"], "", row["decision"], "", ""]
    tests = str(row["tests"]) + (" (claimed)" if row["tests"] != "n/a" and not row["verified"] else "")
    cells = (row["iteration"], row["intent"], f"{row['declared']}→{row['actual']}", row["decision"], tests)
    return [*(one_line(str(cell)) for cell in cells), row["commit"][:8]]


HEADINGS = ["#", "intent", "risk", "decision", "tests", "commit"]


def _show_log(log: Reply) -> None:
    # Laid out by hand: rich's tables take a millisecond a row.
    rows = [HEADINGS, *map(_cells, log["iterations"])]
    widths = [max(cell_len(row[column]) for row in rows) for column in range(len(HEADINGS))]
    widths[1] = min(widths[1], max(20, terminal.console().width - sum(widths) + widths[1] - 10))
    text = Text.assemble(plain(log["title"], "bold"), plain(f"  {log['branch']}\n\n", "dim"))
    for row in rows:
        row[1] = row[1] if cell_len(row[1]) <= widths[1] else set_cell_size(row[1], widths[1] - 1) + "…"
        cells = [set_cell_size(cell, width) for cell, width in zip(row, widths, strict=True)]
        style = "dim" if row is HEADINGS else ""
        text.append("  ".join(cells[:3]) + "  ", style).append(cells[3], style or STYLES.get(row[3], "dim"))
        text.append("  " + "  ".join(cells[4:]) + "\n", style)
    if log["review"]:
        text.append("\nTo review, riskiest first\n", "bold")
    for item in log["review"]:
        text.append(one_line(f"{item.get('score', '!')} · iteration {item['iteration']}: {item['intent']}", 400) + "\n")
    if log["setAside"]:
        text.append("\nSet aside\n", "bold")
    for aside in log["setAside"]:
        text.append(one_line(f"iteration {aside['iteration']}: {aside['reason']}", 400) + "\n")
        text.append(f"  get it back: {one_line(aside['restore'])}\n", "dim")
    terminal.console().print(text, end="", soft_wrap=True)


def _markdown(log: Reply) -> Iterator[str]:
    from geneseed_loop.engine.text import escape_markdown as escape

    def text(value: str) -> str:
        return escape(value).replace("@", "&#64;")

    yield from (
        f"## {text(log['title'])}",
        "",
        *(f"> {text(line)}" for line in log["requirement"].splitlines()),
        "",
    )
    yield from (f"| {' | '.join(HEADINGS)} |", "|---" * len(HEADINGS) + "|")
    yield from (f"| {' | '.join(map(text, _cells(row)))} |" for row in log["iterations"])
    yield from (
        "",
        "Risk is declared→actual, from 0 to 1. A `blocking` iteration waited for a person; `soft` ones did not.",
    )
    approvals = [
        f"- Iteration {row['iteration']}, by {text(row['approved'])}"
        for row in log["iterations"]
        if row.get("approved")
    ]
    review = [f"- [ ] Iteration {item['iteration']}: {text(one_line(item['intent'], 400))}" for item in log["review"]]
    asides = [f"- Iteration {aside['iteration']}: {text(one_line(aside['reason'], 400))}" for aside in log["setAside"]]
    for title, lines in (
        ("To review, riskiest first", review),
        ("Approved", approvals),
        ("Set aside", asides),
    ):
        yield from ("", f"### {title}", "", *lines) if lines else ()


@command("list")
def list_command() -> None:
    def as_text(reply: Reply) -> None:
        text, home = Text(), os.path.expanduser("~/")
        for loop in reply["loops"]:
            place = loop["worktree"]
            place = "~/" + shlex.quote(place.removeprefix(home)) if place.startswith(home) else shlex.quote(place)
            text.append(f"{loop['status']:9}", STYLES[loop["status"]]).append(
                f"{one_line(loop['title'], 68)}\n", "bold"
            )
            text.append(f"{'':9}{clip(one_line(loop['where']), 70)}\n").append(
                f"{'':9}{one_line(place, 4096)}\n", "dim"
            )
        terminal.console().print(
            text or "No loops are open. `loop run` or `loop init` starts one.\n", end="", soft_wrap=True
        )

    answer({"loops": Loop.all()}, as_text)
