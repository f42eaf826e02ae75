"""Writing so that a crash leaves the old file or the new one, and locks that die with their process."""

import fcntl
import json
import os
import sys
import time
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

QUIET_SECONDS = 0.5  # a wait for a lock that is shorter is not worth a line
RETRY_SECONDS = 0.01


def read(path: str) -> bytes | None:
    try:
        with open(path, "rb") as file:
            return file.read()
    except (FileNotFoundError, IsADirectoryError):
        return None


def for_user_alone(path: str, flags: int) -> int:
    return os.open(path, flags | os.O_APPEND, 0o600)


def write(path: str, data: bytes, durable: bool = False, private: bool = False) -> None:
    opener = for_user_alone if private else None
    with open(path, "wb", opener=opener) as file:
        file.write(data)
        if durable:
            file.flush()
            os.fsync(file.fileno())


def append(path: str, data: bytes) -> None:
    with open(path, "ab") as file:
        file.write(data)


def append_entry(path: str, entry: object) -> None:
    """The line break comes first, so that a line which a crash cut short spoils no other."""
    append(path, f"\n{json.dumps(entry)}".encode())


def entries(path: str) -> list[Any]:
    """Those that were appended whole."""
    found = []
    for line in (read(path) or b"").splitlines():
        with suppress(ValueError):
            found.append(json.loads(line))
    return found


def replace(path: str, data: bytes, durable: bool = False) -> None:
    staged = f"{path}.{os.getpid()}.tmp"
    try:
        write(staged, data, durable=durable)
        os.replace(staged, path)
    except OSError:
        remove(staged)
        raise


def remove(*paths: str) -> None:
    for path in paths:
        with suppress(FileNotFoundError):
            os.unlink(path)


def tail(path: str, size: int) -> str:
    with open(path, "rb") as file:
        length = os.fstat(file.fileno()).st_size
        file.seek(max(0, length - size))
        return file.read(size).decode(errors="replace")


def checksum(data: bytes) -> str:
    """Tells files apart. It guards against accidents only, and spares the import of hashlib."""
    return f"{zlib.crc32(data):08x}{zlib.adler32(data):08x}"


@contextmanager
def lock(path: str, wait: bool = True) -> Iterator[int | None]:
    """Yields the lock's descriptor, or None if it is taken and `wait` is false."""
    descriptor = os.open(path, os.O_RDWR | os.O_CREAT, 0o600)
    try:
        if wait:
            _wait_for(descriptor, path)
        yield descriptor if _try(descriptor) else None
    finally:
        # A job's keeper and git share the lock so that it outlives a crash; none of them may keep it now.
        fcntl.flock(descriptor, fcntl.LOCK_UN)
        os.close(descriptor)


def is_locked(path: str) -> bool:
    """Those who look share the lock for an instant, and so do not take each other for its holder."""
    try:
        with open(path, "rb") as file:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
            fcntl.flock(file, fcntl.LOCK_UN)
    except FileNotFoundError:
        return False
    except BlockingIOError:
        return True
    return False


def _wait_for(descriptor: int, path: str) -> None:
    began = time.monotonic()
    while not _try(descriptor):
        if time.monotonic() - began > QUIET_SECONDS:
            print(f"Waiting for another `loop` command, or its check, which holds {path}", file=sys.stderr, flush=True)
            fcntl.flock(descriptor, fcntl.LOCK_EX)
            return
        time.sleep(RETRY_SECONDS)


def _try(descriptor: int) -> bool:
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
