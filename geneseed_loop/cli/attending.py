"""`loop run` with a person at the terminal: each question is shown while the work goes on."""

import threading

import click

from geneseed_loop.cli import asking
from geneseed_loop.cli.progress import Progress
from geneseed_loop.engine.errors import LoopError
from geneseed_loop.loop import Loop
from geneseed_loop.protocol import RunReport
from geneseed_loop.runner.runner import Runner


def run(runner: Runner, loop: Loop, progress: Progress) -> RunReport:
    """The runner keeps this thread, as signals come here."""
    has_ended = threading.Event()
    stays_anyway = runner.stay

    def attend() -> None:
        try:
            _ask_until_later(loop, progress, has_ended)
        except click.Abort:  # the terminal has no more input
            pass
        finally:
            runner.stay = stays_anyway

    runner.stay = True
    attendant = threading.Thread(target=attend)
    attendant.start()
    try:
        return runner.run()
    finally:
        has_ended.set()
        attendant.join()


def _ask_until_later(loop: Loop, progress: Progress, has_ended: threading.Event) -> None:
    while not has_ended.wait(asking.LOOK_SECONDS):
        try:
            if loop.view().state.status != "awaiting":
                continue
            with progress.held_back():
                if not asking.ask(loop, has_ended.is_set):
                    return
        except LoopError as error:
            progress.line(str(error), "red")
            return
