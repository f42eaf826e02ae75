"""`loop web`: the console, in this terminal or in the background."""

import threading
import webbrowser
from importlib.util import find_spec

import click

from geneseed_loop.cli.base import answer, command, missing_extra, say
from geneseed_loop.console.service import DEFAULT_PORT, Address, Service

STOPPED = "The console has ended."
NOT_RUNNING = "The console is not running. `loop web start` starts it."


@command("web")
@click.argument("action", required=False, type=click.Choice(["start", "stop", "status", "restart"]))
@click.option("--port", type=click.IntRange(0, 65535), help=f"By default the last one, and at first {DEFAULT_PORT}.")
@click.option("--no-browser", is_flag=True, help="Only print the address.")
def web_command(action: str | None, port: int | None, no_browser: bool) -> None:
    """Your loops in a browser. With `start` the console runs in the background; with no action, until Ctrl-C."""
    service = Service()
    if action == "status":
        _tell(service.running())
        return
    if action == "stop":
        stopped = service.stop()
        answer({"running": False, "stopped": stopped}, lambda _: say(STOPPED if stopped else NOT_RUNNING))
        return
    if find_spec("flask") is None:
        raise missing_extra("web")
    if action == "restart":
        service.stop()
    if action is None and not service.running(port):
        _serve_here(port, no_browser)
        return
    address = service.start(port)
    _tell(address)
    if action != "restart" and not no_browser:  # the tabs that are open go on by themselves
        webbrowser.open(address.url)


def _serve_here(port: int | None, no_browser: bool) -> None:
    from geneseed_loop.console.server import serve

    def announce(address: Address) -> None:
        _tell(address, ended_by="Ctrl-C")
        if not no_browser:
            threading.Thread(target=webbrowser.open, args=(address.url,), daemon=True).start()

    serve(port, announce)


def _tell(address: Address | None, ended_by: str = "`loop web stop`") -> None:
    if address is None:
        answer({"running": False}, lambda _: say(NOT_RUNNING))
        click.get_current_context().exit(1)
    reply = {"running": True, "url": address.url, "pid": address.pid}
    answer(reply, lambda _: say(f"The console is at {address.url}\n{ended_by} ends it."))
