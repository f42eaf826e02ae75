"""Showing that the sandbox holds on this machine, by a write that must fail beside one that must not."""

import os
import tempfile
from collections.abc import Callable

from geneseed_loop.execute import process
from geneseed_loop.execute.job import Fence, Job
from geneseed_loop.execute.logs import excerpt
from geneseed_loop.execute.sandbox.enclosure import WITHOUT, NoSandbox

SECONDS = 30
WRITE_BOTH = 'echo > "$1"; echo > "$2"'
IN_A_WORKTREE = 'Start the loop in a worktree: `loop run TEMPLATE "REQUIREMENT"`, or `loop init --worktree`.'
Adapt = Callable[[Job], Job]


def require_sandbox(adapt: Adapt = lambda job: job, in_place: bool = False) -> None:
    """`adapt` puts the trial into the sandbox of an agent that brings its own.

    A loop that is `in_place` has the git directory in the folder that it writes.
    """
    fault = _fault("outside", adapt)
    if fault:
        raise NoSandbox(fault)
    if not in_place:
        return
    fault = _fault("inside/.git", adapt, seal=True)
    if fault:
        cause = f"a git directory in the loop's own folder needs a mount namespace on Linux, and {fault}"
        raise NoSandbox(cause, f"{IN_A_WORKTREE} {WITHOUT}")


def _fault(protected_name: str, adapt: Adapt, seal: bool = False) -> str | None:
    with tempfile.TemporaryDirectory(prefix="loop-proof-") as folder:
        inside = f"{folder}/inside"
        protected = f"{folder}/{protected_name}"
        os.mkdir(inside)
        os.mkdir(protected)
        allowed = f"{inside}/allowed"
        forbidden = f"{protected}/forbidden"
        job = Job(
            role="probe",
            argv=("/bin/sh", "-c", WRITE_BOTH, "sh", allowed, forbidden),
            cwd=inside,
            env=os.environ,
            timeout=SECONDS,
            log=f"{folder}/log",
            fence=Fence(write=(inside,), caches=False, sealed=(protected,) if seal else ()),
        )
        process.run(adapt(job))
        if os.path.exists(forbidden):
            return "a forbidden write went through"
        if not os.path.exists(allowed):
            first_line = excerpt(job.log).partition("\n")[0]
            return f"no program can work in it ({first_line})"
    return None
