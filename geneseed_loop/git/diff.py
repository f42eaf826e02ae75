"""The changes between two trees, one file in memory at a time unless they are kept."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from geneseed_loop.git.blobs import Blob, BlobReader
from geneseed_loop.git.command import Git, GitError
from geneseed_loop.git.names import LOOP_FILE
from geneseed_loop.signals import secret
from geneseed_loop.signals.change import ABSENT, GITLINK, Change

# Plumbing ignores a user's diff settings, except for the limit on renames and what it says of submodules.
RAW = ("-r", "-z", "--raw", "--ignore-submodules=none")
RENAMES = ("-M", "-l1000")
NO_BLOB = (ABSENT, GITLINK)
MOST_KEPT = 48 * 1024 * 1024  # bytes


class Entry(NamedTuple):
    old_path: str
    path: str
    old_mode: str
    mode: str
    old_blob: str
    blob: str


class File(NamedTuple):
    old_path: str
    path: str
    added: int
    deleted: int


def entries_between(git: Git, old: str, new: str) -> list[Entry]:
    """Without renames."""
    fields = iter(git.fields("diff-tree", *RAW, old, new))
    return [_read_entry(field, fields) for field in fields]


def _read_entry(field: str, following: Iterator[str]) -> Entry:
    old_mode, mode, old_blob, blob, kind = field.removeprefix(":").split()
    old_path = path = next(following)
    if kind.startswith("R"):
        path = next(following)
    return Entry(old_path, path, old_mode, mode, old_blob, blob)


class Diff:
    def __init__(self, git: Git, old: str, new: str, only: Sequence[str] = (), by_content: bool = True) -> None:
        """LOOP.md is in it only where `only` names it."""
        self._reader = BlobReader(git, by_content)
        self._has_loop_file = LOOP_FILE in only
        self.git = git
        self.old = old
        self.new = new
        self.entries: list[Entry] = []
        self._counts: dict[str, tuple[int, int]] = {}
        self._kept: dict[str, Change] = {}  # by path: all the changes, or none
        pathspecs = (f":(literal){path}" for path in only)
        fields = iter(git.fields("diff-tree", *RAW, *RENAMES, "--numstat", old, new, "--", *pathspecs))
        for field in fields:
            if field.startswith(":"):
                self._add_entry(_read_entry(field, fields))
            else:
                self._read_counts(field, fields)

    def _add_entry(self, entry: Entry) -> None:
        if self._has_loop_file or entry.path != LOOP_FILE or entry.old_path != LOOP_FILE:
            self.entries.append(entry)

    def _read_counts(self, field: str, following: Iterator[str]) -> None:
        added, deleted, path = field.split("\t", 2)
        if not path:  # a rename, whose two paths follow
            next(following)
            path = next(following)
        if added != "-":
            self._counts[path] = (int(added), int(deleted))

    def paths(self) -> set[str]:
        return {path for entry in self.entries for path in (entry.old_path, entry.path)}

    def files(self) -> list[File]:
        """What changed, without reading any of it."""
        files = []
        for entry in self.entries:
            added, deleted = self._counts.get(entry.path, (0, 0))
            files.append(File(entry.old_path, entry.path, added, deleted))
        return files

    def read(self, path: str) -> str | None:
        kept = self._kept.get(path)
        if kept and kept.new:
            return kept.new
        try:
            content = self.git.raw("cat-file", "blob", f"{self.new}:{path}")
        except GitError:
            return None
        return self._reader.of(content).text or content.decode(errors="replace")

    def keep(self) -> None:
        """Read it now and only once, unless it is too large to hold."""
        kept = {}
        size = 0
        for change in self._read_all():
            size += _bytes_in_memory(change)
            if size > MOST_KEPT:
                return
            kept[change.path] = change
        self._kept = kept

    def __iter__(self) -> Iterator[Change]:
        if self._kept:
            return iter(self._kept.values())
        return self._read_all()

    def _read_all(self) -> Iterator[Change]:
        wanted = []
        for entry in self.entries:
            if entry.old_mode not in NO_BLOB:
                wanted.append(entry.old_blob)
            if entry.mode not in NO_BLOB:
                wanted.append(entry.blob)
        with self._reader.reading(wanted) as blobs:
            for entry in self.entries:
                old = _side(entry.old_mode, blobs)
                new = _side(entry.mode, blobs)
                yield self._change(entry, old, new)

    def _change(self, entry: Entry, old: Blob, new: Blob) -> Change:
        change = Change(entry.old_path, entry.path, entry.old_mode, entry.mode)
        change.old = old.text or ""
        change.new = new.text or ""
        change.is_decoded = not (old.is_as_git_sees_it and new.is_as_git_sees_it)
        if entry.old_blob != entry.blob:
            change.is_unfetched = old.is_unfetched or new.is_unfetched
            change.unread_secret = _unread_secret(old, new)
        if old.text is None or new.text is None:
            _count_unread(change, entry, old, new)
        elif entry.path in self._counts and not change.is_decoded:
            change.added, change.deleted = self._counts[entry.path]
        else:  # git has counted other lines, or none
            change.added = len(change.added_lines)
            change.deleted = len(change.removed_lines)
        if old.text and new.text and old.encoding != new.encoding:
            change.opaque = True
        return change


def _bytes_in_memory(change: Change) -> int:
    """Roughly, once its changed lines have been listed."""
    characters = len(change.old) + len(change.new)
    lines = min(change.added + change.deleted, characters)
    return 2000 + characters + 250 * lines


def _side(mode: str, blobs: Iterator[Blob]) -> Blob:
    if mode in NO_BLOB:
        return Blob("")
    return next(blobs)


def _count_unread(change: Change, entry: Entry, old: Blob, new: Blob) -> None:
    """What is binary or big counts as wholly replaced."""
    if entry.old_blob == entry.blob:
        return
    change.opaque = True
    change.added = new.lines
    change.deleted = old.lines


def _unread_secret(old: Blob, new: Blob) -> str:
    """The kind of a new secret that the file's text does not show."""
    if not new.secrets:
        return ""
    known = {value for _, value in old.secrets}
    known |= secret.values_in(old.text or "") | secret.values_in(new.text or "")
    return next((kind for kind, value in new.secrets if value not in known), "")
