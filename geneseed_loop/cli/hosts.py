"""The commands that connect `loop` with agents and browsers."""

from functools import partial
from importlib.util import find_spec

import click

from geneseed_loop import hosts
from geneseed_loop.cli.base import answer, command, missing_extra, print_json, say
from geneseed_loop.protocol import Doctor, GateOpinion, Setup

hosts_option = click.option(
    "--host", "names", multiple=True, type=click.Choice(hosts.names()), help="By default, all that are installed."
)


@command("gate", "json")
@click.option("--command", "line", required=True, help="The shell command that an agent wants to run.")
def gate_command(line: str) -> None:
    from geneseed_loop.gate import gate

    opinion = gate.judge(line, ".")
    print_json(GateOpinion(decision=opinion.decision, reason=opinion.reason))


@command("setup")
@hosts_option
@click.option("--project", is_flag=True, help="Write files for a team to commit, not your own.")
@click.option("--dry-run", is_flag=True, help="Only say what would change.")
@click.option("--remove", is_flag=True, help="Take out what setup put in.")
def setup_command(names: tuple[str, ...], project: bool, dry_run: bool, remove: bool) -> None:
    from geneseed_loop.setup.install import setup

    reply = setup(names, for_project=project, dry_run=dry_run, remove=remove)
    answer(reply, partial(_say_setup, dry_run=dry_run))


def _say_setup(reply: Setup, dry_run: bool) -> None:
    for change in reply["changes"]:
        if dry_run:
            say(f"Would {change['action']} {change['file']}")
        else:
            say(f"{change['action'].title()}d {change['file']}")
    if not reply["changes"]:
        say("Nothing to change.")
    for note in reply["notes"]:
        say(note)


@command("doctor")
@hosts_option
def doctor_command(names: tuple[str, ...]) -> None:
    from geneseed_loop.setup.doctor import examine

    reply = examine(names)
    answer(reply, _say_doctor)
    if not reply["ok"]:
        click.get_current_context().exit(1)


def _say_doctor(reply: Doctor) -> None:
    for check in reply["checks"]:
        mark = "ok" if check["ok"] else "FAIL"
        say(f"{mark:6}{check['name']}: {check['detail']}")
        if check["remedy"]:
            say(f"{'':6}→ {check['remedy']}")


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
