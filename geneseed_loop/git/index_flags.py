"""`assume-unchanged` and `skip-worktree`, which tell git not to look at a tracked file."""

import json
import os

from geneseed_loop import disk
from geneseed_loop.git.command import Git

# For each flag, the letters that `git ls-files -v` gives to a file that has it.
LETTERS = {"assume-unchanged": "hs", "skip-worktree": "Ss"}
Flags = dict[str, str]  # that letter, by path


class IndexFlags:
    """Those of the user's index. Git is asked only when someone else has written it."""

    def __init__(self, git: Git, index: str, folder: str) -> None:
        self._git = git
        self._index = index
        self._memo = f"{folder}/flags.json"

    def read(self) -> Flags:
        stamp = self._stamp()
        memo = json.loads(disk.read(self._memo) or "{}")
        if memo.get("index") == stamp:
            return dict(memo["flags"])
        flags = self._ask_git()
        self._remember(stamp, flags)
        return flags

    def note_there_are_none(self) -> None:
        self._remember(self._stamp(), {})

    def _remember(self, stamp: str, flags: Flags) -> None:
        disk.replace(self._memo, json.dumps({"index": stamp, "flags": flags}).encode())

    def _stamp(self) -> str:
        if not os.path.exists(self._index):
            return ""
        stat = os.stat(self._index)
        # An index ends with its checksum, unless `index.skipHash` is set.
        return f"{stat.st_ino} {stat.st_ctime_ns} {stat.st_size} {disk.tail(self._index, 20)}"

    def _ask_git(self) -> Flags:
        records = self._git.fields("ls-files", "-v", "-z")
        flags = {record[2:]: record[0] for record in records if record[0] in "hsS"}
        if flags and self._git.is_on("core.sparseCheckout"):
            # What is not checked out is not deleted. Git itself drops the flag of such a file once it is there.
            return {path: letter for path, letter in flags.items() if letter == "h" or self._is_there(path)}
        return flags

    def _is_there(self, path: str) -> bool:
        return os.path.lexists(f"{self._git.root}/{path}")

    def clear(self, flags: Flags, index: str) -> None:
        self._mark("--no-", flags, index)

    def put_on(self, flags: Flags, index: str) -> None:
        tracked = set(self._git.fields("ls-files", "-z", index=index))
        self._mark("--", {path: flags[path] for path in flags.keys() & tracked}, index)

    def _mark(self, prefix: str, flags: Flags, index: str) -> None:
        for flag, letters in LETTERS.items():
            paths = [path for path, letter in flags.items() if letter in letters]
            if paths:
                self._git.update_index(index, prefix + flag, paths=paths)
