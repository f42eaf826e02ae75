"""`demo`: a real bug, a real test suite and the real engine, with a script in the agent's place."""

import os
import shlex
import shutil
import sys
import tempfile
from pathlib import Path

import click

from geneseed_loop.cli import terminal
from geneseed_loop.cli.base import answer, command, wants_json
from geneseed_loop.cli.progress import Progress
from geneseed_loop.demo import stand_in
from geneseed_loop.engine.errors import LoopError
from geneseed_loop.git.command import Git
from geneseed_loop.loop import Loop
from geneseed_loop.runner.runner import Runner
from geneseed_loop.untyped import Reply

REQUIREMENT = "An order for $19.99 is charged 1998 cents. Totals must keep every cent."


@command("demo")
@click.option("--keep", is_flag=True, help="Leave the repository to explore.")
def demo_command(keep: bool) -> None:
    scratch = tempfile.mkdtemp(prefix="loop-demo-")
    # The user's own git configuration, bricks and list of loops stay out of it.
    for name in [name for name in os.environ if name.startswith("GIT_")]:
        del os.environ[name]
    os.environ.update(XDG_CONFIG_HOME=scratch, XDG_STATE_HOME=scratch, GIT_CONFIG_NOSYSTEM="1")
    os.environ["GIT_CONFIG_GLOBAL"] = os.devnull
    progress = Progress(quiet=wants_json())
    try:
        log = _play(_repository(Path(scratch, "shop")), progress)
    finally:
        if not keep:
            shutil.rmtree(scratch)
    kept = f"{scratch}/shop" if keep else None
    closing = f"Kept: cd {shlex.quote(kept)} && loop log" if kept else "`loop demo --keep` leaves the repository."
    answer({**log, "kept": kept}, lambda _: progress.line(closing))


def _repository(root: Path) -> Git:
    root.mkdir()
    for name, text in stand_in.PROJECT.items():
        (root / name).write_text(text)
    git = Git(str(root))
    git("init", "-q", "-b", "main")
    git("config", "user.name", "Demo")
    git("config", "user.email", "demo@example.invalid")
    git("add", "-A")
    git("commit", "-q", "-m", "Add the shop")
    return git


def _play(git: Git, progress: Progress) -> Reply:
    progress.line(
        "A script stands in for the agent and for you. The bug, the tests, git and the engine are real.",
        "cyan",
    )
    progress.line(f"The bug: {REQUIREMENT}\n")
    checks = {"test": shlex.join([sys.executable, "-m", "unittest"])}
    Loop.init(git.root, title="Lost cent", requirement=REQUIREMENT, graph="bugfix", checks=checks)
    loop = Loop(git.root)
    runner = Runner(loop, agent_command=shlex.join([sys.executable, "-I", stand_in.__file__]), tell=progress.tell)
    if (report := runner.run())["outcome"] != "waiting":
        raise LoopError(f"The demo took a wrong turn. {report['reason']}.")
    if not wants_json():
        progress.line("\nThe card said `logic`, but the diff does more. This is what `loop decide` shows:\n", "cyan")
        terminal.show(terminal.waiting(loop.status()), *terminal.diff(loop.view().waiting_patch()))
    progress.line("$ loop decide --verdict ok", "cyan")
    progress.tell({"event": "engine", **loop.decide("ok")})
    runner.run()
    loop.close()
    progress.line("\n$ loop close && git log --reverse main..", "cyan")
    progress.line(git("log", "--reverse", "--format=%h %s%n%w(0,8,8)%b", "main..").rstrip() + "\n")
    return loop.log()
