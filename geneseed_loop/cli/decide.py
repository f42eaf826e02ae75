"""`decide`: a person's verdict, from flags or after a look at what waits."""

import os
import sys
from collections.abc import Iterator
from itertools import chain

import click

from geneseed_loop.cli import options
from geneseed_loop.cli.base import answer, command, say
from geneseed_loop.cli.steer import say_next
from geneseed_loop.engine.events import VERDICTS
from geneseed_loop.engine.standing import out_of_order
from geneseed_loop.loop import Loop
from geneseed_loop.untyped import Reply


def at_terminal() -> bool:
    return sys.stdin is not None and sys.stdin.isatty() and sys.stdout.isatty()


@command("decide", "json when piped")
@click.option(
    "--verdict",
    metavar="ok|no|amend",
    shell_complete=options.among(VERDICTS),
    help="Answer without a prompt.",
)
@click.option("--note", default="", help="For the agent; `amend` needs one.")
@click.option("--wait", metavar="ID", help="Refuse unless this is still the wait's id.")
@click.option("--no-verify", is_flag=True, help="After a refused commit: skip the hooks for it.")
@options.advance
def decide_command(verdict: str | None, note: str, wait: str | None, no_verify: bool, advance: bool) -> None:
    """Give a verdict. With no flags, on a terminal, it shows what waits and asks."""
    loop = Loop()
    if verdict is not None:
        reply = loop.decide(
            verdict,
            note,
            wait=wait,
            via="terminal" if at_terminal() else "script",
            no_verify=no_verify,
            advance=advance,
        )
        answer(reply, lambda reply: _tell(loop, reply))
    elif note or wait or no_verify or advance or not at_terminal():
        loop.view()
        raise click.UsageError("Give --verdict ok, no or amend. With no flags, on a terminal, it asks.")
    else:
        while ask(loop) and loop.status()["awaiting"]:
            pass


def _tell(loop: Loop, reply: Reply) -> None:
    if "committed" in reply:
        say(f"Committed {reply['committed'][:8]}.")
    if "setAside" in reply:
        say(f"The work is saved under {reply['setAside']}.")
    say_next(loop)


def ask(loop: Loop) -> bool:
    """Show what waits and take a verdict. False if the person leaves it for later."""
    from rich.text import Text

    from geneseed_loop.cli import terminal

    store = loop.view()
    status = store.status()
    if not (wait := status["awaiting"]):
        raise out_of_order(store.state)
    screen = terminal.console()

    def pages() -> Iterator[str]:
        for part in chain([terminal.heading(status), terminal.waiting(status)], terminal.diff(store.waiting_patch())):
            with screen.capture() as captured:
                screen.print(part, soft_wrap=isinstance(part, Text))
            yield captured.get()

    os.environ.setdefault("LESS", "-FRX")
    click.echo_via_pager(pages(), color=True)
    choices = {**wait["verdicts"], "later": "leave it waiting"}
    terminal.show(terminal.plain(f"Waiting: {wait['reason']}", "bold yellow"))
    terminal.show(terminal.fields(*((verdict, terminal.plain(meaning)) for verdict, meaning in choices.items())))
    verdict = click.prompt("Verdict", type=click.Choice(list(choices), case_sensitive=False))
    if verdict == "later":
        return False
    note = (
        click.prompt("Note") if verdict == "amend" else click.prompt("Note (optional)", default="", show_default=False)
    )
    _tell(loop, loop.decide(verdict, note, wait=wait["id"], via="terminal"))
    return True
