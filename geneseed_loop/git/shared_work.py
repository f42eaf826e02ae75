"""Work of a loop that has reached the base as other commits: shipped, squashed or rebased.

Git does not know that the two sides share it. It would bring back what has been removed since, and find conflicts
in what has been edited. So the content says which of the loop's commits the base has taken in.
"""

from collections.abc import Iterator

from geneseed_loop.engine.text import unique
from geneseed_loop.git import merging
from geneseed_loop.git.command import Git
from geneseed_loop.git.names import LOOP_FILE, PREFIX

MOST_PATHS = 200
MOST_COMMITS = 500


def between(git: Git, ours: str, theirs: str) -> tuple[str, ...]:
    """Commits of ours that a merge with theirs should start from."""
    taken_in = _taken_in(git, list(_shipping_points(git, ours, theirs)), theirs)
    if not taken_in:
        return ()
    common = git("merge-base", "--all", ours, *taken_in).split()
    return tuple(commit for commit in common if not git.is_ancestor(commit, theirs))


def has_taken_in(git: Git, base: str, commit: str) -> bool:
    """Whatever it has made of that work since."""
    if git.is_ancestor(commit, base):
        return True
    if not git.has_object(commit):
        return False
    taken_in = _taken_in(git, [*_before_closing(git, commit, base), commit], base)
    if commit in taken_in:
        return True
    return _holds(git, base, commit, [earlier for earlier in taken_in if git.is_ancestor(earlier, commit)])


def _shipping_points(git: Git, ours: str, theirs: str) -> Iterator[str]:
    """Oldest first: each earlier round or task, the loop as it is, and the loops that are built on it."""
    yield from _before_closing(git, ours, theirs)
    yield ours
    own = git("rev-list", "--first-parent", f"{theirs}..{ours}").split()
    if own:
        branches = (f"refs/heads/{PREFIX}", f"refs/remotes/*/{PREFIX}*")
        tips = git("for-each-ref", "--format=%(objectname)", f"--contains={own[-1]}", *branches).split()
        yield from (tip for tip in unique(*tips) if not git.is_ancestor(tip, ours))


def _before_closing(git: Git, ours: str, theirs: str) -> list[str]:
    search = ("--reverse", "--topo-order", "--full-history", "--no-merges", "--no-renames", "--diff-filter=D")
    return git(
        "log", *search, "--no-patch", "--no-show-signature", "--format=%P", f"{theirs}..{ours}", "--", LOOP_FILE
    ).split()


def _taken_in(git: Git, points: list[str], base: str) -> list[str]:
    arrivals: dict[str, str] = {}  # for a point, the commit of the base that first held it
    for point in points:
        earlier = {known: arrival for known, arrival in arrivals.items() if git.is_ancestor(known, point)}
        for commit in _candidates(git, point, base, list(earlier)):
            is_later = all(git.is_ancestor(arrival, commit) for arrival in earlier.values())
            if is_later and _holds(git, commit, point, list(earlier)):
                arrivals[point] = commit
                break
    return list(arrivals)


def _candidates(git: Git, point: str, base: str, earlier: list[str]) -> list[str]:
    """The base's commits that touch what is new at this point, oldest first."""
    since = earlier[-1] if earlier else git.maybe("merge-base", point, base)
    paths = git.changed(since, point) if since else []
    if not paths:
        return []
    only = [f":(literal){path}" for path in paths] if len(paths) <= MOST_PATHS else []
    commits = git("rev-list", "--reverse", "--topo-order", "--full-history", f"{point}..{base}", "--", *only).split()
    return commits[:MOST_COMMITS]


def _holds(git: Git, commit: str, point: str, shared: list[str]) -> bool:
    tree, conflicts = merging.merged_tree(git, point, commit, shared)
    return conflicts in ([], [LOOP_FILE]) and not git.changed(commit, tree)
