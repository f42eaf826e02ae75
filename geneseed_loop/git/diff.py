"""The changes between two trees, one file in memory at a time."""

import threading
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import IO, NamedTuple

from geneseed_loop.git.command import BIG, Git, GitError
from geneseed_loop.git.locate import LOOP_FILE
from geneseed_loop.signals import secret
from geneseed_loop.signals.change import ABSENT, GITLINK, Change

CHUNK = 1024 * 1024


class Blob(NamedTuple):
    content: bytes | None  # None for what is binary or big
    lines: int = 0
    secrets: str = ""  # of a big text, which is not kept


class File(NamedTuple):
    old_path: str
    path: str
    added: int
    deleted: int


class Diff:
    def __init__(self, git: Git, old: str, new: str, only: Sequence[str] = ()) -> None:
        self._git, self._old, self._new = git, old, new
        # Plumbing ignores a user's diff settings, except for the two that are given here.
        options = ("-r", "-z", "--raw", "--numstat", "-M", "-l1000", "--ignore-submodules=none")
        fields = iter(git.fields("diff-tree", *options, old, new, "--", *(f":(literal){path}" for path in only)))
        self._entries: list[tuple[str, str, str, str, str, str]] = []
        self._counts: dict[str, tuple[int, int]] = {}
        for field in fields:
            if field.startswith(":"):
                old_mode, mode, old_blob, blob, kind = field[1:].split()
                old_path = next(fields)
                path = next(fields) if kind[0] == "R" else old_path
                if path != LOOP_FILE or old_path != LOOP_FILE:
                    self._entries.append((old_path, path, old_mode, mode, old_blob, blob))
            else:
                added, deleted, path = field.split("\t", 2)
                path = path or [next(fields), next(fields)][1]
                if added != "-":
                    self._counts[path] = (int(added), int(deleted))

    @contextmanager
    def fingerprinting(self) -> Iterator[Callable[[], str]]:
        """Git works on its patch meanwhile, on another core."""
        # A whole file is known by its blob. Git would load even a big one to show it as added.
        whole = sum(zlib.crc32("".join(entry[2:]).encode()) for entry in self._entries if ABSENT in entry[2:4])
        options = (
            "-r",
            "-p",
            "-U0",
            "-M",
            "-l1000",
            "--full-index",
            "--diff-filter=ad",
            "--no-ext-diff",
            "--no-textconv",
        )
        with self._git.start("diff-tree", *options, self._old, self._new, "--", f":!{LOOP_FILE}") as process:
            sums: list[int] = []
            reader = threading.Thread(target=lambda: sums.append(_sum_of_patch(process.stdout or ())), daemon=True)
            reader.start()

            def fingerprint() -> str:
                reader.join()
                return f"{(whole + sums[0]) % 2**32:08x}"

            yield fingerprint

    def paths(self) -> set[str]:
        return {path for entry in self._entries for path in entry[:2]}

    def files(self) -> list[File]:
        """What changed, without reading any of it."""
        return [File(old, new, *self._counts.get(new, (0, 0))) for old, new, *_ in self._entries]

    def read(self, path: str) -> str | None:
        return self._git.file(self._new, path)

    def __iter__(self) -> Iterator[Change]:
        sides = (side for entry in self._entries for side in (entry[2::2], entry[3::2]))
        wanted = "".join(f"{blob}\n" for mode, blob in sides if mode not in (ABSENT, GITLINK)).encode()
        with self._git.start("cat-file", "--batch", "--buffer") as process:
            assert process.stdin and process.stdout
            threading.Thread(target=_feed, args=(process.stdin, wanted), daemon=True).start()
            for entry in self._entries:
                old, new = (Blob(b"") if mode in (ABSENT, GITLINK) else _read(process.stdout) for mode in entry[2:4])
                yield self._change(*entry, old, new)

    def _change(
        self,
        old_path: str,
        path: str,
        old_mode: str,
        mode: str,
        old_id: str,
        new_id: str,
        old: Blob,
        new: Blob,
    ) -> Change:
        change = Change(old_path, path, old_mode, mode)
        change.old, change.new = ((blob.content or b"").decode("utf-8-sig", "replace") for blob in (old, new))
        if old.content is None or new.content is None:
            change.opaque = old_id != new_id
            change.unread_secret = new.secrets if new.secrets != old.secrets else ""
            change.added, change.deleted = (new.lines, old.lines) if change.opaque else (0, 0)
        elif path in self._counts:
            change.added, change.deleted = self._counts[path]
        else:  # an attribute told git that this text is binary
            change.added, change.deleted = len(change.added_lines), len(change.removed_lines)
        return change


def _sum_of_patch(patch: Iterable[bytes]) -> int:
    """Of the lines added and removed, in order. Context and names stay out, as a clean rebase can change them."""
    total, of_file, blob, in_hunks = 0, 0, b"", False
    for line in patch:
        if line.startswith(b"diff "):
            total, of_file, in_hunks = total + of_file, 1, False
        elif line.startswith(b"@@"):
            in_hunks = True
        elif line.startswith(b"index "):
            blob = line.partition(b"..")[2]
        elif in_hunks or line.startswith((b"new mode", b"Binary ")):
            of_file = zlib.crc32(blob if line.startswith(b"Binary ") else line, of_file)
    return total + of_file


def _feed(pipe: IO[bytes], data: bytes) -> None:
    with suppress(OSError, ValueError), pipe:
        pipe.write(data)


def _read(pipe: IO[bytes]) -> Blob:
    header = pipe.readline().split()
    if len(header) != 3:
        raise GitError("An object of this diff is missing. Fetch the whole history: `git fetch --unshallow`.")
    size = int(header[2])
    chunk = pipe.read(size if size <= BIG else CHUNK)
    binary = b"\0" in chunk[:8000]  # git's own test
    if size <= BIG:
        pipe.read(1)
        return Blob(None) if binary else Blob(chunk, chunk.count(b"\n"))
    lines, secrets, overlap = 0, "", b""
    while chunk:
        if not binary:
            lines += chunk.count(b"\n")
            secrets = secrets or secret.first_in((overlap + chunk).decode(errors="replace"))
        size, overlap = size - len(chunk), chunk[-1000:]
        chunk = pipe.read(min(CHUNK, size))
    pipe.read(1)
    return Blob(None, lines, secrets)
