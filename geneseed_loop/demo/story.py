"""What the demo shows, from the bug through a night and its morning to the closed loop."""

from __future__ import annotations

import shlex
import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

from geneseed_loop import protocol
from geneseed_loop.demo import stand_in
from geneseed_loop.engine.errors import LoopError
from geneseed_loop.loop import Loop
from geneseed_loop.review.view import LoopView
from geneseed_loop.runner.events import Tell
from geneseed_loop.runner.profiles import Choice
from geneseed_loop.runner.runner import Runner

if TYPE_CHECKING:
    import git

REQUIREMENT = "An order for $19.99 is charged 1998 cents. Totals must keep every cent."
OPENING = "A script stands in for the agent and for you. The bug, the tests, git and the engine are real."
MORNING = "The morning: the work is all done, and two verdicts land it. No agent is called, and no test is run again."
NARRATOR = "cyan"
PLAIN = ""


class Display(NamedTuple):
    line: Callable[[str, str], None]  # a text and its style
    tell: Tell
    show_wait: Callable[[LoopView], None] | None
    show_outcome: Callable[[protocol.Reply], None]


def play(repository: git.Repo, display: Display) -> protocol.Log:
    root = repository.working_dir
    display.line(OPENING, NARRATOR)
    display.line(f"The bug: {REQUIREMENT}\n", PLAIN)
    test = shlex.join([sys.executable, "-m", "unittest"])
    Loop.init(root, title="Lost cent", requirement=REQUIREMENT, graph="bugfix", checks={"test": test})

    script = shlex.join([sys.executable, "-I", stand_in.__file__])
    # The agent and the project are our own, and the demo must work on any machine.
    runner = Runner(root, Choice(command=script), tell=display.tell, sandbox=False)
    display.line("The night: $ loop run", NARRATOR)
    report = runner.run()
    if report["outcome"] != "waiting":
        raise LoopError(f"The demo took a wrong turn. {report['reason']}.")

    loop = Loop(root)
    display.line(f"\n{MORNING}", NARRATOR)
    while loop.status()["awaiting"]:
        display.line("\n$ loop decide", NARRATOR)
        if display.show_wait:
            display.show_wait(loop.view())
        display.line("Verdict: ok", NARRATOR)
        display.show_outcome(loop.decide("ok"))

    loop.close()
    display.line("\n$ loop close && git log --reverse main..", NARRATOR)
    history = repository.git.log("main..", reverse=True, format="%h %s%n%w(0,8,8)%b")
    display.line(history.rstrip() + "\n", PLAIN)
    return loop.log()
