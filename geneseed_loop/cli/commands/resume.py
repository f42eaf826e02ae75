"""`loop resume`."""

import click

from geneseed_loop.cli import options
from geneseed_loop.cli.base import answer, command
from geneseed_loop.cli.hint import say_next
from geneseed_loop.loop import Loop


@command("resume")
@click.option("--extend", type=click.IntRange(0, 1000), default=0, metavar="N", help="Allow N more iterations.")
@options.checks
def resume_command(extend: int, test: str | None, others: tuple[str, ...]) -> None:
    """Go on from a stop with fresh budgets. --test and --check set a check's command at any time."""
    loop = Loop()
    reply = loop.resume(extend, options.checks_from(test, others))
    answer(reply, lambda _: say_next(loop))
