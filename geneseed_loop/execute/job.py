"""What is to be run, and how it ended."""

import os
import threading
from collections.abc import Mapping
from typing import Literal, NamedTuple

MOST_OUTPUT = 256 * 1024 * 1024
# On PYTHONPATH, this has Python import the worktree's code and not another checkout's.
PYTHON_START = f"{os.path.dirname(__file__)}/python_start"

Role = Literal["agent", "check", "prepare", "context", "notify", "git", "probe"]
CutShort = Literal["timeout", "flood", "cancelled"]
Ending = int | CutShort  # an exit status, or why we ended the program


class Job(NamedTuple):
    role: Role
    argv: tuple[str, ...]
    cwd: str
    env: Mapping[str, str]
    timeout: float
    log: str
    errors: str | None = None  # a file for stderr, which otherwise joins the log
    stdin: str = os.devnull
    locks: tuple[int, ...] = ()  # descriptors that stay held for as long as the program runs
    most_output: int = MOST_OUTPUT
    cancel: threading.Event | None = None


def shell(line: str) -> tuple[str, ...]:
    return ("/bin/sh", "-c", line)
