"""The worktree's content as it is now."""

from geneseed_loop.engine.facts import NeedTree
from geneseed_loop.evidence.scene import Scene


def find(need: NeedTree, scene: Scene) -> str:
    return scene.snapshot.tree
