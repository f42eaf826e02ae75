"""Following the branch when the base branch is merged into it, or it is rebased. All else is scored with the unit."""

from geneseed_loop.engine.errors import LoopError
from geneseed_loop.engine.events import MoveBase
from geneseed_loop.git import base_branch
from geneseed_loop.git.command import Git
from geneseed_loop.session.session import Session


def follow(session: Session) -> None:
    git = session.git
    base = session.local.base
    head = session.scene.snapshot.head
    between_units = session.state.between_units
    if git.is_ancestor(base, head):
        if not (between_units and _only_takes_in(git, base, head, _trusted(session))):
            return
        how = "merged into"
    elif between_units and _is_rebased(git, base, head, _trusted(session)):
        how = "rebased under"
    else:
        raise LoopError(
            f"The branch no longer holds the unit's base. `git reset --soft {base[:12]}` "
            "puts it back, and keeps the files as they are."
        )
    remark = f"other work was {how} the branch, and was not scored ({base[:8]}..{head[:8]})"
    session.apply(MoveBase(git.content(head), remark))
    session.local.base = head
    session.scene.worktree.forget()


def _trusted(session: Session) -> list[str]:
    return base_branch.tips(session.git, session.state.base_branch)


def _only_takes_in(git: Git, base: str, head: str, trusted: list[str]) -> bool:
    """Whether each new commit is the base branch's, or merges it with no change of its own."""
    own = git("rev-list", "--first-parent", head, "--not", base, *trusted).split()
    return all(base_branch.is_clean_merge(git, commit, trusted) for commit in own)


def _is_rebased(git: Git, base: str, head: str, trusted: list[str]) -> bool:
    """Whether the branch has moved along the base branch, with the same changes of its own as before."""
    if not trusted:
        return False
    old_fork = git.maybe("merge-base", base, *trusted)
    new_fork = git.maybe("merge-base", head, *trusted)
    if not (old_fork and new_fork) or git.is_ancestor(new_fork, old_fork):
        return False
    return _fingerprint(git, old_fork, base) == _fingerprint(git, new_fork, head)


def _fingerprint(git: Git, old: str, new: str) -> str:
    from geneseed_loop.git.diff import Diff
    from geneseed_loop.git.fingerprint import fingerprinting

    with fingerprinting(Diff(git, old, new)) as fingerprint:
        return fingerprint()
