"""The branch that a loop was started from. Its commits, and only those, need no score."""

from collections.abc import Sequence

from geneseed_loop.git.command import Git

USUAL_NAMES = ("main", "master")


def tips(git: Git, name: str) -> list[str]:
    """Here and on each remote. Where the name is not known, those of the default branch."""
    names = (name,) if name else USUAL_NAMES
    refs = [ref for name in names for ref in (f"refs/heads/{name}", f"refs/remotes/*/{name}")]
    return git("for-each-ref", "--format=%(objectname)", *refs, "refs/remotes/origin/HEAD").split()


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
