"""The packages that are installed in a worktree, and that someone has added or edited by hand."""

import os
import re
from collections.abc import Iterator
from glob import glob

from geneseed_loop import disk
from geneseed_loop.evidence.manifests import is_manifest
from geneseed_loop.evidence.scene import Scene
from geneseed_loop.git.by_products import INSTALLS, files_at

# In an install, the places of packages. pnpm keeps the real ones under `.pnpm`.
PLACES = ("[!@]*", "@*/*", ".pnpm/*/node_modules/[!@]*", ".pnpm/*/node_modules/@*/*")
PLACES_IN_A_VENV = ("lib/python*/site-packages/*",)


def is_package(path: str) -> bool:
    return not INSTALLS.isdisjoint(path.split("/"))


def files_of(root: str, package: str) -> Iterator[str]:
    return files_at(root, package, skip=_is_a_cache)


def _is_a_cache(path: str) -> bool:
    return path.endswith(("/__pycache__", "/.cache", ".dist-info"))


def changed_since(since: int, install: str, scene: Scene) -> list[str]:
    root = scene.git.root
    edited = []
    installed = []
    for package in _packages(root, install):
        are_new = [os.lstat(f"{root}/{file}").st_ctime_ns >= since for file in files_of(root, package)]
        if are_new and all(are_new):
            installed.append(package)
        elif any(are_new):
            edited.append(package)
    if installed and not scene.local.preparation:
        installed = _undeclared(installed, scene)
    return edited + installed


def _packages(root: str, install: str) -> list[str]:
    places = PLACES if os.path.basename(install) == "node_modules" else PLACES_IN_A_VENV
    return sorted(f"{install}/{path}" for place in places for path in glob(place, root_dir=f"{root}/{install}"))


def _undeclared(packages: list[str], scene: Scene) -> list[str]:
    """With no `prepare` there is no clean install to compare with, so the manifests are believed."""
    if any(map(is_manifest, scene.snapshot.changed)):
        return []
    manifests = filter(is_manifest, scene.git.fields("ls-files", "-z"))
    text = b"\n".join(disk.read(f"{scene.git.root}/{path}") or b"" for path in manifests).lower()
    words = set(re.findall(rb"[\w.-]+", text.replace(b"_", b"-")))
    return [package for package in packages if _name(package) not in words]


def _name(package: str) -> bytes:
    return os.fsencode(os.path.basename(package).removesuffix(".py")).lower().replace(b"_", b"-")
