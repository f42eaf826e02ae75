"""The worktree's content as a git tree, made through an index of our own so that the user's is left alone."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack
from stat import S_ISDIR
from typing import NamedTuple

from geneseed_loop import disk
from geneseed_loop.engine.errors import LoopError
from geneseed_loop.engine.text import first_few
from geneseed_loop.git.command import Git
from geneseed_loop.git.index_flags import Flags, IndexFlags
from geneseed_loop.git.left_out import LeftOut
from geneseed_loop.git.locate import Checkout
from geneseed_loop.git.names import LOOP_FILE
from geneseed_loop.git.originals import Originals
from geneseed_loop.git.status import STATUS, Status

Stamp = tuple[int, ...]
MANY_FILES = 1000


class UnitBounds(NamedTuple):
    """What a snapshot must know of the unit, to tell its work from what is left out."""

    base: str
    write_set: Sequence[str]


class Snapshot(NamedTuple):
    head: str
    tree: str
    changed: list[str]
    left_out: list[str]
    committed: list[str]  # those of `left_out` that HEAD has
    status: Status
    written_by_hand: Callable[[Iterable[str]], Iterator[str]]

    @property
    def hidden(self) -> list[str]:
        """The files that no commit will hold, written since the engine's last one, and not by a program of ours.

        This walks the ignored folders, so it is found out only when it is asked for.
        """
        outside = {*self.status.ignored, *self.left_out}
        return sorted(set(self.written_by_hand(outside)).difference(self.changed))


class Worktree:
    def __init__(self, checkout: Checkout, git: Git, folder: str, bounds: Callable[[], UnitBounds]) -> None:
        self.checkout = checkout
        self.git = git
        self.left_out = LeftOut(git, folder)
        self.originals = Originals(git, folder)
        self.bounds = bounds
        self._users_index = f"{checkout.git_dir}/index"
        self._flags = IndexFlags(git, self._users_index, folder)
        self._unflagged = f"{folder}/index.unflagged"
        self._seen_through = self._users_index  # the index of the newest status
        self._index = f"{folder}/index"
        self._memo = f"{folder}/snapshot"
        self._current: Snapshot | None = None
        self._ahead: Callable[[], bytes] | None = None  # waits for a status that git has begun
        self._looking = ExitStack()

    def begin(self) -> Status:
        """Note what is here before the loop's first step."""
        self.forget()
        flags = self._flags.read()
        status = Status.of(self.git, self._index_without(flags))
        self.left_out.begin(status.untracked, status.ignored)
        self.originals.begin({path: flags[path] for path in status.tracked if path in flags})
        return status

    def look_ahead(self) -> None:
        """Git begins to look at the files for the next snapshot. Whoever changes one before that must `forget`."""
        self.forget()
        looking = self.git.meanwhile(*STATUS, index=self._index_to_look_through())
        self._ahead = self._looking.enter_context(looking)

    def _status(self) -> Status:
        output = self._ahead
        if output is None:
            return Status.of(self.git, self._index_to_look_through())
        self._ahead = None
        with self._looking:
            return Status(output())

    def _index_to_look_through(self) -> str:
        """An index flag hides only an edit that the user made before the loop."""
        flags = self._flags.read()
        for edit in set(self.originals.edits()).difference(self.originals.disturbed_edits()):
            flags.pop(edit.path, None)
        return self._index_without(flags)

    def _index_without(self, flags: Flags) -> str:
        self._seen_through = self._users_index
        if flags:
            disk.remove(f"{self._unflagged}.lock")
            _copy_index(self._users_index, self._unflagged)
            self._flags.clear(flags, self._unflagged)
            self._seen_through = self._unflagged
        return self._seen_through

    def _unignore_named(self, status: Status) -> None:
        """A file that a card names by its whole path counts, whatever ignores it."""
        root = self.git.root
        for path in set(self.bounds().write_set):
            if not status.ignored_as(path) or path in status.untracked:
                continue
            full = f"{root}/{path}"
            folder = os.path.dirname(full)
            is_file = os.path.isfile(full) or os.path.islink(full)
            if is_file and os.path.realpath(folder) == folder:
                status.unignore(path)

    def current(self) -> Snapshot:
        """The newest snapshot, unless something that may change files has run since."""
        return self._current or self.snapshot()

    def forget(self) -> None:
        self._current = None
        self._ahead = None
        self._looking.close()

    def peek(self) -> Snapshot:
        """A snapshot with no tree. This writes nothing, and so needs no lock."""
        return self._sort_out(Status.of(self.git), self.bounds().base)

    def snapshot(self, just_committed: str | None = None) -> Snapshot:
        """`just_committed` is the tree that the engine has made HEAD's content, and so the next base."""
        status = self._status()
        self._unignore_named(status)
        self.left_out.learn(status.untracked)
        base = status.head if just_committed else self.bounds().base
        snapshot = self._sort_out(status, base)
        self._current = snapshot._replace(tree=self._tree_of(snapshot, just_committed))
        return self._current

    def _sort_out(self, status: Status, base: str) -> Snapshot:
        write_set = self.bounds().write_set
        committed = []
        if status.head != base:
            # What is left out stays so when someone commits it.
            committed = self.left_out.among(self._added_since(base), write_set)
        left_out = self.left_out.among(status.untracked, write_set) + committed
        changed = {*status.tracked, *status.untracked}.difference(left_out)
        return Snapshot(status.head, "", sorted(changed), left_out, committed, status, self.left_out.written_by_hand)

    def _added_since(self, base: str) -> list[str]:
        search = ("--first-parent", "--no-merges", "--no-renames", "--no-show-signature", "--diff-filter=A")
        return self.git.fields("log", *search, "--format=", "--name-only", "-z", f"{base}..")

    def _tree_of(self, snapshot: Snapshot, head_content: str | None) -> str:
        stamps = [_stamp(f"{self.git.root}/{path}") for path in snapshot.changed]
        key = _key(snapshot.head, snapshot.changed, stamps, snapshot.status.staged, snapshot.committed)
        tree = self._remembered(key)
        if tree:
            return tree
        disk.remove(self._memo, self._index)
        if snapshot.changed or snapshot.committed:
            began = self._stage(snapshot)
            tree = self.git("write-tree", index=self._index)
            # As in git: a file written in the tick in which it was read can change and look the same.
            if any(stamp is None or stamp[0] >= began for stamp in stamps):
                return tree
        else:
            tree = head_content or self.git.content(snapshot.head)
        disk.write(self._memo, f"{key} {tree}".encode())
        return tree

    def note_committed(self, head: str, tree: str) -> None:
        """So that a snapshot which finds nothing changed need not ask git for HEAD's content."""
        self.forget()
        disk.remove(self._memo, self._index)
        disk.write(self._memo, f"{_key(head, [], [], {}, [])} {tree}".encode())

    def _remembered(self, key: str) -> str | None:
        memo = disk.read(self._memo) or b""
        memo_key, _, tree = memo.decode().partition(" ")
        # Nothing refers to the tree, so `git gc` may have taken it.
        loose_object = f"{self.checkout.common_dir}/objects/{tree[:2]}/{tree[2:]}"
        if memo_key == key and os.path.exists(loose_object):
            return tree
        return None

    def _stage(self, snapshot: Snapshot) -> int:
        """Fill our index with the snapshot. Returns the file system's time before any file was read."""
        status = snapshot.status
        left_out = set(snapshot.left_out)
        building = f"{self._index}.new"
        disk.remove(building, f"{building}.lock", f"{self._index}.lock")
        began = _copy_index(self._seen_through, building)
        gone = [*status.deleted, *(status.in_index & left_out), *snapshot.committed]
        if gone:
            self.git.update_index(building, "--force-remove", paths=gone)
        unstaged = [path for path in status.untracked if path not in status.staged]
        present = [path for path in dict.fromkeys(status.edited + unstaged) if path not in left_out]
        without_loop_file = ("--force-remove", LOOP_FILE, "--no-force-remove")
        update = self.git.update_index if len(present) < MANY_FILES else self.git.update_index_of_many
        try:
            update(building, *without_loop_file, "--add", "--remove", "--replace", paths=present)
        except LoopError as error:
            raise LoopError(f"{error}\nMend, remove or ignore that among {first_few(present)}.") from None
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

    def install_index(self, index: str) -> None:
        """Make an index of ours the user's, with the flags that theirs has."""
        flags = self._flags.read()
        if flags:
            self._flags.put_on(flags, index)
        os.replace(index, self._users_index)
        if not flags:
            self._flags.note_there_are_none()

    def put_back(self, tree: str) -> None:
        """Bring back what was the user's before the loop, once the worktree holds `tree`."""
        self.left_out.put_back()
        flags = self.originals.put_back_edits(tree)
        if flags:
            self._flags.put_on(flags, self._users_index)


def _key(
    head: str, changed: list[str], stamps: list[Stamp | None], staged: dict[str, str], committed: list[str]
) -> str:
    """Of all that a snapshot's tree is made from."""
    return disk.checksum(repr((head, changed, stamps, staged, committed)).encode(errors="replace"))


def _copy_index(index: str, copy: str) -> int:
    """Returns the file system's time."""
    if not os.path.exists(index):
        return 0
    # Git compares the index's time with each entry's, so the copy keeps it.
    written = os.stat(index).st_mtime_ns
    disk.write(copy, disk.read(index) or b"")
    os.utime(copy, ns=(written, written))
    return os.stat(copy).st_ctime_ns


def _stamp(path: str) -> Stamp | None:
    """What changes with a file's content, its change time first. A submodule has no such thing."""
    try:
        stat = os.lstat(path)
    except OSError:
        return (0,)
    if S_ISDIR(stat.st_mode):
        return None
    return stat.st_ctime_ns, stat.st_mtime_ns, stat.st_size, stat.st_ino
