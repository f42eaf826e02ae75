"""Opening a loop again that is done or closed: for a round of review, or to take in its base."""

from collections.abc import Mapping

from geneseed_loop.engine.errors import LoopError
from geneseed_loop.engine.events import Reopen
from geneseed_loop.engine.standing import standing
from geneseed_loop.engine.state import Done
from geneseed_loop.engine.text import first_few
from geneseed_loop.evidence import git_watch
from geneseed_loop.session import base, handout, local_setup, turns
from geneseed_loop.session.session import Session


def begin(session: Session, note: str, commands: Mapping[str, str]) -> None:
    if not isinstance(session.state.at, Done):
        raise LoopError(f"{standing(session.state).where}. Tell its agent something with `loop note TEXT`.")
    local_setup.refresh(session.scene, commands)
    handout.keep_whole(session.store, "person", note)
    reopen(session, note)


def reopen(session: Session, note: str = "") -> None:
    """All that has happened to the branch and to git since the end is a person's doing."""
    git_watch.accept(session.scene, by_a_person=True)
    _leave_uncommitted_files_out(session)
    base.pass_closing_commit(session)
    session.local.ahead = None
    session.local.feedback = ""
    session.apply(Reopen(note))
    turns.require_commands(session.store)
    base.take_in_as_a_unit(session, with_other_changes=True)


def _leave_uncommitted_files_out(session: Session) -> None:
    """Unless they are the work of a loop that was given up."""
    if session.state.unfinished:
        return
    worktree = session.scene.worktree
    snapshot = session.scene.snapshot
    if snapshot.status.tracked:
        raise LoopError(f"Uncommitted changes to {first_few(snapshot.status.tracked)}. Commit or stash them first.")
    worktree.left_out.keep_out(snapshot.changed)
    worktree.forget()
