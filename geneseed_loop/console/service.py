"""The user's one console: where it is, whether it runs, and starting and ending it.

The server holds one lock for as long as it lives, and a second from when its record is written. So the process id on
record is that of a live console whenever the second lock is held, and is never used otherwise.
"""

import json
import os
import secrets
import signal
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import NamedTuple

from geneseed_loop import disk
from geneseed_loop.engine.errors import LoopError
from geneseed_loop.execute import detached
from geneseed_loop.review.repository import console_folder

HOST = "127.0.0.1"
DEFAULT_PORT = 4747
PATIENCE_SECONDS = 30


class Address(NamedTuple):
    port: int
    token: str
    pid: int

    @property
    def url(self) -> str:
        return f"http://{HOST}:{self.port}/?token={self.token}"


class Service:
    def __init__(self) -> None:
        folder = console_folder()
        self._address_file = f"{folder}/server.json"
        self._alive = f"{folder}/alive.lock"
        self._ready = f"{folder}/ready.lock"
        self._turn = f"{folder}/turn.lock"  # of those who start or stop it
        self._log = f"{folder}/server.log"

    def _last(self) -> Address | None:
        with suppress(ValueError, TypeError):
            return Address(**json.loads(disk.read(self._address_file) or b""))
        return None

    def running(self, port: int | None = None) -> Address | None:
        """It is an error if it runs at another port than the one that is asked for."""
        address = self._last() if disk.is_locked(self._ready) else None
        if address and port and port != address.port:
            raise LoopError(f"The console runs at port {address.port}. To move it: `loop web restart --port {port}`.")
        return address

    # For the server itself

    @contextmanager
    def claimed(self, port: int | None) -> Iterator[Address]:
        """The right to serve, and at which address: the last one, unless another port is asked for."""
        with disk.lock(self._alive, wait=False) as lock:
            if lock is None:
                raise LoopError("Another console is just starting or ending. Try again.")
            address = self._last() or Address(DEFAULT_PORT, secrets.token_urlsafe(24), pid=0)
            if port is not None:
                address = address._replace(port=port)
            yield address._replace(pid=os.getpid())

    @contextmanager
    def published(self, address: Address) -> Iterator[None]:
        disk.write(self._address_file, json.dumps(address._asdict()).encode(), private=True)
        with disk.lock(self._ready):
            yield

    # For a person

    def start(self, port: int | None) -> Address:
        argv = [sys.executable, "-m", "geneseed_loop", "web", "--no-browser"]
        if port is not None:
            argv += ["--port", str(port)]
        with disk.lock(self._turn):
            if not self.running(port):
                detached.start(argv, self._log, lambda: bool(self.running()), PATIENCE_SECONDS)
            address = self.running()
            if address is None:
                said = disk.tail(self._log, 2000).strip().removeprefix("Error: ")
                raise LoopError(said or "The console did not start. Run `loop web` to see why.")
            return address

    def stop(self) -> bool:
        """Whether one ran."""
        with disk.lock(self._turn):
            address = self.running()
            if address is None:
                return False
            with suppress(ProcessLookupError):
                os.kill(address.pid, signal.SIGTERM)
            deadline = time.monotonic() + PATIENCE_SECONDS
            while disk.is_locked(self._alive):
                if time.monotonic() > deadline:
                    raise LoopError(f"The console does not end. It may be suspended: `kill -CONT {address.pid}`.")
                time.sleep(detached.POLL_SECONDS)
            return True
