"""`loop clean`: removing the worktrees of closed or merged loops, where no work goes with them."""

import filecmp
import os
from collections.abc import Iterator, Sequence
from contextlib import suppress

from geneseed_loop import disk, protocol
from geneseed_loop.engine.errors import LoopError, did_you_mean
from geneseed_loop.engine.text import first_few
from geneseed_loop.evidence.scene import Scene
from geneseed_loop.git import base_branch, only_here, shared_work
from geneseed_loop.git.by_products import comes_and_goes
from geneseed_loop.git.command import Git
from geneseed_loop.git.kept_trees import KeptTrees
from geneseed_loop.git.locate import Checkout, checkout_at
from geneseed_loop.git.names import LOOP_FILE, PREFIX
from geneseed_loop.store import archive, task_records
from geneseed_loop.store.store import Store

AT_WORK = "Someone is at work on it. Wait for that to end."


def clean(here: Checkout, names: Sequence[str], dry_run: bool) -> list[protocol.Cleaned]:
    worktrees = _worktrees(here)
    branches = [PREFIX + name.removeprefix(PREFIX) for name in names]
    for branch in branches:
        if branch not in worktrees:
            way_out = did_you_mean(branch, list(worktrees)) if worktrees else "no loop here has one."
            raise LoopError(f"`{branch}` has no worktree of its own; {way_out}")
    cleaned: list[protocol.Cleaned] = []
    for branch in dict.fromkeys(branches or worktrees):
        checkout = worktrees[branch]
        try:
            reasons = _clean(here, Store(checkout, branch), dry_run)
        except (LoopError, OSError) as error:
            reasons = [str(error)]
        removed = not reasons and not dry_run
        cleaned.append({"branch": branch, "worktree": checkout.root, "removed": removed, "reasons": reasons})
    return cleaned


def _worktrees(here: Checkout) -> dict[str, Checkout]:
    """By branch. The repository's first checkout is never one of them."""
    found = {}
    listing = Git(here.root)("for-each-ref", "--format=%(refname:lstrip=2) %(worktreepath)%00", f"refs/heads/{PREFIX}")
    for entry in listing.split("\0"):
        branch, _, root = entry.lstrip("\n").partition(" ")
        if root and os.path.isfile(f"{root}/.git"):
            checkout = checkout_at(root)
            if checkout.is_linked and os.path.isdir(checkout.folder(branch)):
                found[branch] = checkout
    return found


def _clean(here: Checkout, store: Store, dry_run: bool) -> list[str]:
    """Returns why it stays. The loop's lock is held from the first look until it is gone."""
    files = store.files
    with disk.lock(files.lock, wait=False) as lock:
        if lock is None or disk.is_locked(files.runner_lock) or disk.is_locked(files.agent_call):
            return [AT_WORK]
        if not store.load():
            return ["Its state is gone, so nothing says whether it has ended. See `loop status` there."]
        store.checkout.require_quiet()
        scene = Scene(store, lock)
        reasons = list(_not_ended(scene)) or [*_in_use(here, store), *_work_only_there(scene)]
        if not reasons and not dry_run:
            _remove(here, scene)
        return reasons


def _not_ended(scene: Scene) -> Iterator[str]:
    state = scene.state
    if state.position and state.status != "stopped":
        yield "The loop has not ended. To give it up, run `loop stop` and `loop close` there."
    elif scene.local.journal:
        yield "A command was cut off in it. Run `loop close` there."
    elif scene.local.ahead or os.path.exists(scene.files.rehearsal):
        yield "Work has gone ahead of a verdict. `loop close` there saves it under a ref."
    elif state.status != "closed" and not _is_merged(scene):
        yield f"The loop is {state.status}, but neither merged nor closed. Run `loop close` there."


def _is_merged(scene: Scene) -> bool:
    git = scene.git
    bases = base_branch.tips(git, scene.state.base_branch)
    return scene.state.has_commits and any(shared_work.has_taken_in(git, base, git.head()) for base in bases)


def _in_use(here: Checkout, store: Store) -> Iterator[str]:
    checkout = store.checkout
    if checkout.root == here.root:
        yield "You are in it. Run `loop clean` in your own checkout."
    if os.path.exists(f"{checkout.git_dir}/locked"):
        yield "It is locked. `git worktree unlock` lifts that."
    others = [branch for branch in checkout.open_loops() if branch != store.branch]
    if others:
        yield f"It also has an open loop on {first_few(others)}. Switch to that there, and end it."


def _work_only_there(scene: Scene) -> Iterator[str]:
    store = scene.store
    contents = only_here.Contents(store.checkout.root)
    uncommitted = [*contents.changed, *contents.untracked]
    if store.is_ours(store.loop_file()):
        uncommitted = [path for path in uncommitted if path != LOOP_FILE]
    uncommitted = [path for path in uncommitted if not scene.worktree.left_out.is_as_a_check_left_it(path)]
    if uncommitted:
        yield f"It has uncommitted files: {first_few(uncommitted)}. Commit, move or remove them."
    programs_ended = scene.worktree.left_out.last_program_ended()
    ignored = [path for path in contents.ignored if not _can_be_had_again(path, scene, programs_ended)]
    if ignored:
        yield f"It has ignored files that may be made by hand: {first_few(ignored)}. Move or remove them."
    if contents.repositories:
        yield f"It holds other repositories: {first_few(contents.repositories)}. Move or remove them."
    submodules = list(only_here.submodules_with_own_commits(store.checkout))
    if submodules:
        yield f"Its submodules have commits that are nowhere else: {first_few(submodules)}. Push them from there."


def _can_be_had_again(path: str, scene: Scene, programs_ended: int) -> bool:
    """Whether an ignored file is a copy of the first checkout's, or what a build or a check has left."""
    local = scene.local
    full = f"{scene.git.root}/{path}"
    if path == LOOP_FILE:
        return scene.store.is_ours(scene.store.loop_file())
    with suppress(OSError):
        original = os.path.realpath(f"{local.settings_root}/{path}")
        if not original.startswith(f"{scene.git.root}/") and filecmp.cmp(full, original, shallow=False):
            return True
    # Before each program, the engine notes what someone has written since the one before.
    if path in local.hidden or path in local.given or os.lstat(full).st_ctime_ns >= programs_ended:
        return False
    return comes_and_goes(path) or path in local.remade


def _remove(here: Checkout, scene: Scene) -> None:
    store = scene.store
    archive.keep_with_logs(store.files, archive.of_loop(here, store.state.id))
    task_records.note_whether_done(store)
    KeptTrees(scene.git, store.files.folder, store.state.id).release()
    with disk.lock(here.worktrees_lock):
        # Git would refuse any submodule, by-product or newer LOOP.md. All that it guards has been looked at.
        Git(here.root)("worktree", "remove", "--force", store.checkout.root)
