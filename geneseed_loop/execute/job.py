"""What is to be run, and how it ended."""

import os
import threading
from collections.abc import Mapping
from typing import Literal, NamedTuple

MOST_OUTPUT = 256 * 1024 * 1024
# On PYTHONPATH, this has Python import the worktree's code and not another checkout's.
PYTHON_START = f"{os.path.dirname(__file__)}/python_start"

Role = Literal["agent", "check", "prepare", "context", "notify", "git", "gh", "hook", "probe"]
CutShort = Literal["timeout", "flood", "cancelled"]
Ending = int | CutShort  # an exit status, or why we ended the program


class Fence(NamedTuple):
    """What a job may have. It can always write a temporary folder of its own, and read all but credentials."""

    write: tuple[str, ...] = ()
    caches: bool = True  # whether it may write those of package managers
    protected: tuple[str, ...] = ()  # not to be written, even inside what may be
    sealed: tuple[str, ...] = ()  # the same, in a folder that must still take new files; Linux needs a namespace for it
    read: tuple[str, ...] = ()  # credentials that it may read
    hidden: tuple[str, ...] = ()  # further credentials
    variables: tuple[str, ...] = ()  # credentials that it keeps; * stands for any text
    temp_variables: tuple[str, ...] = ()  # these name its temporary folder, as TMPDIR does
    pinned: tuple[str, ...] = ()  # files among what it may write, which are put back after it
    self_enforced: bool = False  # the program has been told these paths, and holds its own commands to them


class Job(NamedTuple):
    role: Role
    argv: tuple[str, ...]
    cwd: str
    env: Mapping[str, str]
    timeout: float
    log: str
    errors: str | None = None  # a file for stderr, which otherwise joins the log
    stdin: str = os.devnull
    locks: tuple[int, ...] = ()  # descriptors that stay held for as long as any of its processes runs
    most_output: int = MOST_OUTPUT
    cancel: threading.Event | None = None
    fence: Fence | None = None


def shell(line: str) -> tuple[str, ...]:
    return ("/bin/sh", "-c", line)
