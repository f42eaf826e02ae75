"""All that the gate reads of a loop's state. This loads the engine, so it is imported only when it is needed."""

import os
from typing import NamedTuple

from geneseed_loop.engine.state import At
from geneseed_loop.git.locate import BEGIN, Checkout
from geneseed_loop.store.store import Store, checkout_at


class Running(NamedTuple):
    step: str
    has_runner: bool  # an agent of `loop run` is at work


class Uncommitted(NamedTuple):
    left_out: list[str]
    left_out_and_staged: list[str]
    is_scored: bool  # a scored commit is pending, on top of HEAD


class Stored:
    """A loop that is loaded, and whose LOOP.md is in place."""

    def __init__(self, store: Store) -> None:
        self._store = store

    def waits(self) -> bool:
        return self._store.state.status == "awaiting"

    def uncommitted(self) -> Uncommitted:
        from geneseed_loop.engine.events import Commit
        from geneseed_loop.git.command import Git
        from geneseed_loop.git.worktree import Worktree

        git = Git(self._store.checkout.root)
        snapshot = Worktree(self._store, git).peek()
        journal = self._store.local.journal
        return Uncommitted(
            left_out=list(snapshot.left_out),
            left_out_and_staged=[path for path in snapshot.left_out if path in snapshot.status.in_index],
            is_scored=journal is not None and isinstance(journal.effect, Commit) and journal.parent == snapshot.head,
        )


def intact(checkout: Checkout) -> Stored | None:
    store = Store(checkout)
    loop_file = store.loop_file() or b""
    if BEGIN.encode() in loop_file and store.load():
        return Stored(store)
    return None


def running(root: str) -> Running | None:
    store = Store(checkout_at(root))
    if not store.load() or store.state.status != "running":
        return None
    return Running(store.state.step, has_runner=os.path.exists(store.agent_file))


def read_node(checkout: Checkout) -> str | None:
    """The node that the loop is at, if it only reads."""
    store = Store(checkout)
    if not store.load():
        return None
    at = store.state.at
    if isinstance(at, At) and store.state.graph.bricks[at.node].effect == "read":
        return at.node
    return None
