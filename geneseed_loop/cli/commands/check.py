"""`loop check`: whether bricks, templates and settings are valid."""

import click

from geneseed_loop.catalog.documents import Problem
from geneseed_loop.cli import github, options
from geneseed_loop.cli.base import answer, command, say
from geneseed_loop.cli.catalog import describe, nearest_catalog
from geneseed_loop.engine.text import plural
from geneseed_loop.protocol import CatalogCheck


@command("check", "json when piped")
@click.argument("files", nargs=-1)
@click.option("--graph", metavar="NAME|FILE", shell_complete=options.catalogued("template"), help="Only this template.")
@click.option("--brick", metavar="FILE", help="Only this brick.")
@options.ci_format
def check_command(files: tuple[str, ...], graph: str | None, brick: str | None, form: str | None) -> None:
    """Validate the given FILES, a task file among them, or the whole catalogue and the settings."""
    paths = list(files)
    if brick:
        paths.append(brick)
    problems, reply = nearest_catalog().check(paths, graph)
    if form == "github":
        for warning in reply.get("warnings", ()):
            github.annotate("warning", warning)
        for problem in problems:
            github.annotate("error", problem.message, file=github.from_root(problem.file), line=problem.line)
    else:
        answer(reply, lambda _: _say_check(reply, problems))
    if problems:
        click.get_current_context().exit(1)


def _say_check(reply: CatalogCheck, problems: list[Problem]) -> None:
    for name, description in reply.get("descriptions", {}).items():
        say(f"{name:27}{description}")
    for bundle in reply.get("bundles", ()):
        say(describe(bundle))
        if bundle["templates"]:
            say(f"  Templates: {', '.join(bundle['templates'])}")
        if bundle["bricks"]:
            say(f"  Bricks: {', '.join(bundle['bricks'])}")
    for override in reply.get("overridden", ()):
        hidden = " and ".join(override["overrides"])
        say(f"The {override['origin']} {override['kind']} `{override['name']}` overrides the {hidden} one.")
    for brick in reply.get("bricks", ()):
        if not brick["available"]:
            say(f"Unavailable: {brick['reason']}")
    for warning in reply.get("warnings", ()):
        say(f"Warning: {warning}")
    for problem in problems:
        say(str(problem))
    if problems:
        say(f"{plural(len(problems), 'problem')}.")
    else:
        say("No problems.")
