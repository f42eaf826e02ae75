"""Files that the agent has made, and that no commit would hold."""

import os

from geneseed_loop.engine.facts import NeedHiddenFiles
from geneseed_loop.engine.text import unique
from geneseed_loop.evidence.scene import Scene
from geneseed_loop.git.by_products import comes_and_goes
from geneseed_loop.signals.languages import language_of

MOST_REMEMBERED = 100
REMADE_BY_TOOLS = {"target", "venv", "coverage", ".cache", ".next"}


def find(need: NeedHiddenFiles, scene: Scene) -> tuple[str, ...]:
    """A file from an earlier unit counts for as long as it stays hidden, as this one may have come to need it."""
    new = filter(_may_be_needed, scene.snapshot.hidden)
    earlier = [path for path in scene.local.hidden if _is_still_hidden(path, scene)]
    scene.local.hidden = unique(*new, *earlier)[:MOST_REMEMBERED]
    return scene.local.hidden


def _may_be_needed(path: str) -> bool:
    """An agent that runs the tests leaves logs and compiled files. Among those, only source code counts."""
    if not comes_and_goes(path):
        return True
    return language_of(path) is not None and REMADE_BY_TOOLS.isdisjoint(path.split("/"))


def _is_still_hidden(path: str, scene: Scene) -> bool:
    snapshot = scene.snapshot
    is_outside = path in snapshot.left_out or bool(snapshot.status.ignored_as(path))
    return is_outside and path not in snapshot.changed and os.path.lexists(f"{scene.git.root}/{path}")
