"""The commit that a loop starts from: a base, or the merge of other loops' work. No branch moves on the way."""

from collections.abc import Callable, Sequence

from geneseed_loop.engine.errors import LoopError
from geneseed_loop.engine.text import first_few
from geneseed_loop.git import merging
from geneseed_loop.git.command import Git
from geneseed_loop.git.names import LOOP_FILE, PREFIX


def commit_named(git: Git, revision: str) -> str:
    commit = git.resolve(f"{revision}^{{commit}}")
    if not commit:
        raise LoopError(f"The base `{revision}` is no commit here. Name a branch, a tag or a commit, or fetch it.")
    return commit


def branch_named(git: Git, revision: str) -> str:
    """The branch, here or on a remote, that a revision is the name of. Nothing for a loop's branch."""
    ref = git.maybe("rev-parse", "--symbolic-full-name", "--verify", "--end-of-options", revision)
    match ref.split("/", 2):
        case ["refs", "heads", name]:
            branch = name
        case ["refs", "remotes", name]:
            branch = name.partition("/")[2]
        case _:
            branch = ""
    return "" if branch.startswith(PREFIX) else branch


def join(git: Git, revisions: Sequence[str], closing: Callable[[str], str]) -> str:
    """A commit with the work of all, and no LOOP.md. `closing` has the subject under which such a file is removed."""
    names = {commit_named(git, revision): revision for revision in revisions}
    independent = git("merge-base", "--independent", *names).split()
    first, *others = [commit for commit in names if commit in independent]
    joined = _closed(git, first, closing)
    taken_in = [names[first]]
    for other in others:
        closed = _closed(git, other, closing)
        tree, conflicts = merging.merged_tree(git, joined, closed)
        if conflicts:
            raise LoopError(
                f"{names[other]} conflicts with {' and '.join(taken_in)} in {first_few(conflicts)}. "
                "Close these loops and merge them into the base yourself, then run this again."
            )
        joined = git.commit_tree(tree, f"Merge branch '{names[other]}'", [joined, closed])
        taken_in.append(names[other])
    return joined


def _closed(git: Git, commit: str, closing: Callable[[str], str]) -> str:
    """As `loop close` would leave it. The loop itself stays open, for its person to close."""
    loop_file = git.file(commit, LOOP_FILE)
    if loop_file is None:
        return commit
    return git.commit_tree(git.content(commit), closing(loop_file), [commit])
