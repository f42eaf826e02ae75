"""`loop preset`."""

import click

from geneseed_loop.cli import options
from geneseed_loop.cli.base import answer, command, say
from geneseed_loop.engine.risk import PRESETS
from geneseed_loop.loop import Loop


@command("preset")
@click.argument("preset", metavar="|".join(PRESETS), shell_complete=options.among(PRESETS))
def preset_command(preset: str) -> None:
    """Set how far the loop is trusted. Tightening works at any time; loosening, not during an agent's call."""
    reply = Loop().retune(preset)
    _, soft = reply["threshold"]
    answer(reply, lambda _: say(f"The preset is {preset}. From the next score on, it blocks above {soft}."))
