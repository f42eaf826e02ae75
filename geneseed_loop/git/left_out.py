"""Untracked files that are not the loop's work: those from before it began, and by-products of checks."""

import json
import os
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import islice

from geneseed_loop import disk
from geneseed_loop.engine.globs import PathSet
from geneseed_loop.git.by_products import comes_and_goes, files_at, is_by_product
from geneseed_loop.git.command import BIG, Git
from geneseed_loop.git.copies import Copies, Copy, stamp_of

# Of an ignored folder with more files, only the folder itself is watched.
MOST_IN_FOLDER = 200
MOST_IGNORED_BYTES = 16 * BIG


class LeftOut:
    def __init__(self, git: Git, folder: str) -> None:
        self._root = git.root
        self._folder = folder
        self._copies = Copies(git, folder)
        self._file = f"{folder}/left-out.json"
        self._running = f"{folder}/running.json"
        self._committed = f"{folder}/committed"  # its time is that of the engine's last commit
        self._runs = f"{folder}/runs"  # when each program since then, and the last before, began and ended
        stored = json.loads(disk.read(self._file) or "{}")
        self._earlier = {path: Copy(*file) for path, file in stored.get("earlier", {}).items()}
        self._ignored: list[str] = stored.get("ignored", [])
        self._was_ignored = PathSet(self._ignored)
        self._began: int = stored.get("began", 0)
        self._made_by_checks: dict[str, str] = stored.get("madeByChecks", {})  # the stamp that a check left
        self._never: list[str] = stored.get("never", [])

    def _save(self) -> None:
        stored = {
            "earlier": self._earlier,
            "ignored": self._ignored,
            "began": self._began,
            "madeByChecks": self._made_by_checks,
            "never": self._never,
        }
        disk.replace(self._file, json.dumps(stored).encode())

    def _stat(self, path: str) -> os.stat_result | None:
        try:
            return os.lstat(f"{self._root}/{path}")
        except OSError:
            return None

    def _stamp(self, path: str) -> str:
        return stamp_of(f"{self._root}/{path}")

    def among(self, paths: Iterable[str], write_set: Sequence[str]) -> list[str]:
        covered = PathSet(write_set if self._made_by_checks else ())
        never = PathSet(self._never)
        named = set(write_set)

        def is_left_out(path: str) -> bool:
            if path in never:
                return True
            if path in self._made_by_checks:
                # What a check made is work once a card names it, or covers it and someone else has written it.
                if path not in covered:
                    return True
                return path not in named and self._made_by_checks[path] == self._stamp(path)
            if is_by_product(path) and path not in named:
                return True
            return self._is_from_before(path)

        return list(filter(is_left_out, paths))

    # Files from before the loop

    def begin(self, untracked: Iterable[str], ignored: Sequence[str]) -> None:
        self._earlier = {}
        self._made_by_checks = {}
        disk.remove(self._runs)
        self._ignored = [path for path in ignored if "*" not in path]
        self._was_ignored = PathSet(self._ignored)
        self._began = time.time_ns()
        self._watch_ignored(ignored)
        self.keep_out([path for path in untracked if not is_by_product(path)])
        self._begin_unit()

    def never_commit(self, paths: Iterable[str]) -> None:
        """These files and folders stay out, whatever a card, an ignore rule or `git add -f` says."""
        paths = [path.rstrip("/") for path in paths]
        self._never += paths
        self._watch_ignored(paths)
        self._save()

    def _watch_ignored(self, ignored: Iterable[str]) -> None:
        watched = [file for path in ignored for file in self._worth_watching(path)]
        room = MOST_IGNORED_BYTES
        copied = []
        for path in sorted(watched, key=self._size):
            self._earlier[path] = Copy(self._stamp(path))
            room -= self._size(path)
            if room >= 0:
                copied.append(path)
        self._earlier |= self._copies.make(copied)

    def _worth_watching(self, ignored: str) -> list[str]:
        files = list(islice(files_at(self._root, ignored, skip=comes_and_goes), MOST_IN_FOLDER + 1))
        if len(files) > MOST_IN_FOLDER:
            return [ignored]
        return files

    def _size(self, path: str) -> int:
        stat = self._stat(path)
        return stat.st_size if stat else 0

    def keep_out(self, paths: list[str]) -> None:
        """Small files are copied, so that setting aside can undo an agent's edit of them."""
        for path in paths:
            self._earlier[path] = Copy(self._stamp(path))
        self._earlier |= self._copies.make(path for path in paths if self._size(path) <= BIG)
        self._save()

    def _is_from_before(self, path: str) -> bool:
        earlier = self._earlier.get(path)
        if earlier:
            return self._copies.matches(path, earlier)
        if path not in self._was_ignored:
            return False
        stat = self._stat(path)
        return stat is not None and stat.st_mtime_ns < self._began

    def was_ignored(self, path: str) -> bool:
        """Whether this very file was here before the loop, and ignored."""
        return path in self._earlier and path in self._was_ignored

    def is_the_users(self, path: str) -> bool:
        return path in self._earlier

    def may_be_from_before(self, path: str) -> bool:
        """Whether the user may have had this file, if with another content."""
        return path in self._earlier or (path in self._was_ignored and not self._was_listed(path))

    def has_copy(self, path: str) -> bool:
        return path in self._earlier and self._copies.holds(self._earlier[path])

    def must_stay(self, path: str, write_set: Sequence[str]) -> bool:
        """Whether setting aside has to leave a file, as it may be the user's and cannot be put back."""
        if path not in self._was_ignored:
            return path in self._earlier and not self.has_copy(path)
        # An ignored file, such as a database, may have changed for the user's own reasons.
        if path not in write_set:
            return True
        if path in self._earlier:
            return not self.has_copy(path)
        return not self._was_listed(path)

    def _was_listed(self, path: str) -> bool:
        """Whether `begin` would have noted this ignored file, had it been there."""
        return not comes_and_goes(path) and not any(path.startswith(f"{folder}/") for folder in self._earlier)

    def missing(self) -> list[str]:
        """The files from before the loop that someone has removed."""
        return [path for path in self._earlier if self._stat(path) is None]

    def put_back(self) -> None:
        for path in self.missing():
            self._copies.write_back(path, self._earlier[path])

    def after_commit(self) -> None:
        """What is missing has been approved of."""
        missing = self.missing()
        for path in missing:
            del self._earlier[path]
        if missing:
            self._save()
        self._begin_unit()

    def discard_copies(self) -> None:
        self._copies.discard()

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
            disk.append(self._runs, f"{began} {ended}\n".encode())
            made = [path for path in suspects if began <= self._changed_at(path) <= ended]
            if made:
                self._made_by_checks.update({path: self._stamp(path) for path in made})
                self._save()
        disk.remove(self._running)

    def _changed_at(self, path: str) -> int:
        stat = self._stat(path)
        return stat.st_ctime_ns if stat else -1

    # What someone has written where git does not look

    def _begin_unit(self) -> None:
        disk.write(self._committed, b"\n")
        runs = (disk.read(self._runs) or b"").splitlines(keepends=True)
        if len(runs) > 1:
            disk.replace(self._runs, runs[-1])

    def _run_times(self) -> list[tuple[int, ...]]:
        lines = (disk.read(self._runs) or b"").splitlines()
        return [tuple(map(int, line.split())) for line in lines]

    def last_program_ended(self) -> int:
        return max((ended + 1 for _, ended in self._run_times()), default=self._unit_began())

    def _unit_began(self) -> int:
        try:
            return os.stat(self._committed).st_mtime_ns
        except FileNotFoundError:
            return self._began

    def is_from_the_last_program(self, path: str) -> bool:
        return _is_within(self._changed_at(path), self._run_times()[-1:])

    def written_by_hand(self, paths: Iterable[str]) -> Iterator[str]:
        """The files at these paths that were written since the last commit, and not by a program of ours."""
        since = self._unit_began()
        runs = self._run_times()
        for path in paths:
            for file in files_at(self._root, path, skip=is_by_product):
                changed = self._changed_at(file)
                if changed >= since and not _is_within(changed, runs) and not self._is_accounted_for(file):
                    yield file

    def _is_accounted_for(self, path: str) -> bool:
        if path in self._earlier:
            return self._is_from_before(path)
        return self.is_as_a_check_left_it(path)

    def is_as_a_check_left_it(self, path: str) -> bool:
        return self._made_by_checks.get(path) == self._stamp(path)


def _is_within(moment: int, runs: list[tuple[int, ...]]) -> bool:
    return any(began < moment <= ended for began, ended in runs)
