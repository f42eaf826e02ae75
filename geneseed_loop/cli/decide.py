"""Asking a person at a terminal for a verdict."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterator
from itertools import chain
from typing import TYPE_CHECKING

import click

from geneseed_loop.cli.base import say
from geneseed_loop.cli.hint import say_next
from geneseed_loop.engine.standing import out_of_order
from geneseed_loop.loop import Loop

if TYPE_CHECKING:
    from geneseed_loop.protocol import Awaiting, LoopStatus, Reply
    from geneseed_loop.review.patch import Patch


def at_terminal() -> bool:
    return sys.stdin is not None and sys.stdin.isatty() and sys.stdout.isatty()


def ask(loop: Loop) -> bool:
    """Show what waits and take a verdict. False if the person leaves it for later."""
    view = loop.view()
    status = view.status()
    wait = status["awaiting"]
    if not wait:
        raise out_of_order(view.state)
    os.environ.setdefault("LESS", "-FRX")
    click.echo_via_pager(_pages(status, view.waiting_patch()), color=True)
    verdict = _ask_verdict(wait)
    if verdict == "later":
        return False
    note = _ask_note(verdict)
    reply = loop.decide(verdict, note, wait=wait["id"], via="terminal")
    say_outcome(loop, reply)
    return True


def say_outcome(loop: Loop, reply: Reply) -> None:
    if "committed" in reply:
        say(f"Committed {reply['committed'][:8]}.")
    if "setAside" in reply:
        say(f"The work is saved under {reply['setAside']}.")
    say_next(loop)


def _pages(status: LoopStatus, patch: Patch) -> Iterator[str]:
    from rich.text import Text

    from geneseed_loop.cli import terminal

    screen = terminal.console()
    summary = [terminal.heading(status), terminal.waiting(status)]
    for part in chain(summary, terminal.diff(patch)):
        with screen.capture() as captured:
            screen.print(part, soft_wrap=isinstance(part, Text))
        yield captured.get()


def _ask_verdict(wait: Awaiting) -> str:
    from geneseed_loop.cli.terminal import fields, plain, show

    choices = {**wait["verdicts"], "later": "leave it waiting"}
    rows = [(verdict, plain(meaning)) for verdict, meaning in choices.items()]
    show(plain(f"Waiting: {wait['reason']}", "bold yellow"))
    show(fields(rows))
    return str(click.prompt("Verdict", type=click.Choice(list(choices), case_sensitive=False)))


def _ask_note(verdict: str) -> str:
    if verdict == "amend":
        return str(click.prompt("Note"))
    return str(click.prompt("Note (optional)", default="", show_default=False))
