"""What must be so before work goes on: a base that HEAD stands on, `prepare`, and the base's tests."""

from geneseed_loop.engine.errors import LoopError
from geneseed_loop.engine.events import AdoptChanges, MoveBase
from geneseed_loop.execute.logs import excerpt
from geneseed_loop.git.names import OTHER_BRANCHES
from geneseed_loop.session.session import Session
from geneseed_loop.store.local_state import JUNIT, Program


def get_ready(session: Session) -> None:
    local = session.local
    if session.scene.snapshot.head != local.base:
        _follow_base(session)
    if local.prepare:
        _prepare(session, local.prepare)
    for check, program in local.checks.items():
        if JUNIT in program.line:
            _establish_baseline(session, check)


def _prepare(session: Session, program: Program) -> None:
    from geneseed_loop.evidence import programs

    run = programs.run(session.scene, "prepare", program, f"{session.state.serial}-prepare")
    if run.ending != 0:
        root = session.git.root
        raise LoopError(f"`prepare` failed in {root}:\n{excerpt(run.log)}\nMend the cause, then `loop resume`.")
    session.local.prepare = None
    session.apply(AdoptChanges())


def _establish_baseline(session: Session, check: str) -> None:
    from geneseed_loop.evidence.baseline import Baseline

    if Baseline(session.scene, check).establish():
        session.apply(AdoptChanges())


def _follow_base(session: Session) -> None:
    """Between units, work that came from another branch moves the base. All else is scored with the unit."""
    base = session.local.base
    head = session.scene.snapshot.head
    if session.git.is_ancestor(base, head):
        if not session.state.between_units or _has_own_commits(session, base, head):
            return
        how = "merged into"
    else:
        _require_rebased(session, base, head)
        how = "rebased under"
    remark = f"other work was {how} the branch, and was not scored ({base[:8]}..{head[:8]})"
    session.apply(MoveBase(session.git.content(head), remark))
    session.local.base = head
    session.scene.worktree.forget()


def _has_own_commits(session: Session, base: str, head: str) -> bool:
    search = ["--first-parent", "--no-merges", f"{base}..{head}"]
    # Only a branch with no commit of its own can take in another by a fast-forward.
    if not session.state.has_commits:
        search += ("--not", *OTHER_BRANCHES)
    return bool(session.git("rev-list", "-1", *search))


def _require_rebased(session: Session, base: str, head: str) -> None:
    git = session.git
    was_amended = git.resolve(f"{head}^") == git.resolve(f"{base}^")
    if was_amended or not session.state.between_units or git.is_ancestor(head, base):
        raise LoopError(
            f"The branch no longer holds the unit's base. `git reset --soft {base[:12]}` "
            "puts it back, and keeps the files as they are."
        )
