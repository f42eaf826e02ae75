"""The `loop` command. A subcommand's module loads only when it is called."""

import sys

import click

from geneseed_loop.cli.base import directory_option

# By who uses them: each command's module, what it does, and an example.
SECTIONS = {
    "To start": {
        "demo": ("demo", "Watch a whole loop, with no agent, key or network", "--keep"),
        "setup": ("hosts", "Install the skills, hooks and MCP entry in your agents", "--dry-run"),
        "doctor": ("hosts", "Check that everything is in place", ""),
        "run": ("run", "Work a requirement unattended", 'bugfix "Totals are off by a cent"'),
        "init": ("steer", "Start a loop for an agent to walk", "--graph bugfix --title T --requirement R"),
    },
    "For a person": {
        "status": ("views", "Where the loop stands, and what to do next", ""),
        "decide": (
            "decide",
            "See what waits, and give a verdict",
            '--verdict amend --note "Keep the old name"',
        ),
        "log": ("views", "Each iteration, and what to review", "--format markdown"),
        "list": ("views", "All your loops, waiting ones first", ""),
        "web": ("hosts", "The same in a browser", "--port 4747"),
        "stop": ("steer", "Stop the loop", ""),
        "resume": ("steer", "Go on from a stop, or in a clone", "--extend 5"),
        "rewind": ("steer", "Set aside everything after an iteration", "2"),
        "repair": ("steer", "Restore a damaged LOOP.md", ""),
        "close": ("steer", "Remove LOOP.md, and name the branch to merge", ""),
    },
    "For an agent": {
        "next": ("agent", "Get the step to do", "--advance"),
        "record": ("agent", "Report a step's outcome", "--step 3-apply --outcome pass --advance"),
        "score": ("agent", "Score a card, the diff or a range", "--diff"),
        "gate": ("hosts", "Judge a shell command", '--command "git push"'),
        "mcp": ("hosts", "Serve these as MCP tools on stdio", ""),
    },
    "For authors and CI": {
        "check": ("author", "Validate bricks, templates and settings", "--format github"),
        "audit": ("author", "Prove a branch's trailers from git alone", "main..loop/fix-totals"),
        "show": ("author", "Print a brick, or draw a template", "bugfix --format mermaid"),
        "new": ("author", "Write a brick or a template to start from", "template my-fix --from bugfix"),
        "schema": ("author", "Print a JSON Schema for editors", "template"),
    },
}
COMMANDS = {name: entry for section in SECTIONS.values() for name, entry in section.items()}


class Root(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            if ctx.resilient_parsing:
                return None
            from geneseed_loop.engine.errors import did_you_mean

            ctx.fail(f"There is no command `{cmd_name}`; {did_you_mean(cmd_name, list(COMMANDS))}")
        module, summary, example = COMMANDS[cmd_name]
        __import__(name := f"geneseed_loop.cli.{module}")
        command: click.Command = getattr(sys.modules[name], f"{cmd_name}_command")
        command.short_help, command.help = summary, command.help or f"{summary}."
        command.epilog = f"Example: loop {cmd_name} {example}"
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, commands in SECTIONS.items():
            with formatter.section(title):
                for name, (_, summary, example) in commands.items():
                    formatter.write(f"  {name:8}{summary}\n{'':12}{f'loop {name} {example}'.rstrip()}\n")


@click.group(cls=Root, params=[directory_option()], context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="geneseed-loop")
def root() -> None:
    """Leave a coding agent alone with a task, and come back to a branch you can trust."""
