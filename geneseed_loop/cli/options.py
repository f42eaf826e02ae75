"""Options that several commands take."""

from collections.abc import Callable, Iterable
from typing import Any, TypeVar

import click

from geneseed_loop.engine.risk import PRESETS
from geneseed_loop.engine.text import comma_list

F = TypeVar("F", bound=Callable[..., Any])
Complete = Callable[[click.Context, click.Parameter, str], list[str]]


def among(words: Iterable[str]) -> Complete:
    """Completes words, and leaves it to the engine to refuse others with its own message."""
    return lambda ctx, param, typed: [word for word in words if word.startswith(typed)]


def catalogued(*kinds: str) -> Complete:
    def complete(ctx: click.Context, param: click.Parameter, typed: str) -> list[str]:
        from geneseed_loop.cli.author import catalog

        names = (name for kind, entries in catalog().entries.items() if kind in kinds for name in entries)
        return among(sorted(names))(ctx, param, typed)

    return complete


def listed(ctx: click.Context, param: click.Parameter, values: tuple[str, ...]) -> list[str]:
    return [item for value in values for item in comma_list(value)]


def checks_from(test: str | None, others: tuple[str, ...]) -> dict[str, str]:
    for pair in others:
        if "=" not in pair:
            raise click.UsageError(f"--check takes NAME=CMD, and `{pair}` has no `=`.")
    return dict(pair.split("=", 1) for pair in others) | ({} if test is None else {"test": test})


def checks(function: F) -> F:
    function = click.option("--check", "others", multiple=True, metavar="NAME=CMD", help="Any other check.")(function)
    return click.option("--test", metavar="CMD", help="The command that runs the tests.")(function)


preset = click.option("--preset", metavar="|".join(PRESETS), shell_complete=among(PRESETS), help="How far to trust.")
contracts = click.option(
    "--contracts", multiple=True, callback=listed, metavar="GLOBS", help="Files that others rely on."
)
advance = click.option("--advance", is_flag=True, help="Go on through all that the engine can do alone.")
