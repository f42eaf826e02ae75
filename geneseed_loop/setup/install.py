"""`loop setup`: the skills, hooks and MCP entry of each host."""

import shutil
import sysconfig
from collections.abc import Iterable, Sequence
from importlib.util import find_spec
from pathlib import Path

from geneseed_loop import hosts
from geneseed_loop.engine.errors import LoopError
from geneseed_loop.hosts.common.record import HOOK_PROGRAM
from geneseed_loop.project import Project
from geneseed_loop.protocol import Setup
from geneseed_loop.review.repository import required_root, root_of
from geneseed_loop.setup import hooks, mcp_entry, project_settings, skills
from geneseed_loop.setup.edits import Edits


def setup(names: Sequence[str], for_project: bool, dry_run: bool, remove: bool) -> Setup:
    project = required_root(".") if for_project else None
    edits = Edits()
    if remove:
        chosen = list(names or hosts.names())
        notes = _remove(edits, chosen, project)
    else:
        chosen = list(names or hosts.installed())
        notes = _install(edits, chosen, project)
    changes = edits.changes()
    if not dry_run:
        edits.write()
    return Setup(hosts=chosen, changes=changes, notes=notes)


def _install(edits: Edits, chosen: list[str], project: str | None) -> list[str]:
    root = root_of(".")
    notes = []
    if not chosen:
        no_agent = f"No agent is on PATH ({', '.join(hosts.names())}). Install one, or name it with --host."
        if root is None:
            raise LoopError(no_agent)
        notes.append(no_agent)
    has_mcp = find_spec("mcp") is not None
    for name in chosen:
        host = hosts.named(name)
        places = host.places(project)
        argv = [_program(HOOK_PROGRAM, project), name]
        hooks.install(edits, host.hook, Path(places.hooks), argv)
        if has_mcp:
            notes += mcp_entry.install(edits, host.mcp, Path(places.mcp), _program("loop", project))
        if host.setup_note:
            notes.append(host.setup_note)
    for folder in sorted(_skill_folders(chosen, project)):
        notes += skills.install(edits, folder)
    if not has_mcp:
        notes.append("No MCP entry was made: the `mcp` extra is not installed.")
    if root:
        notes += project_settings.propose(edits, Project(root))
    notes.append("`loop doctor --run` checks that it all works, and tries the commands in a scratch worktree.")
    return notes


def _remove(edits: Edits, chosen: list[str], project: str | None) -> list[str]:
    for name in chosen:
        host = hosts.named(name)
        places = host.places(project)
        hooks.remove(edits, host.hook, Path(places.hooks))
        mcp_entry.remove(edits, host.mcp, Path(places.mcp))
    # Hosts share a folder of skills, which stays for as long as one of them is set up.
    staying = [name for name in hosts.names() if name not in chosen and hooks.installed(name, project)]
    needless = _skill_folders(chosen, project) - _skill_folders(staying, project)
    notes = []
    for folder in sorted(needless):
        notes += skills.remove(edits, folder)
    return notes


def _skill_folders(names: Iterable[str], project: str | None) -> set[Path]:
    return {skills.folder_of(name, project) for name in names}


def _program(name: str, project: str | None) -> str:
    """A team's files name the program; a user's give its path, as a host's PATH may lack it."""
    if project:
        return name
    beside_us = Path(sysconfig.get_path("scripts"), name)
    if beside_us.exists():
        return str(beside_us)
    return shutil.which(name) or name
