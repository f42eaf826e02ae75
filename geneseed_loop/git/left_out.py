"""Untracked files that are not the loop's work: those from before it began, and by-products of checks."""

import json
import os
import time
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import NamedTuple

from geneseed_loop import disk
from geneseed_loop.engine.globs import PathSet
from geneseed_loop.git.command import BIG, Git

BY_PRODUCT_FOLDERS = {
    "__pycache__",
    ".pytest_cache",
    ".mypy_cache",
    ".ruff_cache",
    ".hypothesis",
    ".tox",
    ".nox",
    ".venv",
    "htmlcov",
    "node_modules",
    ".nyc_output",
    ".gradle",
}
BY_PRODUCT_FILES = {".coverage", "coverage.xml", "coverage.out", "lcov.info", ".eslintcache", ".DS_Store"}


def is_by_product(path: str) -> bool:
    *folders, name = path.split("/")
    if name in BY_PRODUCT_FILES or name in BY_PRODUCT_FOLDERS:
        return True
    if name.startswith(".coverage.") or name.endswith(".pyc"):
        return True
    return any(folder in BY_PRODUCT_FOLDERS or folder.endswith(".egg-info") for folder in folders)


class EarlierFile(NamedTuple):
    stamp: str
    blob: str | None = None  # a copy in git, if it is small
    mode: int = 0


class LeftOut:
    def __init__(self, git: Git, folder: str) -> None:
        self._git = git
        self._folder = folder
        self._file = f"{folder}/left-out.json"
        self._running = f"{folder}/running.json"
        stored = json.loads(disk.read(self._file) or "{}")
        self._earlier = {path: EarlierFile(*file) for path, file in stored.get("earlier", {}).items()}
        self._ignored: list[str] = stored.get("ignored", [])
        self._was_ignored = PathSet(self._ignored)
        self._began: int = stored.get("began", 0)
        self._made_by_checks: dict[str, str] = stored.get("madeByChecks", {})  # the stamp that a check left

    def _save(self) -> None:
        stored = {
            "earlier": self._earlier,
            "ignored": self._ignored,
            "began": self._began,
            "madeByChecks": self._made_by_checks,
        }
        disk.replace(self._file, json.dumps(stored).encode())

    def _full(self, path: str) -> str:
        return f"{self._git.root}/{path}"

    def _stat(self, path: str) -> os.stat_result | None:
        try:
            return os.lstat(self._full(path))
        except OSError:
            return None

    def _stamp(self, path: str) -> str:
        if os.path.isdir(f"{self._full(path)}/.git"):
            return "repository"
        stat = self._stat(path)
        if stat is None:
            return ""
        return f"{stat.st_size} {stat.st_mtime_ns}"

    def among(self, paths: Iterable[str], write_set: Sequence[str]) -> list[str]:
        covered = PathSet(write_set if self._made_by_checks else ())

        def is_left_out(path: str) -> bool:
            if path not in self._made_by_checks:
                return is_by_product(path) or self._is_from_before(path)
            # What a check made is work once a card names it, or covers it and someone else has written it.
            if path not in covered:
                return True
            return path not in write_set and self._made_by_checks[path] == self._stamp(path)

        return list(filter(is_left_out, paths))

    # Files from before the loop

    def begin(self, untracked: Iterable[str], ignored: Iterable[str]) -> None:
        self._earlier = {}
        self._made_by_checks = {}
        self._ignored = [path for path in ignored if "*" not in path]
        self._was_ignored = PathSet(self._ignored)
        self._began = time.time_ns()
        self.keep_out([path for path in untracked if not is_by_product(path)])

    def keep_out(self, paths: list[str]) -> None:
        """Small files are copied into git, so that setting aside can undo an agent's edit of them."""
        for path in paths:
            self._earlier[path] = EarlierFile(self._stamp(path))
        small = list(filter(self._can_be_copied, paths))
        if small:
            listed = os.fsencode("".join(f"./{path}\n" for path in small))
            blobs = self._git("hash-object", "-w", "--no-filters", "--stdin-paths", feed=listed).split()
            for path, blob in zip(small, blobs, strict=True):
                mode = os.stat(self._full(path)).st_mode & 0o777
                self._earlier[path] = self._earlier[path]._replace(blob=blob, mode=mode)
        self._save()

    def _can_be_copied(self, path: str) -> bool:
        full = self._full(path)
        if "\n" in path or os.path.islink(full) or not os.path.isfile(full):
            return False
        return os.path.getsize(full) <= BIG and os.access(full, os.R_OK)

    def _is_from_before(self, path: str) -> bool:
        earlier = self._earlier.get(path)
        if earlier:
            return earlier.stamp == self._stamp(path) or self._has_content(path, earlier.blob)
        if path not in self._was_ignored:
            return False
        stat = self._stat(path)
        return stat is not None and stat.st_mtime_ns < self._began

    def _has_content(self, path: str, blob: str | None) -> bool:
        return bool(blob) and blob == self._git.maybe("hash-object", "--no-filters", "--", path)

    def _copy_of(self, path: str) -> str | None:
        earlier = self._earlier.get(path)
        if earlier and earlier.blob and self._git.has_object(earlier.blob):
            return earlier.blob
        return None

    def is_irreplaceable(self, path: str) -> bool:
        """Whether this was the user's before the loop, and its first content cannot be put back."""
        was_here = path in self._earlier or path in self._was_ignored
        return was_here and not self._copy_of(path)

    def missing(self) -> list[str]:
        """The files from before the loop that someone has removed."""
        return [path for path in self._earlier if self._stat(path) is None]

    def forget_missing(self) -> None:
        missing = self.missing()
        for path in missing:
            del self._earlier[path]
        if missing:
            self._save()

    def put_back(self) -> None:
        for path in self.missing():
            blob = self._copy_of(path)
            if blob is None:
                continue
            full = self._full(path)
            with suppress(FileExistsError, NotADirectoryError):  # the restored tree has a file where its folder was
                os.makedirs(os.path.dirname(full), exist_ok=True)
                disk.replace(full, self._git.raw("cat-file", "blob", blob))
                os.chmod(full, self._earlier[path].mode)

    # By-products

    def program_starts(self, untracked: Iterable[str], log: str) -> None:
        running = [os.path.basename(log), list(untracked)]
        disk.replace(self._running, json.dumps(running).encode())

    def learn(self, untracked: Iterable[str]) -> None:
        """What appeared while a program ran is its by-product. The log's time says when it ended, or was killed."""
        running = disk.read(self._running)
        if running is None:
            return
        log, there_before = json.loads(running)
        not_its_own = set(there_before).difference(self._made_by_checks)
        suspects = (path for path in untracked if path not in not_its_own and not is_by_product(path))
        with suppress(FileNotFoundError):
            began = os.stat(self._running).st_mtime_ns
            ended = os.stat(f"{self._folder}/logs/{log}").st_mtime_ns
            made = [path for path in suspects if self._changed_between(path, began, ended)]
            if made:
                self._made_by_checks.update({path: self._stamp(path) for path in made})
                self._save()
        disk.remove(self._running)

    def _changed_between(self, path: str, began: int, ended: int) -> bool:
        stat = self._stat(path)
        return stat is not None and began <= stat.st_ctime_ns <= ended
