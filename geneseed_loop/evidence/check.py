"""A run of a check on the worktree. What the next node should know of a failure goes to `Local.feedback`."""

from typing import NamedTuple

from geneseed_loop.engine.facts import NeedCheck, Result
from geneseed_loop.engine.risk import Finding
from geneseed_loop.engine.state import State
from geneseed_loop.evidence import failure_text, programs, red_start
from geneseed_loop.evidence.baseline import Baseline
from geneseed_loop.evidence.judgement import Judgement
from geneseed_loop.evidence.programs import Run
from geneseed_loop.evidence.reading import Reading
from geneseed_loop.evidence.scene import Scene
from geneseed_loop.signals import judges
from geneseed_loop.store.local_state import JUNIT, Program


def find(need: NeedCheck, scene: Scene) -> Result:
    check = need.check
    baseline = Baseline(scene, check, scene.local.checks[check])
    if need.repeat:
        return _repeatedly(scene, check, baseline, need.repeat)
    tree = scene.snapshot.tree
    seen = baseline.pass_at(tree) or _run_once(scene, check, baseline)
    judgement = Judgement(scene, check, baseline, seen)
    result = judgement.result
    if result.outcome == "pass" and seen.counts_tests and not seen.has_report:
        result = result._replace(weakened=result.weakened + _lost_tests(scene, check, tree, baseline, seen))
    baseline.keep(tree, seen, judgement.mended)
    scene.local.just_passed.pop(check, None)
    if result.outcome == "pass":
        baseline.keep_pass(tree, seen)
    if baseline.is_to_be_red and not seen.has_report:
        baseline.owe(judgement.tests_to_run)
    _tell(scene, check, seen, result)
    if result.outcome == "fail" and _began_red(scene.state, check):
        return red_start.follow(scene, seen, result, baseline.is_to_be_red)
    return result


def _began_red(state: State, check: str) -> bool:
    return check == state.main_check and not state.started_green and state.graph.may_start_red()


def _lost_tests(scene: Scene, check: str, tree: str, baseline: Baseline, seen: Reading) -> tuple[Finding, ...]:
    if scene.state.untried or tree == scene.state.unit.start:
        return ()
    base = baseline.base()
    line = scene.local.checks[check].line
    changed = scene.git.changed(scene.state.unit.start, tree)
    if base.tree and not any(judges.may_judge(path, line) for path in changed):
        return ()
    from geneseed_loop.evidence import lost_tests

    return lost_tests.find(scene, check, tree, base, seen)


class Judged(NamedTuple):
    result: Result
    feedback: str = ""  # why it is not green, for an agent
    counted: str = ""


def judge(scene: Scene, check: str, program: Program, run: Run) -> Judged:
    """What one finished run shows, wherever it ran. It leaves the baselines as they are."""
    baseline = Baseline(scene, check, program)
    seen = baseline.read(run)
    result = Judgement(scene, check, baseline, seen).result
    if result.outcome == "pass" and not result.still_red:
        return Judged(result, counted=seen.counted)
    return Judged(result, failure_text.of(check, seen, result), seen.counted)


def _run_once(scene: Scene, check: str, baseline: Baseline) -> Reading:
    program = scene.local.checks[check]
    if scene.state.untried and JUNIT in program.line:
        return baseline.run_at_start()
    run = programs.run(scene, "check", program, f"{scene.state.serial}-{check}")
    scene.worktree.look_ahead()
    return baseline.read(run)


def _repeatedly(scene: Scene, check: str, baseline: Baseline, times: int) -> Result:
    """Until one run differs. Nothing is excused: a known failure may be the very flake that is looked for."""
    scene.local.just_passed.pop(check, None)
    failed: list[tuple[Reading, Result]] = []
    has_passed = False
    for attempt in range(times):
        name = f"{scene.state.serial}-{check}"
        if attempt:
            name += f"-{attempt}"
        seen = baseline.read(programs.run(scene, "check", scene.local.checks[check], name))
        if seen.exited_clean and not seen.trouble and not seen.failing:
            has_passed = True
        else:
            failed.append((seen, Judgement(scene, check, baseline, seen).as_a_whole()))
        if seen.cannot_start or (has_passed and failed):
            break
    if not failed:
        return Result("pass")
    seen, result = failed[-1]
    if has_passed and not seen.cannot_start:
        result = result._replace(outcome="flaky")
    _tell(scene, check, seen, result)
    return result


def _tell(scene: Scene, check: str, seen: Reading, result: Result) -> None:
    if result.outcome != "pass" or result.still_red:
        scene.local.feedback = failure_text.of(check, seen, result)
