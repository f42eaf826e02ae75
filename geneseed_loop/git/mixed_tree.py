"""A tree with some files from elsewhere, made through an index of its own."""

import tempfile
from collections.abc import Mapping
from typing import NamedTuple

from geneseed_loop.git.command import Git, nul_joined
from geneseed_loop.signals.change import ABSENT


class Version(NamedTuple):
    """Of one file. With the mode `ABSENT`, there is no such file."""

    mode: str
    blob: str


def version_of(git: Git, mode: str, text: str) -> Version:
    blob = git("hash-object", "-w", "--stdin", "--no-filters", feed=text.encode(errors="surrogateescape"))
    return Version(mode, blob)


def tree_with(git: Git, tree: str, files: Mapping[str, Version]) -> str:
    if not files:
        return tree
    # Removals go first, as a file may take the place of a folder.
    ordered = sorted(files.items(), key=lambda file: file[1].mode != ABSENT)
    rows = [f"{version.mode} {version.blob}\t{path}" for path, version in ordered]
    with tempfile.TemporaryDirectory(prefix="loop-index-") as folder:
        index = f"{folder}/index"
        git("read-tree", tree, index=index)
        git("update-index", "-z", "--index-info", feed=nul_joined(rows), index=index)
        return git("write-tree", index=index)
