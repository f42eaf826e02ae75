"""Working a task file until each task is done, or needs a person.

This process keeps the file's ledger and gives out the turns. How far a task has come is its loop's to say, so a
kill at any point loses nothing.
"""

import json
import os
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

from geneseed_loop import disk, protocol
from geneseed_loop.backlog import messages, preload, summary, terms, worker
from geneseed_loop.backlog.board import AT_WORK, Board, TaskRow
from geneseed_loop.backlog.plan import Plan
from geneseed_loop.backlog.processes import Processes
from geneseed_loop.catalog.models import RunOptions
from geneseed_loop.engine.errors import LoopError
from geneseed_loop.engine.text import first_few
from geneseed_loop.execute import proof
from geneseed_loop.runner import options
from geneseed_loop.runner.ledger import Ledger, OutOfBudget
from geneseed_loop.runner.lock import sole_runner
from geneseed_loop.runner.profiles import Choice
from geneseed_loop.task_loops import TaskLoops, begun_elsewhere

TICK_SECONDS = 0.25
BUSY = "Another `loop run` is working this task file. Wait for it, or end it with Ctrl-C."
Show = Callable[[], None]


class _Crew(NamedTuple):
    """What settles the agents that work a task."""

    choice: Choice
    template: str


class Backlog:
    """The budgets in `flags` hold for the whole file. The other flags are defaults for each task."""

    def __init__(self, path: str, file: Path, flags: RunOptions, only: str | None = None) -> None:
        self._loops = TaskLoops(path, file)
        self._started_in = path
        self._folder = file.absolute().parent
        self._base = self._loops.base(flags.base)
        self._budgets = options.budgets_of(flags)
        self._ledger_file = f"{self._loops.folder}/ledger.jsonl"
        self._choice_file = f"{self._loops.folder}/chosen-agent.json"
        self._choice = options.choice_of(flags).or_earlier(self._choice_file)
        self._plan = Plan(self._loops.root, path, file, terms.for_each_task(flags, self._choice))
        self._turned_away: dict[_Crew, str] = {}  # the task at which each proved unable to work
        self.permissions = self._plan.permissions()
        self.board = Board(self._plan.rows_for(only))
        self.ledger: Ledger | None = None

    def run(self, jobs: int = 1, stay: bool = False, show: Show = lambda: None) -> protocol.BacklogReport:
        """`show` is called whenever the board may have changed."""
        if self._plan.needs_sandbox:
            proof.require_sandbox()
        os.makedirs(self._loops.folder, mode=0o700, exist_ok=True)
        with sole_runner(f"{self._loops.folder}/runner", BUSY):
            self._choice.save(self._choice_file)
            self._forget_other_backlog()
            self._loops.wait_for_starts()
            self._look_up(list(self.board.rows.values()))
            self._work(jobs, show)
            while stay and self.board.counts()["waiting"]:
                time.sleep(TICK_SECONDS)
                if self._take_up_moved():
                    self._work(jobs, show)
        return self.report()

    def report(self, error: str | None = None) -> protocol.BacklogReport:
        assert self.ledger
        return summary.report(self.board, self.ledger, error)

    def _forget_other_backlog(self) -> None:
        """A file whose every task is new is another backlog in the old one's place, and has spent nothing."""
        file = f"{self._loops.folder}/names.json"
        earlier = json.loads(disk.read(file) or "[]")
        names = [row.task.name for row in self._plan.rows]
        if set(names).isdisjoint(earlier):
            disk.remove(self._ledger_file)
        disk.replace(file, json.dumps(names).encode())

    def _look_up(self, rows: list[TaskRow]) -> None:
        branches = self._loops.branches()
        for row in rows:
            row.mark = None
            task = row.task
            try:
                found = self._loops.find(task.name, task.requirement or "", row.terms, task.name in branches)
            except LoopError as error:
                row.set("error", str(error))
                continue
            if found.stage == "elsewhere":
                row.set("error", begun_elsewhere(task.name))
                continue
            row.worktree = found.worktree
            row.set("done" if found.stage == "finished" else "queued", found.proof)
            if found.edited:
                keys = first_few([f"`{key}`" for key in found.edited])
                row.warn(f"It began before the edit of {keys}, and keeps what it had. To work it anew, rename it.")

    def _take_up_moved(self) -> bool:
        """Whether there was a loop that someone has moved on since its turn, as a verdict does."""
        rows = self.board.rows.values()
        moved = [row for row in rows if row.mark and row.mark.stamp != worker.stamp_of(row.mark.file)]
        if moved:
            self._look_up(moved)
        return bool(moved)

    def _work(self, jobs: int, show: Show) -> None:
        """Until no task can go on. Only this time counts against the budget."""
        ledger = self.ledger = Ledger(self._ledger_file, self._budgets)
        processes = Processes()
        try:
            while True:
                self._take_up_moved()
                self._give_turns(processes, jobs, ledger)
                show()
                if not processes:
                    return
                for name, message in processes.messages(TICK_SECONDS):
                    self._hear(self.board.rows[name], message, ledger, partial(processes.reply, name))
        finally:
            processes.end_all()
            ledger.end_run()
            for row in self.board.rows.values():
                if row.state in AT_WORK:
                    row.set("queued")

    def _give_turns(self, processes: Processes, jobs: int, ledger: Ledger) -> None:
        self.board.note_held()
        while len(processes) < jobs:
            row = self.board.next_ready()
            if row is None:
                break
            if row.worktree or self._may_begin(row, ledger):
                preload.once()
                turn = worker.Turn(
                    task=row.task,
                    terms=row.terms,
                    worktree=row.worktree,
                    base=self._base,
                    started_in=self._started_in,
                    folder=self._folder,
                    loops=self._loops,
                    ledger=ledger,
                )
                processes.start(row.task.name, partial(worker.work, turn))
                row.set("working", "starting")
        self.board.note_held()

    def _may_begin(self, row: TaskRow, ledger: Ledger) -> bool:
        """No worktree is made for a task that could get no answer, or that would start from unfinished work."""
        try:
            ledger.require_call()
        except OutOfBudget as budget:
            row.set("budget", f"Out of budget: {budget}")
            return False
        other = self._turned_away.get(_crew_of(row))
        if other:
            row.set("error", f"Not begun, as its agent cannot work: see `{other}`")
            return False
        if row.task.after:  # a person may have rewound one since it was done
            self._look_up([self.board.rows[name] for name in row.task.after])
        return not self.board.lacking(row)

    def _hear(self, row: TaskRow, message: messages.Message, ledger: Ledger, reply: Callable[[object], None]) -> None:
        match message:
            case messages.Began(worktree):
                row.worktree = worktree
            case messages.Warned(warning):
                row.warn(warning)
            case messages.Doing(state, what):
                row.set(state, what)
            case messages.WantsCall():
                reply(_refusal_of_call(ledger))
            case messages.MadeCall(model, seconds, said):
                ledger.end_call(row.task.name, model, seconds, said)
                if said.failure == "key":
                    self._turned_away[_crew_of(row)] = row.task.name
            case messages.WantsReset(agent):
                reply(ledger.reset_of(agent))
            case messages.MetLimit(agent, reset):
                ledger.note_reset(agent, reset)
            case messages.Ended(outcome="done"):
                self._look_up([row])  # this puts on record that it is done, unless it was closed before that
            case messages.Ended(outcome, reason, mark):
                row.set(outcome, reason)
                row.mark = mark


def _crew_of(row: TaskRow) -> _Crew:
    return _Crew(options.choice_of(row.task), row.task.template)


def _refusal_of_call(ledger: Ledger) -> str | None:
    try:
        ledger.start_call()
    except OutOfBudget as budget:
        return str(budget)
    return None
