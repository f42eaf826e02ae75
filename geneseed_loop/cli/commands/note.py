"""`loop note`."""

import click

from geneseed_loop.cli.base import answer, command, say
from geneseed_loop.loop import Loop


@command("note")
@click.argument("text")
def note_command(text: str) -> None:
    """Give TEXT to the agent with its next step, and those after it. A call that has begun goes on without it."""
    answer(Loop().note(text), lambda _: say("Noted. The agent gets it with its next step."))
