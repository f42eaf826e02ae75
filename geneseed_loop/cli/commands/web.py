"""`loop web`: the console."""

from importlib.util import find_spec

import click

from geneseed_loop.cli.base import answer, command, missing_extra, say


@command("web")
@click.option("--port", type=click.IntRange(0, 65535), default=4747, show_default=True)
@click.option("--no-browser", is_flag=True, help="Only print the address.")
def web_command(port: int, no_browser: bool) -> None:
    if find_spec("flask") is None:
        raise missing_extra("web")
    from geneseed_loop.console.server import serve

    serve(port, _announce, open_browser=not no_browser)


def _announce(url: str) -> None:
    answer({"url": url}, lambda _: say(f"The console is at {url}\nCtrl-C ends it."))
