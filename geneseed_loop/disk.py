"""Writing so that a crash leaves the old file or the new one, and locks that die with their process."""

import fcntl
import os
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress


def read(path: str) -> bytes | None:
    try:
        with open(path, "rb") as file:
            return file.read()
    except (FileNotFoundError, IsADirectoryError):
        return None


def for_user_alone(path: str, flags: int) -> int:
    return os.open(path, flags | os.O_APPEND, 0o600)


def write(path: str, data: bytes, append: bool = False, durable: bool = False, private: bool = False) -> None:
    with open(path, "ab" if append else "wb", opener=for_user_alone if private else None) as file:
        file.write(data)
        if durable:
            file.flush()
            os.fsync(file.fileno())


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
        file.seek(max(0, os.fstat(file.fileno()).st_size - size))
        return file.read(size).decode(errors="replace")


def checksum(data: bytes) -> str:
    """Tells files apart. It guards against accidents only, and spares the import of hashlib."""
    return f"{zlib.crc32(data):08x}{zlib.adler32(data):08x}"


@contextmanager
def lock(path: str, wait: bool = True) -> Iterator[int | None]:
    """Yields the lock's descriptor, or None if it is taken and `wait` is false."""
    descriptor = os.open(path, os.O_RDWR | os.O_CREAT, 0o600)
    try:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))
        except BlockingIOError:
            held = False
        else:
            held = True
        yield descriptor if held else None
    finally:
        # Children inherit the lock so that it outlives a crash; a daemon among them must not keep it now.
        fcntl.flock(descriptor, fcntl.LOCK_UN)
        os.close(descriptor)
