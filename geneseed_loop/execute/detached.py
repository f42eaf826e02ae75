"""Starting one of our own programs so that it outlives us and our terminal."""

import os
import subprocess
import time
from collections.abc import Callable, Sequence

from geneseed_loop import disk

POLL_SECONDS = 0.02


def start(argv: Sequence[str], log: str, is_ready: Callable[[], bool], seconds: float) -> bool:
    """Whether it got ready. One that is not ready in time is ended. Only its stderr is kept."""
    with open(log, "wb", opener=disk.for_user_alone) as errors:
        process = subprocess.Popen(
            argv,
            cwd=os.path.dirname(log),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=errors,
            start_new_session=True,
        )
    deadline = time.monotonic() + seconds
    while not is_ready():
        if process.poll() is not None or time.monotonic() > deadline:
            process.kill()
            process.wait()
            return False
        time.sleep(POLL_SECONDS)
    return True
