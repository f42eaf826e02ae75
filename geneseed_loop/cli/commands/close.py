"""`loop close`: ending a loop, and saying what to review and how to merge."""

import shlex

import click

from geneseed_loop.cli.base import answer, command, say
from geneseed_loop.engine.text import first_few
from geneseed_loop.loop import Loop
from geneseed_loop.protocol import Closed, ToReview


@command("close")
@click.option("--no-verify", is_flag=True, help="Skip the repository's hooks for this commit.")
def close_command(no_verify: bool) -> None:
    loop = Loop()
    closed = loop.close(no_verify)
    answer(closed, lambda _: _say_closed(loop, closed))


def _say_closed(loop: Loop, closed: Closed) -> None:
    say("The loop is closed.")
    if "finalProof" in closed["summary"]:
        say(closed["summary"]["finalProof"]["text"])
    _say_review(closed["summary"]["review"])
    if closed["uncommitted"]:
        say(f"Left uncommitted in the worktree: {first_few(closed['uncommitted'])}")
    if "onlyHere" in closed:
        say(f"Before `loop clean`, see what only the worktree may hold: {first_few(closed['onlyHere'])}")
    if "unscored" in closed:
        say("The branch ends in commits that the loop never scored, so it is not pushed. `loop audit` names them.")
    if "pushError" in closed:
        say(f"The push failed: {closed['pushError']}")
    if "finalProof" in closed["summary"]:
        say("`loop ship` writes a branch for review, with no LOOP.md and no red commit.")
    say(_how_to_merge(loop, closed))


def _say_review(items: list[ToReview]) -> None:
    if not items:
        say("Nothing is marked for review.")
        return
    say("To review:")
    for item in items:
        line = f"  iteration {item['iteration']}: {item['intent']}"
        if "score" in item:
            line += f" ({item['score']})"
        say(line)


def _how_to_merge(loop: Loop, closed: Closed) -> str:
    merge = f"git merge {shlex.quote(closed['branch'])}"
    if not loop.view().in_own_worktree:
        return f"To merge, switch to your own branch and run: {merge}"
    if not closed["uncommitted"] and "onlyHere" not in closed:
        merge += f" && loop clean {shlex.quote(closed['branch'])}"
    return f"To merge, run in your own checkout: {merge}"
