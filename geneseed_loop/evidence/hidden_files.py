"""What the agent has made, and no commit would hold: ignored files, packages, empty folders and executable bits."""

import os
from collections.abc import Iterable, Iterator
from glob import glob

from geneseed_loop.engine.facts import NeedHiddenFiles
from geneseed_loop.engine.text import unique
from geneseed_loop.evidence.manifests import is_manifest
from geneseed_loop.evidence.scene import Scene
from geneseed_loop.git.by_products import comes_and_goes, is_by_product
from geneseed_loop.signals.languages import language_of

MOST_REMEMBERED = 100
REMADE_BY_TOOLS = {"target", "venv", "coverage", ".cache", ".next"}
IN_A_VENV = ("lib/python*/site-packages",)
# By the name of an install: the folders in it that hold packages.
PACKAGE_FOLDERS = {"node_modules": (".", "@*"), ".venv": IN_A_VENV, "venv": IN_A_VENV}
PLAIN_FILE = "100644"


def find(need: NeedHiddenFiles, scene: Scene) -> tuple[str, ...]:
    """A file from an earlier unit counts for as long as it stays hidden, as this one may have come to need it."""
    snapshot = scene.snapshot
    earlier = scene.local.hidden
    files = [*filter(_may_be_needed, snapshot.hidden), *(path for path in earlier if _is_still_hidden(path, scene))]
    packages = []
    if not any(map(is_manifest, snapshot.changed)):
        packages = [*_new_packages(scene), *(path for path in earlier if _is_package(path, scene))]
    folders = [path for path in (*_new_folders(scene), *earlier) if _is_empty(f"{scene.git.root}/{path}")]
    touched = (*snapshot.changed, *scene.worktree.bounds().write_set, *earlier)
    executables = _executable_only_here(touched, scene)
    scene.local.hidden = unique(*files, *executables, *folders, *packages)[:MOST_REMEMBERED]
    return scene.local.hidden


def _may_be_needed(path: str) -> bool:
    """An agent that runs the tests leaves logs and compiled files. Among those, only source code counts."""
    if not comes_and_goes(path):
        return True
    return language_of(path) is not None and REMADE_BY_TOOLS.isdisjoint(path.split("/"))


def _is_still_hidden(path: str, scene: Scene) -> bool:
    snapshot = scene.snapshot
    if _is_package(path, scene):
        return False
    is_outside = path in snapshot.left_out or bool(snapshot.status.ignored_as(path))
    return is_outside and path not in snapshot.changed and os.path.lexists(f"{scene.git.root}/{path}")


def _is_package(path: str, scene: Scene) -> bool:
    is_installed = not PACKAGE_FOLDERS.keys().isdisjoint(path.split("/"))
    return is_installed and os.path.lexists(f"{scene.git.root}/{path}")


def _new_packages(scene: Scene) -> list[str]:
    """Only a folder that has gained or lost an entry in this unit is listed, and no package is entered."""
    root = scene.git.root
    left_out = scene.worktree.left_out
    folders = []
    for install in unique(*PACKAGE_FOLDERS, *scene.snapshot.status.ignored):
        for pattern in PACKAGE_FOLDERS.get(os.path.basename(install), ()):
            folders += [os.path.normpath(f"{install}/{name}") for name in glob(pattern, root_dir=f"{root}/{install}")]
    entries = [entry for folder in left_out.changed_in_unit(folders) for entry in _entries(root, folder)]
    packages = (entry.path.removeprefix(f"{root}/") for entry in entries if not _is_a_cache(entry.name))
    return sorted(left_out.changed_by_hand(packages))


def _is_a_cache(name: str) -> bool:
    return name.startswith(".") or name == "__pycache__"


def _new_folders(scene: Scene) -> Iterator[str]:
    """Git does not list them. To spare a walk, they are sought at the top and on the way to what the unit touches."""
    root = scene.git.root
    left_out = scene.worktree.left_out
    seen = {""}
    for path in (*scene.snapshot.changed, *scene.worktree.bounds().write_set):
        while path and path not in seen:
            seen.add(path)
            path = path.rpartition("/")[0]
    waiting = sorted(seen)
    while waiting:
        entries = _entries(root, waiting.pop())
        folders = (os.path.relpath(entry.path, root) for entry in entries if entry.is_dir(follow_symlinks=False))
        for folder in left_out.changed_by_hand(filter(_may_hold_work, folders)):
            yield folder
            if folder not in seen and not scene.snapshot.status.ignored_as(folder):
                waiting.append(folder)


def _may_hold_work(folder: str) -> bool:
    return os.path.basename(folder) != ".git" and not is_by_product(folder)


def _entries(root: str, folder: str) -> list[os.DirEntry[str]]:
    try:
        return list(os.scandir(f"{root}/{folder}"))
    except OSError:
        return []


def _is_empty(folder: str) -> bool:
    try:
        return not os.listdir(folder)
    except OSError:
        return False


def _executable_only_here(paths: Iterable[str], scene: Scene) -> list[str]:
    """Under `core.fileMode=false`, git records the bit only when it is told to."""
    root = scene.git.root
    files = [path for path in unique(*paths) if os.path.isfile(f"{root}/{path}")]
    executables = {path for path in files if os.stat(f"{root}/{path}").st_mode & 0o100}
    if not executables or scene.git.maybe("config", "--type=bool", "core.fileMode") != "false":
        return []
    entries = scene.git.fields("ls-tree", "-r", "-z", scene.snapshot.tree)
    plain = {entry.partition("\t")[2] for entry in entries if entry.startswith(PLAIN_FILE)}
    return sorted(executables & plain)
