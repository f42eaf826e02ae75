"""`loop list`: every open loop of this user."""

from contextlib import suppress

from geneseed_loop import protocol
from geneseed_loop.engine.errors import LoopError
from geneseed_loop.git.command import Git
from geneseed_loop.git.locate import find
from geneseed_loop.review.status import overview, tag
from geneseed_loop.store import registry
from geneseed_loop.store.store import Store

NEEDIEST_FIRST = ("awaiting", "stopped", "budget", "no runner", "done", "paused", "working", "running", "closed")


def root_of(key: str) -> str | None:
    return next((root for root in registry.roots() if registry.key(root) == key), None)


def open_loops() -> list[protocol.Listed]:
    found = []
    for checkout in filter(None, map(find, registry.roots())):
        for branch in checkout.open_loops():
            with suppress(LoopError, OSError):
                store = Store(checkout, branch)
                if store.load() and _is_still_open(store):
                    found.append(_listed(store))
    return sorted(found, key=lambda loop: (NEEDIEST_FIRST.index(tag(loop)), loop["worktree"]))


def _is_still_open(store: Store) -> bool:
    """A loop may have been closed by hand, or its branch deleted, since the engine last looked."""
    if store.checkout.branch() == store.branch and store.loop_file() is not None:
        return True
    git = Git(store.checkout.root)
    tip = git.resolve(f"refs/heads/{store.branch}")
    return bool(tip) and (tip == store.local.base or git.has_loop_file(tip))


def _listed(store: Store) -> protocol.Listed:
    listed: protocol.Listed = {**overview(store), "id": registry.key(store.checkout.root)}
    if store.checkout.branch() != store.branch:
        listed["next"] = f"git switch {store.branch}"
    return listed
