"""`loop stop`."""

import click

from geneseed_loop.cli.base import answer, command
from geneseed_loop.cli.hint import say_next
from geneseed_loop.loop import Loop


@command("stop")
@click.option("--reason", default="", help="Why, for LOOP.md.")
def stop_command(reason: str) -> None:
    loop = Loop()
    reply = loop.stop(reason)
    answer(reply, lambda _: say_next(loop))
