"""Whether any test that a loop has added fails on the source of its start. It costs a run, so it waits for the end."""

from geneseed_loop.evidence import scratch, trial
from geneseed_loop.evidence.mixture import Mixture
from geneseed_loop.evidence.scene import Scene
from geneseed_loop.git import history
from geneseed_loop.git.diff import Diff
from geneseed_loop.signals.novelty import Novelty


def remarks(scene: Scene, check: str) -> tuple[str, ...]:
    if _is_in_doubt(scene) and _pass_on_the_old_source(scene, check):
        return ("no new test fails without the change to the source",)
    return ()


def _is_in_doubt(scene: Scene) -> bool:
    proves_tests_red = any(brick.expect_failure for brick in scene.state.graph.bricks.values())
    if proves_tests_red:
        return False
    units = [Novelty.of(diff) for diff in _diffs_of_units(scene)]
    # A test of a name that the old source lacks cannot pass there.
    if any(unit.tests_use_a_new_name for unit in units):
        return False
    # Tests that came by themselves describe the code as it was, and are meant to pass on it.
    return any(unit.changes_source and unit.more_tests > 0 for unit in units)


def _diffs_of_units(scene: Scene) -> list[Diff]:
    git = scene.git
    base = scene.local.base
    diffs = [Diff(git, base, scene.snapshot.tree)]
    if scene.state.has_commits:
        diffs += [Diff(git, commit.base, commit.sha) for commit in history.newest_loop(git.root, base)]
    return diffs


def _pass_on_the_old_source(scene: Scene, check: str) -> bool:
    start = scene.git.content(scratch.start_commit(scene))
    mixture = Mixture(scene.git, scene.snapshot.tree, start, scene.local.checks[check].line)
    tried = trial.of(scene, check, mixture.tree())
    return not tried.obstacle and trial.failed_before(scene, check).issuperset(tried.failed)
