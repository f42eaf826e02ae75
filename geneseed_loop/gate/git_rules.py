"""The gate's rules for `git` and `gh`."""

import os
import re
import shlex
from typing import TYPE_CHECKING

from geneseed_loop.gate import shell
from geneseed_loop.gate.hook import HARMLESS_GIT
from geneseed_loop.gate.shell import UNKNOWN, Command
from geneseed_loop.git import locate
from geneseed_loop.git.locate import LOOP_FILE, PREFIX, Checkout

if TYPE_CHECKING:
    from geneseed_loop.git.command import Git

COMMITS = {"commit", "commit-tree", "push", "send-pack", "cherry-pick", "revert", "am", "rebase", "merge", "pull"}
BRINGS_IN = {"merge", "pull", "rebase", "cherry-pick", "reset", "update-ref"}
# Subcommands that can destroy a unit's work, and the arguments with which they do.
DESTROYS = {
    "reset": "--hard|--merge|--keep|HEAD[~^]",
    "apply": "(?:^| )(?:-R|--reverse)",
    "filter-branch": "",
    "checkout": "",
    "switch": "",
    "restore": r"^(?!(?:.* )?(?:--staged|-S)(?: |$))|(?:^| )(?:--worktree|-S?W)",
    "clean": r"^(?!.*(?:--dry-run|(?:^| )-[a-zA-Z]*n))",
    "stash": r"^(?!list|show)",
    "read-tree": "-u",
    "checkout-index": "",
    "update-ref": "",
    "update-index": "--assume-unchanged|--skip-worktree",
    "symbolic-ref": r"HEAD \S",
    "branch": r"(?:^| )(?:-[DfmM]|--force|--move)(?: |$)",
    "rm": r"(?:^| )(?:-r?f|-fr|--force)",
    "prune": "",
    "gc": "--prune",
}
ORDINARY = HARMLESS_GIT | {"add", "config", "fetch", "mv"}
VALUED = {"-C", "-c", "--git-dir", "--work-tree", "--namespace", "--config-env"}
MERGING = "A person merges a loop's branch, after `loop close`."


def _git(checkout: Checkout) -> "Git":
    from geneseed_loop.git.command import Git

    return Git(checkout.root)


def loop_at(path: str) -> Checkout | None:
    checkout = locate.find(path)
    if checkout is None or not checkout.branch().startswith(PREFIX):
        return None
    return checkout if checkout.on_loop() or _git(checkout).file("HEAD", LOOP_FILE) is not None else None


def objection(command: Command, start: Checkout | None, depth: int = 0) -> str | None:
    """Why a person should see this command. `start` is the loop in which the line began."""
    if command.program == "gh":
        return _gh(command)
    if command.program != "git":
        return None
    cwd, options, words = command.cwd, dict(command.variables), command.words[1:]
    while words and words[0].startswith("-"):
        option, _, value = words.pop(0).partition("=")
        value = value or (words.pop(0) if option in VALUED and words else "")
        cwd = os.path.join(cwd, value) if option == "-C" and UNKNOWN not in value else cwd
        options.update([value.partition("=")[::2] if option == "-c" else (option, value)])
    if git_dir := options.get("--git-dir") or options.get("GIT_DIR"):
        git_dir = os.path.join(cwd, git_dir)
        cwd = os.path.dirname(locate.first_line(f"{git_dir}/gitdir") or git_dir.rstrip("/"))
    if not words:
        return None
    name, arguments, here, checkout = words[0], words[1:], loop_at(cwd), locate.find(cwd)
    if {"--help", "-h", "--abort"} & set(arguments[:1]):
        return None
    if checkout and name in BRINGS_IN and _merges_loop(name, arguments, checkout):
        return MERGING
    if (here or start) and (name in COMMITS or UNKNOWN in name):
        return "In a loop the engine commits (`loop score --diff`), and pushes only its own branch."
    if (
        here
        and name in ("rm", "mv")
        and any(os.path.basename(word) == LOOP_FILE or ".geneseed" in word for word in arguments)
    ):
        return "That file steers the loop, so a person changes it."
    if here and name in DESTROYS and _destroys(name, arguments, here):
        return f"`git {name}` could destroy the unit's work. The engine sets work aside by itself."
    if checkout is None:
        return None
    if (
        name == "worktree"
        and arguments[:1] == ["remove"]
        and any(loop_at(os.path.join(cwd, p)) for p in arguments[1:] if p[:1] != "-")
    ):
        return "That worktree holds a loop that is still open."
    if name not in BRINGS_IN and _merges_loop(name, arguments, checkout):
        return MERGING
    if name not in ORDINARY | COMMITS | BRINGS_IN | DESTROYS.keys() and depth < shell.DEEPEST:
        alias = options.get(f"alias.{name}") or _git(checkout).maybe("config", f"alias.{name}")
        line = f"{alias[1:] if alias.startswith('!') else f'git {alias}'} {shlex.join(arguments)}"
        inner = shell.commands(line.replace(UNKNOWN, "$_"), cwd) if alias else []
        return next(filter(None, (objection(each, start, depth + 1) for each in inner)), None)
    return None


