"""Telling what an agent's own run of the tests leaves behind from what it has made, by what a clean checkout has."""

import filecmp
import os

from geneseed_loop.engine.text import unique
from geneseed_loop.evidence import packages
from geneseed_loop.evidence.scene import Scene
from geneseed_loop.git.by_products import comes_and_goes
from geneseed_loop.signals.languages import language_of

MOST_REMEMBERED = 1000


def is_output(path: str, scene: Scene) -> bool:
    full = f"{scene.git.root}/{path}"
    if packages.is_package(path) or not os.path.isfile(full):
        return False
    is_remade = path in scene.local.remade
    if scene.worktree.left_out.is_from_the_last_program(path):
        return is_remade or comes_and_goes(path)
    # A build leaves alone what is up to date. What people can edit must still be compared.
    return is_remade and language_of(path) is None and (comes_and_goes(path) or _is_binary(full))


def learn_from(checkout: str, checks_began: float, scene: Scene) -> None:
    """After the checks have run in a clean checkout of the worktree's content."""
    local = scene.local
    there = [path for path in local.hidden if os.path.lexists(f"{checkout}/{path}")]
    remade = [path for path in there if os.lstat(f"{checkout}/{path}").st_ctime > checks_began]
    local.remade = unique(*remade, *local.remade)[:MOST_REMEMBERED]
    alike = {path for path in there if _is_alike(path, scene.git.root, checkout)}
    local.hidden = tuple(path for path in local.hidden if path not in alike)


def _is_alike(path: str, root: str, checkout: str) -> bool:
    return all(_is_same_file(f"{root}/{file}", f"{checkout}/{file}") for file in packages.files_of(root, path))


def _is_same_file(one: str, other: str) -> bool:
    if os.path.islink(one):
        return os.path.islink(other) and os.readlink(one) == os.readlink(other)
    if not os.path.isfile(other) or os.access(one, os.X_OK) != os.access(other, os.X_OK):
        return False
    return filecmp.cmp(one, other, shallow=False)


def _is_binary(path: str) -> bool:
    with open(path, "rb") as file:
        return b"\0" in file.read(8000)
