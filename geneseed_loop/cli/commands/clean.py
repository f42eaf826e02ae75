"""`loop clean`: removing the worktrees of loops that have ended."""

import click

from geneseed_loop.cli.base import answer, command, say
from geneseed_loop.loop import Loop
from geneseed_loop.protocol import Cleaned


@command("clean")
@click.argument("names", nargs=-1)
@click.option("--dry-run", is_flag=True, help="Only say what would go.")
def clean_command(names: tuple[str, ...], dry_run: bool) -> None:
    """Remove the worktrees of closed or merged loops, or of those with these NAMES. Branches and reports stay.

    A worktree that holds work stays too. Exits 1 if one that you named does.
    """
    worktrees = Loop().clean(names, dry_run)
    answer({"worktrees": worktrees}, lambda _: _say_cleaned(worktrees))
    if names and any(worktree["reasons"] for worktree in worktrees):
        click.get_current_context().exit(1)


def _say_cleaned(worktrees: list[Cleaned]) -> None:
    if not worktrees:
        say("No loop of this repository has a worktree of its own.")
    for worktree in worktrees:
        if worktree["removed"]:
            say(f"Removed {worktree['worktree']}. Its report stays: loop log {worktree['branch']}")
        elif worktree["reasons"]:
            say(f"Kept {worktree['worktree']}:")
        else:
            say(f"Would remove {worktree['worktree']}.")
        for reason in worktree["reasons"]:
            say(f"  {reason}")
