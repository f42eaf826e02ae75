"""Running someone else's program so that it cannot outlive its time limit, or us."""

import os
import signal
import subprocess
import threading
import time
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, suppress
from typing import Literal

from geneseed_loop.repo.disk import for_user_alone

Ending = int | Literal["timeout", "flood", "cancelled"]
MOST_OUTPUT = 256 * 1024 * 1024
GRACE = 3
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


def shell(command: str) -> tuple[str, ...]:
    return ("/bin/sh", "-c", command)


def run(
    argv: Sequence[str],
    cwd: str,
    env: Mapping[str, str],
    timeout: float,
    log: str,
    *,
    errors: str | None = None,
    stdin: str = os.devnull,
    held: Sequence[int] = (),
    sweep: bool = True,
    most_output: int = MOST_OUTPUT,
    cancel: threading.Event | None = None,
) -> Ending:
    """Output goes to files that only the user can read. `sweep` also ends what the program leaves running."""
    cut_short: list[Ending] = []
    finished = threading.Event()
    deadline = time.monotonic() + timeout

    def signal_group(number: int) -> None:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, number)

    def watch() -> None:
        while not finished.wait(0.05):
            if time.monotonic() > deadline:
                cut_short.append("timeout")
            elif sum(os.fstat(file.fileno()).st_size for file in files) > most_output:
                cut_short.append("flood")
            elif cancel and cancel.is_set():
                cut_short.append("cancelled")
            if cut_short:
                signal_group(signal.SIGTERM)
                if not finished.wait(GRACE):
                    signal_group(signal.SIGKILL)
                return

    with ExitStack() as stack:
        paths = (log, errors) if errors else (log,)
        files = [stack.enter_context(open(path, "wb", opener=for_user_alone)) for path in paths]
        process = subprocess.Popen(
            (*shell(WATCHED), "loop", stdin, *argv),
            cwd=cwd,
            env=env,
            stdin=subprocess.PIPE,
            stdout=files[0],
            stderr=files[-1],
            pass_fds=held,
            start_new_session=True,
        )
        # On Ctrl-C this closes the pipe and waits, so the watcher ends the group then too.
        stack.callback(process.wait)
        stack.enter_context(process)
        watcher = threading.Thread(target=watch, daemon=True)
        watcher.start()
        stack.callback(watcher.join)
        stack.callback(finished.set)
        status = process.wait()
        if sweep:
            signal_group(signal.SIGKILL)
    return cut_short[0] if cut_short else status
