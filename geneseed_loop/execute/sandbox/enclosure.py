"""All that is put around a fenced job, and taken down after it."""

import os
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from geneseed_loop import disk
from geneseed_loop.engine.errors import LoopError
from geneseed_loop.execute.job import Fence, Job
from geneseed_loop.execute.sandbox import caches, credentials, rights

if sys.platform == "linux":
    from geneseed_loop.execute.sandbox import landlock as system
else:
    from geneseed_loop.execute.sandbox import seatbelt as system

NAME = system.NAME
WITHOUT = "On a machine that you can throw away, `loop run --no-sandbox` goes without."


class NoSandbox(LoopError):
    def __init__(self, cause: str, way_out: str = WITHOUT) -> None:
        self.cause = cause
        super().__init__(f"There is no sandbox: {cause}. {way_out}")


def require_system() -> None:
    lack = system.lack()
    if lack:
        raise NoSandbox(lack)


@contextmanager
def around(job: Job) -> Iterator[tuple[Job, Callable[[], None] | None]]:
    """Yields the job as it is to start, and what its process must call first."""
    fence = job.fence
    assert fence
    with tempfile.TemporaryDirectory(prefix="loop-", ignore_cleanup_errors=True) as temp, _put_back(fence.pinned):
        job = job._replace(env=_environment(job, fence, temp))
        if fence.self_enforced:
            yield job, None
            return
        # A program that opens /dev/stdout opens its log anew.
        logs = filter(None, (job.log, job.errors))
        argv, restrict = system.confine(job.argv, rights.of(fence, temp, *logs, *system.DEVICES))
        yield job._replace(argv=argv), restrict


def _environment(job: Job, fence: Fence, temp: str) -> dict[str, str]:
    withheld = credentials.variables(job.env, fence.variables)
    env = {name: value for name, value in job.env.items() if name not in withheld}
    if fence.caches:
        env = caches.variables(job) | env
    for name in ("TMPDIR", "TMP", "TEMP", *fence.temp_variables):
        env[name] = temp
    # Java and zsh do not look at TMPDIR.
    env["JAVA_TOOL_OPTIONS"] = f'-Djava.io.tmpdir="{temp}" {env.get("JAVA_TOOL_OPTIONS", "")}'.strip()
    env["TMPPREFIX"] = f"{temp}/zsh"
    return env


@contextmanager
def _put_back(paths: Sequence[str]) -> Iterator[None]:
    """Landlock cannot protect a file in a writable folder."""
    before = {path: disk.read(path) for path in paths}
    try:
        yield
    finally:
        for path, content in before.items():
            if content is not None:
                _restore(path, content)


def _restore(path: str, content: bytes) -> None:
    folder = os.path.dirname(path)
    if not os.path.isdir(folder) or os.path.realpath(folder) != folder:
        return
    is_plain_file = os.path.isfile(path) and not os.path.islink(path)
    if is_plain_file and os.access(path, os.R_OK) and disk.read(path) == content:
        return
    shutil.rmtree(path, ignore_errors=True)
    disk.remove(path)
    disk.write(path, content)
    os.write(2, os.fsencode(f"loop: {path} was changed, and is put back\n"))
