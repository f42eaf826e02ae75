"""A process of ours between `loop` and a job, which sees to it that nothing of the job is left.

It is a fork, as that is quicker than starting any program. It reads a pipe that only `loop` holds, and so learns
of its death, whatever the cause. It holds the job's locks until the last process is gone; the job never has them.
"""

import gc
import os
import select
import signal
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, suppress
from subprocess import Popen, SubprocessError
from typing import NamedTuple

from geneseed_loop.execute import family

# The exit statuses that a shell would give.
NOT_EXECUTABLE = 126
NOT_FOUND = 127
SIGNALLED = 128


class Charge(NamedTuple):
    """What a keeper looks after."""

    launch: Callable[[], AbstractContextManager[Popen[bytes]]]  # it is left once all processes are gone
    streams: Sequence[int]  # stdin, stdout and stderr
    locks: Sequence[int]
    may_leave_helpers: bool  # after an end of its own


class Keeper:
    def __init__(self, charge: Charge) -> None:
        lifeline, self._lifeline = os.pipe()
        self._presence, presence = os.pipe()
        self._pid = os.fork()
        if self._pid == 0:
            status = NOT_EXECUTABLE
            try:
                _detach(charge.streams, kept=(lifeline, presence, *charge.locks))
                status = _keep(charge, lifeline)
            finally:
                os._exit(status)
        os.close(lifeline)
        os.close(presence)

    def ends_within(self, seconds: float) -> bool:
        return bool(_readable(self._presence, seconds=seconds))

    def end(self) -> int:
        """End the job if it still runs. Returns its exit status."""
        os.close(self._lifeline)
        os.close(self._presence)
        _, status = os.waitpid(self._pid, 0)
        return _as_in_a_shell(status)


def _detach(streams: Sequence[int], kept: Sequence[int]) -> None:
    """From the terminal, and from all that the fork has copied: another job's lifeline must not stay open here."""
    gc.disable()
    os.setsid()
    for number, stream in enumerate(streams):
        os.dup2(stream, number)
    for descriptor in map(int, os.listdir("/dev/fd")):
        if descriptor >= len(streams) and descriptor not in kept:
            with suppress(OSError):  # the listing's own is closed already
                os.close(descriptor)


def _keep(charge: Charge, lifeline: int) -> int:
    family.adopt_orphans()
    signals = _pipe_of_signals()
    try:
        with charge.launch() as process:
            status = _wait(process.pid, lifeline, signals)
            if status is None:
                with suppress(OSError):  # the disk may be full
                    os.write(2, b"interrupted\n")
            if status is None or not charge.may_leave_helpers:
                family.end(process.pid)
    except (OSError, ValueError, SubprocessError) as error:
        os.write(2, os.fsencode(f"loop: cannot start: {error}\n"))
        return NOT_FOUND if isinstance(error, FileNotFoundError) else NOT_EXECUTABLE
    if status is None:
        return SIGNALLED + signal.SIGTERM
    return status


def _pipe_of_signals() -> int:
    """It gets the number of each."""
    reading, writing = os.pipe()
    os.set_blocking(writing, False)
    signal.set_wakeup_fd(writing, warn_on_full_buffer=False)
    for number in (signal.SIGCHLD, signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
        signal.signal(number, lambda *_: None)
    return reading


def _wait(leader: int, lifeline: int, signals: int) -> int | None:
    """The leader's exit status, or None once it is to be ended."""
    while lifeline not in _readable(lifeline, signals):
        numbers = set(os.read(signals, 256))
        if numbers != {signal.SIGCHLD}:
            break
        ended = family.reap()
        if leader in ended:
            return _as_in_a_shell(ended[leader])
    return None


def _readable(*descriptors: int, seconds: float | None = None) -> list[int]:
    poll = select.poll()
    for descriptor in descriptors:
        poll.register(descriptor, select.POLLIN)
    milliseconds = None if seconds is None else seconds * 1000
    return [descriptor for descriptor, _ in poll.poll(milliseconds)]


def _as_in_a_shell(wait_status: int) -> int:
    if os.WIFSIGNALED(wait_status):
        return SIGNALLED + os.WTERMSIG(wait_status)
    return os.WEXITSTATUS(wait_status)
