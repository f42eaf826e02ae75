"""Files that the agent has made in this unit, and that no commit would hold."""

from geneseed_loop.engine.facts import NeedHiddenFiles
from geneseed_loop.evidence.scene import Scene


def find(need: NeedHiddenFiles, scene: Scene) -> tuple[str, ...]:
    return ()
