"""Whether anyone is at work on a loop, and what its runs have spent."""

import os
import time

from geneseed_loop import disk
from geneseed_loop.protocol import Activity, Spent, Work
from geneseed_loop.review.tally import Tally
from geneseed_loop.store.files import LoopFiles
from geneseed_loop.store.store import Store

MOMENT = "%a %d %b %H:%M %Z"


def work(store: Store) -> Work:
    files = store.files
    tally, has_runner = _tally(files)
    spent = _spent(files, tally, has_runner)
    until = tally.paused_until
    if until and until.timestamp() > time.time() and not tally.open_calls:
        doing = f"Paused until {until.astimezone():{MOMENT}}"
        return {"activity": "paused", "doing": doing, "pausedUntil": until.isoformat(), "spent": spent}
    activity, doing = _activity(store, tally, has_runner)
    return {"activity": activity, "doing": doing, "pausedUntil": None, "spent": spent}


def _activity(store: Store, tally: Tally, has_runner: bool) -> tuple[Activity | None, str]:
    if has_runner and tally.has_ended:
        return None, "`loop run` stays for the verdict"
    if has_runner:
        return "working", "`loop run` is at work"
    if disk.is_locked(store.files.lock):
        return "working", "A `loop` command is at work"
    if store.state.status != "running" or not _was_left_by_a_run(store.files):
        return None, ""
    if tally.out_of_budget:
        return "budget", tally.out_of_budget
    return "no runner", "Its run has ended, and no one works on it"


def _was_left_by_a_run(files: LoopFiles) -> bool:
    """An agent in a conversation takes a loop over by asking for a step."""
    if not os.path.exists(files.ledger):
        return False
    return not os.path.exists(files.handed) or os.path.getmtime(files.handed) <= os.path.getmtime(files.ledger)


def spent_in(files: LoopFiles) -> Spent | None:
    tally, has_runner = _tally(files)
    return _spent(files, tally, has_runner)


def _tally(files: LoopFiles) -> tuple[Tally, bool]:
    """The ledger as it stands, and whether a `loop run` holds the loop."""
    # The lock is looked at first: a run that ends in between has then written its last line.
    has_runner = disk.is_locked(files.runner_lock)
    tally = Tally(files.ledger)
    if not has_runner:
        tally.close_run()
    return tally, has_runner


def _spent(files: LoopFiles, tally: Tally, has_runner: bool) -> Spent | None:
    if not os.path.exists(files.ledger):
        return None
    seconds = tally.at
    if has_runner and not tally.has_ended:
        seconds += max(0, time.time() - os.path.getmtime(files.ledger))
    return {**tally.total, "seconds": round(seconds, 3)}
