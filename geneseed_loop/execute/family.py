"""Finding and ending all that descends from this process, in whichever process group or session."""

import ctypes
import os
import signal
import subprocess
import sys
import time
from contextlib import suppress

from geneseed_loop import disk

GRACE_SECONDS = 2
PAUSE_SECONDS = 0.01
PR_SET_CHILD_SUBREAPER = 36


def adopt_orphans() -> None:
    """A process whose parent ends becomes our child, so a daemon stays in the family."""
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, ctypes.c_ulong(1))


def mark() -> dict[str, str]:
    """Only Linux lets us adopt. Elsewhere an orphan is known by this variable."""
    if sys.platform == "linux":
        return {}
    return {_mark_name(): "1"}


def _mark_name() -> str:
    return f"LOOP_JOB_{os.getpid()}"


def reap() -> dict[int, int]:
    """The wait status of each child that has ended."""
    ended = {}
    with suppress(ChildProcessError):
        while True:
            pid, status = os.waitpid(-1, os.WNOHANG)
            if pid == 0:
                break
            ended[pid] = status
    return ended


def end(group: int) -> None:
    """Each is asked first, so that a server can shut down. One that we may not signal is given up in the end."""
    asked: set[int] = set()
    began = time.monotonic()
    while members := _members(group):
        waited = time.monotonic() - began
        if waited > 2 * GRACE_SECONDS:
            return
        if waited > GRACE_SECONDS:
            _send(signal.SIGKILL, members)
        else:
            _send(signal.SIGTERM, members - asked)
            asked |= members
        time.sleep(PAUSE_SECONDS)


def _send(number: int, pids: set[int]) -> None:
    # Mostly that is parents first, so a script does not go on to its next line as its child ends.
    for pid in sorted(pids):
        with suppress(ProcessLookupError, PermissionError):
            os.kill(pid, number)


def _members(group: int) -> set[int]:
    reap()
    if sys.platform != "linux":
        return _members_by_ps(group)
    try:
        os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOHANG | os.WNOWAIT)
    except ChildProcessError:
        return set()
    return _with_descendants({os.getpid()}, _parents_by_proc()) - {os.getpid()}


def _parents_by_proc() -> dict[int, int]:
    parents = {}
    for pid in filter(str.isdigit, os.listdir("/proc")):
        with suppress(OSError, IndexError):  # it has just ended
            stat = disk.read(f"/proc/{pid}/stat") or b""
            after_name = stat.rpartition(b")")[2]
            parents[int(pid)] = int(after_name.split()[1])
    return parents


def _members_by_ps(group: int) -> set[int]:
    listing = subprocess.run(["/bin/ps", "-axEww", "-o", "pid=,ppid=,pgid=,command="], capture_output=True).stdout
    parents = {}
    known = set()
    for line in os.fsdecode(listing).splitlines():
        pid, parent, its_group, *words = line.split()
        parents[int(pid)] = int(parent)
        if int(its_group) == group or f"{_mark_name()}=1" in words:
            known.add(int(pid))
    return _with_descendants(known, parents)


def _with_descendants(pids: set[int], parents: dict[int, int]) -> set[int]:
    found = set(pids)
    while children := {pid for pid, parent in parents.items() if parent in found} - found:
        found |= children
    return found
