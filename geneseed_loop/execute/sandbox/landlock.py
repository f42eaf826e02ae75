"""Linux's sandbox. A process puts it on itself, so it needs no root, and a namespace only to seal a folder."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress

import landlockpy
from landlockpy import AccessFS, AccessNet, Ruleset, Scope

from geneseed_loop.execute.sandbox import mounts
from geneseed_loop.execute.sandbox.rights import Area, Rights

NAME = "Landlock"
OLDEST_ABI = 2  # the first lets no file move to another folder, which compilers and package managers need
# Not all of /dev: that holds the disks.
DEVICES = ("/dev/null", "/dev/zero", "/dev/full", "/dev/tty", "/dev/ptmx", "/dev/pts", "/dev/shm")
READ = AccessFS.READ_FILE | AccessFS.RESOLVE_UNIX
WRITE_FILE = AccessFS.WRITE_FILE | AccessFS.TRUNCATE
WRITE_FOLDER = (
    WRITE_FILE
    | AccessFS.REMOVE_DIR
    | AccessFS.REMOVE_FILE
    | AccessFS.MAKE_DIR
    | AccessFS.MAKE_REG
    | AccessFS.MAKE_SOCK
    | AccessFS.MAKE_FIFO
    | AccessFS.MAKE_SYM
    | AccessFS.REFER
)
NEVER = AccessFS.MAKE_CHAR | AccessFS.MAKE_BLOCK


def lack() -> str | None:
    try:
        version = landlockpy.abi_version()
    except OSError as error:
        return f"Landlock is refused here ({error.strerror})"
    if version < OLDEST_ABI:
        return "this kernel has no usable Landlock, which needs Linux 5.19 or newer with `landlock` among its LSMs"
    return None


def confine(argv: tuple[str, ...], rights: Rights) -> tuple[tuple[str, ...], Callable[[], None] | None]:
    """The command, and what its process must call first. Rights that the kernel does not know are left open."""
    ruleset = Ruleset(handled_fs=READ | WRITE_FOLDER | NEVER, handled_net=AccessNet.NONE, scoped=Scope.SIGNAL)
    sealed = [path for path in rights.sealed if path not in rights.write.allowed]
    covered = _credentials_to_cover(rights) if sealed else []
    for path in _paths_of(rights.read, mounted=covered):
        _allow(ruleset, path, READ)
    for path in _paths_of(rights.write, mounted=sealed):
        _allow(ruleset, path, WRITE_FOLDER if os.path.isdir(path) else WRITE_FILE)

    def restrict() -> None:
        try:
            if sealed:
                mounts.seal(sealed, rights.write.allowed)
                mounts.cover(covered)
            ruleset.restrict()
        except OSError as error:
            os.write(2, os.fsencode(f"loop: {error}\n"))  # Popen passes on no more than that we failed
            raise

    return argv, restrict


def _credentials_to_cover(rights: Rights) -> list[str]:
    """Those in a writable folder. Were they holes, no file that is made beside them could be read."""
    covered = []
    for path in rights.read.denied:
        is_in_writable = any(_lies_in(path, folder) for folder in rights.write.allowed)
        is_needed = any(_lies_in(allowed, path) for allowed in rights.read.allowed)
        if is_in_writable and not is_needed:
            covered.append(path)
    return covered


def _lies_in(path: str, folder: str) -> bool:
    return f"{path}/".startswith(os.path.join(folder, ""))


def _allow(ruleset: Ruleset, path: str, access: AccessFS) -> None:
    with suppress(OSError):  # it is gone, or out of our own reach; either way it stays denied
        ruleset.allow_path(path, access)


def _paths_of(area: Area, mounted: Sequence[str]) -> Iterator[str]:
    """What is `mounted` is protected by that."""
    holes = [path for path in area.denied if path not in area.allowed and path not in mounted]
    for path in area.allowed:
        yield from _around(path, holes)


def _around(path: str, holes: Sequence[str]) -> Iterator[str]:
    """Landlock can only allow. So a folder with a hole in it is given as its other entries, as they are now."""
    inside = [hole for hole in holes if hole.startswith(os.path.join(path, ""))]
    if not inside:
        yield path
        return
    with suppress(OSError):
        for entry in os.scandir(path):
            # What a link leads to is judged where it lies.
            if entry.path not in inside and not entry.is_symlink():
                yield from _around(entry.path, inside)
