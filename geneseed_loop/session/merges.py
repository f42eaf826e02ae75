"""`loop sync`: merging the base branch into a loop, at a moment when it has no work under way."""

import os
from contextlib import suppress

from geneseed_loop.engine import trailers
from geneseed_loop.engine.errors import LoopError
from geneseed_loop.engine.events import TakeInBase
from geneseed_loop.engine.happenings import Happening
from geneseed_loop.engine.text import first_few
from geneseed_loop.git import base_branch, furnish, merging, shared_work
from geneseed_loop.git.by_products import files_at
from geneseed_loop.git.command import Git, GitError
from geneseed_loop.git.diff import entries_between
from geneseed_loop.session.session import Session
from geneseed_loop.signals.change import ABSENT, GITLINK


def is_possible(session: Session) -> bool:
    local = session.local
    if local.ahead and (local.ahead.rehearses or session.ahead.has_more):
        return False
    snapshot = session.scene.snapshot
    unit = session.state.unit
    return snapshot.head == local.base and snapshot.tree == unit.start and not unit.taken_in


def take_in_base(session: Session) -> list[Happening]:
    """A conflict needs a unit of its own, and so stays due until one can begin."""
    git = session.git
    state = session.state
    session.local.sync_is_due = False
    name, tip = base_branch.newest(git, state.base_branch)
    shared = shared_work.between(git, session.local.base, tip)
    message = trailers.housekeeping(state, f"merge {name}")
    if shared:
        message += f"\n\n{trailers.SHARED}: {','.join(shared)}"
    merge = merging.merge(git, session.local.base, tip, shared, message)
    if merge.commit == session.local.base:
        return []
    if merge.conflicts and not state.can_begin_a_unit:
        session.local.sync_is_due = True
        return []
    tree = git.content(merge.commit)
    _require_room(git, state.unit.start, tree)
    session.local.ahead = None
    happened = session.apply(TakeInBase(name, tip, tree, merge.conflicts, check_out=merge.commit))
    list(furnish.add_submodules(session.local.settings_root, git.root))
    return happened


def _require_room(git: Git, old: str, new: str) -> None:
    entries = entries_between(git, old, new)
    going = {entry.path for entry in entries if entry.mode == ABSENT}
    coming = [entry.path for entry in entries if entry.old_mode == ABSENT]
    in_the_way = [path for path in coming if _holds_other_files(git.root, path, going)]
    if in_the_way:
        raise LoopError(
            f"The merge would overwrite untracked files: {first_few(in_the_way)}. Move them, and sync again."
        )
    for entry in entries:
        if entry.old_mode == entry.mode == GITLINK and os.path.exists(f"{git.root}/{entry.path}/.git"):
            _require_commit(Git(f"{git.root}/{entry.path}"), entry.blob, entry.path)


def _holds_other_files(root: str, path: str, going: set[str]) -> bool:
    return not going.issuperset(files_at(root, path))


def _require_commit(submodule: Git, commit: str, path: str) -> None:
    if not submodule.has_object(commit):
        submodule.env["GIT_TERMINAL_PROMPT"] = "0"
        with suppress(GitError):
            submodule("fetch", "-q")
    if not submodule.has_object(commit):
        raise LoopError(f"The submodule {path} lacks the commit {commit[:8]}. Fetch it there, and sync again.")
