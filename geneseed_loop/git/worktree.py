"""The worktree's content as a git tree, made through an index of our own so that the user's is left alone."""

import os
from stat import S_ISDIR
from typing import NamedTuple

from geneseed_loop import disk
from geneseed_loop.engine.errors import LoopError
from geneseed_loop.engine.text import first_few
from geneseed_loop.git.command import Git, nul_joined
from geneseed_loop.git.left_out import LeftOut
from geneseed_loop.git.locate import LOOP_FILE, Checkout
from geneseed_loop.store.store import STAGED_LOOP_FILE, Store

OPERATIONS = {
    "MERGE_HEAD": "merge",
    "rebase-merge": "rebase",
    "rebase-apply": "rebase",
    "CHERRY_PICK_HEAD": "cherry-pick",
    "REVERT_HEAD": "revert",
}


class Status(NamedTuple):
    """How the worktree differs from HEAD, LOOP.md aside."""

    head: str
    staged: dict[str, str]  # the index entry, where the worktree agrees with it
    edited: list[str]
    deleted: list[str]
    untracked: list[str]  # not in HEAD, whether staged or not
    ignored: list[str]
    in_index: set[str]

    @property
    def tracked(self) -> list[str]:
        new = set(self.untracked)
        return [path for path in (*self.staged, *self.edited, *self.deleted) if path not in new]


class Snapshot(NamedTuple):
    head: str
    tree: str
    changed: list[str]
    left_out: list[str]
    committed: list[str]  # those of `left_out` that HEAD has
    status: Status


def require_quiet(checkout: Checkout) -> None:
    for marker, operation in OPERATIONS.items():
        if os.path.exists(f"{checkout.git_dir}/{marker}"):
            raise LoopError(f"A {operation} is in progress. Finish it, or run `git {operation} --abort`.")


def status(git: Git, *options: str) -> Status:
    options = ("--no-ahead-behind", "--no-renames", "-uall", "--ignore-submodules=untracked", *options)
    head, staged, in_head, in_index = "", {}, set(), set()
    edited: list[str] = []
    deleted: list[str] = []
    untracked: list[str] = []
    ignored: list[str] = []
    for record in git.fields("status", "--porcelain=v2", "-z", "--branch", *options):
        kind, _, rest = record.partition(" ")
        if rest.startswith("branch.oid ") and kind == "#":
            head = rest.split()[1]
        elif kind == "u":
            raise LoopError(f"{rest.split(' ', 9)[9]} has conflicts. Resolve them, and `git add` it.")
        elif kind == "!":
            ignored.append(rest.rstrip("/"))
        elif kind == "?" and rest not in (LOOP_FILE, STAGED_LOOP_FILE):
            (edited if rest in in_head else untracked).append(rest.rstrip("/"))
        elif kind == "1":
            codes, submodule, head_mode, mode, _, _, blob, path = rest.split(" ", 7)
            if submodule[2] == "M":
                raise LoopError(f"The submodule {path} has uncommitted changes. Commit or undo them inside it.")
            if path == LOOP_FILE:
                continue
            in_index.add(path)
            if head_mode != "000000":
                in_head.add(path)
            elif codes[1] != "D":
                untracked.append(path)
            if codes[1] == ".":
                staged[path] = mode + blob
            else:
                (deleted if codes[1] == "D" else edited).append(path)
    return Status(head, staged, edited, deleted, untracked, ignored, in_index)


