"""Putting a loop's programs into the sandbox, and taking them out."""

from geneseed_loop.engine.errors import LoopError
from geneseed_loop.engine.events import LeaveSandbox
from geneseed_loop.session import local_setup
from geneseed_loop.session.session import Session


def require_possible(in_own_worktree: bool) -> None:
    from geneseed_loop.execute import proof
    from geneseed_loop.execute.sandbox.enclosure import WITHOUT

    if not in_own_worktree:
        raise LoopError(
            "The sandbox cannot protect a git directory that lies in the loop's own folder. "
            f'Start the loop in a worktree: `loop run TEMPLATE "REQUIREMENT"`, or `loop init --worktree`. {WITHOUT}'
        )
    proof.require_sandbox()


def enter(session: Session) -> None:
    store = session.store
    require_possible(store.checkout.is_linked)
    store.local.sandbox = local_setup.sandbox_from(local_setup.settings_of(store), store.local.settings_root)


def leave(session: Session) -> None:
    session.local.sandbox = None
    session.apply(LeaveSandbox())
