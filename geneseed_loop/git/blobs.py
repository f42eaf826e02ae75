"""Reading many files out of git through one process, and holding none that is big."""

import codecs
import os
import re
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property
from typing import IO, NamedTuple

from geneseed_loop.git.command import BIG, Git, GitError
from geneseed_loop.signals import secret

CHUNK = 1024 * 1024
OVERLAP = 1000  # so that a secret is seen where two chunks meet
BINARY_PROBE = 8000  # git calls a file binary if this much of it holds a NUL
LFS_POINTER = (
    rb"version https://git-lfs\.github\.com/spec/v1\r?\n"
    rb"(?:ext-.*\n)*oid sha256:([0-9a-f]{64})\r?\nsize \d+\s*"
)
# One mark of UTF-32 begins like one of UTF-16, so it comes first.
MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}


class Blob(NamedTuple):
    text: str | None  # None for what is binary or big
    lines: int = 0
    secrets: tuple[tuple[str, str], ...] = ()  # the kind and value of those that `text` may not show
    encoding: str = "utf-8"
    in_lfs: bool = False
    is_unfetched: bool = False  # LFS has its content elsewhere, and `text` is the pointer

    @property
    def is_as_git_sees_it(self) -> bool:
        return self.encoding == "utf-8" and not self.in_lfs


class BlobReader:
    def __init__(self, git: Git, by_content: bool) -> None:
        """Without `by_content`, an LFS file is its pointer, and nothing is read of what git calls binary."""
        self._git = git
        self._by_content = by_content

    @contextmanager
    def reading(self, ids: Sequence[str]) -> Iterator[Iterator[Blob]]:
        with self._git.start("cat-file", "--batch", "--buffer") as process:
            requests, answers = process.stdin, process.stdout
            assert requests and answers
            # Git stops reading requests while no one reads its answers.
            asking = threading.Thread(target=_ask, args=(requests, ids), daemon=True)
            asking.start()
            yield (self._next(answers) for _ in ids)
        asking.join()

    def _next(self, pipe: IO[bytes]) -> Blob:
        header = pipe.readline().split()
        if len(header) != 3:
            raise GitError("An object of this diff is missing. Fetch the whole history: `git fetch --unshallow`.")
        size = int(header[2])
        blob = self.of(pipe.read(size)) if size <= BIG else self._skim(pipe, size)
        pipe.read(1)  # the newline after each object
        return blob

    def of(self, content: bytes) -> Blob:
        pointer = content.startswith(b"version ") and re.fullmatch(LFS_POINTER, content)
        if not pointer or not self._by_content:
            return self._whole(content)
        oid = pointer[1].decode()
        try:
            blob = self._from_file(f"{self._lfs_storage}/objects/{oid[:2]}/{oid[2:4]}/{oid}")
        except OSError:
            return self._whole(content)._replace(is_unfetched=True)
        return blob._replace(in_lfs=True)

    @cached_property
    def _lfs_storage(self) -> str:
        common_dir = self._git("rev-parse", "--git-common-dir")
        return os.path.join(self._git.root, common_dir, self._git.maybe("config", "lfs.storage") or "lfs")

    def _from_file(self, path: str) -> Blob:
        size = os.path.getsize(path)
        with open(path, "rb") as file:
            if size <= BIG:
                return self._whole(file.read())
            return self._skim(file, size)

    def _whole(self, content: bytes) -> Blob:
        if _is_binary(content):
            blob = Blob(None)
        else:
            blob = Blob(content.removeprefix(codecs.BOM_UTF8).decode(errors="replace"), content.count(b"\n"))
        if self._by_content and b"\0" in content:
            blob = _wide_text(content) or blob
            return blob._replace(secrets=tuple(secret.in_bytes(content)))
        return blob

    def _skim(self, pipe: IO[bytes], size: int) -> Blob:
        lines = 0
        found: list[tuple[str, str]] = []
        overlap = b""
        chunk = pipe.read(CHUNK)
        is_text = not _is_binary(chunk)
        while chunk:
            if is_text:
                lines += chunk.count(b"\n")
            if is_text or self._by_content:
                found += secret.in_bytes(overlap + chunk)
            overlap = chunk[-OVERLAP:]
            size -= len(chunk)
            chunk = pipe.read(min(CHUNK, size))
        if not self._by_content:  # only the kind of the first one counts
            found = [(kind, kind) for kind, _ in found[:1]]
        return Blob(None, lines, tuple(found))


def _ask(pipe: IO[bytes], ids: Sequence[str]) -> None:
    with suppress(OSError, ValueError), pipe:
        pipe.write("".join(f"{blob}\n" for blob in ids).encode())


def _is_binary(content: bytes) -> bool:
    return b"\0" in content[:BINARY_PROBE]


def _wide_text(content: bytes) -> Blob | None:
    for mark, encoding in MARKS.items():
        if not content.startswith(mark):
            continue
        with suppress(UnicodeDecodeError):
            text = content.decode(encoding)
            if "\0" not in text:
                return Blob(text, text.count("\n"), encoding=encoding)
    return None
