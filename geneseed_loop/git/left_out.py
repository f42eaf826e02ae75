"""Untracked files that are not the loop's work: those from before it began, and by-products of checks."""

import json
import os
import time
from collections.abc import Iterable, Sequence
from contextlib import suppress

from geneseed_loop import disk
from geneseed_loop.engine.globs import PathSet
from geneseed_loop.git.command import BIG, Git

FOLDERS = {
    *("__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".hypothesis", ".tox", ".nox", ".venv"),
    *("htmlcov", "node_modules", ".nyc_output", ".gradle"),
}
NAMES = {".coverage", "coverage.xml", "coverage.out", "lcov.info", ".eslintcache", ".DS_Store"}


def is_by_product(path: str) -> bool:
    *folders, name = path.split("/")
    if name in NAMES or name in FOLDERS or name.startswith(".coverage.") or name.endswith(".pyc"):
        return True
    return any(folder in FOLDERS or folder.endswith(".egg-info") for folder in folders)


class LeftOut:
    def __init__(self, git: Git, folder: str) -> None:
        self._git, self._file, self._running = git, f"{folder}/left-out.json", f"{folder}/running.json"
        stored = json.loads(disk.read(self._file) or "{}")
        self.earlier: dict[str, tuple[str, str | None, int]] = stored.get("earlier", {})  # stamp, blob and mode
        self._ignored: list[str] = stored.get("ignored", [])
        self._began: int = stored.get("began", 0)
        self._made_by_checks: dict[str, str] = stored.get("madeByChecks", {})  # the stamp that a check left
        self.was_ignored = PathSet(self._ignored)

    def _save(self) -> None:
        stored = {"earlier": self.earlier, "ignored": self._ignored, "began": self._began}
        disk.replace(self._file, json.dumps({**stored, "madeByChecks": self._made_by_checks}).encode())

    def _stat(self, path: str) -> os.stat_result | None:
        try:
            return os.lstat(f"{self._git.root}/{path}")
        except OSError:
            return None

    def _stamp(self, path: str) -> str:
        if os.path.isdir(f"{self._git.root}/{path}/.git"):
            return "repository"
        return f"{stat.st_size} {stat.st_mtime_ns}" if (stat := self._stat(path)) else ""

    def begin(self, untracked: Iterable[str], ignored: Iterable[str]) -> None:
        self._ignored, self._began = [path for path in ignored if "*" not in path], time.time_ns()
        self.was_ignored = PathSet(self._ignored)
        self.keep_out([path for path in untracked if not is_by_product(path)])

    def keep_out(self, paths: list[str]) -> None:
        """Small files are copied into git, so that setting aside can undo an agent's edit of them."""
        root = self._git.root
        small = [
            path
            for path in paths
            if "\n" not in path and not os.path.islink(f"{root}/{path}") and os.path.isfile(f"{root}/{path}")
            if os.path.getsize(f"{root}/{path}") <= BIG and os.access(f"{root}/{path}", os.R_OK)
        ]
        listed = os.fsencode("".join(f"./{path}\n" for path in small))
        blobs = self._git("hash-object", "-w", "--no-filters", "--stdin-paths", feed=listed).split() if small else []
        blob_of = dict(zip(small, blobs, strict=True))
        modes = {path: os.stat(f"{root}/{path}").st_mode & 0o777 for path in small}
        self.earlier.update({path: (self._stamp(path), blob_of.get(path), modes.get(path, 0)) for path in paths})
        self._save()

    def among(self, paths: Iterable[str], write_set: Sequence[str]) -> list[str]:
        """What a check made is work once a card names it, or covers it and someone else has written it."""
        covered = PathSet(write_set if self._made_by_checks else ())

        def is_left_out(path: str) -> bool:
            if (stamp := self._made_by_checks.get(path)) is None:
                return is_by_product(path) or self._is_from_before(path)
            return path not in covered or (path not in write_set and stamp == self._stamp(path))

        return list(filter(is_left_out, paths))

    def _is_from_before(self, path: str) -> bool:
        if path in self.earlier:
            stamp, blob, _ = self.earlier[path]
            if stamp == self._stamp(path):
                return True
            return bool(blob) and blob == self._git.maybe("hash-object", "--no-filters", "--", path)
        stat = self._stat(path) if path in self.was_ignored else None
        return stat is not None and stat.st_mtime_ns < self._began

    def has_copy(self, path: str) -> bool:
        blob = self.earlier[path][1] if path in self.earlier else None
        return bool(blob and self._git.maybe("cat-file", "-t", blob))

    def missing(self) -> list[str]:
        """The files from before the loop that someone has removed."""
        return [path for path in self.earlier if self._stat(path) is None]

    def forget_missing(self) -> None:
        if missing := self.missing():
            for path in missing:
                del self.earlier[path]
            self._save()

    def put_back(self) -> None:
        for path in filter(self.has_copy, self.missing()):
            _, blob, mode = self.earlier[path]
            file = f"{self._git.root}/{path}"
            with suppress(FileExistsError, NotADirectoryError):  # the restored tree has a file where its folder was
                os.makedirs(os.path.dirname(file), exist_ok=True)
                disk.replace(file, self._git.raw("cat-file", "blob", str(blob)))
                os.chmod(file, mode)

    def check_starts(self, untracked: Iterable[str], log: str) -> None:
        disk.replace(self._running, json.dumps([os.path.basename(log), list(untracked)]).encode())

    def learn(self, untracked: Iterable[str]) -> None:
        """What appeared while a check ran is its by-product. The log's time says when it ended, or was killed."""
        if (running := disk.read(self._running)) is None:
            return
        log, before = json.loads(running)
        with suppress(FileNotFoundError):
            began = os.stat(self._running).st_mtime_ns
            ended = os.stat(f"{os.path.dirname(self._running)}/logs/{log}").st_mtime_ns
            suspects = set(untracked) - (set(before) - self._made_by_checks.keys())
            stats = ((path, self._stat(path)) for path in suspects if not is_by_product(path))
            if made := [path for path, stat in stats if stat and began <= stat.st_ctime_ns <= ended]:
                self._made_by_checks.update({path: self._stamp(path) for path in made})
                self._save()
        disk.remove(self._running)
