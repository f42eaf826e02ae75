"""A clean checkout in a temporary folder, furnished and prepared as a new worktree is."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from geneseed_loop import disk
from geneseed_loop.evidence import preparation, programs
from geneseed_loop.evidence.scene import Scene
from geneseed_loop.git import detached, furnish
from geneseed_loop.git.by_products import INSTALLS
from geneseed_loop.git.kept_hooks import KeptHooks
from geneseed_loop.git.locate import first_line
from geneseed_loop.git.names import CLEAN_CHECKOUT_PREFIX

PACKAGE_FOLDERS = {*INSTALLS, "vendor", ".bundle", "deps", "__pypackages__"}


class CannotPrepare(Exception):
    def __init__(self, log: str) -> None:
        self.log = log


def start_commit(scene: Scene) -> str:
    """The commit that the loop began on."""
    if not scene.state.has_commits:
        return scene.local.base
    from geneseed_loop.git import history

    commits = history.newest_loop(scene.git.root, scene.local.base)
    return commits[0].base if commits else scene.local.base


def commit_of(scene: Scene, tree: str) -> str:
    """A commit on no branch, so that tools which read the history find it."""
    identity = ("-c", "user.name=loop", "-c", "user.email=")
    return scene.git(*identity, "commit-tree", tree, "-p", "HEAD", "-m", "To be checked")


@contextmanager
def clean_checkout(scene: Scene, commit: str) -> Iterator[str]:
    """Yields its root. It is a worktree of the repository, as a check may look for the first checkout through git."""
    holder = os.path.realpath(tempfile.mkdtemp(prefix=CLEAN_CHECKOUT_PREFIX))
    root = f"{holder}/{os.path.basename(scene.git.root)}"
    disk.replace(scene.files.scratch, os.fsencode(root))
    try:
        detached.add(scene.git, root, commit)
        failure = _make_ready(scene, root, commit)
        if not failure:
            yield root
    finally:
        _remove(scene)
    if scene.local.preparation:
        # What checkouts share, such as an editable install in an outside venv, now names a folder that is gone.
        preparation.prepare(scene, _hooks(scene).keeping())
    if failure:
        raise failure


def _hooks(scene: Scene) -> KeptHooks:
    return KeptHooks(scene.git, scene.files.folder)


def lend_packages(scene: Scene, root: str) -> None:
    """With no `prepare`, a checkout gets the worktree's installed packages: copies, as a run may install others."""
    if scene.local.preparation:
        return
    for untracked in scene.git.fields("ls-files", "-z", "--others", "--directory"):
        path = untracked.rstrip("/")
        source = f"{scene.git.root}/{path}"
        target = f"{root}/{path}"
        has_a_place = os.path.realpath(target) == target and os.path.isdir(os.path.dirname(target))
        if os.path.basename(path) not in PACKAGE_FOLDERS or not has_a_place or os.path.lexists(target):
            continue
        # What a link leads to is not read here, as a check in the sandbox may have no right to it.
        if os.path.islink(source):
            os.symlink(os.path.realpath(source), target)
            continue
        with suppress(OSError):  # the run shows whether what is missing was needed
            shutil.copytree(source, target, symlinks=True)


def _make_ready(scene: Scene, root: str, commit: str) -> CannotPrepare | None:
    local = scene.local
    list(furnish.add_submodules(scene.git.root, root))
    if os.path.isdir(local.settings_root):
        furnish.copy_included(local.settings_root, root, local.included)
    if local.preparation:
        name = f"{scene.state.serial}-clean-{commit[:8]}-prepare"
        preparation.mark_stale(scene)
        run = programs.run(scene, "prepare", local.preparation, name, root, _hooks(scene).keeping())
        if run.ending != 0:
            return CannotPrepare(run.log)
    return None


def clear_after_a_kill(scene: Scene) -> None:
    """A killed call leaves its checkout, and maybe hooks that name it."""
    _hooks(scene).put_back(naming=CLEAN_CHECKOUT_PREFIX)
    _remove(scene)


def _remove(scene: Scene) -> None:
    root = first_line(scene.files.scratch)
    holder = os.path.dirname(root)
    if not os.path.basename(holder).startswith(CLEAN_CHECKOUT_PREFIX):
        return
    shutil.rmtree(holder, ignore_errors=True)
    detached.remove(scene.git, root)
    disk.remove(scene.files.scratch)
