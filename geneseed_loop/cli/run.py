"""`run`: a requirement in, a branch out."""

import json
import shlex
import signal
from contextlib import suppress
from pathlib import Path
from typing import Any

import click

from geneseed_loop.catalog.catalog import Catalog
from geneseed_loop.cli import decide, options
from geneseed_loop.cli.base import answer, command, wants_json
from geneseed_loop.cli.progress import Progress, spent
from geneseed_loop.engine.errors import LoopError
from geneseed_loop.engine.text import one_line, plural
from geneseed_loop.loop import Loop
from geneseed_loop.runner.ledger import Budgets
from geneseed_loop.runner.profiles import Profiles
from geneseed_loop.runner.runner import Runner
from geneseed_loop.untyped import Reply

EXITS = {"done": 0, "waiting": 3, "stopped": 4, "budget": 4}
NEXT = {
    "done": "loop log && loop close",
    "waiting": "loop decide",
    "stopped": "loop status",
    "budget": "loop run",
}
POSITIVE = click.FloatRange(0, min_open=True)


@command("run")
@click.argument("template", required=False, shell_complete=options.catalogued("template"))
@click.argument("requirement", required=False)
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
@click.option("--report", type=click.Path(dir_okay=False, path_type=Path), help="Write what happened, as JSON.")
def run_command(template: str | None, requirement: str | None, report: Path | None, **given: Any) -> None:
    """Start TEMPLATE on REQUIREMENT in a new worktree, or go on with the loop that is here.

    Exits 0 when done, 3 when waiting, 4 when stopped or out of budget, and 1 on an error.
    """
    progress = Progress(quiet=wants_json())
    agents = {key: given[key] for key in ("agent", "agent_command", "model")}
    if report and not report.absolute().parent.is_dir():
        raise click.UsageError(f"The folder of --report {report} does not exist.")
    if template and requirement:
        loop = _start(template, requirement, given, agents, progress)
    elif template:
        raise click.UsageError(f'Say what is to be done: loop run {template} "the requirement".')
    elif any(given[key] for key in ("title", "preset", "contracts", "test", "others")):
        raise click.UsageError("That option is for a new loop. Edit LOOP.md, or use `loop resume --test CMD`.")
    else:
        loop = Loop()
    budgets = {key: given[key] for key in Budgets._fields if given[key] is not None}
    runner = Runner(loop, **agents, budgets=budgets, tell=progress.tell)
    for permission in runner.permissions:
        progress.line(permission, "dim")
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    there = f"cd {shlex.quote(loop.root)} && " if template else ""
    result = _drive(runner, loop, progress, report, there)

    def as_text(result: Reply) -> None:
        progress.line(f"{result['reason']}.", "bold")
        progress.line(
            f"{plural(len(result['commits']), 'commit')} on {result['branch']} ({spent(result['seconds'], result)})"
        )
        progress.line(f"Next: {there}{NEXT[result['outcome']]}")

    answer(result, as_text)
    click.get_current_context().exit(EXITS[result["outcome"]])


def _start(template: str, requirement: str, given: Reply, agents: Reply, progress: Progress) -> Loop:
    catalog = Catalog(Loop().root)
    # A missing agent is found out before a branch and a worktree are made.
    Profiles(catalog.settings(), *agents.values()).permissions(list(catalog.template(template).graph.bricks.values()))
    started = Loop.init(
        title=given["title"] or one_line(requirement.strip().partition("\n")[0], 60),
        requirement=requirement,
        graph=template,
        preset=given["preset"],
        contracts=given["contracts"],
        checks=options.checks_from(given["test"], given["others"]),
        worktree=True,
    )
    progress.line(f"Working on {started['branch']} in {started['worktree']}")
    for warning in started["warnings"]:
        progress.line(warning, "yellow")
    return Loop(started["worktree"])


def _drive(runner: Runner, loop: Loop, progress: Progress, report: Path | None, there: str) -> Reply:
    result = None
    try:
        while True:
            with progress.live(lambda: runner.ledger):
                result = runner.run()
            if result["outcome"] != "waiting" or wants_json() or not decide.at_terminal() or not decide.ask(loop):
                return result
    except (LoopError, KeyboardInterrupt) as error:
        reason = str(error) or f"Interrupted. Nothing is lost; go on with: {there}loop run"
        result = {"outcome": "error", "reason": reason}
        with suppress(LoopError):
            result = runner.report("error", reason) if runner.ledger else result
        raise LoopError(reason) from None
    finally:
        if report and result:
            report.write_text(json.dumps(result, indent=2) + "\n")
