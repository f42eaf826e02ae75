"""Noticing a change to an agent's own hooks and settings, which later run outside the sandbox.

They lie among the files that the agent must write, so the sandbox cannot protect them.
"""

import hashlib
import json
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from geneseed_loop import disk, hosts
from geneseed_loop.catalog.origins import PROJECT, SETTINGS
from geneseed_loop.review.view import LoopView
from geneseed_loop.runner.profiles import Panel

Digests = dict[str, str]  # by file


def begin(view: LoopView, panel: Panel) -> None:
    """What was there before is stored, so that a call which is cut off is compared by the next run."""
    if view.sandbox is None:
        return
    paths = sorted(set(_guarded(view, panel)))
    disk.replace(view.files.guarded, json.dumps([paths, _digests(paths)]).encode())


def changes(view: LoopView) -> list[str]:
    stored = disk.read(view.files.guarded)
    if stored is None:
        return []
    paths, before = json.loads(stored)
    now = _digests(paths)
    changed = (file for file in before.keys() | now.keys() if before.get(file) != now.get(file))
    return sorted(file for file in changed if not view.went_with_a_rehearsal(file))


def end(view: LoopView) -> None:
    disk.remove(view.files.guarded)


def _guarded(view: LoopView, panel: Panel) -> Iterator[str]:
    for chain in panel.judges:
        for agent in chain:
            if agent.profile.host:
                for path in hosts.named(agent.profile.host).belongings().guarded:
                    yield os.path.join(view.root, path)
    if view.settings_root == view.root:
        yield f"{view.root}/{PROJECT}/{SETTINGS}"  # the next run takes the sandbox's settings from it
        if view.subfolder:
            yield f"{view.root}/{view.subfolder}/{PROJECT}/{SETTINGS}"


def _digests(paths: list[str]) -> Digests:
    return {file: _digest(file) for path in paths for file in _files(path)}


def _files(path: str) -> Iterator[str]:
    if os.path.isfile(path):
        yield path
    for folder, folders, files in os.walk(path):
        folders[:] = [name for name in folders if name not in (".git", "__pycache__", "node_modules")]
        links = [name for name in folders if os.path.islink(f"{folder}/{name}")]
        yield from (f"{folder}/{name}" for name in (*files, *links))


def _digest(file: str) -> str:
    if not (os.path.isfile(file) and os.access(file, os.R_OK)):
        return os.path.realpath(file)
    content = Path(file).read_bytes()
    # A host may lay its settings out anew, and add the address of their schema.
    with suppress(ValueError, AttributeError, TypeError):
        settings = json.loads(content)
        settings.pop("$schema", None)
        content = json.dumps(settings, sort_keys=True).encode()
    return hashlib.sha256(content).hexdigest()
