"""`loop decide`: a person's verdict, from flags or after a look at what waits."""

from __future__ import annotations

from typing import TYPE_CHECKING

import click

from geneseed_loop.cli import options
from geneseed_loop.cli.asking import ask, at_terminal, say_outcome
from geneseed_loop.cli.base import answer, command, say
from geneseed_loop.cli.hint import say_next
from geneseed_loop.engine.errors import LoopError
from geneseed_loop.engine.events import VERDICTS
from geneseed_loop.loop import Loop

if TYPE_CHECKING:
    from geneseed_loop.protocol import Reply


@command("decide", "json when piped")
@click.option(
    "--verdict",
    metavar="ok|no|amend",
    shell_complete=options.among(VERDICTS),
    help="Answer without a prompt.",
)
@click.option("--note", default="", help="For the agent; `amend` needs one.")
@click.option("--wait", metavar="ID", help="Refuse unless this is still the wait's id.")
@click.option("--no-verify", is_flag=True, help="After a refused commit: skip the hooks for it.")
@click.option("--always", is_flag=True, help="With `ok`: approve this action or rule for the rest of the loop.")
@click.option("--all", "every_loop", is_flag=True, help="Ask about every wait of every loop.")
@options.advance
def decide_command(
    verdict: str | None, note: str, wait: str | None, no_verify: bool, always: bool, every_loop: bool, advance: bool
) -> None:
    """Give a verdict. With no flags, on a terminal, it shows what waits and asks."""
    has_flags = note or wait or no_verify or always or advance
    if every_loop:
        if verdict or has_flags or not at_terminal():
            raise click.UsageError("--all asks on a terminal, and takes no other flag. `loop list` shows what waits.")
        _ask_all()
        return
    loop = Loop()
    if verdict is not None:
        reply = loop.decide(
            verdict,
            note,
            wait=wait,
            via="terminal" if at_terminal() else "script",
            no_verify=no_verify,
            always=always,
            advance=advance,
        )
        answer(reply, lambda _: _say_all(loop, reply))
    elif has_flags or not at_terminal():
        loop.view()  # where there is no loop, that is the error to report
        raise click.UsageError("Give --verdict ok, no or amend. With no flags, on a terminal, it asks.")
    else:
        _ask_each(loop)


def _say_all(loop: Loop, reply: Reply) -> None:
    say_outcome(reply)
    say_next(loop)


def _ask_each(loop: Loop) -> None:
    """One verdict may lead straight to another wait."""
    while ask(loop) and loop.status()["awaiting"]:
        pass
    say_next(loop)


def _ask_all() -> None:
    waiting = [listed for listed in Loop.all() if listed["status"] == "awaiting"]
    for number, listed in enumerate(waiting, start=1):
        say(f"\nLoop {number} of {len(waiting)}: {listed['branch']} in {listed['worktree']}")
        try:
            loop = Loop(listed["worktree"])
            if loop.status()["branch"] != listed["branch"]:
                raise LoopError(f"It is not checked out. There, run `{listed['next']}`.")
            _ask_each(loop)
        except LoopError as error:  # it must not keep the others from their verdicts
            say(str(error))
    if not waiting:
        say("No loop waits.")
