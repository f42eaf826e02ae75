"""`loop resume`."""

import click

from geneseed_loop.cli import options
from geneseed_loop.cli.base import answer, command
from geneseed_loop.cli.hint import say_next
from geneseed_loop.loop import Loop


@command("resume")
@click.option("--extend", type=click.IntRange(0, 1000), default=0, metavar="N", help="Allow N more iterations.")
@options.checks
@click.option("--note", metavar="TEXT", help="Open a finished loop again, with this for the agent to do.")
@click.option("--note-file", metavar="FILE", help="The same, from a file or `-`.")
@click.option("--from-pr", is_flag=True, help="The same, with the pull request's open review comments.")
def resume_command(
    extend: int, test: str | None, others: tuple[str, ...], note: str | None, note_file: str | None, from_pr: bool
) -> None:
    """Go on from a stop with fresh budgets, or begin a round of review. --test and --check work at any time."""
    loop = Loop()
    parts = [note] if note is not None else []
    if note_file:
        parts.append(options.text_in(note_file))
    if from_pr:
        parts.append(loop.review_comments())
    text = "\n\n".join(parts).strip()
    if parts and not text:
        raise click.UsageError("The note is empty. Say what is to be done.")
    reply = loop.resume(extend, options.checks_from(test, others), text)
    answer(reply, lambda _: say_next(loop))
