"""Showing that the sandbox holds on this machine, by a write that must fail beside one that must not."""

import os
import tempfile
from collections.abc import Callable

from geneseed_loop.execute import process
from geneseed_loop.execute.job import Fence, Job
from geneseed_loop.execute.logs import excerpt
from geneseed_loop.execute.sandbox.enclosure import NoSandbox

SECONDS = 30
WRITE_BOTH = 'echo > "$1"; echo > "$2"'


def require_sandbox(adapt: Callable[[Job], Job] = lambda job: job) -> None:
    """`adapt` puts the trial into the sandbox of an agent that brings its own."""
    with tempfile.TemporaryDirectory(prefix="loop-proof-") as folder:
        inside = f"{folder}/inside"
        os.mkdir(inside)
        allowed = f"{inside}/allowed"
        forbidden = f"{folder}/forbidden"
        job = Job(
            role="probe",
            argv=("/bin/sh", "-c", WRITE_BOTH, "sh", allowed, forbidden),
            cwd=inside,
            env=os.environ,
            timeout=SECONDS,
            log=f"{folder}/log",
            fence=Fence(write=(inside,), caches=False),
        )
        process.run(adapt(job))
        if os.path.exists(forbidden):
            raise NoSandbox("a write outside it went through")
        if not os.path.exists(allowed):
            raise NoSandbox(f"no program can work in it ({excerpt(job.log, 300)})")
