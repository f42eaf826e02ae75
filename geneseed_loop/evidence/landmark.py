"""Where a finished iteration left the branch."""

from geneseed_loop.engine.facts import Landmark, NeedLandmark
from geneseed_loop.engine.state import Debt
from geneseed_loop.evidence.scene import Scene
from geneseed_loop.git import history
from geneseed_loop.store.loop_commits import required_state_at


def find(need: NeedLandmark, scene: Scene) -> Landmark:
    git = scene.git
    commits = history.newest_loop(git.root) if scene.state.has_commits else []
    kept = [commit for commit in commits if (commit.iteration or 0) <= need.iteration]
    debts: tuple[Debt, ...] = ()
    merged = ""
    if kept:
        target = kept[-1].sha
        state = required_state_at(git, target)
        debts = state.debts
        merged = state.merged
    elif commits:
        target = commits[0].base
    else:
        target = scene.local.base
    return Landmark(target, git.content(target), debts, is_tip=target == scene.snapshot.head, merged=merged)
