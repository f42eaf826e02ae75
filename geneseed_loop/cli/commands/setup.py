"""`loop setup`: connecting `loop` with the agents on this machine."""

import click

from geneseed_loop.catalog.origins import PROJECT, SETTINGS
from geneseed_loop.cli import options
from geneseed_loop.cli.asking import at_terminal
from geneseed_loop.cli.base import answer, command, say, wants_json
from geneseed_loop.cli.commands.doctor import doctor_command
from geneseed_loop.protocol import Setup
from geneseed_loop.setup.install import setup


@command("setup")
@options.hosts
@click.option("--project", is_flag=True, help="Write files for a team to commit, not your own.")
@click.option("--dry-run", is_flag=True, help="Only say what would change.")
@click.option("--remove", is_flag=True, help="Take out what setup put in.")
def setup_command(names: tuple[str, ...], project: bool, dry_run: bool, remove: bool) -> None:
    reply = setup(names, for_project=project, dry_run=dry_run, remove=remove)
    answer(reply, lambda _: _say_setup(reply, dry_run))
    if not dry_run and _wants_a_trial(reply):
        click.get_current_context().invoke(doctor_command, names=names, run=True)


def _wants_a_trial(reply: Setup) -> bool:
    has_proposed = any(change["file"].endswith(f"/{PROJECT}/{SETTINGS}") for change in reply["changes"])
    if not has_proposed or wants_json() or not at_terminal():
        return False
    return click.confirm("Try the commands now, in a scratch worktree?", default=True)


def _say_setup(reply: Setup, dry_run: bool) -> None:
    for change in reply["changes"]:
        if dry_run:
            say(f"Would {change['action']} {change['file']}")
        else:
            say(f"{change['action'].title()}d {change['file']}")
    if not reply["changes"]:
        say("Nothing to change.")
    for note in reply["notes"]:
        say(note)
