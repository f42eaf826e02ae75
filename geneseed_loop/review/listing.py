"""`loop list` and the console's inbox: every loop of this user."""

import os
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from geneseed_loop import protocol
from geneseed_loop.engine.errors import LoopError
from geneseed_loop.git.command import Git
from geneseed_loop.git.locate import Checkout, find
from geneseed_loop.review.status import overview, tag
from geneseed_loop.store import archive, behind, registry
from geneseed_loop.store.files import LoopFiles
from geneseed_loop.store.store import Store

NEEDIEST_FIRST = ("awaiting", "stopped", "budget", "no runner", "done", "paused", "working", "running", "closed")


class _Archived(NamedTuple):
    repository: Checkout
    files: LoopFiles


def loops(most_closed: int) -> list[protocol.Listed]:
    """The open ones, neediest first, and then the newest of the others."""
    checkouts = _checkouts()
    found = list(_open(checkouts))
    found.sort(key=lambda loop: (NEEDIEST_FIRST.index(tag(loop)), loop["worktree"], loop["branch"]))
    if not most_closed:
        return found
    still_open = {loop["id"] for loop in found}
    closed = [entry for key, entry in _archived(checkouts).items() if key not in still_open]
    closed.sort(key=lambda entry: os.path.getmtime(entry.files.state), reverse=True)
    for entry in closed[:most_closed]:
        with suppress(LoopError, OSError):
            found.append(_closed(entry))
    return found


def with_key(key: str) -> protocol.Listed | None:
    checkouts = _checkouts()
    copies = [loop for loop in _open(checkouts) if loop["id"] == key]
    if copies:
        return max(copies, key=lambda loop: loop["checkedOut"])
    archived = _archived(checkouts).get(key)
    if archived:
        return _closed(archived)
    return None


def _checkouts() -> list[Checkout]:
    """Those in the registry, and the other worktrees of their repositories, as git knows where one has moved to."""
    known = _checkouts_at(registry.roots())
    for repository in _repositories(list(known.values())):
        others = [root for root in repository.all_roots() if root not in known and os.path.exists(f"{root}/.git")]
        known |= _checkouts_at(others)
    return list(known.values())


def _checkouts_at(roots: list[str]) -> dict[str, Checkout]:
    found = map(find, roots)
    return {checkout.root: checkout for checkout in found if checkout}


def _repositories(checkouts: list[Checkout]) -> list[Checkout]:
    """One checkout of each, and its main one if that is among them."""
    main_last = sorted(checkouts, key=lambda checkout: not checkout.is_linked)
    return list({checkout.common_dir: checkout for checkout in main_last}.values())


def _open(checkouts: list[Checkout]) -> Iterator[protocol.Listed]:
    for checkout in checkouts:
        for branch in checkout.open_loops():
            with suppress(LoopError, OSError):
                store = Store(checkout, branch)
                if store.load() and not store.is_rehearsal and _is_still_open(store):
                    yield _listed(store)


def _is_still_open(store: Store) -> bool:
    """A loop may have been closed by hand, or its branch deleted, since the engine last looked."""
    if store.checkout.branch() == store.branch and store.loop_file() is not None:
        return True
    git = Git(store.checkout.root)
    tip = git.resolve(f"refs/heads/{store.branch}")
    return bool(tip) and (tip == store.local.base or git.has_loop_file(tip))


def _listed(store: Store) -> protocol.Listed:
    listed: protocol.Listed = {
        **overview(store),
        "id": registry.key(store.checkout, store.state.id),
        "checkedOut": store.checkout.branch() == store.branch,
        "laterWaits": behind.later_waits(store),
    }
    if not listed["checkedOut"]:
        listed["next"] = f"git switch {store.branch}"
    return listed


def _archived(checkouts: list[Checkout]) -> dict[str, _Archived]:
    """By key."""
    found = {}
    for repository in _repositories(checkouts):
        for files in archive.newest_first(repository):
            loop_id = os.path.basename(files.folder)
            found[registry.key(repository, loop_id)] = _Archived(repository, files)
    return found


def _closed(archived: _Archived) -> protocol.Listed:
    """Also one that lost its worktree or its branch before it was closed."""
    store = Store.archived(archived.repository, archived.files)
    key = registry.key(archived.repository, store.state.id)
    listed: protocol.Listed = {**overview(store), "id": key, "checkedOut": False, "laterWaits": []}
    if listed["status"] != "closed":
        listed["where"] = "The loop is no longer open in any worktree"
    listed["status"] = "closed"
    listed["next"] = f"loop log {key}"
    listed["activity"] = None
    listed["doing"] = ""
    return listed
