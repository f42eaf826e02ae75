"""Who may open a loop, and when: readers never wait, writers take turns, and an agent under `run` stays out."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING

from geneseed_loop import disk
from geneseed_loop.engine.errors import LoopError
from geneseed_loop.engine.standing import check_flag
from geneseed_loop.engine.state import Done
from geneseed_loop.git.locate import Checkout
from geneseed_loop.session import inbox
from geneseed_loop.store.store import Store, no_loop

if TYPE_CHECKING:
    from geneseed_loop.evidence.scene import Scene
    from geneseed_loop.session.session import Listener, Session

DRIVEN = "`loop run` drives this loop. An agent answers with JSON; a person can `loop stop` it."


def _store_of(checkout: Checkout) -> Store:
    store = Store(checkout)
    if not os.path.isdir(store.files.folder):
        if not os.path.exists(checkout.loop_file):
            raise no_loop(checkout)
        store.files.make_folders()
    return store


def read(checkout: Checkout) -> Store:
    """The loop as it stands. This never waits for a running check, and never changes LOOP.md."""
    store = _store_of(checkout)
    loaded = store.load()
    is_settled = loaded and store.local.journal is None and store.is_ours(store.loop_file())
    if not is_settled:
        from geneseed_loop.evidence.scene import Scene
        from geneseed_loop.session.session import Session

        with disk.lock(store.files.lock, wait=not loaded) as lock:
            if lock is not None:
                Session(Scene(store, lock), publish=False).load()
    inbox.take_in(store)
    return store


def adopt_if_closed_elsewhere(checkout: Checkout) -> None:
    """In a clone or a new worktree, a closed loop has neither its own folder nor LOOP.md."""
    store = Store(checkout)
    if store.load() or os.path.lexists(checkout.loop_file):
        return
    from geneseed_loop.evidence.scene import Scene
    from geneseed_loop.session.loop_file_keeper import LoopFileKeeper

    store.files.make_folders()
    with disk.lock(store.files.lock) as lock:
        LoopFileKeeper(Scene(store, lock), publish=False).adopt_closed()


def read_as_person(checkout: Checkout) -> Store:
    """For what goes to the inbox, which stays open during an agent's call."""
    if "LOOP_STEP_FILE" in os.environ:
        raise LoopError(DRIVEN)
    return read(checkout)


def take_in_if_free(checkout: Checkout) -> None:
    """Have LOOP.md show the inbox at once. Where that would wait or be refused, it is left to the next turn."""
    from geneseed_loop.evidence.scene import Scene
    from geneseed_loop.session.session import Session

    store = _store_of(checkout)
    with disk.lock(store.files.lock, wait=False) as lock, suppress(LoopError):
        if lock is not None and not os.path.exists(store.files.agent_call):
            checkout.require_quiet()
            session = Session(Scene(store, lock))
            session.load()
            session.take_in()


@contextmanager
def _locked_scene(store: Store, look_ahead: bool) -> Iterator[Scene]:
    from geneseed_loop.evidence import git_watch
    from geneseed_loop.evidence.scene import Scene

    with disk.lock(store.files.lock) as lock:
        store.checkout.require_quiet()
        scene = Scene(store, lock)
        if os.path.exists(store.files.scratch):
            from geneseed_loop.evidence import scratch

            scratch.clear_after_a_kill(scene)
        # `git status` may run a program that a setting names.
        if look_ahead and git_watch.is_untouched(scene):
            scene.worktree.look_ahead()
        try:
            yield scene
        finally:
            scene.worktree.forget()


@contextmanager
def writing(
    checkout: Checkout,
    listener: Listener | None = None,
    *,
    mend: bool = False,
    during_agent_call: bool = False,
    look_ahead: bool = False,
) -> Iterator[Session]:
    """With `look_ahead`, git works on the first snapshot while the engine and the loop are loaded."""
    store = _store_of(checkout)
    agent_call = store.files.agent_call
    if os.environ.get("LOOP_STEP_FILE", "").startswith(f"{store.files.folder}/"):
        raise LoopError(DRIVEN)
    call_has_ended = _is_there_and_free(agent_call)
    if os.path.exists(agent_call) and not call_has_ended and not during_agent_call:
        raise LoopError(DRIVEN)
    with _locked_scene(store, look_ahead) as scene:
        from geneseed_loop.session.session import Session

        session = Session(scene, listener)
        session.load(mend)
        with session.saving():
            if call_has_ended:
                session.keeper.save()
                disk.remove(agent_call)
            session.take_in()
            yield session


def _is_there_and_free(lock_file: str) -> bool:
    if not os.path.exists(lock_file):
        return False
    with disk.lock(lock_file, wait=False) as lock:
        return lock is not None


@contextmanager
def working(checkout: Checkout, listener: Listener | None = None, *, look_ahead: bool = False) -> Iterator[Session]:
    """For what takes the walk on."""
    with writing(checkout, listener, look_ahead=look_ahead) as session:
        require_ready(session.store)
        yield session


@contextmanager
def agent_call(checkout: Checkout) -> Iterator[None]:
    """While this lasts no one can answer for the loop. Until its file is gone, LOOP.md cannot be loosened."""
    store = _store_of(checkout)
    with disk.lock(store.files.agent_call):
        yield
    if store.load() and not store.is_ours(store.loop_file()):
        with writing(checkout, mend=True):
            pass
    disk.remove(store.files.agent_call)


def lacking_commands(store: Store) -> list[str]:
    return [name for name in store.state.checks if name not in store.local.checks]


def require_commands(store: Store) -> None:
    lacking = lacking_commands(store)
    if lacking and not isinstance(store.state.at, Done):
        flags = " ".join(map(check_flag, lacking))
        raise LoopError(f"This machine has no command for this loop's checks. Give it: `loop resume {flags}`.")


def require_ready(store: Store) -> None:
    require_commands(store)
    journal = store.local.journal
    if journal and journal.by_caller:
        raise LoopError(
            "No commit with the scored tree exists. Make it with "
            f"`git add -A && git commit -F {store.files.message}`, or let `loop score --diff` make it."
        )
