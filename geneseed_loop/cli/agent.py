"""The commands of an agent. They load nothing heavier than click."""

import json
from collections.abc import Callable
from typing import Any

import click

from geneseed_loop.cli import options
from geneseed_loop.cli.base import command, print_json
from geneseed_loop.engine.card import CARD_SHAPE
from geneseed_loop.engine.errors import LoopError
from geneseed_loop.engine.risk import WEIGHTS
from geneseed_loop.engine.text import within_limit
from geneseed_loop.loop import Loop


def card_options(function: Callable[..., None]) -> Callable[..., None]:
    for option in (
        click.option("--card", metavar="JSON", help="The card as one object, instead of the three flags."),
        click.option(
            "--write-set",
            multiple=True,
            callback=options.listed,
            metavar="PATHS",
            help="Files, folders or globs.",
        ),
        click.option(
            "--actions", multiple=True, callback=options.listed, metavar="LIST", help=", ".join(WEIGHTS) + "."
        ),
        click.option("--intent", help="The card's change, in one line."),
    ):
        function = option(function)
    return function


def card_from(card: str | None, intent: str | None, actions: list[str], write_set: list[str]) -> Any:
    flags = {key: value for key, value in (("intent", intent), ("actions", actions), ("writeSet", write_set)) if value}
    if card is None:
        return flags or None
    try:
        return {**json.loads(within_limit(card, "card")), **flags}
    except (ValueError, TypeError, RecursionError):
        raise LoopError(f"--card is not a JSON object. A card is {CARD_SHAPE}") from None


@command("next", "json")
@options.advance
def next_command(advance: bool) -> None:
    print_json(Loop().next(advance))


@command("record", "json")
@click.option("--outcome", required=True, help="One of the step's outcomes, or `error`.")
@click.option("--step", metavar="ID", help="The step that this answers; by default the one `next` handed out.")
@click.option("--note", default="", help="What later nodes should know.")
@click.option("--note-file", metavar="FILE", help="The note, from a file or `-`.")
@card_options
@options.advance
def record_command(
    outcome: str, step: str | None, note: str, note_file: str | None, advance: bool, **card: Any
) -> None:
    if note and note_file:
        raise click.UsageError("Give --note or --note-file, not both.")
    if advance and step is None:
        raise click.UsageError("--advance needs --step ID, as in the step's `report`.")
    if note_file:
        from geneseed_loop.cli import piped

        note = piped.note(note_file)
    print_json(Loop().record(outcome, step=step, note=note, card=card_from(**card), advance=advance))


@command("score", "json")
@click.option("--declared", is_flag=True, help="Score the card.")
@click.option("--diff", is_flag=True, help="Score the unit's diff, and commit it.")
@click.option("--range", "span", metavar="A..B", help="Score any commits, with no loop.")
@click.option("--no-commit", is_flag=True, help="With --diff: leave the commit to the caller.")
@options.preset
@card_options
@options.advance
def score_command(
    declared: bool,
    diff: bool,
    span: str | None,
    no_commit: bool,
    preset: str | None,
    advance: bool,
    **card: Any,
) -> None:
    given = card_from(**card)
    if declared + diff + (span is not None) != 1:
        raise click.UsageError("Give one of --declared, --diff and --range.")
    if (preset and span is None) or (no_commit and not diff) or (given and not declared):
        raise click.UsageError("--preset goes with --range, --no-commit with --diff, and a card with --declared.")
    if span is not None:
        print_json(Loop().score_range(span, preset))
    elif declared:
        print_json(Loop().score_declared(given, advance))
    else:
        from geneseed_loop.cli import piped

        print_json(Loop().score_diff(not no_commit, advance, piped.numstat()))
