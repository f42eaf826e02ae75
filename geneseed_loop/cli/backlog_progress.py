"""`loop run --tasks`: a live table on a terminal, a line for each task that ends, and one summary."""

import shlex
from collections.abc import Iterator
from contextlib import contextmanager
from time import monotonic

from rich.console import Group
from rich.live import Live
from rich.table import Table

from geneseed_loop.backlog.backlog import Backlog, Show
from geneseed_loop.backlog.board import TaskRow
from geneseed_loop.backlog.summary import WORDS, counts_in_words
from geneseed_loop.cli import terminal
from geneseed_loop.cli.progress import LONGEST_LINE
from geneseed_loop.engine.text import one_line
from geneseed_loop.protocol import BacklogReport, TaskState
from geneseed_loop.review import spending
from geneseed_loop.review.report import LONGEST_ITEM
from geneseed_loop.task_loops import branch_of

STYLES: dict[TaskState, str] = {
    "working": "cyan",
    "paused": "yellow",
    "waiting": "bold yellow",
    "error": "red",
    "stopped": "red",
    "budget": "red",
    "queued": "dim",
    "held": "dim",
    "done": "green",
}
URGENCY = list(STYLES)  # where the screen is too short for all tasks
SPARE_LINES = 4
FRAME_SECONDS = 0.2
NEXT = {"waiting": "loop decide", "stopped": "loop status"}


class BacklogProgress:
    def __init__(self, backlog: Backlog, quiet: bool) -> None:
        self._backlog = backlog
        self._screen = terminal.console(stderr=quiet)
        self._told: dict[str, TaskState] = {}
        self._warnings: set[str] = set()
        self._drawn_at = 0.0
        self._drawn_counts = ""

    @contextmanager
    def live(self) -> Iterator[Show]:
        for permission in self._backlog.permissions:
            self._line(permission, "dim")
        if not self._screen.is_terminal:
            yield self._tell_changes
            return
        # With no thread of its own, as the backlog forks.
        with Live(console=self._screen, auto_refresh=False, transient=True) as live:
            yield lambda: self._draw(live)

    def summarize(self, report: BacklogReport) -> None:
        table = _table(is_live=False)
        for row in self._backlog.board.rows.values():
            self._add(table, row, _with_way_on(row))
        terminal.show("", table)
        for task in report["tasks"]:
            for note in task["lastNotes"]:
                said = one_line(note["text"], LONGEST_ITEM)
                self._line(f"{task['name']}, the agent's word at `{note['source']}`: {said}")
        self._line(f"{report['reason']} ({spending.in_words(report)})", "bold")
        if report["counts"]["waiting"]:
            self._line("Next: `loop decide --all`, and then this command again.")
        elif report["outcome"] != "done":
            self._line("Next: mend what the table names, and run this command again.")
        else:
            self._line("Next: `loop log && loop ship` in each worktree. `loop list` shows them.")

    def _line(self, text: str, style: str = "") -> None:
        self._screen.print(terminal.plain(text, style), soft_wrap=True)

    def _tell_changes(self) -> None:
        for name, row in self._backlog.board.rows.items():
            for warning in row.warnings:
                self._warn(f"{name}: {warning}")
            if row.state != self._told.get(name, "queued"):
                self._told[name] = row.state
                self._tell(row)

    def _tell(self, row: TaskRow) -> None:
        is_in_table = self._screen.is_terminal and row.state in ("working", "held")
        if row.state != "queued" and not is_in_table:
            text = f"{row.task.name}: {WORDS[row.state]}  {one_line(row.reason, LONGEST_LINE)}"
            self._line(text.rstrip(), STYLES[row.state])

    def _warn(self, warning: str) -> None:
        if warning not in self._warnings:
            self._warnings.add(warning)
            self._line(one_line(warning, LONGEST_LINE), "yellow")

    def _draw(self, live: Live) -> None:
        self._tell_changes()
        backlog = self._backlog
        assert backlog.ledger
        counts = counts_in_words(backlog.board)
        if counts == self._drawn_counts and monotonic() - self._drawn_at < FRAME_SECONDS:
            return
        self._drawn_at = monotonic()
        self._drawn_counts = counts
        table = _table(is_live=True)
        for row in self._rows_that_fit():
            self._add(table, row, row.reason)
        footer = terminal.plain(f"… {counts} · {spending.in_words(backlog.ledger.spent)}", "cyan")
        live.update(Group(table, footer), refresh=True)

    def _rows_that_fit(self) -> list[TaskRow]:
        rows = list(self._backlog.board.rows.values())
        room = max(1, self._screen.height - SPARE_LINES)
        if len(rows) > room:
            rows.sort(key=lambda row: URGENCY.index(row.state))
        return rows[:room]

    def _add(self, table: Table, row: TaskRow, text: str) -> None:
        assert self._backlog.ledger
        name = row.task.name
        total = self._backlog.ledger.by_node.get(name)
        table.add_row(
            terminal.plain(name, "bold"),
            terminal.plain(WORDS[row.state], STYLES[row.state]),
            terminal.plain(spending.in_words(total), "dim"),
            terminal.plain(one_line(text, 2 * LONGEST_LINE)),
        )


def _table(is_live: bool) -> Table:
    table = Table.grid(padding=(0, 2), expand=is_live)
    table.add_column(overflow="fold")
    table.add_column(no_wrap=True)
    table.add_column(no_wrap=True)
    if is_live:
        table.add_column(no_wrap=True, ratio=1)
    else:
        table.add_column(overflow="fold")
    return table


def _with_way_on(row: TaskRow) -> str:
    if row.state == "done":
        return f"On {branch_of(row.task.name)}. {row.reason}"
    if row.worktree and row.state in NEXT:
        return f"{row.reason}. Next: {NEXT[row.state]} -C {shlex.quote(row.worktree)}"
    return row.reason
