"""`demo`: a real bug, a real test suite and the real engine, with a script in the agent's place."""

import shlex

import click

from geneseed_loop.cli import terminal
from geneseed_loop.cli.asking import say_outcome
from geneseed_loop.cli.base import answer, command, wants_json
from geneseed_loop.cli.progress import Progress
from geneseed_loop.demo import scratch, story
from geneseed_loop.review.view import LoopView


@command("demo")
@click.option("--keep", is_flag=True, help="Leave the repository to explore.")
def demo_command(keep: bool) -> None:
    progress = Progress(quiet=wants_json())
    display = story.Display(progress.line, progress.tell, _show_wait, say_outcome)
    if wants_json():
        display = display._replace(show_wait=None, show_outcome=lambda reply: None)
    with scratch.shop(keep) as repository:
        log = story.play(repository, display)
    kept = None
    closing = "`loop demo --keep` leaves the repository."
    if keep:
        kept = str(repository.working_dir)
        closing = f"Kept: cd {shlex.quote(kept)} && loop log"
    answer({**log, "kept": kept}, lambda _: progress.line(closing))


def _show_wait(view: LoopView) -> None:
    terminal.show(terminal.waiting(view.status()), *terminal.diff(view.waiting_patch()))
