"""The commands that connect `loop` with agents and browsers."""

from importlib.util import find_spec

import click

from geneseed_loop.cli.base import answer, command, missing_extra, print_json, say
from geneseed_loop.engine.replies import Reply
from geneseed_loop.hosts.layout import NAMES

hosts_option = click.option(
    "--host", "hosts", multiple=True, type=click.Choice(NAMES), help="By default, all that are installed."
)


@command("gate", "json")
@click.option("--command", "line", required=True, help="The shell command that an agent wants to run.")
def gate_command(line: str) -> None:
    from geneseed_loop.gate import gate

    print_json(gate.judge(line, ".")._asdict())


@command("setup")
@hosts_option
@click.option("--project", is_flag=True, help="Write files for a team to commit, not your own.")
@click.option("--dry-run", is_flag=True, help="Only say what would change.")
@click.option("--remove", is_flag=True, help="Take out what setup put in.")
def setup_command(hosts: tuple[str, ...], project: bool, dry_run: bool, remove: bool) -> None:
    from geneseed_loop.setup.install import setup

    def as_text(reply: Reply) -> None:
        for change in reply["changes"]:
            say(f"{'Would ' + change['action'] if dry_run else change['action'].title() + 'd'} {change['file']}")
        say("\n".join(([] if reply["changes"] else ["Nothing to change."]) + reply["notes"]))

    answer(setup(hosts, project, dry_run, remove), as_text)


@command("doctor")
@hosts_option
def doctor_command(hosts: tuple[str, ...]) -> None:
    from geneseed_loop.setup.doctor import examine

    def as_text(reply: Reply) -> None:
        for check in reply["checks"]:
            say(f"{'ok' if check['ok'] else 'FAIL':6}{check['name']}: {check['detail']}")
            if check["remedy"]:
                say(f"{'':6}→ {check['remedy']}")

    checks = [check._asdict() for check in examine(hosts)]
    ok = all(check["ok"] for check in checks)
    answer({"ok": ok, "checks": checks}, as_text)
    click.get_current_context().exit(not ok)


@command("mcp")
def mcp_command() -> None:
    if find_spec("mcp") is None:
        raise missing_extra("mcp")
    from geneseed_loop.mcp import server

    server.run()


@command("web")
@click.option("--port", type=click.IntRange(0, 65535), default=4747, show_default=True)
@click.option("--no-browser", is_flag=True, help="Only print the address.")
def web_command(port: int, no_browser: bool) -> None:
    if find_spec("flask") is None:
        raise missing_extra("web")
    from geneseed_loop.console.server import serve

    def announce(url: str) -> None:
        answer({"url": url}, lambda _: say(f"The console is at {url}\nCtrl-C ends it."))

    serve(port, announce, open_browser=not no_browser)
