"""A project in a subfolder of a repository. Its `.geneseed/` goes over the root's, and speaks from where it is."""

import os
import posixpath
import shlex
from pathlib import Path

from geneseed_loop.catalog.models import Settings, TimedCommand
from geneseed_loop.catalog.origins import PROJECT


def nearest(root: str | Path, folder: str | Path) -> str:
    """The subfolder whose settings hold in `folder`, or nothing."""
    inside = Path(os.path.relpath(os.path.realpath(folder), os.path.realpath(root)))
    if ".." in inside.parts:
        return ""
    for candidate in (inside, *inside.parents):
        if candidate.parts and Path(root, candidate, PROJECT).is_dir():
            return candidate.as_posix()
    return ""


def cd_to(path: str) -> str:
    if path.startswith("-"):
        path = f"./{path}"
    return f"cd {shlex.quote(path)}"


def seen_from_root(merged: Settings, own: Settings, above: Settings, subfolder: str) -> Settings:
    """`merged` is `own` over `above`. Here the commands and paths of `own` are made to start at the root."""

    def paths(entries: list[str]) -> list[str]:
        return [posixpath.normpath(f"{subfolder}/{entry}") for entry in entries]

    def commands(given: dict[str, str | TimedCommand]) -> dict[str, str | TimedCommand]:
        return {name: _run_in(subfolder, command) for name, command in given.items()}

    result = merged.model_copy()
    result.checks = merged.checks | commands(own.checks)
    result.context = merged.context | commands(own.context)
    result.contracts = above.contracts + paths(own.contracts)
    result.worktree_include = above.worktree_include + [_ignore_rule(subfolder, rule) for rule in own.worktree_include]
    if own.prepare:
        result.prepare = _run_in(subfolder, own.prepare)
        result.prepare_reads = None
    if own.prepare_reads is not None:
        result.prepare_reads = paths(own.prepare_reads)
    if own.ignore_deletions is not None:
        result.ignore_deletions = paths(own.ignore_deletions)
    widened = {
        key: [posixpath.join(subfolder, os.path.expanduser(path)) for path in getattr(own.sandbox, key)]
        for key in own.sandbox.model_fields_set & {"read", "write"}
    }
    result.sandbox = merged.sandbox.model_copy(update=widened)
    return result


def _run_in(subfolder: str, command: str | TimedCommand) -> str | TimedCommand:
    if isinstance(command, str):
        return f"{cd_to(subfolder)} && {command}"
    return command.model_copy(update={"command": _run_in(subfolder, command.command)})


def _ignore_rule(subfolder: str, rule: str) -> str:
    """As in .gitignore, a rule with no slash before its end holds at any depth."""
    if rule.startswith("!"):
        return "!" + _ignore_rule(subfolder, rule[1:])
    if "/" in rule.rstrip("/"):
        return f"/{subfolder}/{rule.lstrip('/')}"
    return f"/{subfolder}/**/{rule}"
