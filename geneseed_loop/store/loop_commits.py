"""What a loop's commits say of themselves. Anyone can write a commit, so none of it is taken on trust."""

from contextlib import suppress
from typing import TYPE_CHECKING

from geneseed_loop.engine import trailers
from geneseed_loop.engine.errors import LoopError
from geneseed_loop.engine.state import State
from geneseed_loop.git.command import Git
from geneseed_loop.git.names import LOOP_FILE

if TYPE_CHECKING:
    from geneseed_loop.git.history import Logged

ONLY_ITERATIONS = f"--grep=^{trailers.ITERATION}: "  # for `git rev-list`


def required_state_at(git: Git, commit: str) -> State:
    from geneseed_loop.store.foreign_state import state_in

    return state_in(git.file(commit, LOOP_FILE) or "")


def state_at(git: Git, commit: str) -> State | None:
    """None where the commit has no LOOP.md, or a damaged one."""
    with suppress(LoopError):
        return required_state_at(git, commit)
    return None


def message_of(git: Git, commit: str) -> str:
    return git("log", "-1", "--no-show-signature", "--encoding=UTF-8", "--format=%B", commit, "--")


def is_commit_id(git: Git, stated: str) -> bool:
    """Whether a trailer's value is the whole id of a commit here, and not an option, a ref or a prefix."""
    return stated.isalnum() and git.resolve(f"{stated}^{{commit}}") == stated


def was_blocking(commit: "Logged") -> bool:
    return commit.trailers.get(trailers.DECISION, "").startswith("blocking")
