"""One run of a check on a tree that is not the worktree's. What it shows is kept, so no tree is tried twice."""

import json
from dataclasses import dataclass, field

from geneseed_loop import disk
from geneseed_loop.engine.text import one_line
from geneseed_loop.evidence import failed_tests, programs, scratch
from geneseed_loop.evidence.baseline import Baseline
from geneseed_loop.evidence.reading import Reading
from geneseed_loop.evidence.scene import Scene
from geneseed_loop.store.scrub import scrub

WHOLE_RUN = ""  # stands for the tests of a run that names none


@dataclass
class Trial:
    failed: dict[str, str] = field(default_factory=dict)  # the tests that ran and failed, each with its cause
    obstacle: str = ""  # why some tests, or all, could not judge
    unloaded: list[str] = field(default_factory=list)  # the files that could not load, as the runner names them
    ran: int | None = None  # how many tests, if all could

    @property
    def passed(self) -> bool:
        return not self.failed and not self.obstacle


def of(scene: Scene, check: str, tree: str) -> Trial:
    program = scene.local.checks[check]
    kept = f"{scene.files.tests}/trial {disk.checksum(program.line.encode(errors='replace'))} {tree}.json"
    stored = disk.read(kept)
    if stored:
        return Trial(**json.loads(stored))
    try:
        with scratch.clean_checkout(scene, scratch.commit_of(scene, tree)) as root:
            scratch.lend_packages(scene, root)
            run = programs.run(scene, "check", program, f"{scene.state.serial}-trial-{tree[:8]}-{check}", root)
            seen = Baseline(scene, check, program).read(run)
            trial = _read(seen, root)
            if seen.trouble == "empty" or (seen.is_whole and not seen.broken):
                trial.ran = seen.count
    except scratch.CannotPrepare:
        trial = Trial(obstacle="`prepare` fails")
    disk.replace(kept, json.dumps(vars(trial)).encode())
    return trial


def failed_before(scene: Scene, check: str) -> set[str]:
    """By the check's report, if it has one."""
    past = Baseline(scene, check, scene.local.checks[check]).past()
    return {*past.known, *past.due}.difference(past.mended)


def _read(seen: Reading, root: str) -> Trial:
    if seen.exited_clean and not seen.failing and not seen.trouble:
        return Trial()
    log = scrub(seen.plain_log(), root) + "\n"
    trial = Trial(unloaded=[test.removesuffix("::") for test in seen.broken])
    for test, cause in failed_tests.in_run(seen, log).items():
        trial.failed[test] = one_line(scrub(cause, root))
    if seen.broken or not trial.failed:
        trial.obstacle = one_line(failed_tests.build_fault(log))
    if seen.broken and not trial.obstacle:
        trial.obstacle = one_line(f"{trial.unloaded[0]} cannot load")
    if trial.passed and (seen.cannot_start or seen.trouble == "empty"):
        trial.obstacle = f"the check {seen.fault}"
    if trial.passed:
        trial.failed[WHOLE_RUN] = one_line(f"{seen.fault}: {failed_tests.gist(log)}")
    return trial
