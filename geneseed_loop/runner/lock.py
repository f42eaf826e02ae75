"""One `loop run` at a time, for a loop or for a task file."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

from geneseed_loop import disk
from geneseed_loop.engine.errors import LoopError

ENDING_SECONDS = 3  # for the programs of a run that was killed
RETRY_SECONDS = 0.05


@contextmanager
def sole_runner(lock_file: str, refusal: str) -> Iterator[int]:
    """After a crash the lock stays held until the agent is ended, so two never share the worktree."""
    deadline = time.monotonic() + ENDING_SECONDS
    # Someone who only looks at the lock is in the way for an instant, and is no reason to give up.
    while time.monotonic() < deadline or not disk.is_locked(lock_file):
        with disk.lock(lock_file, wait=False) as lock:
            if lock is not None:
                yield lock
                return
        time.sleep(RETRY_SECONDS)
    raise LoopError(refusal)
