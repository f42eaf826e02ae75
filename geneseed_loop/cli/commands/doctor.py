"""`loop doctor`: whether everything is in place."""

import click

from geneseed_loop.cli import options
from geneseed_loop.cli.base import answer, command, say
from geneseed_loop.protocol import Doctor
from geneseed_loop.setup.doctor import examine


@command("doctor")
@options.hosts
@click.option("--run", is_flag=True, help="Also prepare a scratch worktree, and run each check in it.")
@click.option("--no-sandbox", is_flag=True, help="As for `loop run --no-sandbox`.")
def doctor_command(names: tuple[str, ...], run: bool, no_sandbox: bool) -> None:
    reply = examine(names, run, in_sandbox=not no_sandbox)
    answer(reply, _say_doctor)
    if not reply["ok"]:
        click.get_current_context().exit(1)


def _say_doctor(reply: Doctor) -> None:
    for check in reply["checks"]:
        mark = "ok" if check["ok"] else "FAIL"
        say(f"{mark:6}{check['name']}: {check['detail']}")
        if check["remedy"]:
            say(f"{'':6}→ {check['remedy']}")
