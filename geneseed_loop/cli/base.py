"""What every command shares: `-C`, and how replies and failures are printed."""

import json
import os
import sys
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal, TypeVar

import click

from geneseed_loop.engine.errors import LoopError
from geneseed_loop.engine.text import printable, safe_json

Speaks = Literal["json", "json when piped", "text"]
HelpSections = Mapping[str, Sequence[str]]  # the flags under each heading
T = TypeVar("T")


def directory_option() -> click.Option:
    def change(ctx: click.Context, param: click.Parameter, folder: str | None) -> None:
        if folder:
            os.chdir(folder)

    return click.Option(
        ["-C"],
        type=click.Path(exists=True, file_okay=False),
        metavar="DIR",
        callback=change,
        expose_value=False,
        is_eager=True,
        help="Run as if started in DIR.",
    )


def print_json(reply: object) -> None:
    if sys.stdout.isatty():
        text = json.dumps(reply, ensure_ascii=False, indent=2)
    else:
        text = json.dumps(reply, ensure_ascii=False, separators=(",", ":"))
    sys.stdout.buffer.write(safe_json(text) + b"\n")
    sys.stdout.flush()


def say(text: str = "", err: bool = False) -> None:
    click.echo(printable(text), err=err)


def wants_json() -> bool:
    return bool(click.get_current_context().meta["json"])


def answer(reply: T, as_text: Callable[[T], object]) -> None:
    if wants_json():
        print_json(reply)
    else:
        as_text(reply)


class JsonOrTextCommand(click.Command):
    """A command that settles whether it prints JSON or text, and reports its failures in the same form."""

    def __init__(self, *args: Any, speaks: Speaks, sections: HelpSections, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.speaks = speaks
        self.sections = sections
        as_json = click.Option(
            ["--json"],
            is_flag=True,
            expose_value=False,
            hidden=speaks == "json",
            help="Print JSON.",
        )
        self.params += [as_json, directory_option()]

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        options = [param for param in self.get_params(ctx) if isinstance(param, click.Option)]
        rows = {option.opts[0]: option.get_help_record(ctx) for option in options}
        sections = {title: [rows.pop(flag) for flag in flags] for title, flags in self.sections.items()}
        sections["Options"] = list(rows.values())
        for title, section in sections.items():
            with formatter.section(title):
                formatter.write_dl([row for row in section if row])

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        piped = self.speaks == "json when piped" and not sys.stdout.isatty()
        ctx.meta["json"] = self.speaks == "json" or piped or "--json" in args
        try:
            return super().parse_args(ctx, args)
        except click.UsageError as error:
            _exit_misused_as_json(ctx, error)
            raise

    def invoke(self, ctx: click.Context) -> None:
        form = ctx.params.get("form")
        if form:
            ctx.meta["json"] = form == "json"
        try:
            super().invoke(ctx)
        except click.UsageError as error:
            _exit_misused_as_json(ctx, error)
            raise
        except LoopError as error:
            _exit_failed(ctx, str(error))
        except BrokenPipeError:
            raise
        except OSError as error:
            file = error.filename or "a file"
            _exit_failed(ctx, f"{error.strerror}: {file}. Mend that and run this again; nothing is lost.")
        except KeyboardInterrupt:
            _exit_failed(ctx, "Interrupted. Nothing is lost: run the command again to go on.")


def _exit_misused_as_json(ctx: click.Context, error: click.UsageError) -> None:
    """In text, click reports the error itself."""
    if ctx.meta["json"]:
        print_json({"error": f"{error.format_message()} See `{ctx.command_path} --help`."})
        ctx.exit(2)


def _exit_failed(ctx: click.Context, message: str) -> None:
    if ctx.meta["json"]:
        print_json({"error": message})
    else:
        say(f"Error: {message}", err=True)
    ctx.exit(1)


def command(
    name: str, speaks: Speaks = "text", sections: HelpSections | None = None
) -> Callable[[Callable[..., None]], JsonOrTextCommand]:
    return click.command(name, cls=JsonOrTextCommand, speaks=speaks, sections=sections or {})


def missing_extra(extra: str) -> LoopError:
    return LoopError(
        f'This needs the `{extra}` extra. In a clone of geneseed-loop: `pipx install --force ".[mcp,web]"`.'
    )
