"""Where each task of a backlog stands, and whose turn it is."""

from collections import Counter
from dataclasses import dataclass, field
from graphlib import TopologicalSorter

from geneseed_loop.backlog.messages import Mark
from geneseed_loop.catalog.models import Task
from geneseed_loop.engine.text import first_few
from geneseed_loop.protocol import RunOutcome, TaskState

AT_WORK = ("working", "paused")
MOST_WARNINGS = 20  # a night of outages must not fill the report
GRAVEST_FIRST: tuple[RunOutcome, ...] = ("error", "stopped", "budget", "waiting")


@dataclass
class TaskRow:
    task: Task  # with what it inherits from the flags
    terms: dict[str, str]
    state: TaskState = "queued"
    reason: str = ""
    worktree: str | None = None
    warnings: list[str] = field(default_factory=list)
    mark: Mark | None = None

    def set(self, state: TaskState, reason: str = "") -> None:
        self.state = state
        self.reason = reason

    def warn(self, warning: str) -> None:
        if warning not in self.warnings and len(self.warnings) < MOST_WARNINGS:
            self.warnings.append(warning)


class Board:
    def __init__(self, rows: list[TaskRow]) -> None:
        self.rows = {row.task.name: row for row in rows}
        order = TopologicalSorter({row.task.name: row.task.after for row in rows}).static_order()
        self._earliest_first = [self.rows[name] for name in order]

    def next_ready(self) -> TaskRow | None:
        """What has begun goes on before anything new does. Otherwise the file's order holds."""
        rows = [row for row in self.rows.values() if row.state == "queued" and not self.lacking(row)]
        return min(rows, key=lambda row: row.worktree is None, default=None)

    def note_held(self) -> None:
        """A task is held while one that it comes after needs a person."""
        for row in self._earliest_first:
            if row.state not in ("queued", "held"):
                continue
            stuck = [name for name in self.lacking(row) if self.rows[name].state not in ("queued", *AT_WORK)]
            if stuck:
                row.set("held", f"It comes after {first_few(stuck)}")
            else:
                row.set("queued")

    def counts(self) -> Counter[TaskState]:
        return Counter(row.state for row in self.rows.values())

    def outcome(self) -> RunOutcome:
        """Once nothing is at work."""
        counts = self.counts()
        return next((outcome for outcome in GRAVEST_FIRST if counts[outcome]), "done")

    def lacking(self, row: TaskRow) -> list[str]:
        """The tasks that must be done before it can begin."""
        if row.worktree:
            return []
        return [name for name in row.task.after if self.rows[name].state != "done"]
