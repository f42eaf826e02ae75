"""A run of a check on the worktree. What the next node should know of a failure goes to `Local.feedback`."""

from geneseed_loop import disk
from geneseed_loop.engine.facts import NeedCheck, Result
from geneseed_loop.engine.text import printable
from geneseed_loop.evidence import programs
from geneseed_loop.evidence.programs import CANNOT_START, Run
from geneseed_loop.evidence.scene import Scene
from geneseed_loop.execute.logs import excerpt
from geneseed_loop.store.local_state import JUNIT, Program


def find(need: NeedCheck, scene: Scene) -> Result:
    program = scene.local.checks[need.check]
    tree = scene.snapshot.tree
    runs = _run_until_one_differs(need, scene)
    failed = [run for run in runs if run.ending != 0]
    run = (failed or runs)[0]
    fault = _fault(run, program)
    if run.ending in CANNOT_START:
        result = Result("error", f"the check `{need.check}` could not start; see its output in `loop status`")
    elif JUNIT in program.line and need.repeat is None and isinstance(run.ending, int):
        result = _by_test(need.check, scene, tree, run)
        if result.detail or result.outcome == "pass":
            fault = result.detail
    elif not failed:
        result = Result("pass")
    else:
        result = Result("fail" if failed == runs else "flaky", still_red=True)
    if fault:
        scene.local.feedback = _feedback(need.check, scene, run, result, fault)
    return result


def judge(scene: Scene, check: str, program: Program, run: Run) -> Result:
    """What one finished run shows, wherever it ran. It leaves the baselines as they are."""
    if run.ending in CANNOT_START:
        return Result("error", f"the check `{check}` could not start; see its output in `loop status`")
    if run.ending == 0:
        return Result("pass")
    return Result("fail", _fault(run, program), still_red=True)


def explain(scene: Scene, check: str, program: Program, run: Run, result: Result) -> str:
    """Why a run is not green, for an agent. Ask before the next run, which replaces the report."""
    return _feedback(check, scene, run, result, result.detail or _fault(run, program))


def _run_until_one_differs(need: NeedCheck, scene: Scene) -> list[Run]:
    runs: list[Run] = []
    for attempt in range(need.repeat or 1):
        name = f"{scene.state.serial}-{need.check}"
        if attempt:
            name += f"-{attempt}"
        run = programs.run(scene, "check", scene.local.checks[need.check], name)
        runs.append(run)
        if run.ending in CANNOT_START or (run.ending == 0) != (runs[0].ending == 0):
            break
    return runs


def _fault(run: Run, program: Program) -> str:
    match run.ending:
        case 0:
            return ""
        case "timeout":
            return f"ran over its {program.timeout:g} s"
        case "flood":
            return "printed without end"
    return f"failed (exit {run.ending})"


def _by_test(check: str, scene: Scene, tree: str, run: Run) -> Result:
    from geneseed_loop.engine import suite
    from geneseed_loop.evidence import junit
    from geneseed_loop.evidence.baseline import Baseline

    baseline = Baseline(scene, check)
    before = baseline.tests()
    tests = junit.read(scene.files.report, scene.git.root)
    if tests is None:
        if run.ending == 0:
            return Result("error", f"the check `{check}` wrote no JUnit report; mend its command")
        baseline.keep(tree, before)
        return Result("fail", still_red=True)
    result = suite.compare(before, tests, run.ending == 0, suite.owed(scene.state, check, before))
    # A run that broke says nothing about the other tests, so the earlier base carries over.
    broke = any(tests[test] == "broken" for test in result.newly_red or ())
    baseline.keep(tree, before if broke else tests)
    return result


def _feedback(check: str, scene: Scene, run: Run, result: Result, fault: str) -> str:
    shown = run.log
    failing = (*(result.newly_red or ()), *result.regressed) or result.unpaid
    if result.known and failing:
        from geneseed_loop.evidence import junit

        # The log's tail would be about failures that were there before.
        shown = f"{run.log}.failures"
        disk.write(shown, junit.messages(scene.files.report, scene.git.root, failing).encode())
        fault += "; any other failure was there before"
    return printable(f"The check `{check}`: {fault}. Whole log: {run.log}\n{excerpt(shown)}")
