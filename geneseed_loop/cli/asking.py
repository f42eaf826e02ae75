"""Asking a person at a terminal for a verdict."""

from __future__ import annotations

import os
import select
import sys
from collections.abc import Callable, Iterator
from itertools import chain
from typing import TYPE_CHECKING, NamedTuple

import click

from geneseed_loop.cli.base import say
from geneseed_loop.engine.standing import out_of_order
from geneseed_loop.loop import Loop

if TYPE_CHECKING:
    from geneseed_loop.protocol import Awaiting, LoopStatus, Reply
    from geneseed_loop.review.patch import Patch

LOOK_SECONDS = 0.2


def at_terminal() -> bool:
    return sys.stdin is not None and sys.stdin.isatty() and sys.stdout.isatty()


def ask(loop: Loop, is_over: Callable[[], bool] = lambda: False) -> bool:
    """Show what waits and take a verdict. False if the person leaves it for later."""
    view = loop.view()
    status = view.status()
    wait = status["awaiting"]
    if not wait:
        raise out_of_order(view.state)
    os.environ.setdefault("LESS", "-FRX")
    click.echo_via_pager(_pages(status, view.waiting_patch()), color=True)
    prompt = Prompt(lambda: is_over() or view.has_moved_on())
    try:
        verdict = _ask_verdict(wait, prompt)
        if verdict == "later":
            return False
        note = _ask_note(verdict, prompt)
    except Withdrawn:
        if not is_over():
            say("\nThis wait has been answered elsewhere.")
        return True
    say_outcome(loop.decide(verdict, note, wait=wait["id"], via="terminal"))
    return True


def say_outcome(reply: Reply) -> None:
    if "committed" in reply:
        say(f"Committed {reply['committed'][:8]}.")
    for commit in reply.get("landed", ()):
        say(f"Committed {commit[:8]}, which was done ahead.")
    if "setAside" in reply:
        say(f"The work is saved under {reply['setAside']}.")
    if "setAsideAhead" in reply:
        say(f"What was done ahead is saved under {reply['setAsideAhead']}.")
    if "pushError" in reply:
        say(f"The push failed: {reply['pushError']}")


def _pages(status: LoopStatus, patch: Patch) -> Iterator[str]:
    from rich.text import Text

    from geneseed_loop.cli import terminal

    screen = terminal.console()
    summary = [terminal.heading(status), terminal.waiting(status)]
    for part in chain(summary, terminal.diff(patch)):
        with screen.capture() as captured:
            screen.print(part, soft_wrap=isinstance(part, Text))
        yield captured.get()


def _ask_verdict(wait: Awaiting, prompt: Prompt) -> str:
    from geneseed_loop.cli.terminal import fields, place_of, plain, show

    choices = {**wait["verdicts"], "later": "leave it waiting"}
    rows = [(verdict, plain(meaning)) for verdict, meaning in choices.items()]
    show(plain(f"Waiting: {place_of(wait)}{wait['reason']}", "bold yellow"))
    show(fields(rows))
    while True:
        verdict = prompt.line(f"Verdict ({', '.join(choices)})").lower()
        if verdict in choices:
            return verdict


def _ask_note(verdict: str, prompt: Prompt) -> str:
    if verdict != "amend":
        return prompt.line("Note (optional)")
    note = ""
    while not note:
        note = prompt.line("Note")
    return note


class Withdrawn(Exception):
    pass


class Prompt(NamedTuple):
    """Unlike click's, it can end before anything is typed."""

    is_withdrawn: Callable[[], bool]

    def line(self, question: str) -> str:
        click.echo(f"{question}: ", nl=False)
        while not select.select([sys.stdin], [], [], LOOK_SECONDS)[0]:
            if self.is_withdrawn():
                raise Withdrawn
        typed = sys.stdin.readline()
        if not typed:
            raise click.Abort
        return typed.strip()
