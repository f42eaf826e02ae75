"""Which loops were started for the tasks of a backlog. This outlasts their worktrees and their branches."""

import json
import os
from typing import NamedTuple

from geneseed_loop import disk
from geneseed_loop.engine.errors import LoopError
from geneseed_loop.git.locate import Checkout
from geneseed_loop.store.store import Store


class TaskRecord(NamedTuple):
    loop: str  # its id
    git_dir: str  # that of its worktree, from the one that all share, so that either may be moved
    file: str  # the task file
    terms: dict[str, str]  # a checksum for each key of the task that is fixed as it begins
    finished: str = ""  # its last commit, once it is done


def folder(checkout: Checkout) -> str:
    return f"{checkout.common_dir}/loop-tasks"


def _path(checkout: Checkout, name: str) -> str:
    return f"{folder(checkout)}/{name}.json"


def read(checkout: Checkout, name: str) -> TaskRecord | None:
    path = _path(checkout, name)
    stored = disk.read(path)
    if stored is None:
        return None
    try:
        return TaskRecord(**json.loads(stored))
    except (ValueError, TypeError):
        raise LoopError(f"{path} is damaged. Remove it, and the task's branch, to work the task anew.") from None


def write(checkout: Checkout, name: str, record: TaskRecord) -> None:
    os.makedirs(folder(checkout), exist_ok=True)
    disk.replace(_path(checkout, name), json.dumps(record._asdict()).encode(), durable=True)


def note_whether_done(store: Store) -> None:
    """A closed loop no longer tells whether it was done. This does nothing for a loop that is no task's."""
    state = store.state
    record = read(store.checkout, state.slug)
    if record is None or record.loop != state.id or state.status == "closed":
        return
    finished = store.local.base if state.status == "done" else ""
    if finished != record.finished:
        write(store.checkout, state.slug, record._replace(finished=finished))
