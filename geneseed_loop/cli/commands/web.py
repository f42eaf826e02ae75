"""`loop web`: the console, in this terminal or in the background."""

import threading
import webbrowser
from importlib.util import find_spec

import click

from geneseed_loop.cli.base import answer, command, missing_extra, say
from geneseed_loop.console.service import DEFAULT_PORT, Record, Service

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
    record = service.start(port)
    _tell(record)
    if action != "restart" and not no_browser:  # the tabs that are open go on by themselves
        webbrowser.open(record.url)


def _serve_here(port: int | None, no_browser: bool) -> None:
    from geneseed_loop.console.server import serve

    def announce(record: Record) -> None:
        _tell(record, ended_by="Ctrl-C")
        if not no_browser:
            threading.Thread(target=webbrowser.open, args=(record.url,), daemon=True).start()

    serve(port, announce)


def _tell(record: Record | None, ended_by: str = "`loop web stop`") -> None:
    if record is None:
        answer({"running": False}, lambda _: say(NOT_RUNNING))
        click.get_current_context().exit(1)
    reply = {"running": True, "url": record.url, "pid": record.pid}
    answer(reply, lambda _: say(f"The console is at {record.url}\n{ended_by} ends it."))
