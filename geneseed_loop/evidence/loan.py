"""What a clean checkout borrows from the worktree, as links."""

import os
import shutil
from collections.abc import Sequence
from contextlib import suppress
from pathlib import PurePath
from typing import NamedTuple


class Loan(NamedTuple):
    paths: Sequence[str]
    withheld: Sequence[str] = ()  # among or inside them

    def give(self, worktree: str, checkout: str) -> None:
        withheld = set(self.withheld)
        to_open = {str(folder) for path in withheld for folder in PurePath(path).parents}
        waiting = list(reversed(self.paths))
        while waiting:
            path = waiting.pop()
            if path in to_open:
                waiting += [f"{path}/{name}" for name in os.listdir(f"{worktree}/{path}")]
            elif path not in withheld:
                _link(f"{worktree}/{path}", f"{checkout}/{path}")


def _link(original: str, link: str) -> None:
    """A file that the checkout has too takes the worktree's mode and bytes."""
    if os.path.isfile(link) and not os.path.islink(link) and os.path.isfile(original):
        with suppress(shutil.SameFileError):  # it lies in a folder that is lent
            shutil.copy(original, link)
    with suppress(FileExistsError, NotADirectoryError):
        os.makedirs(os.path.dirname(link), exist_ok=True)
        os.symlink(original, link)
