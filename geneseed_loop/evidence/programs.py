"""Running a project's own programs in a loop's worktree: checks, `prepare` and a brick's context."""

import os
import re
import time
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import NamedTuple

from geneseed_loop import disk
from geneseed_loop.evidence import check_line, git_watch, hidden_files
from geneseed_loop.evidence.scene import Scene
from geneseed_loop.execute import process
from geneseed_loop.execute.job import Ending, Job, Role, shell
from geneseed_loop.store.jobs import job_in_worktree
from geneseed_loop.store.local_state import JUNIT, Program, with_report_variable

CANNOT_START = (126, 127)  # the shell's "not executable" and "not found"


class Run(NamedTuple):
    ending: Ending
    log: str
    root: str  # the folder that it ran in
    began: float = 0


def run(
    scene: Scene,
    role: Role,
    program: Program,
    log_name: str,
    root: str | None = None,
    within: AbstractContextManager[None] | None = None,
) -> Run:
    """In the worktree, or in the clean checkout at `root`. `within` ends before git's set-up is looked at."""
    log = scene.files.log(f"{log_name}.log")
    line = _with_report_path(program.line, scene.files.report, root or scene.git.root)
    job = job_in_worktree(scene.store, role, shell(line), program.timeout, log, root)
    env = {**job.env, **check_line.reporter_settings(program.line), "LOOP_JUNIT": scene.files.report}
    job = job._replace(env=env, locks=scene.git.locks)
    if role == "prepare" and not root:
        scene.local.just_passed.clear()
    began = time.time()
    with within or nullcontext():
        ending = process.run(job) if root else _run_in_worktree(scene, job)
    # Until an agent has been at work, the project's programs are the person's own, and may install their hooks.
    if scene.state.untried or scene.local.prepare:
        git_watch.accept(scene)
    else:
        git_watch.require_unchanged(scene)
    return Run(ending, log, job.cwd, began)


def _run_in_worktree(scene: Scene, job: Job) -> Ending:
    """The untracked files that the job makes are by-products, and so are left out of the unit."""
    snapshot = scene.snapshot
    hidden_files.look(scene)
    _drop_bytecode(job.cwd, snapshot.changed)
    scene.worktree.left_out.program_starts(snapshot.status.untracked, job.log)
    ending = process.run(job)
    os.utime(job.log)
    scene.worktree.forget()
    _drop_bytecode(job.cwd, snapshot.changed)
    return ending


def _with_report_path(line: str, report: str, folder: str) -> str:
    if JUNIT not in line:
        return line
    if os.path.isdir(report) and not os.path.islink(report):
        import shutil

        shutil.rmtree(report)
    disk.remove(report)
    if f"{JUNIT}/" in line:
        os.makedirs(report)
    line = check_line.with_console(line, folder)
    if re.fullmatch(r"[\w./-]+", report):
        return line.replace(JUNIT, report)
    return with_report_variable(line)


def _drop_bytecode(root: str, changed: Sequence[str]) -> None:
    """Python trusts bytecode whose source has the same size and second, so a quick edit could go untested."""
    modules: dict[str, set[str]] = {}
    for path in changed:
        if path.endswith(".py"):
            folder, name = os.path.split(path)
            cache = os.path.join(root, folder, "__pycache__")
            modules.setdefault(cache, set()).add(name.removesuffix(".py"))
    for cache, names in modules.items():
        if not os.path.isdir(cache):
            continue
        for entry in os.scandir(cache):
            if entry.name.partition(".")[0] in names:
                disk.remove(entry.path)
