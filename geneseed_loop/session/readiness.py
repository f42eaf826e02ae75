"""What must be so before work goes on: git's set-up as it was, a base that HEAD stands on, and tests that can work."""

from geneseed_loop.engine.errors import LoopError
from geneseed_loop.engine.events import AdoptChanges, TryTests
from geneseed_loop.evidence import git_watch
from geneseed_loop.execute.logs import excerpt
from geneseed_loop.session.session import Session
from geneseed_loop.store.local_state import JUNIT


def get_ready(session: Session) -> None:
    local = session.local
    git_watch.require_unchanged(session.scene)
    if session.scene.snapshot.head != local.base:
        from geneseed_loop.session import base

        base.follow(session)
    if local.prepare or _install_is_stale(session):
        _prepare(session)
    for check, program in local.checks.items():
        # The trial is the main check's run at the start.
        is_on_trial = session.state.untried and check == session.state.main_check
        if JUNIT in program.line and not is_on_trial:
            _establish_baseline(session, check)
    if session.state.untried and session.state.brick:
        session.apply(TryTests())


def _install_is_stale(session: Session) -> bool:
    """With the unit's start back on disk, as after setting aside. Within a unit, the next check sees to it."""
    if not session.local.preparation or session.scene.snapshot.tree != session.state.unit.start:
        return False
    if session.local.ahead and session.ahead.has_more:  # landing runs nothing
        return False
    from geneseed_loop.evidence import preparation

    return preparation.is_stale(session.scene)


def _prepare(session: Session) -> None:
    from geneseed_loop.evidence import preparation

    local = session.local
    local.preparation = local.prepare or local.preparation
    run = preparation.prepare(session.scene)
    if run.ending != 0:
        local.prepare = local.preparation
        root = session.git.root
        raise LoopError(f"`prepare` failed in {root}:\n{excerpt(run.log)}\nMend the cause, then `loop resume`.")
    local.prepare = None
    session.apply(AdoptChanges())


def _establish_baseline(session: Session, check: str) -> None:
    from geneseed_loop.evidence.baseline import Baseline

    if Baseline(session.scene, check, session.local.checks[check]).establish():
        session.apply(AdoptChanges())
