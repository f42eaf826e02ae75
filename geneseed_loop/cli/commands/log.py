"""`loop log`: the report, for a terminal or a pull request."""

import click
from rich.cells import cell_len, set_cell_size
from rich.text import Text

from geneseed_loop.cli import terminal
from geneseed_loop.cli.base import answer, command, say
from geneseed_loop.cli.terminal import STYLES, plain
from geneseed_loop.engine.text import one_line
from geneseed_loop.loop import Loop
from geneseed_loop.protocol import Log
from geneseed_loop.review import report
from geneseed_loop.review.markdown import markdown
from geneseed_loop.review.table import HEADINGS, Cells, cells_of

GAP = "  "
NARROWEST_INTENT = 20


@command("log")
@click.argument("name", required=False)
@click.option(
    "--format",
    "form",
    type=click.Choice(["text", "markdown", "json"]),
    help="markdown suits a pull request.",
)
def log_command(name: str | None, form: str | None) -> None:
    """Report on the loop that is here, or on the one with this NAME or branch, also once its worktree is gone."""
    log = Loop().log(name)
    if form == "markdown":
        say(markdown(log))
    else:
        answer(log, _show_log)


def _show_log(log: Log) -> None:
    screen = terminal.console()
    for loop in (*log["earlier"], log):
        text = Text.assemble(plain(loop["title"], "bold"), plain(f"  {loop['branch']}\n", "dim"))
        text.append(one_line(report.standing(loop), 800) + "\n")
        for section in report.sections(loop):
            text.append("\n")
            text.append(terminal.section(section))
        if loop["iterations"]:
            text.append("\n")
            text.append(_table(loop, screen.width))
        if loop["files"]:
            text.append(plain(f"\nWhole notes and logs: {loop['files']}\n", "dim"))
        if loop is not log:
            text.append("\n")
        screen.print(text, end="", soft_wrap=True)


def _table(log: Log, screen_width: int) -> Text:
    """Laid out by hand: rich's tables take a millisecond a row."""
    rows = [cells_of(entry) for entry in log["iterations"]]
    widths = _widths([HEADINGS, *rows], screen_width)
    text = Text()
    _append_row(text, HEADINGS, widths, style="dim", decision_style="dim")
    for row in rows:
        _append_row(text, row, widths, style="", decision_style=STYLES.get(row.decision, "dim"))
    return text


def _widths(rows: list[Cells], screen_width: int) -> dict[str, int]:
    """By column. The intent gives way where the screen is narrow."""
    columns = zip(*rows, strict=True)
    widths = {name: max(map(cell_len, cells)) for name, cells in zip(Cells._fields, columns, strict=True)}
    gaps = len(GAP) * (len(widths) - 1)
    others = sum(widths.values()) - widths["intent"]
    room = max(NARROWEST_INTENT, screen_width - others - gaps)
    widths["intent"] = min(widths["intent"], room)
    return widths


def _append_row(text: Text, row: Cells, widths: dict[str, int], style: str, decision_style: str) -> None:
    iteration, intent, risk, decision, tests, commit = map(_fit, row, widths.values())
    text.append(GAP.join([iteration, intent, risk]) + GAP, style)
    text.append(decision, decision_style)
    text.append(GAP + GAP.join([tests, commit]) + "\n", style)


def _fit(cell: str, width: int) -> str:
    if cell_len(cell) > width:
        return set_cell_size(cell, width - 1) + "…"
    return set_cell_size(cell, width)
