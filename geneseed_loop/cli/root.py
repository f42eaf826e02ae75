"""The `loop` command. A subcommand's module loads only when it is called."""

import sys

import click

from geneseed_loop.cli.base import directory_option
from geneseed_loop.engine.errors import did_you_mean

# By when they are used: what each command does, and an example.
SECTIONS = {
    "To start": {
        "demo": ("Play a whole loop, with no agent, key or network", "--keep"),
        "setup": ("Install the skills, hooks and MCP entry in your agents", "--dry-run"),
        "doctor": ("Check that everything is in place", ""),
        "run": ("Have an agent work a task, or a file of tasks, unattended", 'bugfix "Totals are off by a cent"'),
    },
    "While it runs": {
        "list": ("All your loops, waiting ones first", ""),
        "status": ("Where the loop stands, and what to do next", ""),
        "watch": ("Follow what the agents and checks are doing", ""),
        "note": ("Tell the agent something, from its next step on", '"Leave the parser alone"'),
        "preset": ("Trust the loop less, or more", "prudent"),
        "stop": ("Stop the loop", ""),
    },
    "When you come back": {
        "decide": ("See what waits, and give a verdict", '--verdict amend --note "Keep the old name"'),
        "web": ("Verdicts and reports in a browser", "start"),
        "log": ("The report: what was done, what was not, and the evidence", "--format markdown"),
        "resume": ("Go on from a stop, or with a round of review", '--note "Also round refunds"'),
        "sync": ("Merge the base branch into the loop, and test the result", ""),
        "ship": ("Write a branch for review, and its pull request", "--pr"),
        "close": ("End the loop without shipping it, and remove LOOP.md", ""),
        "clean": ("Remove the worktrees of closed or merged loops", "--dry-run"),
        "rewind": ("Set aside everything after an iteration", "2"),
        "repair": ("Restore a damaged LOOP.md", ""),
    },
    "For an agent": {
        "init": ("Start a loop to work step by step", "--graph bugfix --title T --requirement R"),
        "next": ("Get the step to do", "--advance"),
        "record": ("Report a step's outcome", "--step 3-apply --outcome pass --advance"),
        "score": ("Score a card, the diff or a range", "--diff"),
        "gate": ("Say whether a shell command needs a person", '--command "git push"'),
        "mcp": ("Serve the agent's commands as MCP tools on stdio", ""),
    },
    "For authors and CI": {
        "check": ("Validate bricks, templates, settings and task files", "--format github"),
        "audit": ("Prove a branch's trailers from git alone", "main..loop/fix-totals"),
        "tasks": ("Which tasks of a file are done, and which are ready", "tasks.yaml"),
        "show": ("Print a brick, or draw a template", "bugfix --format mermaid"),
        "new": ("Write a brick or a template to start from", "template my-fix --from bugfix"),
        "bundle": ("Share bricks, templates and rules between repositories", "add ../team-loops@v1"),
        "schema": ("Print a JSON Schema for editors", "template"),
    },
}
COMMANDS = {name: entry for section in SECTIONS.values() for name, entry in section.items()}


class Root(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name in COMMANDS:
            return _load(cmd_name)
        if ctx.resilient_parsing:
            return None
        hint = did_you_mean(cmd_name, list(COMMANDS))
        raise click.UsageError(f"There is no command `{cmd_name}`; {hint}", ctx)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, commands in SECTIONS.items():
            with formatter.section(title):
                for name, (summary, _example) in commands.items():
                    formatter.write(f"  {name:8}{summary}\n")
        formatter.write("\n`loop COMMAND --help` has the command's flags and an example.\n")


def _load(name: str) -> click.Command:
    module = f"geneseed_loop.cli.commands.{name}"
    __import__(module)
    command: click.Command = getattr(sys.modules[module], f"{name}_command")
    summary, example = COMMANDS[name]
    command.short_help = summary
    command.help = command.help or f"{summary}."
    command.epilog = f"Example: loop {name} {example}"
    return command


@click.group(cls=Root, params=[directory_option()], context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="geneseed-loop")
def root() -> None:
    """Leave a coding agent alone with a task, and come back to a branch you can trust."""
