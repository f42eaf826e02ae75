"""The paths in which the worktree differs from a tree."""

from geneseed_loop.engine.facts import NeedChangedFiles
from geneseed_loop.evidence.scene import Scene
from geneseed_loop.git.command import GitError


def find(need: NeedChangedFiles, scene: Scene) -> tuple[str, ...]:
    try:
        return tuple(scene.git.changed(need.since, scene.snapshot.tree))
    except GitError:  # the earlier tree had no ref, and `git gc` has taken it
        return ()
