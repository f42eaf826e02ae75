"""One task's turn: starting its loop if it has none, and working that as far as it goes."""

import os
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

from geneseed_loop.backlog.messages import Began, Doing, Ended, Mark, Warned
from geneseed_loop.backlog.processes import Channel
from geneseed_loop.backlog.task_ledger import TaskLedger
from geneseed_loop.catalog.models import Task
from geneseed_loop.catalog.tasks import template_of
from geneseed_loop.engine import happenings
from geneseed_loop.engine.errors import LoopError
from geneseed_loop.engine.text import unique
from geneseed_loop.loop import Loop
from geneseed_loop.protocol import RunOutcome, RunReport
from geneseed_loop.review.activity import MOMENT
from geneseed_loop.review.view import LoopView
from geneseed_loop.runner import events, options
from geneseed_loop.runner.ledger import Ledger
from geneseed_loop.runner.runner import OUTCOMES, keep_for_later_runs
from geneseed_loop.task_loops import TaskLoops


class Turn(NamedTuple):
    task: Task  # with what it inherits from the flags
    terms: dict[str, str]
    worktree: str | None  # where it has begun
    base: str  # that of the run
    started_in: str  # the folder whose settings hold
    folder: Path  # that of the task file
    loops: TaskLoops
    ledger: Ledger  # that of the file

    @property
    def budgets(self) -> dict[str, float]:
        """Those of the file, with the task's own over them. The file's ledger still holds it to the file's."""
        return self.ledger.budgets._asdict() | options.budgets_of(self.task)


def work(turn: Turn, channel: Channel) -> Ended:
    worktree = turn.worktree
    try:
        worktree = worktree or _start(turn, channel)
        open_ledger = partial(TaskLedger, channel=channel, of_file=turn.ledger)
        runner = options.runner_for(worktree, turn.task, turn.budgets, partial(_pass_on, channel), open_ledger)
        report = runner.run()
        return Ended(report["outcome"], _reason(report, turn.task), _mark(worktree, report["outcome"]))
    except (LoopError, OSError, EOFError) as error:
        return Ended("error", str(error), _mark(worktree, "error"))


def _reason(report: RunReport, task: Task) -> str:
    reason = report["reason"]
    ahead = report["ahead"]
    if report["outcome"] == "budget" and options.budgets_of(task):
        reason += ", or the task's own limit in the file"
    if ahead and ahead["of"] > 1:
        reason += f" (wait {ahead['number']} of {ahead['of']})"
    return reason


def _start(turn: Turn, channel: Channel) -> str:
    task = turn.task
    base = task.base or turn.base
    after = turn.loops.work_of(unique(*task.after), base)
    if task.base and after:
        after = [base, *after]

    def keep(view: LoopView) -> None:
        keep_for_later_runs(view, options.choice_of(task), turn.budgets)
        turn.loops.remember(view, turn.terms)

    started = Loop.init(
        turn.started_in,
        title=task.title,
        requirement=task.requirement or "",
        graph=template_of(task, turn.folder),
        preset=task.preset,
        contracts=task.contracts,
        checks=options.commands_of(task),
        worktree=True,
        sandbox=not task.no_sandbox,
        name=task.name,
        base=base,
        after=after,
        propose=True,
        on_start=keep,
    )
    channel.tell(Began(started["worktree"]))
    for warning in started["warnings"]:
        channel.tell(Warned(warning))
    return started["worktree"]


def _pass_on(channel: Channel, event: events.Event) -> None:
    match event:
        case events.NodeBegan(iteration=iteration, node=node):
            channel.tell(Doing("working", f"iteration {iteration}: {node}"))
        case events.Paused(until=until):
            channel.tell(Doing("paused", f"until {until:{MOMENT}}"))
        case events.Outage(agent=agent, reason=reason):
            channel.tell(Warned(f"{agent} was not available: {reason}"))
        case events.CameBack(obstacle) if obstacle:
            channel.tell(Warned(f"No work could go ahead of the verdict: {obstacle}"))
        case events.NotifyFailed(output=output):
            channel.tell(Warned(f"notify: {output}"))
        case happenings.Pushed(error=str() as error):
            channel.tell(Warned(f"The push failed: {error}"))


def stamp_of(file: str) -> tuple[int, int] | None:
    with suppress(OSError):
        stat = os.stat(file)
        return stat.st_ino, stat.st_mtime_ns
    return None


def _mark(worktree: str | None, outcome: RunOutcome) -> Mark | None:
    if worktree is None:
        return None
    with suppress(LoopError, OSError):
        loop = Loop(worktree)
        file = loop.view().files.state
        stamp = stamp_of(file)
        # A verdict may have come since the run last looked.
        if outcome in ("waiting", "stopped") and OUTCOMES[loop.view().state.status] != outcome:
            return Mark(file, None)
        return Mark(file, stamp)
    return None
