"""The branch that a loop was started from. Its commits, and only those, need no score."""

from collections.abc import Sequence

from geneseed_loop.engine.errors import LoopError
from geneseed_loop.git.command import Git, GitError
from geneseed_loop.git.names import PREFIX

USUAL_NAMES = ("main", "master")


def tips(git: Git, name: str) -> list[str]:
    """Here and on each remote. Where the name is not known, those of the default branch."""
    names = (name,) if name else USUAL_NAMES
    refs = [ref for name in names for ref in (f"refs/heads/{name}", f"refs/remotes/*/{name}")]
    found = git("for-each-ref", "--format=%(objectname) %(symref)", *refs, "refs/remotes/origin/HEAD").splitlines()
    # A clone of a loop's worktree takes that loop's branch for the default one.
    return [line.split()[0] for line in found if f"/origin/{PREFIX}" not in line]


def newest(git: Git, name: str) -> tuple[str, str]:
    """Its name and its tip. That is the remote's where it is ahead, as pull requests are merged there."""
    for candidate in (name,) if name else USUAL_NAMES:
        here = git.resolve(f"refs/heads/{candidate}")
        there = git.resolve(f"{candidate}@{{upstream}}") or git.resolve(f"refs/remotes/origin/{candidate}")
        if there and (not here or git.is_ancestor(here, there)):
            return candidate, there
        if there and not git.is_ancestor(there, here):
            raise LoopError(f"`{candidate}` and its remote have gone apart. Pull there, and sync again.")
        if here:
            return candidate, here
    raise LoopError(f"There is no branch `{name or USUAL_NAMES[0]}` to take in. Fetch it, or merge by hand.")


def fetch(git: Git, name: str) -> str | None:
    """What went wrong, if anything."""
    name = name or next((usual for usual in USUAL_NAMES if git.resolve(f"refs/heads/{usual}")), USUAL_NAMES[0])
    remote = git.maybe("config", f"branch.{name}.remote") or "origin"
    if remote not in git("remote").split():
        return None
    theirs = git.maybe("config", f"branch.{name}.merge") or f"refs/heads/{name}"
    git.env["GIT_TERMINAL_PROMPT"] = "0"
    try:
        git("fetch", "-q", "--no-tags", "--", remote, theirs)
    except GitError as error:
        return str(error)
    return None


def newest_tip(git: Git, name: str, commit: str) -> str:
    """The newest of those tips that have all that a commit has of the base branch. Nothing if there is none."""
    found = tips(git, name)
    merged = git.maybe("merge-base", commit, *found)
    if not merged:
        return ""
    holding = [tip for tip in found if git.is_ancestor(merged, tip)]
    return git("merge-base", "--independent", *holding).split()[0]


def is_clean_merge(git: Git, commit: str, trusted: Sequence[str]) -> bool:
    """Whether a commit merges one that is trusted, and adds nothing of its own."""
    parents = git("rev-parse", f"{commit}^@").split()
    if len(parents) != 2 or git("rev-list", "-1", parents[1], "--not", *trusted):
        return False
    return not git("show", "--remerge-diff", "--no-show-signature", "--format=", "--name-only", commit)
