"""What a loop takes from this machine and its settings: the commands, the remote and the paths."""

import os
import time
from collections.abc import Mapping

from geneseed_loop import disk
from geneseed_loop.catalog import models
from geneseed_loop.catalog.catalog import Catalog
from geneseed_loop.catalog.models import Settings
from geneseed_loop.engine import notes
from geneseed_loop.evidence.scene import Scene
from geneseed_loop.git.command import Git
from geneseed_loop.store import registry
from geneseed_loop.store.local_state import Local, Program
from geneseed_loop.store.store import Store

CONTEXT_SECONDS = 60
PYTHON_PROJECT_FILES = ("pyproject.toml", "setup.py", "setup.cfg")
NOT_INSTALLED = {"examples", "example", "samples", "docs", "tests", "test", "fixtures", "templates", "benchmarks"}


def for_clone(scene: Scene) -> None:
    root = scene.git.root
    set_up(scene, root, Catalog(root).settings(), commands={}, is_bare=True)


def set_up(scene: Scene, settings_root: str, settings: Settings, commands: Mapping[str, str], is_bare: bool) -> None:
    """A bare checkout has none of the ignored files that `prepare` makes."""
    store = scene.store
    local = Local(scene.worktree.begin().head, settings_root, time.time_ns())
    available = settings.checks | settings.context
    for brick in store.state.graph.bricks.values():
        for name in brick.context:
            if name in available:
                local.context[name] = _program(available[name], CONTEXT_SECONDS)
    if is_bare:
        local.prepare = _prepare(settings)
    if settings.push:
        local.remote = "origin" if settings.push is True else settings.push
    if store.checkout.is_linked:
        local.python_path = _python_sources(scene.git)
    store.local = local
    _set_commands(store, commands, settings)
    whole_notes = "".join(f"{notes.label(note)}\n\n" for note in store.state.notes)
    disk.write(store.files.notes, whole_notes.encode())
    registry.register(store.checkout.root)


def settings_of(store: Store) -> Settings:
    """The settings of the checkout that the loop was started from, as a new worktree may lack them."""
    root = store.local.settings_root
    if not os.path.isdir(root):
        root = store.checkout.root
    return Catalog(root).settings()


def refresh(store: Store, commands: Mapping[str, str]) -> None:
    settings = settings_of(store)
    _set_commands(store, commands, settings)
    # A `prepare` that has not yet succeeded follows the settings, so that a wrong one can be mended.
    if store.local.prepare:
        store.local.prepare = _prepare(settings)


def _set_commands(store: Store, given: Mapping[str, str], settings: Settings) -> None:
    """A check keeps its command unless a person gives another; the settings fill the gaps."""
    known = {name: _program(command, settings.check_timeout) for name, command in settings.checks.items()}
    known.update(store.local.checks)
    for name, line in given.items():
        earlier = known.get(name, Program(line, settings.check_timeout))
        known[name] = earlier._replace(line=line)
    store.local.checks = {name: known[name] for name in store.state.checks if name in known}


def _program(given: str | models.TimedCommand, usual_timeout: float) -> Program:
    if isinstance(given, str):
        return Program(given, usual_timeout)
    return Program(given.command, given.timeout or usual_timeout)


def _prepare(settings: Settings) -> Program | None:
    if settings.prepare is None:
        return None
    return _program(settings.prepare, settings.check_timeout)


def _python_sources(git: Git) -> tuple[str, ...]:
    """The folders that an editable install of this repository's Python projects would point at."""
    globs = (f":(glob){depth}{name}" for depth in ("", "*/", "*/*/") for name in PYTHON_PROJECT_FILES)
    projects = {os.path.dirname(path) or "." for path in git.fields("ls-files", "-z", *globs)}
    sources = []
    for project in sorted(projects):
        if not NOT_INSTALLED.isdisjoint(project.split("/")):
            continue
        for name in ("src", "lib", "python"):
            if os.path.isdir(f"{git.root}/{project}/{name}"):
                sources.append(f"{project}/{name}")
        sources.append(project)
    return tuple(sources)
