"""`run`: a requirement in, a branch out."""

import json
import shlex
import signal
from contextlib import suppress
from pathlib import Path
from typing import Any, NoReturn

import click

from geneseed_loop.catalog.catalog import Catalog
from geneseed_loop.catalog.models import RunOptions
from geneseed_loop.cli import attending, decide, options, terminal
from geneseed_loop.cli.base import answer, command, wants_json
from geneseed_loop.cli.progress import Progress
from geneseed_loop.engine.errors import LoopError
from geneseed_loop.engine.text import plural
from geneseed_loop.loop import Loop
from geneseed_loop.protocol import RunEnding, RunReport, Started
from geneseed_loop.review.report import caveats, spent
from geneseed_loop.review.tally import Budgets
from geneseed_loop.runner.options import budgets_of, choice_of, commands_of, runner_for
from geneseed_loop.runner.profiles import Choice, Profiles
from geneseed_loop.runner.runner import MOST_WAITS, Runner, keep_for_later_runs

EXITS = {"done": 0, "waiting": 3, "stopped": 4, "budget": 4, "error": 1}
NEXT = {
    "done": "loop log && loop ship",
    "waiting": "loop decide",
    "stopped": "loop status",
    "budget": "loop run",
}
FILE = click.Path(dir_okay=False, path_type=Path)
POSITIVE = click.FloatRange(0, min_open=True)

HELP_SECTIONS = {
    "A new loop": ["--requirement-file", "--base", "--title", "--preset", "--contracts", "--test", "--check"],
    "A task file": ["--tasks", "--jobs", "--only"],
    "The agent": ["--agent", "--agent-command", "--model", "--no-sandbox"],
    "Budgets": ["--max-calls", "--max-minutes", "--max-cost", "--node-timeout"],
    "When it waits for you": ["--ahead", "--stay"],
}


@command("run", sections=HELP_SECTIONS)
@click.argument("template", required=False, shell_complete=options.catalogued("template"))
@click.argument("requirement", required=False)
@options.requirement_file
@click.option("--tasks", type=FILE, help="Work each task as a loop of its own.")
@click.option("--jobs", type=click.IntRange(1), metavar="N", help="Tasks at work at once.  [1]")
@click.option("--only", metavar="NAME", help="Only this task and those that it comes after.")
@options.base
@click.option("--title", help="By default, the requirement's first words.")
@options.preset
@options.contracts
@options.checks
@click.option("--agent", metavar="PROFILE", help="By default, the first agent that is installed.")
@click.option("--agent-command", metavar="CMD", help="Any other agent: prompt on stdin, JSON on stdout.")
@click.option("--model", help="The default agent's model.")
@click.option("--max-calls", type=click.IntRange(1), metavar="N", help="Agent calls in all.")
@click.option("--max-minutes", type=POSITIVE, metavar="N", help=f"Time in all.  [{Budgets().max_minutes}]")
@click.option("--max-cost", type=POSITIVE, metavar="USD", help="Cost in all.")
@click.option("--node-timeout", type=POSITIVE, metavar="SECONDS", help=f"For one call.  [{Budgets().node_timeout}]")
@click.option(
    "--ahead", type=click.IntRange(0), default=MOST_WAITS, metavar="N", help="Work on until N waits are open.  [5]"
)
@click.option("--stay", is_flag=True, help="Stay for the verdict, and then go on.")
@click.option("--no-sandbox", is_flag=True, help="Give agents all your rights. For a machine that you can throw away.")
@click.option("--report", "report_file", type=FILE, help="Write what happened, as JSON.")
def run_command(
    template: str | None,
    requirement: str | None,
    requirement_file: str | None,
    tasks: Path | None,
    jobs: int | None,
    only: str | None,
    stay: bool,
    title: str | None,
    others: tuple[str, ...],
    report_file: Path | None,
    **given: Any,
) -> None:
    """Start TEMPLATE on REQUIREMENT in a new worktree, work a file of --tasks, or go on with the loop that is here.

    A REQUIREMENT of - is read from stdin. Exits 0 when done, 3 when waiting, 4 when stopped or out of budget,
    and 1 on an error.
    """
    flags = RunOptions.model_construct(checks=options.checks_from(None, others), **given)
    if report_file and not report_file.absolute().parent.is_dir():
        raise click.UsageError(f"The folder of --report {report_file} does not exist.")
    if tasks:
        if template or title or requirement_file:
            raise click.UsageError("With --tasks, each task has its own template, requirement and title.")
        _run_backlog(tasks, flags, jobs or 1, only, stay, report_file)
    if jobs:
        raise click.UsageError("--jobs is for a backlog. Name one with --tasks FILE.")
    if only is not None:
        raise click.UsageError("--only is for a backlog. Name one with --tasks FILE.")
    progress = Progress(quiet=wants_json())
    if template:
        started = _start(template, options.requirement_from(requirement, requirement_file), title, flags)
        _show_start(started, progress)
        loop = Loop(started["worktree"])
        go_there = f"cd {shlex.quote(loop.root)} && "
    elif requirement_file:
        raise click.UsageError(f"Name a template too: loop run bugfix --requirement-file {requirement_file}")
    elif title or flags.base or flags.preset or flags.contracts or commands_of(flags):
        raise click.UsageError("That option is for a new loop. Edit LOOP.md, or use `loop resume --test CMD`.")
    else:
        loop = Loop()
        go_there = ""
    runner = runner_for(loop.root, flags, budgets_of(flags), progress.tell, stay=stay)
    for permission in runner.permissions:
        progress.line(permission, "dim")
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        report = _drive(runner, loop, progress)
    except (LoopError, KeyboardInterrupt) as error:
        reason = str(error) or f"Interrupted. Nothing is lost; go on with: {go_there}loop run"
        _write_report(report_file, _report_of_error(runner, reason))
        raise LoopError(reason) from None
    _write_report(report_file, report)
    _show_cause(loop, progress)
    answer(report, lambda _: _show_report(report, loop, progress, go_there))
    click.get_current_context().exit(EXITS[report["outcome"]])


