"""The files of a merge that still hold its conflict markers."""

from geneseed_loop.engine.facts import NeedConflictMarkers
from geneseed_loop.evidence.scene import Scene
from geneseed_loop.git import merging


def find(need: NeedConflictMarkers, scene: Scene) -> tuple[str, ...]:
    return merging.still_marked(scene.git, scene.snapshot.tree, scene.state.conflicts, scene.state.merged)
