"""Whether a unit's tests show anything of its change to the source."""

from geneseed_loop.engine.text import first_few, one_line
from geneseed_loop.evidence.scene import Scene
from geneseed_loop.signals.novelty import Novelty


def remarks(scene: Scene, novelty: Novelty, may_run: bool) -> tuple[str, ...]:
    state = scene.state
    check = state.main_check
    has_reproduction = bool(state.debts or state.unit.debts)
    if not check or not novelty.changes_source or has_reproduction:
        return ()
    if novelty.names and not novelty.touches_tests:
        return (f"new code came with no test: {one_line(first_few(novelty.names))}",)
    # A test of a name that the old source lacks cannot pass there, so it needs no run.
    needs_a_run = novelty.more_tests > 0 and not novelty.tests_use_a_new_name
    if needs_a_run and may_run and _pass_on_the_old_source(scene, check):
        return ("no new test fails without the change to the source",)
    return ()


def _pass_on_the_old_source(scene: Scene, check: str) -> bool:
    from geneseed_loop.evidence import trial
    from geneseed_loop.evidence.mixture import Mixture

    mixture = Mixture(scene.git, scene.snapshot.tree, scene.state.unit.start, scene.local.checks[check].line)
    tried = trial.of(scene, check, mixture.tree())
    return not tried.obstacle and trial.failed_before(scene, check).issuperset(tried.failed)
