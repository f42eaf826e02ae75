"""The worktree's content as the agent left it. The machine asks this before it asks for any check."""

from geneseed_loop.engine.facts import NeedTreeAsLeft
from geneseed_loop.evidence.scene import Scene


def find(need: NeedTreeAsLeft, scene: Scene) -> str:
    return scene.snapshot.tree
