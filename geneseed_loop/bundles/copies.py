"""The files of a copied bundle: telling whether they were edited, and changing several bundles at once."""

import fcntl
import hashlib
import os
import shutil
import tempfile
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from geneseed_loop.catalog.bundles import FOLDER, PIN, Bundle
from geneseed_loop.git.command import Git

Files = Mapping[str, bytes]  # by path in the bundle
# $1 is the folder of the bundles, and $2 the one in which they change places.
PUT_BACK = '[ -e "$1" ] || mv "$2/old" "$1"; rm -rf "$2"'


def digest(content: bytes) -> str:
    """Git may check a file out with either line ending."""
    return hashlib.sha256(content.replace(b"\r\n", b"\n")).hexdigest()[:32]


def edits(bundle: Bundle) -> list[str]:
    """The files that were changed, added or removed since it was copied."""
    now = {}
    for path in bundle.folder.rglob("[!.]*"):
        if path.is_file() and path != bundle.folder / PIN:
            now[str(path.relative_to(bundle.folder))] = digest(path.read_bytes())
    differing = now.items() ^ bundle.pin.files.items()
    return sorted({path for path, _ in differing})


def write(folder: Path, files: Files) -> None:
    for name, content in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.unlink(missing_ok=True)  # it may be a link
        path.write_bytes(content)


def copy_without(names: Collection[str], old: Path, new: Path) -> None:
    """Copy the folder that holds the bundles, without those of these names."""

    def left_out(folder: str, _: list[str]) -> Collection[str]:
        return names if Path(folder) == old else ()

    new.mkdir()
    if old.is_dir():
        shutil.copytree(old, new, symlinks=True, ignore=left_out, dirs_exist_ok=True)


@contextmanager
def locked(home: Path) -> Iterator[int]:
    """The lock is on the folder around `home`, so that it leaves no file in a project."""
    home.parent.mkdir(parents=True, exist_ok=True)
    descriptor = os.open(home.parent, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield descriptor
    finally:
        os.close(descriptor)


def swap_in(staged: Path, home: Path, lock: int) -> None:
    """However this ends, `home` has all of its old bundles or all of the staged ones."""
    target = home / FOLDER
    home.mkdir(exist_ok=True)
    swap = Path(tempfile.mkdtemp(prefix=".bundles-", dir=home))
    with Git(str(home), lock).undoing(PUT_BACK, str(target), str(swap)):
        shutil.copytree(staged, swap / "new", symlinks=True)
        if os.path.lexists(target):
            target.rename(swap / "old")
        if any(staged.iterdir()):
            (swap / "new").rename(target)
        shutil.rmtree(swap)
