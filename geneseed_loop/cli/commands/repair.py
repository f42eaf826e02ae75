"""`loop repair`: restoring a damaged LOOP.md."""

from geneseed_loop.cli.base import answer, command, say
from geneseed_loop.loop import Loop
from geneseed_loop.protocol import Repaired


@command("repair")
def repair_command() -> None:
    answer(Loop().repair(), _say_repaired)


def _say_repaired(reply: Repaired) -> None:
    if reply["repaired"]:
        say("LOOP.md is restored.")
    else:
        say("LOOP.md is intact.")
