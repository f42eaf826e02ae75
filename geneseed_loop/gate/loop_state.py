"""All that the gate reads of a loop's state. This loads the engine, so it is imported only when it is needed."""

import os
from typing import NamedTuple

from geneseed_loop.git.locate import Checkout, checkout_at
from geneseed_loop.git.names import BEGIN
from geneseed_loop.store.store import Store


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
        from geneseed_loop.engine.effects import Commit
        from geneseed_loop.evidence.scene import Scene

        snapshot = Scene(self._store).worktree.peek()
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
    return Running(store.state.step, has_runner=os.path.exists(store.files.agent_call))


def read_node(checkout: Checkout) -> str | None:
    """The node that the loop is at, if it only reads."""
    store = Store(checkout)
    if not store.load():
        return None
    brick = store.state.brick
    if brick and not brick.mutates:
        return brick.name
    return None
