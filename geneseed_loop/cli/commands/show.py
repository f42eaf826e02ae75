"""`loop show`: a brick's file, or a drawing of a template."""

import click

from geneseed_loop.catalog.catalog import Catalog, Kind
from geneseed_loop.catalog.documents import read_text, shown
from geneseed_loop.cli import drawing, options
from geneseed_loop.cli.base import answer, command, say
from geneseed_loop.cli.catalog import nearest_catalog
from geneseed_loop.engine.errors import LoopError, did_you_mean


@command("show")
@click.argument("name", shell_complete=options.catalogued("template", "brick"))
@click.option("--format", "form", type=click.Choice(["text", "mermaid", "json"]))
def show_command(name: str, form: str | None) -> None:
    catalog = nearest_catalog()
    templates = catalog.entries["template"]
    bricks = catalog.entries["brick"]
    if name in templates:
        _show_template(catalog, name, form)
    elif name in bricks:
        _show_brick(catalog, name, form)
    else:
        hint = did_you_mean(name, [*templates, *bricks])
        raise LoopError(f"There is no template or brick `{name}`; {hint}")


def _show_template(catalog: Catalog, name: str, form: str | None) -> None:
    template, graph = catalog.template(name)
    reply = {
        **template.model_dump(by_alias=True, exclude_defaults=True),
        **_provenance(catalog, "template", name),
        "budgets": graph.budgets(),
        "mostCalls": graph.most_calls(),
    }
    if form == "mermaid":
        lines = list(drawing.mermaid(graph))
    else:
        title = _title(catalog, "template", name)
        lines = [title, template.description, "", *drawing.text(graph)]
    answer(reply, lambda _: say("\n".join(lines)))


def _show_brick(catalog: Catalog, name: str, form: str | None) -> None:
    if form == "mermaid":
        raise LoopError(f"`{name}` is a brick, and only a template can be drawn. Leave --format out.")
    frontmatter, brick = catalog.brick(name)
    reply = {
        **_provenance(catalog, "brick", name),
        **frontmatter.model_dump(by_alias=True, exclude_defaults=True),
        "prompt": brick.prompt,
    }
    title = _title(catalog, "brick", name)
    source = read_text(catalog.entry("brick", name).path).strip()
    answer(reply, lambda _: say(f"{title}\n{source}"))


def _provenance(catalog: Catalog, kind: Kind, name: str) -> dict[str, object]:
    entry = catalog.entry(kind, name)
    return {
        "kind": kind,
        "name": name,
        "origin": entry.origin,
        "file": str(entry.path),
        "overrides": entry.overrides,
    }


def _title(catalog: Catalog, kind: Kind, name: str) -> str:
    entry = catalog.entry(kind, name)
    title = f"{name}: {entry.origin} {kind}"
    if entry.overrides:
        title += f", overrides {' and '.join(entry.overrides)}"
    return f"{title}\n{shown(entry.path)}\n"
