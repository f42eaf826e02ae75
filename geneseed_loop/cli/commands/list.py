"""`loop list`: every open loop of this user."""

import os
import shlex

from rich.text import Text

from geneseed_loop.cli import terminal
from geneseed_loop.cli.base import answer, command
from geneseed_loop.engine.text import clip, one_line
from geneseed_loop.loop import Loop
from geneseed_loop.protocol import Listed
from geneseed_loop.review import spending
from geneseed_loop.review.status import tag

INDENT = " " * 10


@command("list")
def list_command() -> None:
    loops = Loop.all()
    answer({"loops": loops}, lambda _: _show_loops(loops))


def _show_loops(loops: list[Listed]) -> None:
    text = Text()
    for loop in loops:
        word = tag(loop)
        title = one_line(loop["title"], 68)
        where = clip(one_line(loop["where"]), 70)
        worktree = one_line(_as_typed(loop["worktree"]), 4096)
        text.append(word.ljust(len(INDENT)), terminal.STYLES[word])
        text.append(f"{title}\n", "bold")
        text.append(f"{INDENT}{where}\n")
        for line in filter(None, (loop["doing"], spending.in_words(loop["spent"]))):
            text.append(f"{INDENT}{one_line(line)}\n")
        text.append(f"{INDENT}{worktree}\n", "dim")
    if not loops:
        text.append("No loops are open. `loop run` or `loop init` starts one.\n")
    terminal.console().print(text, end="", soft_wrap=True)


def _as_typed(path: str) -> str:
    """As one would type it in a shell."""
    home = os.path.expanduser("~/")
    if path.startswith(home):
        return "~/" + shlex.quote(path.removeprefix(home))
    return shlex.quote(path)
