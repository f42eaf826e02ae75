"""`loop record`. An agent calls it at every step, so it loads nothing heavier than click."""

import click

from geneseed_loop.cli import options
from geneseed_loop.cli.base import command, print_json
from geneseed_loop.cli.card import card_from, card_options
from geneseed_loop.loop import Loop


@command("record", "json")
@click.option("--outcome", required=True, help="One of the step's outcomes, or `error`.")
@click.option("--step", metavar="ID", help="The step that this answers; by default the one `next` handed out.")
@click.option("--note", default="", help="What later nodes should know.")
@click.option("--note-file", metavar="FILE", help="The note, from a file or `-`.")
@card_options
@options.advance
def record_command(
    outcome: str,
    step: str | None,
    note: str,
    note_file: str | None,
    intent: str | None,
    actions: list[str],
    write_set: list[str],
    card: str | None,
    advance: bool,
) -> None:
    if note and note_file:
        raise click.UsageError("Give --note or --note-file, not both.")
    if advance and step is None:
        raise click.UsageError("--advance needs --step ID, as in the step's `report`.")
    if note_file:
        from geneseed_loop.cli import piped

        note = piped.note(note_file)
    loop = Loop()
    given = card_from(card, intent, actions, write_set)
    print_json(loop.record(outcome, step=step, note=note, card=given, advance=advance))
