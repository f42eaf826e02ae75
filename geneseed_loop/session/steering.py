"""The calls by which a person stops, resumes, rewinds and closes a loop."""

from collections.abc import Mapping

from geneseed_loop import protocol, replies
from geneseed_loop.engine import events, happenings
from geneseed_loop.engine.facts import NeedHiddenFiles
from geneseed_loop.engine.standing import out_of_order
from geneseed_loop.engine.state import Awaiting, Done, Stopped
from geneseed_loop.engine.text import unique
from geneseed_loop.evidence import git_watch
from geneseed_loop.evidence.inquiry import find
from geneseed_loop.git import base_branch
from geneseed_loop.session import rehearsal, rounds, turns, walking
from geneseed_loop.session.readiness import get_ready
from geneseed_loop.session.session import Session
from geneseed_loop.session.terms import change_terms
from geneseed_loop.session.walking import end_work_ahead, settle
from geneseed_loop.signals.change import GITLINK
from geneseed_loop.store import task_records

MOST_LISTED = 20


def stop(session: Session, reason: str) -> None:
    session.effects.undo_commit()
    session.apply(events.Stop(reason or "stopped by hand"))


def resume(session: Session, iterations: int, commands: Mapping[str, str]) -> None:
    from geneseed_loop.session import local_setup

    store = session.store
    at = session.state.at
    is_held_up = isinstance(at, Stopped) or session.local.prepare or turns.lacking_commands(store)
    if not (is_held_up or iterations or commands) or (iterations and isinstance(at, Done)):
        raise out_of_order(session.state)
    change_terms(store, events.Equip(checks=tuple(commands)))
    local_setup.refresh(session.scene, commands)
    turns.require_commands(store)
    if isinstance(at, Awaiting) and at.kind != "git":
        git_watch.accept(session.scene, by_a_person=True)
    with session.watching_git():
        get_ready(session)
    # Last, so that a call that was refused and is made again does not add them twice.
    change_terms(store, events.Equip(iterations))
    if isinstance(session.state.at, Stopped):
        session.apply(events.Resume())
        walking.forget_failure_before_retry(session)
        settle(session)


def sync(session: Session) -> tuple[protocol.SyncResult, list[protocol.Event]]:
    """What a person has merged or committed comes first."""
    state = session.state
    before = (session.local.diff_base, state.serial)
    tip = base_branch.newest(session.git, state.base_branch)[1]
    has_all = session.git.is_ancestor(tip, session.git.head())
    if isinstance(state.at, Done):
        is_unchanged = not session.git.changed(state.unit.start, "HEAD")
        if is_unchanged and session.git.is_ancestor(tip, session.local.base):
            session.local.sync_is_due = False
            return "up to date", []
        rounds.reopen(session)
    else:
        walking.follow_branch(session)
        walking.settle(session)
    session.local.sync_is_due = not has_all
    events = walking.advance(session)
    if session.local.sync_is_due:
        return "later", events
    return "up to date" if before == (session.local.diff_base, session.state.serial) else "merged", events


def rewind(session: Session, iteration: int) -> protocol.Rewound:
    git_watch.require_unchanged(session.scene)
    built_on = session.state.unit.seen
    happened = session.apply(events.Rewind(iteration))
    end_work_ahead(session, "the loop was rewound", built_on)
    session.local.feedback = ""
    state = session.state
    reply: protocol.Rewound = {
        "rewound": iteration,
        "node": state.graph.head,
        "setAside": replies.event(happened).get("setAside"),
    }
    remote = session.local.remote
    if remote:
        reply["warning"] = f"The remote is ahead now: `git push --force-with-lease {remote} HEAD:{state.branch}`."
    return reply


def close(session: Session, skip_hooks: bool) -> protocol.Closed:
    task_records.note_whether_done(session.store)
    if session.state.status in ("done", "stopped"):
        rehearsal.end(session)
        end_work_ahead(session, "the loop was closed")
    happened = session.apply(events.Close(skip_hooks))
    reply: protocol.Closed = {
        "closed": True,
        "branch": session.state.branch,
        "summary": replies.summary(session.state),
        "uncommitted": session.scene.snapshot.changed[:MOST_LISTED],
    }
    only_here = _only_in_worktree(session)
    if only_here:
        reply["onlyHere"] = only_here[:MOST_LISTED]
    if session.effects.has_unscored_commits():
        reply["unscored"] = True
    for happening in happened:
        if isinstance(happening, happenings.Pushed):
            reply["pushed"] = happening.error is None
            if happening.error:
                reply["pushError"] = happening.error
    return reply


def _only_in_worktree(session: Session) -> list[str]:
    """What removing a worktree would destroy or stumble over, beyond uncommitted work."""
    scene = session.scene
    if not session.store.checkout.is_linked:
        return []
    entries = scene.git.fields("ls-files", "-z", "--stage")
    submodules = [entry.partition("\t")[2] for entry in entries if entry.startswith(GITLINK)]
    hidden = find(NeedHiddenFiles(), scene)
    return list(unique(*submodules, *hidden, *scene.snapshot.left_out))
