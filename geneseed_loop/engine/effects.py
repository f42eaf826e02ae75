"""What the machine has the session do. The journal stores these, so their fields are a stored format."""

from typing import Literal, NamedTuple


class Commit(NamedTuple):
    tree: str
    subject: str
    trailers: dict[str, str]
    skip_hooks: bool
    body: str = ""
    effect: Literal["commit"] = "commit"


class Restore(NamedTuple):
    """Save the worktree under `ref` and bring back `tree`. `branch` says what becomes of the commits."""

    tree: str
    ref: str
    branch: Literal["leave", "revert", "reset"]
    commit: str | None = None  # where a reset goes
    effect: Literal["restore"] = "restore"


class RemoveLoopFile(NamedTuple):
    skip_hooks: bool
    effect: Literal["close"] = "close"


Effect = Commit | Restore | RemoveLoopFile
