"""`loop ship`: a finished loop as a branch for review, and its pull request."""

import shlex

import click

from geneseed_loop.cli import options
from geneseed_loop.cli.base import answer, command, say
from geneseed_loop.engine.text import plural
from geneseed_loop.loop import Loop
from geneseed_loop.protocol import Shipped


@command("ship")
@click.option("--branch", metavar="NAME", help="By default the one last shipped to, or review/ and the loop's name.")
@click.option("--squash", is_flag=True, help="Make one commit.")
@click.option("--pr", is_flag=True, help="Push, and open or update the pull request through gh.")
@options.preset
@click.option("--no-verify", is_flag=True, help="Skip the repository's hooks for the commit that closes the loop.")
def ship_command(branch: str | None, squash: bool, pr: bool, preset: str | None, no_verify: bool) -> None:
    """Audit and close a loop that is done, and write a branch of green commits with no LOOP.md. It never merges."""
    shipped = Loop().ship(branch, squash=squash, pr=pr, preset=preset, no_verify=no_verify)
    answer(shipped, _say_shipped)


def _say_shipped(shipped: Shipped) -> None:
    say(f"{shipped['branch']} has {plural(len(shipped['commits']), 'commit')}:")
    for commit in shipped["commits"]:
        say(f"  {commit['commit'][:8]} {commit['subject']}")
    if shipped["rewritten"]:
        say("They replace what the branch had before.")
    for warning in shipped["warnings"]:
        say(f"Warning: {warning}")
    pull_request = shipped.get("pullRequest")
    if pull_request is None:
        say("To open a pull request: loop ship --pr")
        say(f"To merge, run on the base branch: git merge {shlex.quote(shipped['branch'])}")
    elif pull_request["opened"]:
        say(f"Opened {pull_request['url']}")
    else:
        say(f"Updated {pull_request['url']}")
