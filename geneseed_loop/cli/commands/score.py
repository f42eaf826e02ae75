"""`loop score`. An agent calls it in every iteration, so it loads nothing heavier than click."""

import click

from geneseed_loop.cli import options
from geneseed_loop.cli.base import command, print_json
from geneseed_loop.cli.card import card_from, card_options
from geneseed_loop.loop import Loop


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
    intent: str | None,
    actions: list[str],
    write_set: list[str],
    card: str | None,
    advance: bool,
) -> None:
    given = card_from(card, intent, actions, write_set)
    modes = [declared, diff, span is not None]
    if modes.count(True) != 1:
        raise click.UsageError("Give one of --declared, --diff and --range.")
    misplaced = [
        preset and span is None,
        no_commit and not diff,
        given and not declared,
    ]
    if any(misplaced):
        raise click.UsageError("--preset goes with --range, --no-commit with --diff, and a card with --declared.")
    loop = Loop()
    if span is not None:
        print_json(loop.score_range(span, preset))
    elif declared:
        print_json(loop.score_declared(given, advance))
    else:
        from geneseed_loop.cli import piped

        print_json(loop.score_diff(commit=not no_commit, advance=advance, numstat=piped.numstat()))
