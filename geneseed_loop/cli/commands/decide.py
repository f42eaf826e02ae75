"""`loop decide`: a person's verdict, from flags or after a look at what waits."""

import click

from geneseed_loop.cli import options
from geneseed_loop.cli.base import answer, command
from geneseed_loop.cli.decide import ask, at_terminal, say_outcome
from geneseed_loop.engine.events import VERDICTS
from geneseed_loop.loop import Loop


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
@options.advance
def decide_command(
    verdict: str | None, note: str, wait: str | None, no_verify: bool, always: bool, advance: bool
) -> None:
    """Give a verdict. With no flags, on a terminal, it shows what waits and asks."""
    loop = Loop()
    has_flags = note or wait or no_verify or always or advance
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
        answer(reply, lambda _: say_outcome(loop, reply))
    elif has_flags or not at_terminal():
        loop.view()  # where there is no loop, that is the error to report
        raise click.UsageError("Give --verdict ok, no or amend. With no flags, on a terminal, it asks.")
    else:
        # One verdict may lead straight to another wait.
        while ask(loop):
            if not loop.status()["awaiting"]:
                break
