"""What tracked files hold on disk that git does not: what a conversion drops, and a user's edits behind index flags."""

import json
from collections.abc import Collection, Iterable
from typing import NamedTuple

from geneseed_loop import disk
from geneseed_loop.git.command import Git, nul_joined
from geneseed_loop.git.copies import Copies, Copy, hash_bytes, stamp_of
from geneseed_loop.git.index_flags import Flags

CONVERSIONS = {"filter", "ident", "working-tree-encoding", "text", "eol", "crlf"}


class Original(NamedTuple):
    path: str
    blob: str  # what git has in its place
    flag: str  # the index flag that hides it, if it is an edit
    copy: Copy


def convertible(git: Git, paths: Collection[str]) -> list[str]:
    """The paths whose bytes git may change on their way in. LFS keeps them itself."""
    fields = git.fields("check-attr", "--all", "-z", "--stdin", feed=nul_joined(paths))
    converted = set()
    in_lfs = set()
    for at in range(0, len(fields), 3):
        path, attribute, value = fields[at : at + 3]
        if attribute == "filter" and value == "lfs":
            in_lfs.add(path)
        elif attribute in CONVERSIONS and value != "unset":
            converted.add(path)
    if git.maybe("config", "core.autocrlf") not in ("", "false"):
        converted.update(paths)
    return sorted(converted - in_lfs)


class Originals:
    def __init__(self, git: Git, folder: str) -> None:
        self._git = git
        self._copies = Copies(git, folder)
        self._file = f"{folder}/originals.json"
        stored = json.loads(disk.read(self._file) or "[]")
        self._all = [Original(path, blob, flag, Copy(*copy)) for path, blob, flag, copy in stored]

    def _save(self) -> None:
        disk.replace(self._file, json.dumps(self._all).encode())

    def _blobs(self, tree: str) -> dict[str, str]:
        entries = (record.partition("\t") for record in self._git.fields("ls-tree", "-r", "-z", tree))
        return {path: about.split()[2] for about, _, path in entries}

    def begin(self, edits: Flags) -> None:
        blobs = self._blobs("HEAD")
        copies = self._copies.make(edits)
        self._all = []
        for path in edits.keys() & blobs.keys():
            copy = copies.get(path) or Copy(stamp_of(f"{self._git.root}/{path}"))
            self._all.append(Original(path, blobs[path], edits[path], copy))
        self._copy_converted(convertible(self._git, blobs.keys() - edits.keys()), blobs)
        self._save()

    def _copy_converted(self, paths: Iterable[str], blobs: dict[str, str]) -> None:
        on_disk = hash_bytes(self._git, paths)
        differing = [path for path, blob in on_disk.items() if blob != blobs.get(path, blob)]
        for path, copy in self._copies.make(differing).items():
            self._all.append(Original(path, blobs[path], "", copy))

    def after_commit(self, base: str, commit: str) -> None:
        """An edit that was disturbed has been approved of, and a converted file may have new content."""
        if not self._all:
            return
        disturbed = self.disturbed_edits()
        self._all = [original for original in self._all if original not in disturbed]
        renewed = {original.path for original in self._all}.intersection(self._git.changed(base, commit))
        if renewed:
            self._copy_converted(renewed, self._blobs(commit))
        self._save()

    def edits(self) -> list[Original]:
        return [original for original in self._all if original.flag]

    def disturbed_edits(self) -> list[Original]:
        return [edit for edit in self.edits() if not self._copies.matches(edit.path, edit.copy)]

    def put_back_converted(self, tree: str, paths: Collection[str]) -> list[str]:
        converted = [original for original in self._all if not original.flag and original.path in paths]
        return [original.path for original in self._put_back(converted, tree)]

    def put_back_edits(self, tree: str) -> Flags:
        return {edit.path: edit.flag for edit in self._put_back(self.disturbed_edits(), tree)}

    def _put_back(self, originals: list[Original], tree: str) -> list[Original]:
        """Those that stand for what `tree` has. The newest comes last."""
        if not originals:
            return []
        blobs = self._blobs(tree)
        fitting = [original for original in originals if original.blob == blobs.get(original.path)]
        for original in fitting:
            self._copies.write_back(original.path, original.copy)
        return fitting
