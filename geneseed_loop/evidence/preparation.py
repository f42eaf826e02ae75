"""Keeping what `prepare` installs in step with the manifests, the lock files and what else it reads."""

import os
import re
from contextlib import AbstractContextManager

from geneseed_loop import disk
from geneseed_loop.evidence import programs
from geneseed_loop.evidence.manifests import is_manifest
from geneseed_loop.evidence.programs import Run
from geneseed_loop.evidence.scene import Scene
from geneseed_loop.execute.logs import excerpt
from geneseed_loop.git.command import GitError

LONGEST_SCRIPT = 256 * 1024
PATH = r"[\w./-]+"
NAME = r"[\w.-]+"


def refresh(scene: Scene) -> str | None:
    """Prepare again if that is due. Returns what the agent should know of a failure."""
    if not is_stale(scene):
        return None
    run = prepare(scene)
    if run.ending == 0:
        return None
    return f"`prepare` fails with the changed files. Whole log: {run.log}\n{excerpt(run.log)}"


def is_stale(scene: Scene) -> bool:
    local = scene.local
    if local.preparation is None:
        return False
    tree = scene.snapshot.tree
    if local.prepared_tree == tree:
        return False
    try:
        changed = scene.git.changed(local.prepared_tree, tree)
    except GitError:  # the last run did not succeed, or its tree is gone
        return True
    named = _names_in(local.preparation.line, scene.git.root)
    if any(is_manifest(path) or os.path.basename(path) in named for path in changed):
        return True
    local.prepared_tree = tree
    return False


def _names_in(command: str, root: str) -> set[str]:
    """The words of a command, and of the scripts that it names."""
    scripts = [_script(f"{root}/{path}") for path in re.findall(PATH, command) if not is_manifest(path)]
    return set(re.findall(NAME, "\n".join([command, *scripts])))


def _script(path: str) -> str:
    if not os.path.isfile(path) or os.path.getsize(path) > LONGEST_SCRIPT:
        return ""
    content = disk.read(path) or b""
    return content.decode(errors="replace")


def mark_stale(scene: Scene) -> None:
    """Before any run, as one that is killed leaves an install that fits no tree."""
    scene.local.prepared_tree = "none"
    scene.store.save(show=None)


def prepare(scene: Scene, within: AbstractContextManager[None] | None = None) -> Run:
    local = scene.local
    assert local.preparation
    mark_stale(scene)
    run = programs.run(scene, "prepare", local.preparation, f"{scene.state.serial}-prepare", within=within)
    if run.ending == 0:
        local.prepared_tree = scene.snapshot.tree
    return run
