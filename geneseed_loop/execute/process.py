"""Running a job so that it cannot outlive its time limit, or us."""

import os
import signal
import subprocess
import threading
import time
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from typing import IO

from geneseed_loop.disk import for_user_alone
from geneseed_loop.execute.job import CutShort, Ending, Job, shell

GRACE_SECONDS = 3
POLL_SECONDS = 0.05
# The shell's stdin is a pipe that only we hold. However we die it closes, and the watcher ends the group.
WATCHED = """
exec 9<&0 <"$1"; shift
(trap '' TERM; read -r _ <&9; echo interrupted >&2; kill -TERM 0; sleep 1; kill -KILL 0) &
ended=; trap ended=1 TERM
"$@" 9<&-
status=$?
[ -z "$ended" ] || kill -KILL 0
kill -KILL $!; wait $! 2>/dev/null
exit $status
"""


def run(job: Job) -> Ending:
    """Output goes to files that only the user can read."""
    with ExitStack() as stack:
        outputs = [stack.enter_context(open(job.log, "wb", opener=for_user_alone))]
        if job.errors:
            outputs.append(stack.enter_context(open(job.errors, "wb", opener=for_user_alone)))
        process = subprocess.Popen(
            (*shell(WATCHED), "loop", job.stdin, *job.argv),
            cwd=job.cwd,
            env=job.env,
            stdin=subprocess.PIPE,
            stdout=outputs[0],
            stderr=outputs[-1],
            pass_fds=job.locks,
            start_new_session=True,
        )
        # On Ctrl-C this closes the pipe and waits, so the watcher ends the group then too.
        stack.callback(process.wait)
        stack.enter_context(process)
        limits = _Limits(job, process.pid, outputs)
        limits.start()
        stack.callback(limits.stop)
        status = process.wait()
        # Git may leave a helper of the user's behind, such as the agent that holds a signing key.
        if job.role != "git":
            _signal_group(process.pid, signal.SIGKILL)
    return limits.broken or status


class _Limits(threading.Thread):
    """Ends a process group that breaks a limit of its job."""

    def __init__(self, job: Job, group: int, outputs: Sequence[IO[bytes]]) -> None:
        super().__init__(daemon=True)
        self._job = job
        self._group = group
        self._outputs = outputs
        self._deadline = time.monotonic() + job.timeout
        self._finished = threading.Event()
        self.broken: CutShort | None = None

    def run(self) -> None:
        while self.broken is None:
            if self._finished.wait(POLL_SECONDS):
                return
            self.broken = self._broken_limit()
        _signal_group(self._group, signal.SIGTERM)
        if not self._finished.wait(GRACE_SECONDS):
            _signal_group(self._group, signal.SIGKILL)

    def stop(self) -> None:
        self._finished.set()
        self.join()

    def _broken_limit(self) -> CutShort | None:
        if time.monotonic() > self._deadline:
            return "timeout"
        written = sum(os.fstat(file.fileno()).st_size for file in self._outputs)
        if written > self._job.most_output:
            return "flood"
        if self._job.cancel and self._job.cancel.is_set():
            return "cancelled"
        return None


def _signal_group(group: int, number: int) -> None:
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(group, number)
