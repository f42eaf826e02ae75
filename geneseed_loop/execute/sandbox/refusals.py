"""Telling from a failure's words that the sandbox is its likely cause, and naming the setting that helps."""

import os
import re
from collections.abc import Sequence

from geneseed_loop import disk
from geneseed_loop.engine.text import first_few
from geneseed_loop.execute.job import Job
from geneseed_loop.execute.sandbox import credentials

REFUSAL = (
    r"(?i)permission denied|operation not permitted|read-only file system|\bEACCES\b|\bEPERM\b|AccessDenied"
    # Java's `mkdirs` gives no cause, so Maven and Gradle cannot name it.
    r"|(could not|cannot|failed to|unable to) create (\w+ ){0,2}(directory|repository)|\.part\.lock \(No such file"
)
READ_BACK = 20_000
ABOUT_PATHS = "The sandbox may have refused this. `sandbox.write` or `sandbox.read` in loop.yaml allows a path."


def hints(text: str, withheld: Sequence[str]) -> list[str]:
    found = []
    if re.search(REFUSAL, text):
        found.append(ABOUT_PATHS)
    words = set(re.findall(r"\w+", text))
    missed = [name for name in withheld if name in words]
    if missed:
        found.append(f"The sandbox withholds {first_few(missed)}. `sandbox.variables` in loop.yaml allows a variable.")
    return found


def explain_in_log(job: Job) -> None:
    """At its end, which is the part that people and agents are shown."""
    assert job.fence
    log = job.errors or job.log
    if not os.path.isfile(log):
        return
    withheld = credentials.variables(job.env, job.fence.variables)
    for hint in hints(disk.tail(log, READ_BACK), withheld):
        disk.append(log, f"\nloop: {hint}\n".encode())
