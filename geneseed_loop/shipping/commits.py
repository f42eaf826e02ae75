"""Writing the commits of a review branch. No ref moves here."""

import re
from collections.abc import Iterator, Sequence

from geneseed_loop.engine import trailers
from geneseed_loop.engine.errors import LoopError
from geneseed_loop.engine.state import SUBJECT, State
from geneseed_loop.engine.text import one_line, unique
from geneseed_loop.git import history
from geneseed_loop.git.command import Git, GitError
from geneseed_loop.git.history import Logged
from geneseed_loop.review import shipped, shipped_audit
from geneseed_loop.review.shipped import Outline, Sources
from geneseed_loop.store.loop_commits import message_of

BEFORE_THE_INTENT = r"^loop(\([^)]*\))?: (iteration \d+ — )?"
# A commit takes its dates from its source, so that shipping the same work twice gives the same commit.
FROM_SOURCE = {
    "GIT_AUTHOR_NAME": "%an",
    "GIT_AUTHOR_EMAIL": "%ae",
    "GIT_AUTHOR_DATE": "%aI",
    "GIT_COMMITTER_DATE": "%cI",
}


def write(sources: Sources, earlier_tips: Sequence[str], squash: bool) -> str:
    """Returns the new tip. Intact commits that were shipped before, on `earlier_tips` or in the base, are kept."""
    last = sources.iterations[-1]
    intact = _intact(sources, earlier_tips)
    if squash:
        for commit in intact:
            if shipped.source_of(commit) == last.sha and len(_beyond_base(sources, commit)) == 1:
                return commit.sha
        return _commit(sources, last, sources.outline(last, None), squash=True)
    tip = None
    rest = sources.iterations
    newest = next(intact, None)
    if newest:
        tip = newest.sha
        rest = rest[_place(sources, newest) + 1 :]
    for source in _worth_a_commit(sources, rest):
        outline = sources.outline(source, tip)
        if _changes_nothing(sources.git, outline):
            tip = outline.parents[0]
        else:
            tip = _commit(sources, source, outline, squash=False)
    assert tip
    return tip


def _place(sources: Sources, commit: Logged) -> int:
    place = sources.place(commit)
    assert place is not None
    return place


def _beyond_base(sources: Sources, commit: Logged) -> list[Logged]:
    return history.commits(sources.git.root, f"{sources.base}..{commit.sha}")


def _intact(sources: Sources, tips: Sequence[str]) -> Iterator[Logged]:
    """The shipped commits that would pass their audit, from the newest source to the oldest."""
    found = [commit for tip in (*tips, sources.base) for commit in sources.shipped_in(tip)]
    candidates = [commit for commit in found if sources.place(commit) is not None]
    candidates.sort(key=lambda commit: -_place(sources, commit))
    for commit in candidates:
        is_intact = not any(shipped_audit.changes(sources, _beyond_base(sources, commit)))
        if is_intact and shipped.has_its_sources_files(sources.git, commit):
            yield commit


def _worth_a_commit(sources: Sources, iterations: list[Logged]) -> Iterator[Logged]:
    """The green ones, and the last in any case. A tree that failed in a clean checkout is not green."""
    disproven = {sources.state(commit).disproven_tree for commit in iterations}
    for commit in iterations[:-1]:
        if sources.is_green(commit) and sources.content(commit.sha) not in disproven:
            yield commit
    yield from iterations[-1:]


def _changes_nothing(git: Git, outline: Outline) -> bool:
    return len(outline.parents) == 1 and git.content(outline.parents[0]) == outline.tree


def _commit(sources: Sources, source: Logged, outline: Outline, squash: bool) -> str:
    git = Git(sources.git.root)
    layout = "%n".join(FROM_SOURCE.values())
    values = _shown(git, layout, source.sha)
    git.env.update(zip(FROM_SOURCE, values, strict=True))
    message = _message(sources, source, outline, squash)
    try:
        return git.commit_tree(outline.tree, message, outline.parents)
    except GitError as error:
        raise LoopError(f"{error}\nNothing was shipped. Mend that, and run this again.") from None


def _shown(git: Git, layout: str, *commits: str) -> list[str]:
    options = ("--no-walk=unsorted", "--no-show-signature", "--encoding=UTF-8", f"--format={layout}")
    return git("log", *options, *commits, "--").split("\n")


def _message(sources: Sources, source: Logged, outline: Outline, squash: bool) -> str:
    """The subject is the source's own if only reproductions are folded into it, and otherwise the loop's title."""
    git = sources.git
    listed = [commit for commit in outline.folded if commit.iteration is not None]
    others = [commit for commit in listed if commit != source]
    if squash or any(trailers.REPRODUCED not in commit.trailers for commit in others):
        paragraphs = [_title(sources.state(source))]
    else:
        paragraphs = [_subject(source), _body(git, source)]
        listed = others
    for commit in listed:
        paragraphs += [f"* {_subject(commit)}", _body(git, commit)]
    credits = unique(*_trailers_of_hooks(git, source), *_co_authors(git, source, outline.folded))
    paragraphs.append("\n".join([*credits, trailers.block(outline.trailers)]))
    return "\n\n".join(filter(None, paragraphs))


def _title(state: State) -> str:
    if state.subject == SUBJECT:
        return one_line(state.title)
    return trailers.subject(state, state.title)


def _subject(commit: Logged) -> str:
    """The intent alone, unless the project has its own form of subject."""
    return re.sub(BEFORE_THE_INTENT, "", commit.subject)


def _body(git: Git, commit: Logged) -> str:
    """What stands between the subject and the trailers."""
    paragraphs = message_of(git, commit.sha).strip().split("\n\n")
    return "\n".join(_without_our_trailers("\n\n".join(paragraphs[1:-1]))).strip()


def _trailers_of_hooks(git: Git, commit: Logged) -> list[str]:
    """Such as a `Signed-off-by` that a commit-msg hook has added."""
    last_paragraph = message_of(git, commit.sha).strip().rpartition("\n\n")[2]
    return _without_our_trailers(last_paragraph)


def _without_our_trailers(text: str) -> list[str]:
    return [line for line in text.split("\n") if not shipped.OUR_TRAILER.match(line)]


def _co_authors(git: Git, source: Logged, folded: list[Logged]) -> list[str]:
    """Whoever else has committed to the loop's branch."""
    commits = [commit.sha for commit in folded if len(commit.parents) == 1]
    author, *others = _shown(git, "%an <%ae>", source.sha, *commits)
    return [f"Co-authored-by: {other}" for other in others if other != author]
