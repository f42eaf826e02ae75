"""`loop tasks`: what a scheduler needs to know of a backlog."""

from pathlib import Path

import click

from geneseed_loop.backlog.listing import listing
from geneseed_loop.cli.base import answer, command, say
from geneseed_loop.protocol import TaskListing


@command("tasks")
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
def tasks_command(file: Path) -> None:
    """List how far each task of FILE has come. Exits 1 if the file has a fault, or a task can never begin."""
    reply = listing(".", file)
    answer(reply, _say_listing)
    if not reply["ok"]:
        click.get_current_context().exit(1)


def _say_listing(reply: TaskListing) -> None:
    for task in reply["tasks"]:
        say(f"{task['name']}: {task['stage']}  {task['reason']}".rstrip())
