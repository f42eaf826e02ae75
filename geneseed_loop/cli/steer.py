"""Starting, stopping and ending a loop."""

import shlex

import click

from geneseed_loop.cli import options
from geneseed_loop.cli.base import answer, command, say
from geneseed_loop.engine.text import first_few
from geneseed_loop.loop import Loop
from geneseed_loop.untyped import Reply


def say_next(loop: Loop) -> None:
    status = loop.status()
    command = "`loop run`, or tell your agent to go on" if status["status"] == "running" else f"`{status['next']}`"
    say(f"{status['where']}. Next: {command}.")


@command("init", "json when piped")
@click.option("--title", required=True, help="A few words; they name the branch.")
@click.option("--requirement", required=True, help="What is to be done, in full.")
@click.option(
    "--graph",
    required=True,
    metavar="NAME|FILE",
    shell_complete=options.catalogued("template"),
    help="The template.",
)
@options.preset
@options.contracts
@options.checks
@click.option("--worktree", is_flag=True, help="Work in a new worktree beside this one.")
def init_command(
    title: str,
    requirement: str,
    graph: str,
    preset: str | None,
    contracts: list[str],
    test: str | None,
    others: tuple[str, ...],
    worktree: bool,
) -> None:
    def as_text(reply: Reply) -> None:
        say(f"Started {reply['graph']} on {reply['branch']}, trusting as {reply['preset']}.")
        for warning in reply["warnings"]:
            say(f"Note: {warning}")
        there = f"cd {shlex.quote(reply['worktree'])} && " if worktree else ""
        say(f"Next: `{there}loop run`, or have your agent call `loop next --advance`.")

    checks = options.checks_from(test, others)
    chosen = {"title": title, "requirement": requirement, "graph": graph}
    answer(Loop.init(**chosen, preset=preset, contracts=contracts, checks=checks, worktree=worktree), as_text)


@command("stop")
@click.option("--reason", default="", help="Why, for LOOP.md.")
def stop_command(reason: str) -> None:
    answer(Loop().stop(reason), lambda _: say_next(Loop()))


@command("resume")
@click.option("--extend", type=click.IntRange(0, 1000), default=0, metavar="N", help="Allow N more iterations.")
@options.checks
def resume_command(extend: int, test: str | None, others: tuple[str, ...]) -> None:
    """Go on from a stop with fresh budgets. --test and --check set a check's command at any time."""
    answer(Loop().resume(extend, options.checks_from(test, others)), lambda _: say_next(Loop()))


@command("rewind")
@click.argument("iteration", type=click.IntRange(0))
def rewind_command(iteration: int) -> None:
    def as_text(reply: Reply) -> None:
        if reply["setAside"]:
            say(f"What came after iteration {iteration} is saved under {reply['setAside']}.")
        if "warning" in reply:
            say(reply["warning"])
        say_next(Loop())

    answer(Loop().rewind(iteration), as_text)


@command("repair")
def repair_command() -> None:
    answer(
        Loop().repair(),
        lambda reply: say("LOOP.md is restored." if reply["repaired"] else "LOOP.md is intact."),
    )


@command("close")
@click.option("--no-verify", is_flag=True, help="Skip the repository's hooks for this commit.")
def close_command(no_verify: bool) -> None:
    def as_text(reply: Reply) -> None:
        summary, branch = reply["summary"], shlex.quote(reply["branch"])
        say("The loop is closed.")
        say("To review:" if summary["review"] else "Nothing is marked for review.")
        for item in summary["review"]:
            say(
                f"  iteration {item['iteration']}: {item['intent']}"
                + (f" ({item['score']})" if "score" in item else "")
            )
        if reply["uncommitted"]:
            say(f"Left uncommitted in the worktree: {first_few(reply['uncommitted'])}")
        if "unscored" in reply:
            say("The branch ends in commits that the loop never scored, so it is not pushed. `loop audit` names them.")
        if "pushError" in reply:
            say(f"The push failed: {reply['pushError']}")
        if not loop.view().in_own_worktree:
            say(f"To merge, switch to your own branch and run: git merge {branch}")
        else:
            # With no work left in it, all that can hold the worktree back is what its tests left behind.
            tidy = "" if reply["uncommitted"] else f" && git worktree remove --force {shlex.quote(loop.root)}"
            say(f"To merge, run in your own checkout: git merge {branch}{tidy}")

    loop = Loop()
    answer(loop.close(no_verify), as_text)
