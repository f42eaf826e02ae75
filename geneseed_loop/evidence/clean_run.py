"""Checks in a clean checkout: the final proof, and the test of a pass that may rest on files that git does not hold."""

from collections.abc import Mapping
from typing import NamedTuple

from geneseed_loop.engine.facts import CleanRun, NeedCheck, NeedCleanRun, Result, Setback
from geneseed_loop.engine.state import FinalProof
from geneseed_loop.engine.test_names import name_tests
from geneseed_loop.evidence import check, programs, scratch
from geneseed_loop.evidence.scene import Scene
from geneseed_loop.execute.logs import excerpt
from geneseed_loop.store.local_state import Program

SHOWN_TOGETHER = 2


class Judged(NamedTuple):
    result: Result
    feedback: str


def find(need: NeedCleanRun, scene: Scene) -> CleanRun:
    chosen = _programs(need, scene)
    tree = scene.snapshot.tree
    if not chosen:
        return CleanRun(FinalProof(lacking=("no check has a command",)))
    at_end = _run_all(scene, scratch.commit_of(scene, tree), chosen)
    failed = {name: chosen[name] for name, judged in at_end.items() if not _holds(judged.result, need)}
    at_start = _run_all(scene, scratch.start_commit(scene), failed) if failed else {}
    setbacks = []
    lacking = []
    feedback = []
    for name in failed:
        if _is_worse(at_end[name].result, at_start[name].result):
            setbacks.append(Setback(name, _cause(name, at_end[name].result)))
            feedback.append(f"In a clean checkout: {at_end[name].feedback}")
        elif need.checks is None and _fails_in_the_worktree(name, scene):
            setbacks.append(Setback(name, f"`{name}` fails, and passed at the start"))
            feedback.append(scene.local.feedback)
        else:
            why = _cause(name, at_start[name].result)
            lacking.append(f"the start commit does not pass in a clean checkout either: {why}")
    if feedback:
        scene.local.feedback = "\n\n".join(feedback[:SHOWN_TOGETHER])
    passed = tuple(name for name in chosen if name not in failed)
    known = [test for name in passed for test in at_end[name].result.known]
    return CleanRun(FinalProof(passed, name_tests(known), tuple(lacking)), tuple(setbacks))


def _programs(need: NeedCleanRun, scene: Scene) -> Mapping[str, Program]:
    local = scene.local
    if need.checks is not None:
        return {name: local.checks[name] for name in need.checks}
    # A template is there to get its goals and its tests green, whatever the settings say.
    own = (scene.state.main_check, *sorted(scene.state.graph.goals()))
    chosen = {name: local.checks[name] for name in own if name and name in local.checks}
    return chosen | {name: local.checks.get(name, program) for name, program in local.final_checks.items()}


def _holds(result: Result, need: NeedCleanRun) -> bool:
    """A reproduction may stay red until the end."""
    if need.checks is None and result.still_red:
        return False
    return result.outcome == "pass"


def _run_all(scene: Scene, commit: str, chosen: Mapping[str, Program]) -> dict[str, Judged]:
    try:
        with scratch.clean_checkout(scene, commit) as root:
            return {name: _run(scene, name, program, commit, root) for name, program in chosen.items()}
    except scratch.CannotPrepare as failure:
        feedback = f"`prepare` fails. Whole log: {failure.log}\n{excerpt(failure.log)}"
        return dict.fromkeys(chosen, Judged(Result("error", "`prepare` fails"), feedback))


def _run(scene: Scene, name: str, program: Program, commit: str, root: str) -> Judged:
    run = programs.run(scene, "check", program, f"{scene.state.serial}-clean-{commit[:8]}-{name}", root)
    result = check.judge(scene, name, program, run)
    return Judged(result, check.explain(scene, name, program, run, result))


def _red_tests(result: Result) -> set[str]:
    return {*(result.newly_red or ()), *result.regressed, *result.known}


def _is_worse(at_end: Result, at_start: Result) -> bool:
    """Whether the loop has caused a failure. Where both runs fail, only their reports can tell."""
    if at_start.outcome == "pass":
        return True
    if at_start.newly_red is None or at_start.trouble:
        return False
    was_green = set(at_end.regressed) - _red_tests(at_start)
    return bool(was_green or at_end.trouble)


def _fails_in_the_worktree(name: str, scene: Scene) -> bool:
    """With no proof from a clean checkout, tests that were green here at the start must at least be so now."""
    if name != scene.state.main_check or not scene.state.started_green:
        return False
    return check.find(NeedCheck(name), scene).outcome != "pass"


def _cause(name: str, result: Result) -> str:
    if result.outcome == "error":
        return f"`{name}` cannot run ({result.detail})"
    if result.detail:
        return f"`{name}` fails ({result.detail})"
    return f"`{name}` fails"
