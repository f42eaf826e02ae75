"""Working something out on another core, in a fork of this process."""

import gc
import os
import pickle
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import NoReturn, TypeVar

T = TypeVar("T")


@contextmanager
def meanwhile(work: Callable[[], T]) -> Iterator[Callable[[], T]]:
    """What is yielded waits for the result. The work must change nothing, for it is done here if the fork fails.

    A pool of `concurrent.futures` is slow to import, and its workers wait for ever once we are killed.
    """
    # A fork would keep the locks that other threads hold.
    if threading.active_count() > 1 or os.cpu_count() == 1:
        yield work
        return
    reading, writing = os.pipe()
    try:
        pid = os.fork()
    except OSError:
        pid = None
    if pid == 0:
        _answer(work, reading, writing)
    os.close(writing)

    def result() -> T:
        try:
            answer: T = pickle.load(pipe)
        except (EOFError, pickle.UnpicklingError):
            return work()
        return answer

    try:
        with open(reading, "rb") as pipe:
            yield result
    finally:
        if pid:
            _end(pid)


def _answer(work: Callable[[], object], reading: int, writing: int) -> NoReturn:
    try:
        # The handlers and the garbage of the process are not the fork's to act on.
        for ending in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            signal.signal(ending, signal.SIG_DFL)
        gc.freeze()
        os.close(reading)  # so that writing fails if no one is left to read
        with open(writing, "wb") as pipe:
            pickle.dump(work(), pipe)
    finally:
        os._exit(0)


def _end(pid: int) -> None:
    with suppress(ChildProcessError):  # a program that ignores SIGCHLD has nothing to wait for
        if os.waitpid(pid, os.WNOHANG) == (0, 0):
            os.kill(pid, signal.SIGKILL)
            os.waitpid(pid, 0)
