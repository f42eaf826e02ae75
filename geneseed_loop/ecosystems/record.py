"""What is known of an ecosystem, and the folder that it is asked about."""

import json
import re
import tomllib
from collections.abc import Callable, Collection
from typing import Any, NamedTuple

Manifest = dict[str, Any]
REPORT = "{junit}"


class Folder(NamedTuple):
    """A folder of a commit. Names are relative to it."""

    path: str  # empty at the root, and else with a slash at its end
    all_files: Collection[str]  # of the whole commit
    read: Callable[[str], str]  # takes a path from the commit's root

    @property
    def files(self) -> list[str]:
        return [file.removeprefix(self.path) for file in self.all_files if file.startswith(self.path)]

    def matching(self, pattern: str) -> list[str]:
        return list(filter(re.compile(pattern).search, self.files))

    def has(self, name: str) -> bool:
        return self.path + name in self.all_files

    def has_here_or_above(self, name: str) -> bool:
        folders = ["", *(self.path[: slash.end()] for slash in re.finditer("/", self.path))]
        return any(folder + name in self.all_files for folder in folders)

    def text(self, name: str) -> str:
        if not self.has(name):
            return ""
        return self.read(self.path + name).removeprefix("\ufeff")

    def manifest(self, name: str) -> Manifest:
        """Empty, if it is missing or malformed."""
        parse = json.loads if name.endswith(".json") else tomllib.loads
        try:
            data = parse(self.text(name))
        except ValueError:
            return {}
        return table(data)


def table(data: object, *keys: str) -> Manifest:
    """The table at these keys. Where a manifest has something else there, an empty one."""
    for key in keys:
        data = table(data).get(key)
    if isinstance(data, dict):
        return data
    return {}


def strings(data: object) -> list[str]:
    if not isinstance(data, list):
        return []
    return [item for item in data if isinstance(item, str)]


class Recipe(NamedTuple):
    """Shell lines, to be run in the folder."""

    test: str
    report_options: str = ""  # after `test`, these have it write a report
    prepare: str = ""
    lint: str = ""
    covers: Callable[[str], bool] = lambda inner: False  # whether `test` runs the tests of a project in that subfolder
    gap: str = ""  # tests that it may not run


class Ecosystem(NamedTuple):
    name: str
    manifest: str  # a pattern for the name of a file that makes its folder a project
    tests: str  # a pattern for the paths of files that may hold tests
    recipe: Callable[[Folder], Recipe | None]
    needs_no_manifest: bool = False  # tests that belong to no project make one of the top folder
