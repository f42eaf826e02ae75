"""Files that a checkout would write with other bytes than the worktree has, as git converts or filters them."""

import filecmp
import os
import tempfile
from collections.abc import Collection

from geneseed_loop.git.command import Git, nul_joined
from geneseed_loop.git.originals import convertible


def checked_out_otherwise(git: Git, tree: str, paths: Collection[str]) -> list[str]:
    """`core.autocrlf` is a matter of this machine, so a file may be as git writes it with or without that."""
    differing = convertible(git, [path for path in paths if not os.path.islink(f"{git.root}/{path}")])
    for settings in ((), ("-c", "core.autocrlf=false")):
        if differing:
            differing = _differing(git, tree, differing, settings)
    return differing


def _differing(git: Git, tree: str, paths: list[str], settings: tuple[str, ...]) -> list[str]:
    with tempfile.TemporaryDirectory() as folder:
        index = f"{folder}/index"
        git("read-tree", tree, index=index)
        held = set(git.fields("ls-files", "-z", index=index)).intersection(paths)
        checkout = ("checkout-index", f"--prefix={folder}/files/", "--ignore-skip-worktree-bits", "-z", "--stdin")
        git(*settings, *checkout, feed=nul_joined(held), index=index)
        _, different, _ = filecmp.cmpfiles(git.root, f"{folder}/files", sorted(held), shallow=False)
    return different
