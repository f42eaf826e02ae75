"""`loop new`: a brick or a template to start from."""

import click

from geneseed_loop.catalog import scaffold
from geneseed_loop.catalog.catalog import Kind
from geneseed_loop.catalog.documents import shown
from geneseed_loop.cli import options
from geneseed_loop.cli.base import answer, command, say
from geneseed_loop.cli.catalog import nearest_catalog


@command("new")
@click.argument("kind", type=click.Choice(["brick", "template"]))
@click.argument("name")
@click.option(
    "--from",
    "source",
    metavar="TEMPLATE",
    shell_complete=options.catalogued("template"),
    help="Start from this one.",
)
@click.option("--global", "everywhere", is_flag=True, help="For all your projects.")
def new_command(kind: Kind, name: str, source: str | None, everywhere: bool) -> None:
    if source and kind == "brick":
        raise click.UsageError("--from goes with `new template`.")
    origin = "global" if everywhere else "project"
    path = scaffold.create(nearest_catalog(), kind, name, origin, source or "bugfix")
    file = shown(path)
    answer({"file": file}, lambda _: say(f"Wrote {file}. Edit it, then run `loop check`."))
