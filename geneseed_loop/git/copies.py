"""Copies of a user's files, byte for byte, in an object store of the loop's own that git neither prunes nor pushes."""

import os
from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property
from typing import NamedTuple

from geneseed_loop import disk
from geneseed_loop.git.command import Git


class Copy(NamedTuple):
    stamp: str
    blob: str | None = None  # only the stamp is known of what was not copied
    mode: int = 0


def stamp_of(path: str) -> str:
    if os.path.isdir(f"{path}/.git"):
        return "repository"
    try:
        stat = os.lstat(path)
    except OSError:
        return ""
    return f"{stat.st_size} {stat.st_mtime_ns}"


def is_plain_file(path: str) -> bool:
    return os.path.isfile(path) and not os.path.islink(path) and os.access(path, os.R_OK)


def hash_bytes(git: Git, paths: Iterable[str], *options: str) -> dict[str, str]:
    """The blob that each plain file would be, if git converted nothing."""
    plain = [path for path in paths if is_plain_file(f"{git.root}/{path}")]
    if not plain:
        return {}
    listed = os.fsencode("".join(f"{_quoted(path)}\n" for path in plain))
    blobs = git("hash-object", *options, "--no-filters", "--stdin-paths", feed=listed).split()
    return dict(zip(plain, blobs, strict=True))


def _quoted(path: str) -> str:
    escaped = path.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n")
    return f'"{escaped}"'


class Copies:
    def __init__(self, git: Git, folder: str) -> None:
        self._root = git.root
        self._objects = f"{folder}/copies"
        self._repository = git

    @cached_property
    def _git(self) -> Git:
        git = Git(self._root)
        git.env["GIT_OBJECT_DIRECTORY"] = self._objects
        return git

    def make(self, paths: Iterable[str]) -> dict[str, Copy]:
        os.makedirs(self._objects, exist_ok=True)
        copies = {}
        for path, blob in hash_bytes(self._git, paths, "-w").items():
            full = f"{self._root}/{path}"
            copies[path] = Copy(stamp_of(full), blob, os.stat(full).st_mode & 0o777)
        return copies

    def matches(self, path: str, copy: Copy) -> bool:
        if copy.stamp == stamp_of(f"{self._root}/{path}"):
            return True
        return bool(copy.blob) and copy.blob == hash_bytes(self._repository, [path]).get(path)

    def holds(self, copy: Copy) -> bool:
        return self._store_of(copy) is not None

    def _store_of(self, copy: Copy) -> Git | None:
        # A loop that an earlier release began has its copies in the repository.
        for store in (self._git, self._repository):
            if copy.blob and store.has_object(copy.blob):
                return store
        return None

    def write_back(self, path: str, copy: Copy) -> None:
        store = self._store_of(copy)
        if store is None or copy.blob is None:
            return
        full = f"{self._root}/{path}"
        with suppress(FileExistsError, NotADirectoryError):  # the restored tree has a file where its folder was
            os.makedirs(os.path.dirname(full), exist_ok=True)
            disk.replace(full, store.raw("cat-file", "blob", copy.blob))
            os.chmod(full, copy.mode)

    def discard(self) -> None:
        import shutil

        shutil.rmtree(self._objects, ignore_errors=True)
