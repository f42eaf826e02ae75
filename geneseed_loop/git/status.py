"""How the worktree differs from HEAD, LOOP.md aside."""

from functools import cached_property

from geneseed_loop.engine.errors import UnreadableWorktree
from geneseed_loop.git.command import Git, fields_of
from geneseed_loop.git.names import LOOP_FILE, STAGED_LOOP_FILE
from geneseed_loop.signals.change import ABSENT

# Each of these overrides a setting that a user may have.
OPTIONS = ("--no-ahead-behind", "--no-renames", "-uall", "--ignore-submodules=untracked", "--ignored=matching")
STATUS = ("status", "--porcelain=v2", "-z", "--branch", *OPTIONS)


class Status:
    def __init__(self, output: bytes) -> None:
        self.head = ""
        self.staged: dict[str, str] = {}  # the index entry, where the worktree agrees with it
        self.edited: list[str] = []
        self.deleted: list[str] = []
        self.untracked: list[str] = []  # not in HEAD, whether staged or not
        self.ignored: list[str] = []  # files, and folders that a rule names as a whole
        self.in_index: set[str] = set()
        self._in_head: set[str] = set()
        for record in fields_of(output):
            self._read(record)

    @classmethod
    def of(cls, git: Git, index: str | None = None) -> "Status":
        return cls(git.raw(*STATUS, index=index))

    @property
    def tracked(self) -> list[str]:
        """The files of HEAD that differ."""
        new = set(self.untracked)
        return [path for path in (*self.staged, *self.edited, *self.deleted) if path not in new]

    def _read(self, record: str) -> None:
        kind, _, rest = record.partition(" ")
        if kind == "1":
            self._read_change(rest)
        elif kind == "?":
            self._read_untracked(rest)
        elif kind == "!":
            self._read_ignored(rest)
        elif kind == "u":
            path = rest.split(" ", 9)[9]
            raise UnreadableWorktree(f"{path} has conflicts. Resolve them, and `git add` it.")
        elif record.startswith("# branch.oid "):
            self.head = record.removeprefix("# branch.oid ")

    def _read_change(self, record: str) -> None:
        codes, submodule, head_mode, index_mode, _, _, blob, path = record.split(" ", 7)
        in_worktree = codes[1]
        if submodule[2] == "M":
            raise UnreadableWorktree(f"The submodule {path} has uncommitted changes. Commit or undo them inside it.")
        if path == LOOP_FILE:
            return
        self.in_index.add(path)
        if head_mode != ABSENT:
            self._in_head.add(path)
        elif in_worktree != "D":
            self.untracked.append(path)
        if in_worktree == ".":
            self.staged[path] = index_mode + blob
        elif in_worktree == "D":
            self.deleted.append(path)
        else:
            self.edited.append(path)

    def _read_ignored(self, path: str) -> None:
        if path not in (LOOP_FILE, STAGED_LOOP_FILE):
            self.ignored.append(path.rstrip("/"))

    def ignored_as(self, path: str) -> str:
        """The ignored file or folder that a path is in, or nothing."""
        while path and path not in self._ignored_set:
            path = path.rpartition("/")[0]
        return path

    @cached_property
    def _ignored_set(self) -> set[str]:
        return set(self.ignored)

    def unignore(self, path: str) -> None:
        self._read_untracked(path)

    def _read_untracked(self, path: str) -> None:
        if path in (LOOP_FILE, STAGED_LOOP_FILE):
            return
        if path in self._in_head:  # after `git rm --cached`
            self.edited.append(path)
        else:
            self.untracked.append(path.rstrip("/"))