class Worktree:
    def __init__(self, store: Store, git: Git) -> None:
        self._store, self.checkout, self.git = store, store.checkout, git
        self.left_out = LeftOut(git, store.folder)
        self._index, self._memo = f"{store.folder}/index", f"{store.folder}/snapshot"
        self._current: Snapshot | None = None

    def begin(self) -> Status:
        """Note what is here before the loop's first step."""
        found = status(self.git, "--ignored=matching")
        self.left_out.begin(found.untracked, found.ignored)
        return found

    def peek(self, found: Status | None = None, just_committed: bool = False) -> Snapshot:
        """A snapshot with no tree. This writes nothing, and so needs no lock."""
        found, committed = found or status(self.git), []
        write_set = [entry for claim in self._store.state.unit.claims for entry in claim.card.write_set]
        if found.head != self._store.local.base and not just_committed:
            # What is left out stays so when someone commits it.
            options = ("--first-parent", "--no-merges", "--no-renames", "--no-show-signature", "--diff-filter=A")
            added = self.git.fields("log", *options, "--format=", "--name-only", "-z", f"{self._store.local.base}..")
            committed = self.left_out.among(added, write_set)
        left_out = [*self.left_out.among(found.untracked, write_set), *committed]
        changed = sorted({*found.tracked, *found.untracked}.difference(left_out))
        return Snapshot(found.head, "", changed, left_out, committed, found)

    def current(self) -> Snapshot:
        """The newest snapshot, unless something that may change files has run since."""
        return self._current or self.snapshot()

    def forget(self) -> None:
        self._current = None

    def snapshot(self, if_clean: str | None = None) -> Snapshot:
        """`if_clean` is HEAD's content, where the caller knows it."""
        self._current = self._take(if_clean)
        return self._current

    def _take(self, if_clean: str | None) -> Snapshot:
        found = status(self.git)
        self.left_out.learn(found.untracked)
        snapshot = self.peek(found, just_committed=if_clean is not None)
        changed = snapshot.changed
        stats = [_stat(f"{self.git.root}/{path}") for path in changed]
        key = disk.checksum(
            repr((found.head, changed, stats, found.staged, snapshot.committed)).encode(errors="replace")
        )
        memo_key, _, tree = (disk.read(self._memo) or b"").decode().partition(" ")
        # Nothing refers to the tree, so `git gc` may have taken it.
        if memo_key == key and os.path.exists(f"{self.checkout.common_dir}/objects/{tree[:2]}/{tree[2:]}"):
            return snapshot._replace(tree=tree)
        disk.remove(self._memo, self._index)
        if changed or snapshot.committed:
            began = self._stage(snapshot)
            tree = self.git("write-tree", index=self._index)
            # As in git: a file written in the tick in which it was read can change and look the same.
            if any(stat is None or stat[0] >= began for stat in stats):
                return snapshot._replace(tree=tree)
        else:
            tree = if_clean or self.git.content(found.head)
        disk.write(self._memo, f"{key} {tree}".encode())
        return snapshot._replace(tree=tree)

    def _stage(self, snapshot: Snapshot) -> int:
        """Fill our index with the snapshot. Returns the file system's time before any file was read."""
        found, left_out = snapshot.status, set(snapshot.left_out)
        theirs, building = f"{self.checkout.git_dir}/index", f"{self._index}.new"
        disk.remove(building, f"{building}.lock", f"{self._index}.lock")
        began = 0
        if os.path.exists(theirs):
            # Git compares the index's time with each entry's, so the copy keeps it.
            written = os.stat(theirs).st_mtime_ns
            disk.write(building, disk.read(theirs) or b"")
            os.utime(building, ns=(written, written))
            began = os.stat(building).st_ctime_ns
        if gone := [*found.deleted, *(found.in_index & left_out), *snapshot.committed]:
            self.git("update-index", "--force-remove", "-z", "--stdin", feed=nul_joined(gone), index=building)
        unstaged = (path for path in found.untracked if path not in found.staged)
        present = dict.fromkeys(path for path in (*found.edited, *unstaged) if path not in left_out)
        adding = ("--no-force-remove", "--add", "--remove", "--replace", "-z", "--stdin")
        try:
            self.git("update-index", "--force-remove", LOOP_FILE, *adding, feed=nul_joined(present), index=building)
        except LoopError as error:
            raise LoopError(f"{error}\nMend, remove or ignore that among {first_few(list(present))}.") from None
        if os.path.exists(building):
            os.replace(building, self._index)
        return began

    def take_index(self, snapshot: Snapshot) -> str:
        """An index that holds the newest snapshot, for the caller to change."""
        if not os.path.exists(self._index):
            self._stage(snapshot)
        taken = f"{self._index}.taken"
        disk.remove(taken, f"{taken}.lock")
        if os.path.exists(self._index):
            os.replace(self._index, taken)
        return taken


def _stat(path: str) -> tuple[int, ...] | None:
    """What changes with a file's content, its change time first. A submodule has no such thing."""
    try:
        stat = os.lstat(path)
    except OSError:
        return (0,)
    return None if S_ISDIR(stat.st_mode) else (stat.st_ctime_ns, stat.st_mtime_ns, stat.st_size, stat.st_ino)
