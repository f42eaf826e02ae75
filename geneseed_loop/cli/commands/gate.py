"""`loop gate`: what the gate makes of a shell command."""

import click

from geneseed_loop.cli.base import command, print_json
from geneseed_loop.gate import gate
from geneseed_loop.protocol import GateOpinion


@command("gate", "json")
@click.option("--command", "line", required=True, help="The shell command that an agent wants to run.")
def gate_command(line: str) -> None:
    opinion = gate.judge(line, ".")
    print_json(GateOpinion(decision=opinion.decision, reason=opinion.reason))
