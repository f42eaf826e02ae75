"""`loop bundle`: bricks, templates and rules that several repositories share."""

from contextlib import AbstractContextManager

import click

from geneseed_loop.bundles import copies, shelf
from geneseed_loop.catalog import bundles
from geneseed_loop.cli.base import answer, command, directory_option, say
from geneseed_loop.cli.catalog import describe, nearest_catalog
from geneseed_loop.engine.text import first_few
from geneseed_loop.protocol import BundleChanges, ListedBundle

everywhere_option = click.option("--global", "everywhere", is_flag=True, help="For all your projects.")
force_option = click.option("--force", is_flag=True, help="Discard the edits that were made to a copy.")


@command("add")
@click.argument("source", metavar="SOURCE[@REF]")
@everywhere_option
@force_option
def add_command(source: str, everywhere: bool, force: bool) -> None:
    """Copy a bundle from a git URL or a folder, with its needs."""
    with _shelf(everywhere, force) as opened:
        answer(opened.add(source), _say_changes)


@command("update")
@click.argument("names", nargs=-1, metavar="[NAME[@REF]]...")
@everywhere_option
@force_option
def update_command(names: tuple[str, ...], everywhere: bool, force: bool) -> None:
    """Copy these bundles again, or all, with those that they need."""
    with _shelf(everywhere, force) as opened:
        answer(opened.update(names), _say_changes)


@command("remove")
@click.argument("names", nargs=-1, required=True, metavar="NAME...")
@everywhere_option
@force_option
def remove_command(names: tuple[str, ...], everywhere: bool, force: bool) -> None:
    """Remove these bundles, and those that only they needed."""
    with _shelf(everywhere, force) as opened:
        answer(opened.remove(names), _say_changes)


@command("list")
def list_command() -> None:
    """Show each bundle with its version and its source."""
    listed = []
    for origin, home in nearest_catalog().origins.items():
        for bundle in bundles.copied_to(home).values():
            entry = bundle.listed(origin)
            entry["edited"] = copies.edits(bundle)
            listed.append(entry)
    answer({"bundles": listed}, lambda _: _say_bundles(listed))


bundle_command = click.Group(
    "bundle",
    commands=[add_command, list_command, update_command, remove_command],
    params=[directory_option()],
)


def _shelf(everywhere: bool, force: bool) -> AbstractContextManager[shelf.Shelf]:
    origin = "global" if everywhere else "project"
    return shelf.opened(nearest_catalog().origins[origin], everywhere, force)


def _say_bundles(listed: list[ListedBundle]) -> None:
    for bundle in listed:
        say(describe(bundle))
        if bundle["edited"]:
            say(f"  Edited here: {first_few(bundle['edited'])}")
    if not listed:
        say("No bundles. Add one: `loop bundle add SOURCE[@REF]`.")


def _say_changes(reply: BundleChanges) -> None:
    for change in reply["changes"]:
        if change["from"] is None:
            say(f"Added `{change['name']}` at {change['to']}, in {change['folder']}.")
        elif change["to"] is None:
            say(f"Removed `{change['name']}`.")
        else:
            say(f"Updated `{change['name']}` from {change['from']} to {change['to']}, in {change['folder']}.")
    if not reply["changes"]:
        say("Nothing has changed.")
    for warning in reply["warnings"]:
        say(f"Warning: {warning}")
