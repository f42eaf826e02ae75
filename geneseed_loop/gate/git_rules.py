"""The gate's rules for `git` and `gh`."""

import os
import re
import shlex
from typing import NamedTuple

from geneseed_loop.gate import merges, shell
from geneseed_loop.gate.checkouts import ask_git, loop_at
from geneseed_loop.gate.file_rules import SETTINGS_FOLDER
from geneseed_loop.gate.shell import UNKNOWN, Invocation, operands
from geneseed_loop.git import locate
from geneseed_loop.git.locate import Checkout
from geneseed_loop.git.names import LOOP_FILE

COMMITS = {"commit", "commit-tree", "push", "send-pack", "cherry-pick", "revert", "am", "rebase", "merge", "pull"}
ALWAYS = ""
# Subcommands that can destroy a unit's work, and the arguments with which they do.
DESTROYS = {
    "reset": "--hard|--merge|--keep|HEAD[~^]",
    "apply": "(?:^| )(?:-R|--reverse)",
    "filter-branch": ALWAYS,
    "checkout": ALWAYS,
    "switch": ALWAYS,
    "restore": r"^(?!(?:.* )?(?:--staged|-S)(?: |$))|(?:^| )(?:--worktree|-S?W)",
    "clean": r"^(?!.*(?:--dry-run|(?:^| )-[a-zA-Z]*n))",
    "stash": r"^(?!list|show)",
    "read-tree": "-u",
    "checkout-index": ALWAYS,
    "update-ref": ALWAYS,
    "update-index": "--assume-unchanged|--skip-worktree",
    "symbolic-ref": r"HEAD \S",
    "branch": r"(?:^| )(?:-[DfmM]|--force|--move)(?: |$)",
    "rm": r"(?:^| )(?:-r?f|-fr|--force)",
    "prune": ALWAYS,
    "gc": "--prune",
}
# Git ignores an alias that has the name of one of its own commands, so it need not be asked about these.
NEVER_ALIASES = {
    *COMMITS,
    *DESTROYS,
    *("status", "diff", "log", "show", "grep", "blame", "describe", "shortlog", "reflog"),
    *("ls-files", "ls-tree", "ls-remote", "cat-file", "rev-parse", "rev-list", "merge-base", "check-ignore"),
    *("add", "mv", "config", "fetch", "remote", "tag", "worktree", "init", "clone"),
}
GLOBAL_OPTIONS_WITH_VALUE = {"-C", "-c", "--git-dir", "--work-tree", "--namespace", "--config-env"}
MERGING = "A person merges a loop's branch, after `loop close`."


class GitCall(NamedTuple):
    subcommand: str
    arguments: list[str]
    cwd: str
    config: dict[str, str]  # from `-c`


def objection(invocation: Invocation, start: Checkout | None, depth: int = 0) -> str | None:
    """Why a person should see this. `start` is the loop in which the line began, and `depth` counts aliases."""
    if invocation.program == "gh" and merges.by_gh(invocation):
        return MERGING
    if invocation.program != "git":
        return None
    call = _parse(invocation)
    if call is None or call.arguments[:1] in (["--help"], ["-h"], ["--abort"]):
        return None
    reason = _direct_objection(call, start)
    if reason or depth >= shell.DEEPEST:
        return reason
    for aliased in _alias_invocations(call):
        reason = objection(aliased, start, depth + 1)
        if reason:
            return reason
    return None


def _parse(invocation: Invocation) -> GitCall | None:
    """Reads the options before the subcommand."""
    words = invocation.arguments
    cwd = invocation.cwd
    git_dir = invocation.variables.get("GIT_DIR")
    config = {}
    while words and words[0].startswith("-"):
        option, _, value = words.pop(0).partition("=")
        if not value and option in GLOBAL_OPTIONS_WITH_VALUE and words:
            value = words.pop(0)
        if option == "-C" and UNKNOWN not in value:
            cwd = os.path.join(cwd, value)
        elif option == "-c":
            key, _, setting = value.partition("=")
            config[key] = setting
        elif option == "--git-dir" and value:
            git_dir = value
    if not words:
        return None
    if git_dir:
        cwd = _worktree_of(os.path.join(cwd, git_dir))
    return GitCall(subcommand=words[0], arguments=words[1:], cwd=cwd, config=config)


def _worktree_of(git_dir: str) -> str:
    # The git directory of a linked worktree names that worktree's `.git` file.
    dot_git = locate.first_line(f"{git_dir}/gitdir") or git_dir.rstrip("/")
    return os.path.dirname(dot_git)


def _direct_objection(call: GitCall, start: Checkout | None) -> str | None:
    loop = loop_at(call.cwd)
    # Where two reasons hold, the one that is closer to the subcommand's purpose is given.
    is_for_merging = call.subcommand in merges.BRINGS_IN
    if is_for_merging and _merges_loop(call):
        return MERGING
    may_commit = call.subcommand in COMMITS or UNKNOWN in call.subcommand
    if may_commit and (loop or start):
        return "In a loop the engine commits (`loop score --diff`), and pushes only its own branch."
    if loop and _removes_steering_file(call):
        return "That file steers the loop, so a person changes it."
    if loop and _destroys_work(call, loop):
        return f"`git {call.subcommand}` could destroy the unit's work. The engine sets work aside by itself."
    if _removes_open_loop(call):
        return "That worktree holds a loop that is still open."
    if not is_for_merging and _merges_loop(call):
        return MERGING
    return None


def _merges_loop(call: GitCall) -> bool:
    checkout = locate.find(call.cwd)
    return checkout is not None and merges.by_git(call.subcommand, call.arguments, checkout)


def _removes_steering_file(call: GitCall) -> bool:
    if call.subcommand not in ("rm", "mv"):
        return False
    return any(os.path.basename(word) == LOOP_FILE or SETTINGS_FOLDER in word for word in call.arguments)


def _destroys_work(call: GitCall, checkout: Checkout) -> bool:
    if call.subcommand not in DESTROYS:
        return False
    if re.search(DESTROYS[call.subcommand], " ".join(call.arguments)):
        return True
    return call.subcommand == "reset" and _reset_moves_branch(call.arguments, checkout)


def _reset_moves_branch(arguments: list[str], checkout: Checkout) -> bool:
    """With one operand, `reset` unstages a path or moves the branch, and only git knows which."""
    given = operands(arguments)
    if "--" in arguments or len(given) != 1:
        return False
    target = given[0]
    if target == "HEAD":
        return False
    if UNKNOWN in target:
        return True
    return bool(ask_git(checkout, "rev-parse", "-q", "--verify", f"{target}^0"))


def _removes_open_loop(call: GitCall) -> bool:
    if call.subcommand != "worktree" or call.arguments[:1] != ["remove"]:
        return False
    paths = operands(call.arguments[1:])
    return any(loop_at(os.path.join(call.cwd, path)) for path in paths)


def _alias_invocations(call: GitCall) -> list[Invocation]:
    """What the subcommand would run, if it is an alias."""
    checkout = locate.find(call.cwd)
    if checkout is None or call.subcommand in NEVER_ALIASES:
        return []
    key = f"alias.{call.subcommand}"
    alias = call.config.get(key) or ask_git(checkout, "config", key)
    if not alias:
        return []
    beginning = alias[1:] if alias.startswith("!") else f"git {alias}"
    line = f"{beginning} {shlex.join(call.arguments)}"
    return shell.invocations(shell.as_script(line), call.cwd)
