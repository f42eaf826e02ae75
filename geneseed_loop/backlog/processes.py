"""A process for each task at work, as a loop's memory, its signals and its crashes are then its own.

It is a fork, which spares each task the imports. It ends as after Ctrl-C once the backlog is gone, whatever the cause.
"""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import redirect_stderr, suppress
from multiprocessing.connection import Connection, wait
from multiprocessing.process import BaseProcess
from typing import Any, NamedTuple

from geneseed_loop.backlog.messages import Ended, Message

INTERRUPTS = {signal.SIGINT, signal.SIGTERM}


class Channel:
    """A task's end of its connection to the backlog. Judges use it from several threads."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._lock = threading.Lock()

    def tell(self, message: Message) -> None:
        with self._lock, suppress(OSError):  # the backlog is gone, and so this process is about to end
            self._connection.send(message)

    def ask(self, message: Message) -> Any:
        with self._lock:
            self._connection.send(message)
            return self._connection.recv()


Work = Callable[[Channel], Ended]


class _Worker(NamedTuple):
    process: BaseProcess
    connection: Connection


class Processes:
    def __init__(self) -> None:
        self._workers: dict[str, _Worker] = {}
        self._lifeline, self._held_end = os.pipe()

    def __len__(self) -> int:
        return len(self._workers)

    def start(self, name: str, work: Work) -> None:
        ours, theirs = multiprocessing.Pipe()
        process = multiprocessing.get_context("fork").Process(target=self._live, args=(work, ours, theirs))
        # An interrupt waits until the fork can take it, and until we know of the fork.
        signal.pthread_sigmask(signal.SIG_BLOCK, INTERRUPTS)
        try:
            process.start()
            self._workers[name] = _Worker(process, ours)
        finally:
            theirs.close()
            signal.pthread_sigmask(signal.SIG_UNBLOCK, INTERRUPTS)

    def messages(self, seconds: float) -> Iterator[tuple[str, Message]]:
        """Those that come within this time. The last of each task is `Ended`."""
        names = {worker.connection: name for name, worker in self._workers.items()}
        ready = wait(list(names), seconds)
        for connection, name in names.items():
            if connection in ready:
                yield name, self._receive(name)

    def reply(self, name: str, answer: object) -> None:
        with suppress(OSError):  # its end shows with the next message
            self._workers[name].connection.send(answer)

    def end_all(self) -> None:
        """Returns once their agents and checks have ended too."""
        os.close(self._held_end)
        os.close(self._lifeline)
        for worker in self._workers.values():
            worker.connection.close()
        for name in list(self._workers):
            self._reap(name)

    def _receive(self, name: str) -> Message:
        try:
            message: Message = self._workers[name].connection.recv()
        except (EOFError, OSError):
            status = self._reap(name)
            return Ended("error", f"Its process ended with status {status}. Nothing is lost: run this again.")
        if isinstance(message, Ended):
            self._reap(name)
        return message

    def _reap(self, name: str) -> int | None:
        process, connection = self._workers.pop(name)
        connection.close()
        process.join()
        status = process.exitcode
        process.close()
        return status

    # In the fork

    def _live(self, work: Work, ours: Connection, theirs: Connection) -> None:
        os.close(self._held_end)
        ours.close()
        for worker in self._workers.values():
            worker.connection.close()
        # A wait for another task's turn at git is no news. A crash still shows, as this is undone first.
        with open(os.devnull, "w") as nowhere, redirect_stderr(nowhere), suppress(KeyboardInterrupt):
            self._take_interrupts()
            channel = Channel(theirs)
            channel.tell(work(channel))

    def _take_interrupts(self) -> None:
        for number in INTERRUPTS:
            signal.signal(number, _interrupt_once)
        threading.Thread(target=self._interrupt_when_alone, daemon=True).start()
        signal.pthread_sigmask(signal.SIG_UNBLOCK, INTERRUPTS)

    def _interrupt_when_alone(self) -> None:
        os.read(self._lifeline, 1)
        os.kill(os.getpid(), signal.SIGTERM)


def _interrupt_once(*_: object) -> None:
    """Ctrl-C reaches the backlog too, whose end must not cut the clearing up short."""
    for number in INTERRUPTS:
        signal.signal(number, lambda *_: None)
    raise KeyboardInterrupt
