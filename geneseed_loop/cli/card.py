"""A card on the command line: as three flags, as one JSON object, or both."""

import json

import click

from geneseed_loop.cli.options import F, listed
from geneseed_loop.engine.card import CARD_SHAPE
from geneseed_loop.engine.errors import LoopError
from geneseed_loop.engine.risk import WEIGHTS
from geneseed_loop.engine.text import within_limit

OPTIONS = (
    click.option("--intent", help="The card's change, in one line."),
    click.option("--actions", multiple=True, callback=listed, metavar="LIST", help=", ".join(WEIGHTS) + "."),
    click.option("--write-set", multiple=True, callback=listed, metavar="PATHS", help="Files, folders or globs."),
    click.option("--card", metavar="JSON", help="The card as one object, instead of the three flags."),
)


def card_options(function: F) -> F:
    for option in reversed(OPTIONS):
        function = option(function)
    return function


def card_from(
    card: str | None,
    intent: str | None,
    actions: list[str],
    write_set: list[str],
) -> dict[str, object] | None:
    flags = {"intent": intent, "actions": actions, "writeSet": write_set}
    given: dict[str, object] = {key: value for key, value in flags.items() if value}
    if card is None:
        return given or None
    try:
        parsed = json.loads(within_limit(card, "card"))
        return {**parsed, **given}
    except (ValueError, TypeError, RecursionError):
        raise LoopError(f"--card is not a JSON object. A card is {CARD_SHAPE}") from None
