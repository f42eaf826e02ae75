"""Reading many files out of git through one process, and holding none that is big."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import IO, NamedTuple

from geneseed_loop.git.command import BIG, Git, GitError
from geneseed_loop.signals import secret

CHUNK = 1024 * 1024
OVERLAP = 1000  # so that a secret is seen where two chunks meet
BINARY_PROBE = 8000  # git calls a file binary if this much of it holds a NUL


class Blob(NamedTuple):
    text: str | None  # None for what is binary or big
    lines: int = 0
    secret: str = ""  # the first kind of secret in a big text


@contextmanager
def reading(git: Git, ids: Sequence[str]) -> Iterator[Iterator[Blob]]:
    with git.start("cat-file", "--batch", "--buffer") as process:
        requests, answers = process.stdin, process.stdout
        assert requests and answers
        # Git stops reading requests while no one reads its answers.
        threading.Thread(target=_ask, args=(requests, ids), daemon=True).start()
        yield (_read(answers) for _ in ids)


def _ask(pipe: IO[bytes], ids: Sequence[str]) -> None:
    with suppress(OSError, ValueError), pipe:
        pipe.write("".join(f"{blob}\n" for blob in ids).encode())


def _read(pipe: IO[bytes]) -> Blob:
    header = pipe.readline().split()
    if len(header) != 3:
        raise GitError("An object of this diff is missing. Fetch the whole history: `git fetch --unshallow`.")
    size = int(header[2])
    blob = _whole(pipe.read(size)) if size <= BIG else _skim(pipe, size)
    pipe.read(1)  # the newline after each object
    return blob


def _is_binary(content: bytes) -> bool:
    return b"\0" in content[:BINARY_PROBE]


def _whole(content: bytes) -> Blob:
    if _is_binary(content):
        return Blob(None)
    return Blob(content.decode("utf-8-sig", "replace"), content.count(b"\n"))


def _skim(pipe: IO[bytes], size: int) -> Blob:
    lines = 0
    found = ""
    overlap = b""
    chunk = pipe.read(CHUNK)
    is_text = not _is_binary(chunk)
    while chunk:
        if is_text:
            lines += chunk.count(b"\n")
            found = found or secret.first_in((overlap + chunk).decode(errors="replace"))
        overlap = chunk[-OVERLAP:]
        size -= len(chunk)
        chunk = pipe.read(min(CHUNK, size))
    return Blob(None, lines, found)
