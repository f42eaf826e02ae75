"""Following the branch when someone merges the base branch into it, or rebases it. All else is scored."""

from geneseed_loop.engine.errors import LoopError
from geneseed_loop.engine.events import MoveBase, TakeInBase, TakeInWork
from geneseed_loop.evidence.foreign_commits import secrets_since
from geneseed_loop.git import base_branch, merging
from geneseed_loop.git.command import Git
from geneseed_loop.session.session import Session

MOST_DROPPED = 20  # of the commits that a rebase drops, where others follow it


def follow(session: Session, as_a_unit: bool = False) -> None:
    git = session.git
    base = session.local.base
    head = session.scene.snapshot.head
    if git.is_ancestor(base, head):
        _follow_merge(session, head, as_a_unit)
        return
    is_at_rest = session.state.between_units or session.state.can_begin_a_unit
    rebased = _rebased(git, base, head, _trusted(session)) if is_at_rest else None
    if rebased is None:
        raise LoopError(
            f"The branch no longer holds the unit's base. `git reset --soft {base[:12]}` "
            "puts it back, and keeps the files as they are."
        )
    session.local.base = rebased
    session.local.scored_from = ""
    session.scene.worktree.forget()
    if as_a_unit:
        fork = git("merge-base", rebased, *_trusted(session))
        session.apply(TakeInBase(_name_of_base(session), fork, git.content(rebased)))
    else:
        remark = f"other work was rebased under the branch, and was not scored ({base[:8]}..{rebased[:8]})"
        session.apply(MoveBase(git.content(rebased), remark))


def _follow_merge(session: Session, head: str, as_a_unit: bool) -> None:
    """Only what the branch has beyond git's own merge is left to be scored."""
    git = session.git
    local = session.local
    trusted = _trusted(session)
    merged = git.maybe("merge-base", head, *trusted) if trusted else ""
    if not merged or git.is_ancestor(merged, local.diff_base):
        return
    conflicts: tuple[str, ...] = ()
    start = head
    if not _only_takes_in(git, local.base, head, trusted):
        start, conflicts = merging.merge(git, local.base, merged)
    local.scored_from = ""
    if git.is_ancestor(start, head):
        local.base = start
    else:
        git("update-ref", f"refs/loop-keep/{session.state.id}/merged", start)
        local.scored_from = start
    session.scene.worktree.forget()
    session.apply(TakeInBase(_name_of_base(session), merged, git.content(start), conflicts, as_a_unit=as_a_unit))


def take_in_as_a_unit(session: Session, with_other_changes: bool = False) -> None:
    """Between two units, where no agent has been handed a step that this would take from it."""
    if session.scene.snapshot.head != session.local.base:
        follow(session, as_a_unit=True)
    is_changed = session.scene.snapshot.tree != session.state.unit.start
    if with_other_changes and is_changed and not session.state.unit.taken_in:
        session.apply(TakeInWork())


def pass_closing_commit(session: Session) -> None:
    git = session.git
    base = session.local.base
    head = git.head()
    is_the_same = git.is_ancestor(base, head) and not git.changed(base, head)
    is_the_same = is_the_same and not git("rev-list", "--merges", "-1", f"{base}..{head}")
    if is_the_same and not secrets_since(git, base, head, session.state.base_branch):
        session.local.base = head
        session.scene.worktree.forget()


def _name_of_base(session: Session) -> str:
    return session.state.base_branch or "the base branch"


def _trusted(session: Session) -> list[str]:
    return base_branch.tips(session.git, session.state.base_branch)


def _only_takes_in(git: Git, base: str, head: str, trusted: list[str]) -> bool:
    """Whether each new commit is the base branch's, or merges it with no change of its own."""
    own = git("rev-list", "--first-parent", head, "--not", base, *trusted).split()
    return all(base_branch.is_clean_merge(git, commit, trusted) for commit in own)


def _rebased(git: Git, base: str, head: str, trusted: list[str]) -> str | None:
    """What the base became as the branch moved along the base branch: a commit with the same changes of its own."""
    if not trusted:
        return None
    old_fork = git.maybe("merge-base", base, *trusted)
    new_fork = git.maybe("merge-base", head, *trusted)
    if not (old_fork and new_fork) or git.is_ancestor(new_fork, old_fork):
        return None
    changes = _fingerprint(git, old_fork, base)
    had = int(git("rev-list", "--first-parent", "--count", f"{old_fork}..{base}"))
    has = git("rev-list", "--first-parent", "--ancestry-path", "--reverse", f"{new_fork}..{head}").split()
    # A rebase adds no commit. Of those with the same changes the oldest counts, so that all after it are scored.
    candidates = [new_fork, *has[:had]][-MOST_DROPPED:]
    return next((commit for commit in candidates if _fingerprint(git, new_fork, commit) == changes), None)


def _fingerprint(git: Git, old: str, new: str) -> str:
    from geneseed_loop.git.diff import Diff
    from geneseed_loop.git.fingerprint import fingerprinting

    with fingerprinting(Diff(git, old, new)) as fingerprint:
        return fingerprint()