def _destroys(name: str, arguments: list[str], checkout: Checkout) -> bool:
    if re.search(DESTROYS[name], " ".join(arguments)):
        return True
    # With one operand, `reset` unstages a path or moves the branch, and only git knows which.
    operands = [word for word in arguments if not word.startswith("-")]
    if name != "reset" or "--" in arguments or len(operands) != 1 or operands == ["HEAD"]:
        return False
    return UNKNOWN in operands[0] or bool(_git(checkout).maybe("rev-parse", "-q", "--verify", f"{operands[0]}^0"))


def _names_loop(ref: str) -> bool:
    return bool(re.match(r"\+?(?:refs/heads/|(?:refs/)?remotes/[\w.-]+/|origin/|upstream/)?loop/", ref))


def _merges_loop(name: str, arguments: list[str], checkout: Checkout) -> bool:
    current = checkout.branch()
    operands = [
        word
        for word, before in zip(arguments, ["", *arguments], strict=False)
        if (word == "-" or not word.startswith("-")) and before not in ("-m", "-F", "-s", "-X")
    ]
    if name in ("push", "fetch"):
        moves = (spec.split(":", 1) for spec in operands[1:] if ":" in spec)
        sources = [current if source == "HEAD" else source for source, to in moves if not _names_loop(to)]
        return any(map(_names_loop, sources)) or (name == "push" and _brings_loop(sources, checkout, ()))
    if name in ("checkout", "restore") and any(_names_loop(word.removeprefix("--source=")) for word in arguments):
        return name == "restore" or "--" in arguments or operands[-1:] == ["."]
    moves_branch = name in ("branch", "checkout", "switch") and {"-f", "--force", "-B", "-C"} & set(arguments)
    if moves_branch and len(operands) > 1 and not _names_loop(operands[0]):
        operands = operands[1:]
    elif name not in BRINGS_IN or (name == "reset" and "--" in arguments):
        return False
    sources = [
        part for word in operands for part in word.split("..") if part and not f"/{part}".endswith(f"/{current}")
    ]
    if any(map(_names_loop, sources)) and name != "reset":
        return True
    if name == "merge" and UNKNOWN in sources:
        return _has_loops(checkout)
    return name != "pull" and _brings_loop(sources, checkout, ("HEAD",))


def _brings_loop(sources: list[str], checkout: Checkout, known: tuple[str, ...]) -> bool:
    """By hash, tag or `-`: whether a revision has loop commits that only a loop's branch has."""
    from geneseed_loop.git.command import OTHER_BRANCHES

    search = ("log", "-1", "--format=%H", "--grep=^Loop-Iteration: ")
    revisions = ("@{-1}" if source == "-" else source for source in sources if source and UNKNOWN not in source)
    return any(
        _git(checkout).maybe(*search, revision, "--not", *known, *OTHER_BRANCHES, "--") for revision in revisions
    )


def _has_loops(checkout: Checkout) -> bool:
    return bool(_git(checkout).maybe("for-each-ref", "--count=1", "refs/heads/loop", "refs/remotes/*/loop/*"))


def _gh(command: Command) -> str | None:
    words, checkout = command.words[1:], locate.find(command.cwd)
    through_api = words[:1] == ["api"] and any(re.search(r"/merges?$", word) for word in words)
    if not through_api and not ("pr" in words and "merge" in words[words.index("pr") :][:4]):
        return None
    pairs = zip(words, ["", *words], strict=False)
    valued = ("-R", "--repo", "-b", "--body", "-t", "--subject")
    targets = [
        word for word, before in pairs if word not in ("pr", "merge") and word[:1] != "-" and before not in valued
    ]
    if any(map(_names_loop, targets)) or (checkout and not targets and checkout.branch().startswith(PREFIX)):
        return MERGING
    # Only GitHub knows which branch a number stands for.
    by_number = through_api or any(re.search(rf"^#?\d+$|/pull/|{UNKNOWN}", target) for target in targets)
    return MERGING if by_number and checkout and _has_loops(checkout) else None
