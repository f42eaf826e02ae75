"""The source of one tree under the tests of another."""

import re
from collections.abc import Collection, Mapping

from geneseed_loop.git.command import Git
from geneseed_loop.git.diff import Diff, Entry
from geneseed_loop.git.mixed_tree import Version, tree_with, version_of
from geneseed_loop.signals import judges, test_edits
from geneseed_loop.signals.additions import only_adds_tests
from geneseed_loop.signals.change import ABSENT, Change


class Mixture:
    def __init__(self, git: Git, tests_from: str, source_from: str, command: str) -> None:
        self._git = git
        self._source_from = source_from
        self._command = command
        self._files: dict[str, Version] = {}
        self.edits: list[Change] = []  # of what judges, beyond adding tests
        diff = Diff(git, tests_from, source_from)
        for entry, change in zip(diff.entries, diff, strict=True):
            if any(judges.may_judge(path, command) for path in change.paths):
                self._take_back(entry, change)

    def tree(self, spared: Collection[str] = ()) -> str:
        """The files that are spared stay as the source has them."""
        files = {path: version for path, version in self._files.items() if path not in spared}
        return tree_with(self._git, self._source_from, files)

    def tree_following(self, renames: Mapping[str, str]) -> str:
        """With the old tests calling things by their new names."""
        files = dict(self._files)
        for edit in self.edits:
            version = files.get(edit.old_path)
            if version and version.mode != ABSENT and edit.old:
                text = self._git.raw("cat-file", "blob", version.blob).decode(errors="surrogateescape")
                followed = re.sub(r"\w+", lambda word: renames.get(word[0], word[0]), text)
                files[edit.old_path] = version_of(self._git, version.mode, followed)
        return tree_with(self._git, self._source_from, files)

    @property
    def paths(self) -> list[str]:
        return list(self._files)

    @property
    def earlier_paths(self) -> set[str]:
        return {path for path, version in self._files.items() if version.mode != ABSENT}

    def _take_back(self, entry: Entry, change: Change) -> None:
        is_whole = any(judges.is_test_material(path) for path in change.paths)
        mixed = None
        if not is_whole and not change.is_removed:
            mixed = test_edits.mixed(change)
        if mixed is None:
            self._take_back_whole(entry, change)
        elif mixed != change.new and not change.is_new:
            self._files[change.path] = version_of(self._git, change.mode, mixed)
            old_tests = test_edits.split(change.old_path, change.old)[1]
            new_tests = test_edits.split(change.path, change.new)[1]
            if not new_tests or not only_adds_tests(change.path, old_tests, new_tests):
                self.edits.append(change)

    def _take_back_whole(self, entry: Entry, change: Change) -> None:
        if not any(judges.judges(path, self._command) for path in change.paths):
            return
        if judges.judges(entry.path, self._command):
            self._files.setdefault(entry.path, Version(ABSENT, "0" * len(entry.blob)))
        if not change.is_new:
            self._files[entry.old_path] = Version(entry.old_mode, entry.old_blob)
        if not self._only_adds_tests(change):
            self.edits.append(change)

    def _only_adds_tests(self, change: Change) -> bool:
        if judges.steers_the_run(change.path, self._command) or change.path != change.old_path:
            return False
        if not change.is_new and not (change.old and change.new):
            return False
        return only_adds_tests(change.path, change.old, change.new)
