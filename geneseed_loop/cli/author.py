"""The commands of authors and of CI."""

import json
from pathlib import Path

import click

from geneseed_loop.catalog import models, scaffold
from geneseed_loop.catalog.catalog import Catalog, Kind
from geneseed_loop.catalog.documents import Problem, read_text, shown
from geneseed_loop.cli import drawing, options
from geneseed_loop.cli.base import answer, command, print_json, say, wants_json
from geneseed_loop.engine.errors import LoopError, did_you_mean
from geneseed_loop.engine.text import plural
from geneseed_loop.git import locate
from geneseed_loop.protocol import CatalogCheck

MODELS: dict[str, type[models.Model]] = {
    "template": models.Template,
    "brick": models.BrickFile,
    "settings": models.Settings,
}
ci_format = click.option(
    "--format", "form", type=click.Choice(["text", "json", "github"]), help="github prints annotations."
)


def catalog() -> Catalog:
    """The project's root is the repository's, or with no repository the nearest folder that has a catalogue."""
    checkout, here = locate.find("."), Path.cwd()
    return Catalog(
        checkout.root if checkout else next((p for p in (here, *here.parents) if (p / ".geneseed").is_dir()), here)
    )


def _annotate(level: str, message: str, **place: object) -> None:
    def escape(text: str) -> str:
        return text.replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A")

    given = (
        f"{key}={escape(str(value)).replace(':', '%3A').replace(',', '%2C')}" for key, value in place.items() if value
    )
    say(f"::{level} {','.join(given)}::{escape(message)}")


@command("check", "json when piped")
@click.argument("files", nargs=-1)
@click.option("--graph", metavar="NAME|FILE", shell_complete=options.catalogued("template"), help="Only this template.")
@click.option("--brick", metavar="FILE", help="Only this brick.")
@ci_format
def check_command(files: tuple[str, ...], graph: str | None, brick: str | None, form: str | None) -> None:
    """Validate the given FILES, or the whole catalogue and the settings."""
    problems, reply = catalog().check([*files, *([brick] if brick else [])], graph)
    if form == "github":
        for problem in problems:
            _annotate("error", problem.message, file=problem.file, line=problem.line)
    else:
        answer(reply, lambda _: _show_check(reply, problems))
    click.get_current_context().exit(bool(problems))


def _show_check(reply: CatalogCheck, problems: list[Problem]) -> None:
    for name, description in reply.get("descriptions", {}).items():
        say(f"{name:27}{description}")
    for override in reply.get("overridden", ()):
        hidden = " and ".join(override["overrides"])
        say(f"The {override['origin']} {override['kind']} `{override['name']}` overrides the {hidden} one.")
    for brick in reply.get("bricks", ()):
        if not brick["available"]:
            say(f"Unavailable: {brick['reason']}")
    for problem in problems:
        say(str(problem))
    say(f"{plural(len(problems), 'problem')}." if problems else "No problems.")


@command("audit")
@click.argument("span", metavar="[RANGE]", required=False)
@options.preset
@ci_format
def audit_command(span: str | None, preset: str | None, form: str | None) -> None:
    """Derive each loop commit again from git, under the settings of the range's base."""
    from geneseed_loop.loop import Loop

    reply = Loop().audit(span, preset)
    if wants_json():
        print_json(reply)
    else:
        for level, entries in (("warning", reply["notices"]), ("error", reply["problems"])):
            for entry in entries:
                title = f"{entry['commit'][:8]} {entry['subject']}"
                if form == "github":
                    message = f"{entry['commit'][:8]}: {entry['message']}"
                    _annotate(level, message, file=entry.get("file"), line=entry.get("line"), title=title)
                else:
                    say(f"{title}\n  {level}: {entry['message']}")
        problems = plural(len(reply["problems"]), "problem")
        ending = problems if not reply["ok"] else "passed" if reply["commits"] else "nothing to audit"
        say(f"{plural(reply['commits'], 'loop commit')} in {reply['range']}: {ending}.")
    click.get_current_context().exit(not reply["ok"])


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
    path = shown(scaffold.create(catalog(), kind, name, "global" if everywhere else "project", source or "bugfix"))
    answer({"file": path}, lambda _: say(f"Wrote {path}. Edit it, then run `loop check`."))


@command("show")
@click.argument("name", shell_complete=options.catalogued("template", "brick"))
@click.option("--format", "form", type=click.Choice(["text", "mermaid", "json"]))
def show_command(name: str, form: str | None) -> None:
    here = catalog()
    kinds = [kind for kind, entries in here.entries.items() if name in entries]
    if not kinds:
        names = [*here.entries["template"], *here.entries["brick"]]
        raise LoopError(f"There is no template or brick `{name}`; {did_you_mean(name, names)}")
    entry = here.entry(kind := kinds[-1], name)
    facts = {
        "kind": kind,
        "name": name,
        "origin": entry.origin,
        "file": str(entry.path),
        "overrides": entry.overrides,
    }
    hides = f", overrides {' and '.join(entry.overrides)}" if entry.overrides else ""
    title = f"{name}: {entry.origin} {kind}{hides}\n{shown(entry.path)}\n"
    if kind == "brick":
        if form == "mermaid":
            raise LoopError(f"`{name}` is a brick, and only a template can be drawn. Leave --format out.")
        front, brick = here.brick(name)
        reply = {**facts, **front.model_dump(by_alias=True, exclude_defaults=True), "prompt": brick.prompt}
        answer(reply, lambda _: say(f"{title}\n{read_text(entry.path).strip()}"))
        return
    template, graph = here.template(name)
    reply = {**template.model_dump(by_alias=True, exclude_defaults=True), **facts}
    reply |= {"budgets": graph.budgets(), "mostCalls": graph.most_calls()}
    lines = drawing.mermaid(graph) if form == "mermaid" else (title, template.description, "", *drawing.text(graph))
    answer(reply, lambda _: say("\n".join(lines)))


@command("schema")
@click.argument("kind", type=click.Choice(list(MODELS)))
def schema_command(kind: str) -> None:
    dialect = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
    say(json.dumps(dialect | MODELS[kind].model_json_schema(), indent=2))
