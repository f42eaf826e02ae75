"""Options that several commands take."""

from collections.abc import Callable, Iterable
from typing import Any, TypeVar

import click

from geneseed_loop.engine.errors import LoopError
from geneseed_loop.engine.risk import PRESETS
from geneseed_loop.engine.text import TEXT_LIMIT, comma_list

F = TypeVar("F", bound=Callable[..., Any])
Complete = Callable[[click.Context, click.Parameter, str], list[str]]


def among(words: Iterable[str]) -> Complete:
    """Completes words, and leaves it to the engine to refuse others with its own message."""

    def complete(ctx: click.Context, param: click.Parameter, typed: str) -> list[str]:
        return [word for word in words if word.startswith(typed)]

    return complete


def catalogued(*kinds: str) -> Complete:
    def complete(ctx: click.Context, param: click.Parameter, typed: str) -> list[str]:
        from geneseed_loop.cli.catalog import nearest_catalog

        names: list[str] = []
        for kind, entries in nearest_catalog().entries.items():
            if kind in kinds:
                names.extend(entries)
        return among(sorted(names))(ctx, param, typed)

    return complete


def listed(ctx: click.Context, param: click.Parameter, values: tuple[str, ...]) -> list[str]:
    return [item for value in values for item in comma_list(value)]


def checks_from(test: str | None, others: tuple[str, ...]) -> dict[str, str]:
    commands = {}
    for pair in others:
        name, equals, line = pair.partition("=")
        if not equals:
            raise click.UsageError(f"--check takes NAME=CMD, and `{pair}` has no `=`.")
        commands[name] = line
    if test is not None:
        commands["test"] = test
    return commands


def requirement_from(text: str | None, file: str | None) -> str | None:
    """A program that feeds stdin may take its time, so this waits for the end."""
    if text is not None and file is not None:
        raise click.UsageError("Give the requirement or --requirement-file, and not both.")
    if text == "-":
        file = text
    return text if file is None else text_in(file)


def text_in(file: str) -> str:
    source = "stdin" if file == "-" else file
    try:
        with click.open_file(file, encoding="utf-8-sig") as stream:
            text: str = stream.read(TEXT_LIMIT + 1)
    except UnicodeDecodeError:
        raise LoopError(f"{source} is not UTF-8. Save it with that encoding.") from None
    if not text.strip():
        raise LoopError(f"{source} is empty. Say there what is to be done.")
    return text


def checks(function: F) -> F:
    test = click.option("--test", metavar="CMD", help="The command that runs the tests.")
    others = click.option("--check", "others", multiple=True, metavar="NAME=CMD", help="Any other check.")
    return test(others(function))


def hosts(function: F) -> F:
    from geneseed_loop.hosts import names

    option = click.option(
        "--host",
        "names",
        multiple=True,
        type=click.Choice(names()),
        help="By default, all that are installed.",
    )
    return option(function)


preset = click.option("--preset", metavar="|".join(PRESETS), shell_complete=among(PRESETS), help="How far to trust.")
contracts = click.option(
    "--contracts",
    multiple=True,
    callback=listed,
    metavar="GLOBS",
    help="Files that others rely on.",
)
base = click.option("--base", metavar="REF", help="The branch, tag or commit to start from.  [HEAD]")
requirement_file = click.option("--requirement-file", metavar="FILE", help="Holds the requirement; - is stdin.")
advance = click.option("--advance", is_flag=True, help="Go on through all that the engine can do alone.")
ci_format = click.option(
    "--format",
    "form",
    type=click.Choice(["text", "json", "github"]),
    help="github prints annotations.",
)