def _run_backlog(
    file: Path, flags: RunOptions, jobs: int, only: str | None, stay: bool, report_file: Path | None
) -> NoReturn:
    from geneseed_loop.backlog.backlog import Backlog
    from geneseed_loop.cli.backlog import BacklogProgress

    signal.signal(signal.SIGTERM, signal.default_int_handler)
    backlog = None
    try:
        backlog = Backlog(".", file, flags, only)
        progress = BacklogProgress(backlog, quiet=wants_json())
        with progress.live() as show:
            report = backlog.run(jobs, stay, show)
    except (LoopError, KeyboardInterrupt) as error:
        reason = str(error) or "Interrupted. Nothing is lost: run the command again to go on."
        ending: RunEnding = {"outcome": "error", "reason": reason}
        if backlog and backlog.ledger:
            ending = backlog.report(error=reason)
        _write_report(report_file, ending)
        raise LoopError(reason) from None
    _write_report(report_file, report)
    answer(report, progress.summarize)
    click.get_current_context().exit(EXITS[report["outcome"]])


def _start(template: str, requirement: str | None, title: str | None, flags: RunOptions) -> Started:
    if not requirement:
        raise click.UsageError(f'Say what is to be done: loop run {template} "the requirement".')
    choice = choice_of(flags)
    _require_agents(template, choice)
    return Loop.init(
        title=title or None,
        requirement=requirement,
        graph=template,
        preset=flags.preset,
        contracts=flags.contracts,
        checks=commands_of(flags),
        worktree=True,
        sandbox=not flags.no_sandbox,
        base=flags.base,
        propose=True,
        on_start=lambda view: keep_for_later_runs(view, choice, budgets_of(flags)),
    )


def _require_agents(template: str, choice: Choice) -> None:
    """A missing agent is found out before a branch and a worktree are made."""
    catalog = Catalog(Loop().root, folder=".")
    profiles = Profiles(catalog.settings(), choice)
    profiles.agents(catalog.template(template).graph)


def _drive(runner: Runner, loop: Loop, progress: Progress) -> RunReport:
    with progress.live(lambda: runner.ledger):
        if decide.at_terminal() and not wants_json():
            return attending.run(runner, loop, progress)
        return runner.run()


def _report_of_error(runner: Runner, reason: str) -> RunEnding:
    if runner.ledger:
        with suppress(LoopError):
            return runner.report("error", reason)
    return {"outcome": "error", "reason": reason}


def _write_report(file: Path | None, report: RunEnding) -> None:
    if file:
        file.write_text(json.dumps(report, indent=2) + "\n")


def _show_start(started: Started, progress: Progress) -> None:
    progress.line(f"Working on {started['branch']} in {started['worktree']}")
    for warning in started["warnings"]:
        progress.line(warning, "yellow")


def _show_cause(loop: Loop, progress: Progress) -> None:
    status = loop.status()
    if status["awaiting"] and status["awaiting"]["kind"] == "error" and status["output"]:
        progress.line(status["output"], "dim")


def _show_report(report: RunReport, loop: Loop, progress: Progress, go_there: str) -> None:
    for section in caveats(loop.log()):
        progress.line(terminal.section(section).plain.rstrip())
    commits = plural(len(report["commits"]), "commit")
    progress.line(f"{report['reason']}.", "bold")
    progress.line(f"{commits} on {report['branch']} ({spent(report['seconds'], report)})")
    ahead = report["ahead"]
    if ahead and (ahead["rests"] or ahead["withDiff"]):
        waits = plural(ahead["of"] - ahead["number"] + 1, "verdict")
        progress.line(f"{waits} to give. What was done ahead of them:", "bold yellow")
        progress.line(terminal.resting(ahead).plain)
    progress.line(f"Next: {go_there}{NEXT[report['outcome']]}")
