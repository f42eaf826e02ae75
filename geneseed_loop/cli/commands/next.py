"""`loop next`. An agent calls it at every step, so it loads nothing heavier than click."""

from geneseed_loop.cli import options
from geneseed_loop.cli.base import command, print_json
from geneseed_loop.loop import Loop


@command("next", "json")
@options.advance
def next_command(advance: bool) -> None:
    print_json(Loop().next(advance))
