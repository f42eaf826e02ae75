"""Keeping what `prepare` installs in step with the manifests, the lock files and what else it reads."""

from collections.abc import Collection
from contextlib import AbstractContextManager

from geneseed_loop.engine.globs import PathSet
from geneseed_loop.evidence import installers, programs
from geneseed_loop.evidence.manifests import is_manifest
from geneseed_loop.evidence.programs import Run
from geneseed_loop.evidence.scene import Scene
from geneseed_loop.execute.logs import excerpt
from geneseed_loop.git.command import GitError
from geneseed_loop.git.kept_hooks import KeptHooks


def refresh(scene: Scene) -> str | None:
    """Prepare again if that is due. Returns what the agent should know of a failure."""
    if not is_stale(scene):
        return None
    run = prepare(scene)
    if run.ending == 0:
        return None
    return f"`prepare` fails as it runs again for the changed files. Whole log: {run.log}\n{excerpt(run.log)}"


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
    if any(map(is_manifest, changed)) or _may_read(scene, local.preparation.line, changed):
        return True
    local.prepared_tree = tree
    return False


def _may_read(scene: Scene, line: str, paths: Collection[str]) -> bool:
    if scene.local.prepare_reads is None:
        return installers.may_read(line, paths, scene.git)
    named = PathSet(scene.local.prepare_reads)
    return any(path in named for path in paths)


def mark_stale(scene: Scene) -> None:
    """Before any run, as one that is killed leaves an install that fits no tree."""
    scene.local.prepared_tree = "none"
    scene.store.save(show=None)


def prepare(scene: Scene, within: AbstractContextManager[None] | None = None) -> Run:
    local = scene.local
    assert local.preparation
    if local.ahead and local.ahead.rehearses:  # no hook may come to name a folder that will go
        within = KeptHooks(scene.git, scene.files.folder).keeping()
    mark_stale(scene)
    run = programs.run(scene, "prepare", local.preparation, f"{scene.state.serial}-prepare", within=within)
    if run.ending == 0:
        local.prepared_tree = scene.snapshot.tree
    return run
