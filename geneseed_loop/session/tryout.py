"""`prepare` and the checks in a scratch worktree, run as a loop would run them, though none is started."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from geneseed_loop.catalog.catalog import Catalog
from geneseed_loop.engine.errors import LoopError
from geneseed_loop.engine.risk import Policy
from geneseed_loop.engine.state import At, State, Unit
from geneseed_loop.engine.test_names import name_tests
from geneseed_loop.engine.text import first_few
from geneseed_loop.evidence import programs, reading
from geneseed_loop.evidence.scene import Scene
from geneseed_loop.execute.logs import excerpt
from geneseed_loop.git import detached
from geneseed_loop.git.command import Git
from geneseed_loop.git.kept_hooks import KeptHooks
from geneseed_loop.git.locate import checkout_at
from geneseed_loop.git.names import CLEAN_CHECKOUT_PREFIX, PREFIX
from geneseed_loop.git.status import Status
from geneseed_loop.session import local_setup, sandboxing
from geneseed_loop.session.local_setup import Source
from geneseed_loop.store.local_state import Program
from geneseed_loop.store.store import Store

NAME = "doctor"


class Tried(NamedTuple):
    name: str
    ok: bool
    detail: str
    output: str = ""  # of a failure


def try_all(source: Source, in_sandbox: bool) -> list[Tried]:
    if in_sandbox:
        sandboxing.require_possible(in_place=False)
    with _scratch_worktree(source.root) as root:
        scene = _scene(root, source, in_sandbox)
        tried = [Tried("worktree", False, warning) for warning in local_setup.furnish_worktree(scene)]
        with KeptHooks(scene.git, scene.files.folder).keeping():
            tried += _run_all(scene)
        changed = Status.of(scene.git).tracked
    if changed:
        tried.append(Tried("worktree", False, f"the commands changed {first_few(changed)}"))
    return tried


@contextmanager
def _scratch_worktree(origin: str) -> Iterator[str]:
    git = Git(origin)
    if not git.head():
        raise LoopError("This repository has no commits yet, so a worktree would be empty. Commit the project first.")
    with tempfile.TemporaryDirectory(prefix=CLEAN_CHECKOUT_PREFIX, ignore_cleanup_errors=True) as holder:
        root = f"{os.path.realpath(holder)}/{os.path.basename(origin)}"
        try:
            detached.add(git, root, "HEAD")
            yield root
        finally:
            detached.remove(git, root)


def _scene(root: str, source: Source, in_sandbox: bool) -> Scene:
    """Of a loop that has no branch and is never saved."""
    settings = source.settings()
    store = Store(checkout_at(root), PREFIX + NAME)
    store.files.make_folders()
    scene = Scene(store)
    graph = Catalog(source.root).template("feature").graph
    tree = scene.git.content("HEAD")
    store.state = State(
        preset=settings.preset,
        contracts=(),
        id=NAME,
        title=NAME,
        slug=NAME,
        branch=store.branch,
        requirement="",
        at=At(graph.start),
        iteration=0,
        ceiling=0,
        unit=Unit(start=tree, seen=tree, entries={}),
        graph=graph,
        policy=Policy(),
        checks=tuple(settings.checks),
        untried=True,
    )
    local_setup.take_settings(scene, source, commands={}, is_bare=True)
    if in_sandbox:
        store.local.sandbox = local_setup.sandbox_from(settings, source.root)
    return scene


def _run_all(scene: Scene) -> Iterator[Tried]:
    preparation = scene.local.preparation
    if preparation:
        run = programs.run(scene, "prepare", preparation, "prepare", scene.git.root)
        if run.ending != 0:
            yield Tried("prepare", False, f"failed: {preparation.line}", excerpt(run.log))
            return
        yield Tried("prepare", True, preparation.line)
    for name, program in scene.local.checks.items():
        yield _check(scene, name, program)


def _check(scene: Scene, name: str, program: Program) -> Tried:
    run = programs.run(scene, "check", program, f"check-{name}", scene.git.root)
    seen = reading.read(program, run, scene.files.report)
    if seen.exited_clean and not seen.failing and not seen.trouble:
        return Tried(f"run {name}", True, seen.counted or "passed")
    detail = seen.fault
    if seen.failing:
        detail = f"failed in {name_tests(seen.failing)}"
    if seen.some_passed or seen.passes:
        detail += f"; {seen.counted}"
    return Tried(f"run {name}", False, detail, excerpt(run.log))
