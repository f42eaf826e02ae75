"""`loop watch`: follow what the agents and checks are doing."""

import time
from contextlib import suppress

import click

from geneseed_loop.cli import terminal
from geneseed_loop.cli.base import command, print_json, wants_json
from geneseed_loop.loop import Loop
from geneseed_loop.protocol import Sighting

SECONDS_BETWEEN_LOOKS = 0.25
# For each kind of line: what it begins with, and its style.
FORMS = {
    "standing": ("", "cyan"),
    "words": ("  ", ""),
    "tool": ("  > ", "green"),
    "output": ("  ", "dim"),
    "skipped": ("  ", "yellow"),
}


@command("watch")
@click.option("--once", is_flag=True, help="Show what runs now, and end.")
def watch_command(once: bool) -> None:
    """Follow what agents say, the tools that they use and the output of checks, until the loop is done or Ctrl-C."""
    watcher = Loop().watch()
    show = print_json if wants_json() else Screen().show
    with suppress(KeyboardInterrupt):
        while True:
            for sighting in watcher.look():
                show(sighting)
            if once or watcher.is_over:
                return
            time.sleep(SECONDS_BETWEEN_LOOKS)


class Screen:
    """Lines under the name of their source, which is given again where sources take turns."""

    def __init__(self) -> None:
        self._console = terminal.console()
        self._source = ""

    def show(self, sighting: Sighting) -> None:
        kind = sighting["kind"]
        source = sighting["source"]
        has_changed = source != self._source and kind != "standing"
        if kind == "began" or has_changed:
            self._print(source, "bold")
        self._source = source
        if kind != "began":
            lead, style = FORMS[kind]
            self._print(lead + sighting["text"], style)

    def _print(self, line: str, style: str) -> None:
        self._console.print(terminal.plain(line, style), soft_wrap=True)
