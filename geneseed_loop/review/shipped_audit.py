"""Proving a shipped branch against the loop's own."""

import shlex
from collections.abc import Callable, Iterator

from geneseed_loop import protocol
from geneseed_loop.engine import trailers
from geneseed_loop.engine.text import first_few
from geneseed_loop.git import base_branch, history
from geneseed_loop.git.command import Git
from geneseed_loop.git.history import Logged
from geneseed_loop.review import shipped
from geneseed_loop.review.audit_report import entry_for
from geneseed_loop.review.ranges import Range
from geneseed_loop.review.shipped import Sources, source_of
from geneseed_loop.store.loop_commits import is_commit_id, message_of, state_at

CHANGED = "was changed after it was shipped"


def is_shipped(commits: list[Logged]) -> bool:
    """Any trailer of ours counts, so that removing some of them does not end the audit."""
    if any(trailers.ITERATION in commit.trailers for commit in commits):
        return False
    return any(commit.trailers for commit in commits)


def range_of_head(git: Git) -> str | None:
    """Where a shipped branch is checked out, and not yet merged."""
    if not git.head():
        return None
    head = history.commit_at(git.root, "HEAD")
    if not source_of(head).isalnum():
        return None
    state = state_at(git, source_of(head))
    base = base_branch.newest_tip(git, state.base_branch if state else "", head.sha)
    if not base or git.is_ancestor(head.sha, base):
        return None
    return f"{base}..{head.sha}"


def audit(git: Git, span: Range, commits: list[Logged], audit_loop: Callable[[str], protocol.Audit]) -> protocol.Audit:
    """`audit_loop` is given the range of the loop's own commits."""
    tip = _newest_source(git, commits) or span.base
    sources = Sources(git, span.base, tip)
    problems = list(changes(sources, commits))
    notices = list(_unverified(commits))
    if sources.iterations:
        of_loop = audit_loop(f"{span.base}..{tip}")
        problems += of_loop["problems"]
        notices += of_loop["notices"]
    return {
        "ok": not problems,
        "range": str(span),
        "commits": len(sources.iterations),
        "shipped": sum(shipped.SOURCE in commit.trailers for commit in commits),
        "problems": problems,
        "notices": notices,
    }


def _newest_source(git: Git, commits: list[Logged]) -> str | None:
    named = (source_of(commit) for commit in reversed(commits))
    return next((source for source in named if is_commit_id(git, source)), None)


def _unverified(commits: list[Logged]) -> Iterator[protocol.AuditEntry]:
    for commit in commits:
        if source_of(commit) and trailers.VERIFIED not in commit.trailers:
            yield entry_for(commit, "the engine has not seen the tests pass on this commit")


def changes(sources: Sources, commits: list[Logged]) -> Iterator[protocol.AuditEntry]:
    """Each way in which these are not what `loop ship` writes."""
    for commit in commits:
        for message in _faults(sources, commit):
            yield entry_for(commit, message)


def _faults(sources: Sources, commit: Logged) -> Iterator[str]:
    git = sources.git
    place = sources.place(commit)
    if place is None:
        yield _why_it_has_no_source(git, commit)
        return
    outline = sources.outline(sources.iterations[place], _previous(sources, commit, place))
    # `git.changed` would pass over a LOOP.md, which a shipped commit must not have.
    files = git.fields("diff-tree", "-r", "-z", "--name-only", "--ignore-submodules=none", outline.tree, commit.sha)
    if files:
        yield f"{CHANGED}: its files are not those of its source, in {first_few(files)}"
    if commit.parents != outline.parents:
        yield f"{CHANGED}: it is not on the commits that its source was built on"
    lines = message_of(git, commit.sha).split("\n")[1:]
    stated = "\n".join(filter(shipped.OUR_TRAILER.match, lines))
    if stated != trailers.block(outline.trailers):
        yield f"{CHANGED}: its trailers do not sum up the loop's commits"


def _previous(sources: Sources, commit: Logged, place: int) -> str | None:
    """Its first parent, if that was shipped from an earlier iteration."""
    if not commit.parents:
        return None
    parent = history.commit_at(sources.git.root, commit.parents[0])
    earlier = sources.place(parent)
    if earlier is None or earlier >= place:
        return None
    # In the range, it is judged by itself. In the base, its other files would be reverted unseen.
    is_in_base = sources.git.is_ancestor(parent.sha, sources.base)
    if is_in_base and not shipped.has_its_sources_files(sources.git, parent):
        return None
    return parent.sha


def _why_it_has_no_source(git: Git, commit: Logged) -> str:
    source = source_of(commit)
    if not source:
        return f"was added to the shipped branch: it has no {shipped.SOURCE}, so no loop scored it"
    if is_commit_id(git, source):
        return f"its source {source[:8]} is no iteration that the loop's branch has and the base has not"
    fetch = shlex.join(["git", "fetch", "origin", commit.trailers.get(shipped.BRANCH, "loop/NAME")])
    return (
        f"cannot be proven, as its source {source[:8]} is not in this repository. "
        f"Push the loop's own branch beside this one, and fetch it: `{fetch}`"
    )
