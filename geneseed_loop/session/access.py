"""Who may open a loop, and how: readers never wait, writers take turns, and an agent under `run` stays out."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from geneseed_loop import disk
from geneseed_loop.engine.errors import LoopError
from geneseed_loop.engine.replies import check_flag
from geneseed_loop.engine.state import Done
from geneseed_loop.git.locate import Checkout
from geneseed_loop.store.store import Store, no_loop

if TYPE_CHECKING:
    from geneseed_loop.session.session import Session


def _store(checkout: Checkout) -> Store:
    store = Store(checkout)
    if not os.path.isdir(store.folder):
        if not os.path.exists(checkout.loop_file):
            raise no_loop(checkout)
        store.make_folder()
    return store


def read(checkout: Checkout) -> Store:
    """The loop as it stands. This never waits for a running check, and never changes LOOP.md."""
    store = _store(checkout)
    loaded = store.load()
    if loaded and store.local.journal is None and store.is_ours(store.loop_file()):
        return store
    from geneseed_loop.session.session import opened

    with disk.lock(store.lock_file, wait=not loaded) as lock:
        if lock is not None:
            with opened(store, lock, publish=False):
                pass
    return store


@contextmanager
def writing(checkout: Checkout, mend: bool = False, during_agent_call: bool = False) -> Iterator["Session"]:
    from geneseed_loop.session.session import opened

    store = _store(checkout)
    call_is_over = False
    if os.path.exists(store.agent_file):
        with disk.lock(store.agent_file, wait=False) as free:
            call_is_over = free is not None
    is_agent = os.environ.get("LOOP_STEP_FILE", "").startswith(f"{store.folder}/")
    if is_agent or (os.path.exists(store.agent_file) and not (call_is_over or during_agent_call)):
        raise LoopError("`loop run` drives this loop. An agent answers with JSON; a person can `loop stop` it.")
    with disk.lock(store.lock_file) as lock:
        assert lock is not None
        with opened(store, lock, mend=mend) as session:
            if call_is_over:
                session.save()
                disk.remove(store.agent_file)
            yield session


@contextmanager
def working(checkout: Checkout) -> Iterator["Session"]:
    with writing(checkout) as session:
        require_ready(session.store)
        yield session


@contextmanager
def agent_call(checkout: Checkout) -> Iterator[None]:
    """While this lasts no one can answer for the loop. Until its file is gone, LOOP.md cannot be loosened."""
    store = _store(checkout)
    with disk.lock(store.agent_file):
        yield
    if store.load() and not store.is_ours(store.loop_file()):
        with writing(checkout, mend=True):
            pass
    disk.remove(store.agent_file)


def lacking_commands(store: Store) -> list[str]:
    return [name for name in store.state.checks if name not in store.local.checks]


def require_commands(store: Store) -> None:
    if (lacking := lacking_commands(store)) and not isinstance(store.state.at, Done):
        flags = " ".join(map(check_flag, lacking))
        raise LoopError(f"This machine has no command for this loop's checks. Give it: `loop resume {flags}`.")


def require_ready(store: Store) -> None:
    require_commands(store)
    if store.local.journal and store.local.journal.by_caller:
        raise LoopError(
            "No commit with the scored tree exists. Make it with "
            f"`git add -A && git commit -F {store.folder}/message`, or let `loop score --diff` make it."
        )
