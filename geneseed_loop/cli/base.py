"""What every command shares: `-C`, and how replies and failures are printed."""

import json
import os
import sys
from collections.abc import Callable
from typing import Any, Literal

import click

from geneseed_loop.engine.errors import LoopError
from geneseed_loop.engine.text import printable, safe_json

Speaks = Literal["json", "json when piped", "text"]


def directory_option() -> click.Option:
    def change(ctx: click.Context, param: click.Parameter, folder: str | None) -> None:
        if folder:
            os.chdir(folder)

    path = click.Path(exists=True, file_okay=False)
    usage = "Run as if started in DIR."
    return click.Option(
        ["-C"], type=path, metavar="DIR", callback=change, expose_value=False, is_eager=True, help=usage
    )


def print_json(reply: object) -> None:
    layout: dict[str, Any] = {"indent": 2} if sys.stdout.isatty() else {"separators": (",", ":")}
    text = json.dumps(reply, ensure_ascii=False, **layout)
    sys.stdout.buffer.write(safe_json(text) + b"\n")
    sys.stdout.flush()


def say(text: str = "", err: bool = False) -> None:
    click.echo(printable(text), err=err)


def wants_json() -> bool:
    return bool(click.get_current_context().meta["json"])


def answer(reply: Any, as_text: Callable[[Any], object]) -> None:
    (print_json if wants_json() else as_text)(reply)


class Command(click.Command):
    def __init__(self, *args: Any, speaks: Speaks, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.speaks = speaks
        as_json = click.Option(
            ["--json"], is_flag=True, expose_value=False, hidden=speaks == "json", help="Print JSON."
        )
        self.params += [as_json, directory_option()]

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        piped = self.speaks == "json when piped" and not sys.stdout.isatty()
        ctx.meta["json"] = self.speaks == "json" or piped or "--json" in args
        try:
            return super().parse_args(ctx, args)
        except click.UsageError as error:
            self._misused(ctx, error)
            raise

    def _misused(self, ctx: click.Context, error: click.UsageError) -> None:
        if ctx.meta["json"]:
            print_json({"error": f"{error.format_message()} See `{ctx.command_path} --help`."})
            ctx.exit(2)

    def invoke(self, ctx: click.Context) -> None:
        if form := ctx.params.get("form"):
            ctx.meta["json"] = form == "json"
        try:
            super().invoke(ctx)
            return
        except click.UsageError as error:
            self._misused(ctx, error)
            raise
        except LoopError as error:
            message = str(error)
        except BrokenPipeError:
            raise
        except OSError as error:
            message = f"{error.strerror}: {error.filename or 'a file'}. Mend that and run this again; nothing is lost."
        except KeyboardInterrupt:
            message = "Interrupted. Nothing is lost: run the command again to go on."
        if ctx.meta["json"]:
            print_json({"error": message})
        else:
            say(f"Error: {message}", err=True)
        ctx.exit(1)


def command(name: str, speaks: Speaks = "text") -> Callable[[Callable[..., None]], Command]:
    return click.command(name, cls=Command, speaks=speaks)


def missing_extra(extra: str) -> LoopError:
    return LoopError(
        f'This needs the `{extra}` extra. In a clone of geneseed-loop: `pipx install --force ".[mcp,web]"`.'
    )
