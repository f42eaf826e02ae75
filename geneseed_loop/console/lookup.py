"""From the key in an address to its loop, and to no other."""

from werkzeug.exceptions import NotFound

from geneseed_loop.engine.errors import LoopError
from geneseed_loop.loop import Loop
from geneseed_loop.protocol import Listed, Log


def listed(key: str) -> Listed:
    found = Loop.listed(key)
    if found is None:
        raise NotFound("This loop cannot be found: its repository has moved or is gone. The inbox lists all others.")
    return found


def at_hand(entry: Listed) -> Loop:
    """`Loop` works on whichever loop a worktree has checked out, so that must be this one."""
    if entry["status"] == "closed":
        raise LoopError("The loop is closed, so nothing of it can be changed.")
    if not entry["checkedOut"]:
        raise LoopError(f"This loop is not checked out. In {entry['worktree']}, run `{entry['next']}`.")
    return Loop(entry["worktree"])


def log(entry: Listed) -> Log:
    checkout = Loop(entry["worktree"])
    if entry["checkedOut"]:
        return checkout.log()
    return checkout.log(entry["id"])
