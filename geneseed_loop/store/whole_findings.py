"""All the findings of a diff, for whoever reads it. A state holds only the first few of each rule."""

import json
import os
from contextlib import suppress

from geneseed_loop import disk
from geneseed_loop.engine.risk import Finding
from geneseed_loop.git.locate import Checkout
from geneseed_loop.store import archive, codec
from geneseed_loop.store.store import Store


def _file(checkout: Checkout, loop_id: str, tree: str) -> str:
    return f"{archive.of_loop(checkout, loop_id).findings}/{tree}.json"


def keep(store: Store, tree: str, findings: tuple[Finding, ...]) -> None:
    """A rehearsal keeps them for its real loop."""
    ahead = store.local.ahead
    loop_id = ahead.loop if ahead else store.state.id
    file = _file(store.checkout, loop_id, tree)
    # A sandbox may forbid that folder, and a loop works without it.
    with suppress(OSError):
        if findings:
            os.makedirs(os.path.dirname(file), exist_ok=True)
            disk.replace(file, json.dumps(codec.encode(findings)).encode())
        else:
            disk.remove(file)


def of_tree(checkout: Checkout, loop_id: str, tree: str) -> tuple[Finding, ...]:
    """As it was last scored. None where that was on another machine."""
    kept = disk.read(_file(checkout, loop_id, tree)) or b"[]"
    return tuple(codec.decode(Finding, finding) for finding in json.loads(kept))
