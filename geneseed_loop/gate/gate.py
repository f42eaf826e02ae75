"""The git gate: what an agent may run on its own, and what a person must see first."""

import glob
import os
import re
import shlex
from collections.abc import Callable, Iterator
from typing import Literal, NamedTuple

from geneseed_loop.gate import git_rules, shell
from geneseed_loop.gate.git_rules import loop_at
from geneseed_loop.gate.hook import PERSONS, WORKING
from geneseed_loop.gate.shell import UNKNOWN, Command
from geneseed_loop.git.locate import BEGIN, LOOP_FILE, Checkout

WRITES_ALL = {
    ">",
    "rm",
    "unlink",
    "mv",
    "tee",
    "truncate",
    "touch",
    "chmod",
    "mkdir",
    "rmdir",
    "shred",
    "patch",
    "ed",
}
WRITES_LAST = {"cp", "ln", "install", "rsync"}
WRITES_IN_PLACE = {"sed", "perl", "ruby", "awk", "gawk", "yq"}


class Opinion(NamedTuple):
    decision: Literal["allow", "ask", "deny", "pass"]
    reason: str


PASS = Opinion("pass", "nothing here concerns a loop")


def judge(line: str, cwd: str, on_work: Callable[[str], None] = lambda folder: None) -> Opinion:
    """`on_work` is told the folder of each `loop next`, `record` or `score` in the line."""
    start = loop_at(cwd := os.path.abspath(cwd))
    if start and (opinion := _exempt(line, start)):
        return opinion
    for command in shell.commands(line, cwd):
        folder, arguments = _loop_arguments(command)
        if arguments and arguments[0] in WORKING:
            on_work(folder)
        elif arguments and arguments[0] in PERSONS and not {"--help", "-h"} & set(arguments[1:2]):
            return Opinion("ask", f"`loop {arguments[0]}` is a person's command.")
        reason = git_rules.objection(command, start)
        if reason := reason or next(filter(None, map(_protected, _written(command))), None):
            return Opinion("ask", reason)
    return PASS


def judge_edit(path: str) -> Opinion:
    if reason := _protected(path):
        return Opinion("ask", reason)
    if checkout := loop_at(path):
        from geneseed_loop.engine.state import At
        from geneseed_loop.store.store import Store

        store = Store(checkout)
        if store.load() and isinstance(at := store.state.at, At) and store.state.graph.bricks[at.node].effect == "read":
            return Opinion("deny", f"The loop is at `{at.node}`, which only reads. Put what you found in the note.")
    return PASS


def _loop_arguments(command: Command) -> tuple[str, list[str]]:
    """The folder and the arguments of a call of `loop`, however it is spelled."""
    words, folder = [command.program, *command.words[1:]], command.cwd
    if command.program.startswith("python") and (module := {"geneseed_loop", "-mgeneseed_loop"} & set(words)):
        words = ["loop", *words[words.index(module.pop()) + 1 :]]
    words = words[1:] if words[0] == "geneseed" else words
    if words[:1] != ["loop"]:
        return folder, []
    arguments, rest = [], iter(words[1:])
    for word in rest:
        if word.startswith("-C"):
            folder = os.path.join(folder, word[2:] or next(rest, ""))
        elif word != "--":
            arguments.append(word)
    return folder, arguments


def _written(command: Command) -> Iterator[str]:
    program, arguments = command.program, command.words[1:]
    operands = [word for word in arguments if not word.startswith("-")]
    in_place = program in WRITES_IN_PLACE and any(re.match(r"-[a-zA-Z]*i|--in-?place", word) for word in arguments)
    if program in WRITES_LAST and len(operands) > 1:
        operands = [operands[-1], *(f"{operands[-1]}/{os.path.basename(source)}" for source in operands[:-1])]
    elif program == "dd":
        operands = [word[3:] for word in operands if word.startswith("of=")]
    elif program not in WRITES_ALL and not in_place:
        return
    for operand in operands:
        if UNKNOWN not in operand:
            paths = (operand, *glob.glob(operand, root_dir=command.cwd))
            yield from (os.path.join(command.cwd, path) for path in paths)
            if program == "rm" and os.path.isdir(os.path.join(command.cwd, operand)):
                yield os.path.join(command.cwd, operand, LOOP_FILE)


def _protected(path: str) -> str | None:
    path = os.path.realpath(path)
    if checkout := loop_at(path):
        inside = os.path.relpath(path, checkout.root).lower()  # some file systems ignore case
        if inside == LOOP_FILE.lower() or inside.split("/")[0] == ".geneseed":
            return f"{os.path.relpath(path, checkout.root)} steers the loop, so a person changes it."
    if re.search(r"/\.git/(worktrees/[^/]+/)?loop(/|$)", path):
        return "That is the engine's own copy of a loop."
    return None


def _exempt(line: str, checkout: Checkout) -> Opinion | None:
    """The one form that commits for the engine, whole or in its parts. It is matched to the letter."""
    branch = checkout.branch()
    message = f"{checkout.folder(branch)}/message"
    spellings = {
        shlex.quote(message),
        shlex.quote(os.path.relpath(message, checkout.root)),
        f"'{message}'" * ("'" not in message),
    }
    spellings |= set() if re.search(r'["$`\\]', message) else {f'"{message}"'}
    forms = {
        "add": r"git +add +-A",
        "commit": rf"git +commit +-F +(?:{'|'.join(map(re.escape, spellings - {''}))})",
        "push": rf"git +push +(?:-u +)?\w[\w.-]* +HEAD:(?:refs/heads/)?{re.escape(branch)}",
    }
    parts = [part.strip(" ") for part in line.split("&&")]
    used = [name for part in parts for name, form in forms.items() if re.fullmatch(form, part)]
    if (
        len(used) < len(parts)
        or used != [name for name in forms if name in used]
        or not re.fullmatch(r"[\w./-]+", branch)
    ):
        return None
    if reason := _why_not_now(checkout, used):
        return Opinion("ask", reason)
    return Opinion("allow", "the loop's own commit, on its own branch")


def _why_not_now(checkout: Checkout, used: list[str]) -> str | None:
    from geneseed_loop.engine.events import Commit
    from geneseed_loop.git.command import Git
    from geneseed_loop.git.worktree import Worktree
    from geneseed_loop.store.store import Store

    store = Store(checkout)
    if BEGIN.encode() not in (store.loop_file() or b"") or not store.load():
        return "LOOP.md is missing or damaged; the last commit of a loop is a person's (`loop close`)."
    if store.state.status == "awaiting":
        return "The loop waits for a person's verdict."
    if used == ["push"]:
        return None
    snapshot = Worktree(store, Git(checkout.root)).peek()
    if left_out := [path for path in snapshot.left_out if "add" in used or path in snapshot.status.in_index]:
        return f"That would commit {left_out[0]}, which is left out. Let `loop score --diff` commit."
    journal = store.local.journal
    if "commit" in used and not (journal and isinstance(journal.effect, Commit) and journal.parent == snapshot.head):
        return "No scored commit is pending. Let `loop score --diff` commit."
    return None
