"""New files that a card aims at, and that no commit will hold. A build inside a card's folder is not among them."""

import os

from geneseed_loop.engine.facts import NeedNamedButHidden
from geneseed_loop.engine.globs import PathSet
from geneseed_loop.evidence.scene import Scene


def find(need: NeedNamedButHidden, scene: Scene) -> tuple[str, ...]:
    snapshot = scene.snapshot
    covered = PathSet(scene.worktree.bounds().write_set)
    named = []
    for path in snapshot.hidden:
        kept_out_as = snapshot.status.ignored_as(path) or path
        if path in covered and os.path.dirname(kept_out_as) not in covered:
            named.append(path)
    return tuple(named)
