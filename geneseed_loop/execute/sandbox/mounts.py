"""Protecting a path inside a writable folder, which Landlock cannot do. Only the calling process sees these mounts."""

import ctypes
import os
from collections.abc import Sequence

from geneseed_loop import disk

CLONE_NEWNS = 0x20000
CLONE_NEWUSER = 0x10000000
MS_RDONLY = 0x1
MS_REMOUNT = 0x20
MS_BIND = 0x1000
MS_REC = 0x4000
MS_SLAVE = 0x80000
# A user namespace may not drop these. `statvfs` and `mount` give them the same numbers.
KEPT_FLAGS = 0x2 | 0x4 | 0x8  # nosuid, nodev, noexec

_libc = ctypes.CDLL(None, use_errno=True)


def seal(folders: Sequence[str], writable: Sequence[str]) -> None:
    """What lies in them and is among `writable` stays so. Landlock then forbids undoing any of it."""
    _enter_namespace()
    _mount("/", MS_SLAVE | MS_REC)  # or the rest of the machine would get our mounts
    for folder in sorted(folders):
        _mount(folder, MS_BIND | MS_REC)
        for path in writable:
            if path.startswith(f"{folder}/"):
                _mount(path, MS_BIND | MS_REC)
        kept = os.statvfs(folder).f_flag & KEPT_FLAGS
        _mount(folder, MS_REMOUNT | MS_BIND | MS_RDONLY | kept)


def cover(paths: Sequence[str]) -> None:
    """After `seal`, each looks empty."""
    for path in sorted(paths, reverse=True):  # one may lie in another
        if os.path.isdir(path):
            _mount(path, MS_RDONLY, source="none", kind=b"tmpfs")
        else:
            _mount(path, MS_BIND, source=os.devnull)


def _enter_namespace() -> None:
    """Root may have one for mounts as it is. Others need one for users too, in which they stay who they are."""
    if _libc.unshare(CLONE_NEWNS) == 0:
        return
    user = os.geteuid()
    group = os.getegid()
    _require(_libc.unshare(CLONE_NEWUSER | CLONE_NEWNS), "unshare")
    disk.write("/proc/self/setgroups", b"deny")
    disk.write("/proc/self/uid_map", f"{user} {user} 1".encode())
    disk.write("/proc/self/gid_map", f"{group} {group} 1".encode())


def _mount(path: str, flags: int, source: str | None = None, kind: bytes | None = None) -> None:
    result = _libc.mount(os.fsencode(source or path), os.fsencode(path), kind, ctypes.c_ulong(flags), None)
    _require(result, f"mount {path}")


def _require(result: int, call: str) -> None:
    if result != 0:
        number = ctypes.get_errno()
        raise OSError(number, f"{call}: {os.strerror(number)}")
