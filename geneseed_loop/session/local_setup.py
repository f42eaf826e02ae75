"""What a loop takes from this machine and its settings: the commands, the remote and the paths."""

import os
import time
from collections.abc import Mapping
from typing import NamedTuple

from geneseed_loop import disk
from geneseed_loop.catalog import models
from geneseed_loop.catalog.catalog import Catalog
from geneseed_loop.catalog.models import Settings
from geneseed_loop.engine import notes
from geneseed_loop.engine.graph import Graph
from geneseed_loop.evidence import git_watch
from geneseed_loop.evidence.scene import Scene
from geneseed_loop.git import furnish
from geneseed_loop.store import archive, registry
from geneseed_loop.store.local_state import Local, Program, Sandbox
from geneseed_loop.store.store import Store

CONTEXT_SECONDS = 60
# These belong to one kind of work, and so are no part of the final proof unless the settings say so.
SPECIAL_CHECKS = {"audit", "flake", "goal", "mutation"}


class Source(NamedTuple):
    """Where a loop's settings come from."""

    root: str
    subfolder: str = ""
    proposed_checks: Mapping[str, str] = {}
    proposed_prepare: str = ""

    def settings(self) -> Settings:
        settings = Catalog(self.root, folder=f"{self.root}/{self.subfolder}").settings()
        if self.proposed_prepare and not settings.prepare and "test" not in settings.checks:
            settings.prepare = self.proposed_prepare
        settings.checks = {**self.proposed_checks, **settings.checks}
        return settings


def for_clone(scene: Scene) -> None:
    set_up(scene, Source(scene.git.root), commands={}, is_bare=True)
    archive.bring_back(archive.of_loop(scene.store.checkout, scene.state.id), scene.files)


def set_up(scene: Scene, source: Source, commands: Mapping[str, str], is_bare: bool) -> None:
    store = scene.store
    take_settings(scene, source, commands, is_bare)
    whole_notes = "".join(f"{notes.label(note)}\n\n" for note in store.state.notes)
    # Writing into the old file would reach an earlier loop's archive.
    disk.replace(store.files.notes, whole_notes.encode())
    registry.register(store.checkout)


def take_settings(scene: Scene, source: Source, commands: Mapping[str, str], is_bare: bool) -> None:
    """A bare checkout has none of the ignored files that `prepare` makes."""
    store = scene.store
    settings = source.settings()
    local = Local(scene.worktree.begin().head, source.root, time.time_ns())
    local.subfolder = source.subfolder
    local.proposed_checks = dict(source.proposed_checks)
    local.proposed_prepare = source.proposed_prepare
    available = settings.checks | settings.context
    for brick in store.state.graph.bricks.values():
        for name in brick.context:
            if name in available:
                local.context[name] = _program(available[name], CONTEXT_SECONDS)
    local.preparation = _prepare(settings)
    if settings.prepare_reads is not None:
        local.prepare_reads = tuple(settings.prepare_reads)
    local.prepared_tree = store.state.unit.start
    local.included = tuple(settings.worktree_include)
    if is_bare:
        local.prepare = local.preparation
    if settings.push:
        local.remote = "origin" if settings.push is True else settings.push
    local.has_python = store.checkout.is_linked and bool(scene.git("ls-files", "*.py"))
    store.local = local
    disk.remove(store.files.git_set_up, store.files.inbox, store.files.verdicts)
    git_watch.accept(scene, by_a_person=True)
    _set_commands(store, commands, settings)


def settings_of(store: Store) -> Settings:
    """The settings of the checkout that the loop was started from, as a new worktree may lack them."""
    local = store.local
    root = local.settings_root
    if not os.path.isdir(root):
        root = store.checkout.root
    return Source(root, local.subfolder, local.proposed_checks, local.proposed_prepare).settings()


def sandbox_from(settings: Settings, settings_root: str) -> Sandbox:
    given = settings.sandbox.resolved(settings_root)
    return Sandbox(
        write=tuple(given.write),
        read=tuple(given.read),
        variables=tuple(given.variables),
        git_hooks=given.git_hooks,
    )


def refresh_sandbox(store: Store) -> None:
    """Settings in the worktree may be an agent's. Only `loop run` takes those, as it sees a change to them."""
    local = store.local
    is_the_persons = local.settings_root != store.checkout.root and os.path.isdir(local.settings_root)
    if local.sandbox and is_the_persons:
        local.sandbox = sandbox_from(settings_of(store), local.settings_root)


def refresh(scene: Scene, commands: Mapping[str, str]) -> None:
    store = scene.store
    local = store.local
    settings = settings_of(store)
    if store.state.untried:
        _forget_proposed(local)
    _set_commands(store, commands, settings)
    refresh_sandbox(store)
    # Until work can begin, `prepare` follows the settings, so that a wrong or missing one can be mended.
    configured = _prepare(settings)
    if local.prepare or (store.state.untried and configured != local.preparation):
        local.prepare = local.preparation = configured
    if store.state.untried and store.checkout.root != local.settings_root:
        local.included = tuple(settings.worktree_include)
        furnish_worktree(scene)


def _forget_proposed(local: Local) -> None:
    """So that a command which has since been written to the settings takes its place."""
    for name, line in local.proposed_checks.items():
        for programs in (local.checks, local.final_checks):
            if name in programs and programs[name].line == line:
                del programs[name]


def furnish_worktree(scene: Scene) -> list[str]:
    """Give it what the first checkout has and git did not bring. Returns warnings."""
    origin = scene.local.settings_root
    root = scene.git.root
    warnings = list(furnish.add_submodules(origin, root))
    copied = furnish.copy_included(origin, root, scene.local.included)
    scene.worktree.left_out.never_commit(copied)
    scene.worktree.forget()
    if copied:  # hooks may be among them
        git_watch.accept(scene)
    warnings += furnish.missing_hooks(origin, root)
    return warnings


def _set_commands(store: Store, given: Mapping[str, str], settings: Settings) -> None:
    """A check keeps its command unless a person gives another; the settings fill the gaps."""
    known = {name: _program(command, settings.check_timeout) for name, command in settings.checks.items()}
    known.update(store.local.final_checks)
    known.update(store.local.checks)
    for name, line in given.items():
        earlier = known.get(name, Program(line, settings.check_timeout))
        known[name] = earlier._replace(line=line)
    store.local.checks = {name: known[name] for name in store.state.checks if name in known}
    store.local.final_checks = {name: known[name] for name in known if _is_general(name, store.state.graph, settings)}


def _is_general(check: str, graph: Graph, settings: Settings) -> bool:
    if settings.final_checks is not None:
        return check in settings.final_checks
    is_repeated = any(brick.repeat and brick.check == check for brick in graph.bricks.values())
    return check not in SPECIAL_CHECKS and not is_repeated


def _program(given: str | models.TimedCommand, usual_timeout: float) -> Program:
    if isinstance(given, str):
        return Program(given, usual_timeout)
    return Program(given.command, given.timeout or usual_timeout)


def _prepare(settings: Settings) -> Program | None:
    if settings.prepare is None:
        return None
    return _program(settings.prepare, settings.check_timeout)
