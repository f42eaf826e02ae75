"""An earlier tree of a loop, brought up to date with what no one need be asked about again."""

from geneseed_loop.engine import trailers
from geneseed_loop.evidence.scene import Scene
from geneseed_loop.git import history
from geneseed_loop.git.diff import entries_between
from geneseed_loop.git.mixed_tree import Version, tree_with
from geneseed_loop.git.names import LOOP_FILE


def applied_to(scene: Scene, tree: str, after: int) -> str:
    """With the files of each diff that a person has approved after that iteration, and of each merge since."""
    state = scene.state
    if not state.has_commits:
        return tree
    approved = {row.iteration for row in state.history if row.decision.startswith("blocking") and not row.unseen}
    commits = history.newest_loop(scene.git.root, scene.local.base)
    next_bases = [*(commit.base for commit in commits[1:]), scene.local.diff_base]
    files = {}
    for commit, next_base in zip(commits, next_bases, strict=False):
        iteration = commit.iteration or 0
        is_settled = iteration > after and (iteration in approved or trailers.MERGED in commit.trailers)
        since = commit.base if is_settled else commit.sha
        if iteration < after or since == next_base:
            continue
        for entry in entries_between(scene.git, since, next_base):
            files[entry.path] = Version(entry.mode, entry.blob)
    files.pop(LOOP_FILE, None)
    return tree_with(scene.git, tree, files)
