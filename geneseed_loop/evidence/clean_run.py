"""Checks in a clean checkout: the final proof, and the test of a pass that may rest on files that git does not hold."""

import time
from collections.abc import Mapping
from typing import NamedTuple

from geneseed_loop.engine.facts import CleanRun, NeedCheck, NeedCleanRun, NeedHiddenFiles, Result, Setback
from geneseed_loop.engine.state import FinalProof
from geneseed_loop.engine.test_names import name_tests
from geneseed_loop.engine.text import unique
from geneseed_loop.evidence import check, hidden_files, outputs, packages, programs, scratch
from geneseed_loop.evidence.check import Judged
from geneseed_loop.evidence.loan import Loan
from geneseed_loop.evidence.scene import Scene
from geneseed_loop.execute.logs import excerpt
from geneseed_loop.store.local_state import Program

SHOWN_TOGETHER = 2


class Blame(NamedTuple):
    cause: str
    feedback: str


def find(need: NeedCleanRun, scene: Scene) -> CleanRun:
    chosen = _programs(need, scene)
    tree = scene.snapshot.tree
    if not chosen:
        return CleanRun(FinalProof(lacking=("no check has a command",)))
    end = scratch.commit_of(scene, tree)
    at_end = _run_all(scene, end, chosen, teaches=True)
    failed = {name: chosen[name] for name, judged in at_end.items() if not _holds(judged.result, need)}
    at_start = _run_all(scene, scratch.start_commit(scene), failed) if failed else {}
    blamed = {}
    for name, program in chosen.items():
        blame = _Trial(scene, need, name, program, end).blame(at_end[name], at_start.get(name))
        if blame:
            blamed[name] = blame
    if blamed:
        scene.local.feedback = "\n\n".join([blame.feedback for blame in blamed.values()][:SHOWN_TOGETHER])
    passed = tuple(name for name in chosen if name not in failed)
    known = [test for name in passed for test in at_end[name].result.known]
    causes = [_cause(name, at_start[name].result) for name in failed if name not in blamed]
    lacking = tuple(f"the start commit does not pass in a clean checkout either: {cause}" for cause in causes)
    setbacks = tuple(Setback(name, blame.cause) for name, blame in blamed.items())
    counted = "; ".join(f"`{name}`: {at_end[name].counted}" for name in passed if at_end[name].counted)
    return CleanRun(FinalProof(passed, name_tests(known), lacking, counted), setbacks)


class _Trial(NamedTuple):
    """Further runs of one check, to learn whether the loop has caused what a clean checkout showed."""

    scene: Scene
    need: NeedCleanRun
    name: str
    program: Program
    end: str

    def blame(self, at_end: Judged, at_start: Judged | None) -> Blame | None:
        """The start has been run only where the end fails."""
        result = at_end.result
        if at_start is None and not result.weakened:
            return None
        if (at_start and _is_worse(result, at_start.result)) or self._rests_on_hidden_files(result):
            cause = _cause(self.name, result)
            return Blame(cause, f"In a clean checkout: {at_end.feedback or cause}")
        if at_start is None or self.need.checks is not None:
            return None
        broken = self._broken_in_the_worktree(at_start.result)
        if broken is None:
            return None
        return Blame(f"`{self.name}` fails, and passed at the start", broken)

    def _rests_on_hidden_files(self, clean: Result) -> bool:
        """A checkout may lack something of the user's too, or be red from the start. So it borrows all else."""
        scene = self.scene
        left_out = scene.worktree.left_out
        found = hidden_files.find(NeedHiddenFiles(), scene)
        made = [path for path in found if packages.is_package(path) or not left_out.may_be_from_before(path)]
        if not made:
            return False
        outside = unique(*scene.snapshot.status.ignored, *scene.snapshot.left_out)
        without_them = clean
        if not _holds(clean, self.need):
            without_them = self._run(self.end, Loan(outside, withheld=made)).result
        if _holds(without_them, self.need) and not without_them.weakened:
            return False
        with_them = self._run(self.end, Loan((*outside, *made))).result
        if not _holds(with_them, self.need):
            return False
        return not _holds(without_them, self.need) or with_them.weakened != without_them.weakened

    def _broken_in_the_worktree(self, at_start: Result) -> str | None:
        """With no proof from a clean checkout, what was green here at the start must be so now. Returns the output."""
        scene = self.scene
        if self.name == scene.state.main_check:
            is_broken = scene.state.started_green and check.find(NeedCheck(self.name), scene).outcome != "pass"
            return scene.local.feedback if is_broken else None
        if at_start.outcome != "error":
            return None
        # No other check is tried at the start, so the start commit borrows the worktree's tools.
        tools = Loan(scene.snapshot.status.ignored)
        now = self._run(self.end, tools)
        if now.result.outcome != "fail":
            return None
        before = self._run(scratch.start_commit(scene), tools)
        return now.feedback if before.result.outcome == "pass" else None

    def _run(self, commit: str, loan: Loan) -> Judged:
        return _run_all(self.scene, commit, {self.name: self.program}, loan)[self.name]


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


def _run_all(
    scene: Scene, commit: str, chosen: Mapping[str, Program], loan: Loan | None = None, teaches: bool = False
) -> dict[str, Judged]:
    label = f"{'lent' if loan else 'clean'}-{commit[:8]}"
    try:
        with scratch.clean_checkout(scene, commit) as root:
            if loan:
                loan.give(scene.git.root, root)
            began = time.time()
            judged = {name: _run(scene, name, program, label, root) for name, program in chosen.items()}
            if teaches:
                outputs.learn_from(root, began, scene)
            return judged
    except scratch.CannotPrepare as failure:
        feedback = f"`prepare` fails. Whole log: {failure.log}\n{excerpt(failure.log)}"
        return dict.fromkeys(chosen, Judged(Result("error", "`prepare` fails"), feedback))


def _run(scene: Scene, name: str, program: Program, label: str, root: str) -> Judged:
    run = programs.run(scene, "check", program, f"{scene.state.serial}-{label}-{name}", root)
    return check.judge(scene, name, program, run)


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


def _cause(name: str, result: Result) -> str:
    if result.outcome == "error":
        return f"`{name}` cannot run ({result.detail})"
    if result.outcome == "pass" and result.weakened:
        return f"`{name}` runs fewer tests ({result.weakened[0].reason})"
    if result.detail:
        return f"`{name}` fails ({result.detail})"
    return f"`{name}` fails"
