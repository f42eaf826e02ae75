"""Keeping what `prepare` installs in step with the manifests and lock files."""

import re
from contextlib import AbstractContextManager

from geneseed_loop.engine.risk import LOCK_FILES
from geneseed_loop.evidence import programs
from geneseed_loop.evidence.programs import Run
from geneseed_loop.evidence.scene import Scene
from geneseed_loop.execute.logs import excerpt
from geneseed_loop.git.command import GitError

MANIFESTS = {
    *LOCK_FILES,
    "package.json",
    "pnpm-workspace.yaml",
    "pyproject.toml",
    "setup.py",
    "setup.cfg",
    "Pipfile",
    "environment.yml",
    "Cargo.toml",
    "go.mod",
    "go.work",
    "pom.xml",
    "Gemfile",
    "composer.json",
    "mix.exs",
    "pubspec.yaml",
    "pubspec.lock",
    "Package.swift",
}
MANIFEST_PATHS = r"(requirements|constraints).*\.(txt|in)$|\.(gradle|gradle\.kts|versions\.toml|csproj|gemspec)$"


def refresh(scene: Scene) -> str | None:
    """Prepare again if that is due. Returns what the agent should know of a failure."""
    if not is_stale(scene):
        return None
    run = prepare(scene)
    if run.ending == 0:
        return None
    return f"`prepare` fails with the changed manifest. Whole log: {run.log}\n{excerpt(run.log)}"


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
    named = set(re.findall(r"[\w.-]+", local.preparation.line))
    if any(_steers_preparation(path, named) for path in changed):
        return True
    local.prepared_tree = tree
    return False


def _steers_preparation(path: str, named_in_command: set[str]) -> bool:
    name = path.rpartition("/")[2]
    return name in MANIFESTS or name in named_in_command or bool(re.search(MANIFEST_PATHS, path))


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
