"""Where a finished iteration left the branch."""

from geneseed_loop.engine.facts import Landmark, NeedLandmark
from geneseed_loop.engine.state import Debt
from geneseed_loop.evidence.scene import Scene
from geneseed_loop.git import history
from geneseed_loop.git.names import LOOP_FILE
from geneseed_loop.store.foreign_state import state_in


def find(need: NeedLandmark, scene: Scene) -> Landmark:
    git = scene.git
    commits = history.newest_loop(git.root) if scene.state.has_commits else []
    kept = [commit for commit in commits if (commit.iteration or 0) <= need.iteration]
    debts: tuple[Debt, ...] = ()
    merged = ""
    if kept:
        target = kept[-1].sha
        state = state_in(git.file(target, LOOP_FILE) or "")
        debts = state.debts
        merged = state.merged
    elif commits:
        target = commits[0].base
    else:
        target = scene.local.base
    return Landmark(target, git.content(target), debts, is_tip=target == scene.snapshot.head, merged=merged)
