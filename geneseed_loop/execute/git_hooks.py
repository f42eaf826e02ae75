"""Git's hooks in the sandbox, while git stays outside it with the keys that sign and push.

A hook runs the worktree's code: its tests, its linters' plugins, its package.json. So git is pointed at a folder of
stand-ins, and each of those runs this module on the real hook.
"""

import json
import os
import shlex
import shutil
import sys
import tempfile
from collections.abc import Collection, Iterator
from contextlib import contextmanager

from geneseed_loop import disk
from geneseed_loop.execute import process
from geneseed_loop.execute.job import Fence, Job
from geneseed_loop.execute.sandbox.refusals import ABOUT_PATHS

WAY_OUT = "loop: For a hook that must write to the git directory, set `sandbox.gitHooks: false`."
# Without these options Python would import from the worktree.
PYTHON = (sys.executable, "-P", "-E", "-m", __name__)


@contextmanager
def stand_ins(hooks: str, fence: Fence | None, only: Collection[str] | None = None) -> Iterator[str]:
    """Yields the folder to give git in place of `hooks`."""
    runner = (*PYTHON, json.dumps(fence._asdict())) if fence else ()
    with tempfile.TemporaryDirectory(prefix="loop-hooks-") as folder:
        for hook in _executables(hooks):
            name = os.path.basename(hook)
            if only is None or name in only:
                disk.write(f"{folder}/{name}", os.fsencode(f'#!/bin/sh\nexec {shlex.join((*runner, hook))} "$@"\n'))
                os.chmod(f"{folder}/{name}", 0o700)
        yield folder


def _executables(folder: str) -> list[str]:
    if not os.path.isdir(folder):
        return []
    return [entry.path for entry in os.scandir(folder) if entry.is_file() and os.access(entry.path, os.X_OK)]


def _run(fence: Fence, argv: list[str]) -> int:
    env = dict(os.environ)
    del env["GIT_CONFIG_PARAMETERS"]  # it names the stand-ins
    with tempfile.TemporaryDirectory(prefix="loop-hook-") as folder:
        job = Job(
            role="hook",
            argv=("/bin/sh", "-c", 'exec "$@"', "sh", *argv),  # as in git, a hook needs no #! line
            cwd=os.getcwd(),
            env=env,
            timeout=float("inf"),  # git has a limit
            log=f"{folder}/log",
            stdin=f"{folder}/input",
            fence=fence,
        )
        disk.write(job.stdin, sys.stdin.buffer.read())
        ending = process.run(job)
        with open(job.log, "rb") as log:
            shutil.copyfileobj(log, sys.stderr.buffer)
        if ABOUT_PATHS in disk.tail(job.log, 1000):
            print(WAY_OUT, file=sys.stderr)
    return ending if isinstance(ending, int) else 1


if __name__ == "__main__":
    sys.exit(_run(Fence(**json.loads(sys.argv[1])), sys.argv[2:]))
