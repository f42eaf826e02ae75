"""Files that the agent has made, and that no commit would hold."""

import os

from geneseed_loop.engine.facts import NeedHiddenFiles
from geneseed_loop.engine.text import unique
from geneseed_loop.evidence.scene import Scene

MOST_REMEMBERED = 100


def find(need: NeedHiddenFiles, scene: Scene) -> tuple[str, ...]:
    """A file from an earlier unit counts for as long as it stays hidden, as this one may have come to need it."""
    snapshot = scene.snapshot
    earlier = [path for path in scene.local.hidden if _is_still_hidden(path, scene)]
    scene.local.hidden = unique(*snapshot.hidden, *earlier)[:MOST_REMEMBERED]
    return scene.local.hidden


def _is_still_hidden(path: str, scene: Scene) -> bool:
    snapshot = scene.snapshot
    is_outside = path in snapshot.left_out or bool(snapshot.status.ignored_as(path))
    return is_outside and path not in snapshot.changed and os.path.lexists(f"{scene.git.root}/{path}")
