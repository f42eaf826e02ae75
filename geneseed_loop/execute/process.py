"""Running a job so that nothing of it can outlive its end, its time limit, or us."""

import os
import subprocess
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager
from functools import partial
from typing import IO

from geneseed_loop import disk
from geneseed_loop.execute.job import CutShort, Ending, Job

POLL_SECONDS = 0.05
Launch = Callable[[], AbstractContextManager[subprocess.Popen[bytes]]]


def run(job: Job) -> Ending:
    """Output goes to files that only the user can read."""
    if job.fence is None:
        return _run(job, partial(_launch, job))
    from geneseed_loop.execute.sandbox import enclosure, refusals

    @contextmanager
    def launch_inside() -> Iterator[subprocess.Popen[bytes]]:
        with enclosure.around(job) as (enclosed, restrict), _launch(enclosed, restrict) as process:
            yield process

    enclosure.require_system()
    ending = _run(job, launch_inside)
    if ending != 0:
        refusals.explain_in_log(job)
    return ending


@contextmanager
def _launch(job: Job, restrict: Callable[[], None] | None = None) -> Iterator[subprocess.Popen[bytes]]:
    from geneseed_loop.execute import family

    env = {**job.env, **family.mark()}
    yield subprocess.Popen(job.argv, cwd=job.cwd, env=env, start_new_session=True, preexec_fn=restrict)


def _run(job: Job, launch: Launch) -> Ending:
    from geneseed_loop.execute.keeper import Charge, Keeper  # most calls of `loop` run no job

    with ExitStack() as stack:
        stdin = stack.enter_context(open(job.stdin, "rb"))
        logs = [path for path in (job.log, job.errors) if path]
        outputs = [stack.enter_context(open(log, "wb", opener=disk.for_user_alone)) for log in logs]
        # By these, whoever follows a log knows when its last line is whole.
        log_locks = [stack.enter_context(disk.lock(log)) for log in logs]
        charge = Charge(
            launch,
            streams=(stdin.fileno(), outputs[0].fileno(), outputs[-1].fileno()),
            locks=(*job.locks, *filter(None, log_locks)),
            may_leave_helpers=job.role == "git",  # such as the agent that holds a signing key
        )
        keeper = Keeper(charge)
        try:
            broken = _watch(job, keeper.ends_within, outputs)
        finally:
            status = keeper.end()
    return broken or status


def _watch(job: Job, ends_within: Callable[[float], bool], outputs: Sequence[IO[bytes]]) -> CutShort | None:
    """Until the job ends or breaks a limit."""
    deadline = time.monotonic() + job.timeout
    while not ends_within(POLL_SECONDS):
        if time.monotonic() > deadline:
            return "timeout"
        written = sum(os.fstat(file.fileno()).st_size for file in outputs)
        if written > job.most_output:
            return "flood"
        if job.cancel and job.cancel.is_set():
            return "cancelled"
    return None
