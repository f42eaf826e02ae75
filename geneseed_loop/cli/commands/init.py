"""`loop init`: a new loop for an agent to walk."""

from __future__ import annotations

import shlex
from typing import TYPE_CHECKING

import click

from geneseed_loop.cli import options
from geneseed_loop.cli.base import answer, command, say
from geneseed_loop.loop import Loop

if TYPE_CHECKING:
    from geneseed_loop.protocol import Started


@command("init", "json when piped")
@click.option("--title", required=True, help="A few words; they name the branch.")
@click.option("--requirement", help="What is to be done, in full.")
@options.requirement_file
@click.option(
    "--graph",
    required=True,
    metavar="NAME|FILE",
    shell_complete=options.catalogued("template"),
    help="The template.",
)
@options.base
@options.preset
@options.contracts
@options.checks
@click.option("--worktree", is_flag=True, help="Work in a new worktree beside this one.")
@click.option("--propose", is_flag=True, help="With no test command, find it and `prepare` as `loop run` does.")
def init_command(
    title: str,
    requirement: str | None,
    requirement_file: str | None,
    graph: str,
    base: str | None,
    preset: str | None,
    contracts: list[str],
    test: str | None,
    others: tuple[str, ...],
    worktree: bool,
    propose: bool,
) -> None:
    requirement = options.requirement_from(requirement, requirement_file)
    if requirement is None:
        raise click.UsageError("Missing option '--requirement'.")
    started = Loop.init(
        title=title,
        requirement=requirement,
        graph=graph,
        preset=preset,
        contracts=contracts,
        checks=options.checks_from(test, others),
        worktree=worktree,
        base=base,
        propose=propose,
    )
    answer(started, _say_started)


def _say_started(started: Started) -> None:
    say(f"Started {started['graph']} on {started['branch']}, trusting as {started['preset']}.")
    for warning in started["warnings"]:
        say(f"Note: {warning}")
    run = "loop run"
    if "worktree" in started:
        run = f"cd {shlex.quote(started['worktree'])} && {run}"
    say(f"Next: `{run}`, or have your agent call `loop next --advance`.")
