"""Putting a loop's programs into the sandbox, and taking them out."""

from geneseed_loop.engine.events import LeaveSandbox
from geneseed_loop.session import local_setup
from geneseed_loop.session.session import Session


def require_possible(in_place: bool) -> None:
    from geneseed_loop.execute import proof

    proof.require_sandbox(in_place=in_place)


def enter(session: Session) -> None:
    from geneseed_loop.store import fences

    store = session.store
    require_possible(in_place=bool(fences.protected_inside(store.checkout, store.checkout.root)))
    store.local.sandbox = local_setup.sandbox_from(local_setup.settings_of(store), store.local.settings_root)


def leave(session: Session) -> None:
    session.local.sandbox = None
    session.apply(LeaveSandbox())
