"""Beginning a loop: its branch or worktree, and all that is frozen then."""

import os
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from geneseed_loop import disk
from geneseed_loop.catalog import bricks, models, settings
from geneseed_loop.catalog.catalog import Catalog
from geneseed_loop.engine import notes, risk
from geneseed_loop.engine.errors import LoopError, did_you_mean
from geneseed_loop.engine.replies import check_flag
from geneseed_loop.engine.state import At, State, Unit
from geneseed_loop.engine.text import first_few, slugify
from geneseed_loop.git import worktree
from geneseed_loop.git.command import Git
from geneseed_loop.git.locate import LOOP_FILE, PREFIX, Checkout
from geneseed_loop.git.worktree import Worktree
from geneseed_loop.store import registry
from geneseed_loop.store.local import Command, Local
from geneseed_loop.store.store import Store, checkout_at

CONTEXT_SECONDS = 60
NOT_INSTALLED = {"examples", "example", "samples", "docs", "tests", "test", "fixtures", "templates", "benchmarks"}


def begin(
    folder: str,
    title: str,
    requirement: str,
    template_name: str,
    preset: str | None,
    contracts: Sequence[str],
    commands: Mapping[str, str],
    in_worktree: bool,
) -> dict[str, Any]:
    origin = checkout_at(folder)
    catalog = Catalog(origin.root)
    configured = catalog.settings()
    template, graph = catalog.template(template_name, Path(folder))
    trust = risk.parse_preset(preset or configured.preset)
    for name in commands.keys() - {*graph.checks(), "test"}:
        raise LoopError(f"`{graph.name}` has no check `{name}`; {did_you_mean(name, graph.checks())}")
    # Two `init`s at once must not both find the place free.
    with disk.lock(f"{origin.common_dir}/loop-init.lock"):
        _require_room(origin, in_worktree)
        store = Store(_make_branch(origin, slugify(title), in_worktree))
        store.make_folder()
        git = Git(store.checkout.root)
        tree = git.content("HEAD")
        store.state = state = State(
            preset=trust,
            contracts=tuple(dict.fromkeys((*configured.contracts, *template.contracts, *contracts))),
            id=os.urandom(4).hex(),
            title=title,
            slug=store.branch.removeprefix(PREFIX),
            branch=store.branch,
            requirement=requirement,
            at=At(graph.start),
            iteration=int(graph.start == graph.head),
            ceiling=graph.iteration.max,
            unit=Unit(tree, tree, entries={graph.start: 1}),
            graph=graph,
            policy=settings.policy(configured, template),
            checks=tuple(name for name in graph.checks() if name in commands or name in configured.checks),
            subject=configured.subject,
        )
        disk.remove(
            *(f"{store.folder}/{name}" for name in ("handed", "left-out.json", "ledger.jsonl", "chosen-agent.json"))
        )
        store.local = _local(store, Worktree(store, git), state, configured, origin.root)
        store.local.prepare = store.local.prepare if in_worktree else None
        set_commands(store, commands, configured)
        store.save(state)
    unchecked = "The check `{0}` has no command, so the agent's word stands. Name one with {1}."
    warnings = [unchecked.format(name, check_flag(name)) for name in graph.checks() if name not in state.checks]
    unused = "The brick `{0}` names no check, so the agent's word stands. Add `check: {0}` to it."
    plain = (name for name, brick in graph.bricks.items() if brick.check is None)
    warnings += [unused.format(name) for name in plain if name in commands or name in configured.checks]
    warnings += [why for brick in graph.bricks.values() if (why := bricks.unavailable(brick, catalog.root))]
    reply = {"file": store.checkout.loop_file, "graph": graph.name, "preset": trust, "status": state.status}
    reply |= {"branch": state.branch, **({"worktree": store.checkout.root} if in_worktree else {})}
    return {**reply, "warnings": warnings}


def _require_room(checkout: Checkout, in_worktree: bool) -> None:
    git = Git(checkout.root)
    worktree.require_quiet(checkout)
    git("rev-parse", "--git-dir")
    if not git.head():
        raise LoopError("This repository has no commits yet. Make one: `git commit --allow-empty -m Start`.")
    if not all(git.maybe("var", f"GIT_{role}_IDENT") for role in ("AUTHOR", "COMMITTER")):
        raise LoopError("git has no identity. Set one: `git config user.name NAME`, `git config user.email EMAIL`.")
    if git.file("HEAD", LOOP_FILE) is not None or (not in_worktree and os.path.lexists(checkout.loop_file)):
        if checkout.on_loop():
            raise LoopError("A loop is already here. Go on with `loop next`, or end it: `loop stop`, `loop close`.")
        raise LoopError(f"There is already a {LOOP_FILE}, of no loop on this branch. Move or remove it first.")
    if in_worktree:
        return
    if checkout.on_loop() and git.head() == _base_of(checkout):
        raise LoopError("A loop is already here, and its LOOP.md is gone. `loop repair` restores it.")
    if changed := worktree.status(git).tracked:
        raise LoopError(f"Uncommitted changes to {first_few(changed)}. Commit or stash them, or use --worktree.")


def _base_of(checkout: Checkout) -> str | None:
    store = Store(checkout)
    return store.local.base if store.load() else None


def _make_branch(checkout: Checkout, slug: str, in_worktree: bool) -> Checkout:
    from geneseed_loop.git.history import repository

    if checkout.branch().startswith(PREFIX) and not in_worktree:
        return checkout
    with repository(checkout.root) as repo:
        taken = set(
            repo.git.for_each_ref("--format=%(refname:lstrip=-1)", "refs/heads/loop", "refs/remotes/*/loop/*").split()
        )
        name, number = slug, 1
        while name in taken or (in_worktree and os.path.lexists(f"{checkout.root}-loop-{name}")):
            number += 1
            name = f"{slug}-{number}"
        if not in_worktree:
            repo.git.switch("--no-track", "-c", PREFIX + name)
            return checkout
        repo.git.worktree("add", "--no-track", "-b", PREFIX + name, root := f"{checkout.root}-loop-{name}", "HEAD")
    return checkout_at(root)


def _command(given: str | models.TimedCommand, timeout: float) -> Command:
    return Command(given, timeout) if isinstance(given, str) else Command(given.command, given.timeout or timeout)


def _local(store: Store, tree: Worktree, state: State, configured: models.Settings, settings_root: str) -> Local:
    local = Local(tree.begin().head, settings_root, time.time_ns())
    named = {name for brick in state.graph.bricks.values() for name in brick.context}
    available = configured.checks | configured.context
    local.context = {name: _command(available[name], CONTEXT_SECONDS) for name in named if name in available}
    local.prepare = _command(configured.prepare, configured.check_timeout) if configured.prepare else None
    local.remote = "origin" if configured.push is True else configured.push or None
    if store.checkout.git_dir != store.checkout.common_dir:
        local.python_path = _python_sources(tree.git)
    disk.write(store.notes_file, "".join(f"{notes.label(note)}\n\n" for note in state.notes).encode())
    registry.register(store.checkout.root)
    return local


def local_for_clone(store: Store, tree: Worktree, state: State) -> Local:
    configured = Catalog(store.checkout.root).settings()
    store.state, store.local = state, _local(store, tree, state, configured, store.checkout.root)
    set_commands(store, {}, configured)
    return store.local


def settings_of(store: Store) -> models.Settings:
    """The settings of the checkout that the loop was started from, as a new worktree may lack them."""
    root = store.local.settings_root
    return Catalog(root if os.path.isdir(root) else store.checkout.root).settings()


def set_commands(store: Store, given: Mapping[str, str], configured: models.Settings) -> None:
    """A check keeps its command unless a person gives another; the settings fill the gaps."""
    known = {name: _command(command, configured.check_timeout) for name, command in configured.checks.items()}
    known |= store.local.checks
    for name, line in given.items():
        known[name] = Command(line, known[name].timeout if name in known else configured.check_timeout)
    store.local.checks = {name: known[name] for name in store.state.checks if name in known}


def refresh_prepare(store: Store, configured: models.Settings) -> None:
    """A `prepare` that has not yet succeeded follows the settings, so that a wrong one can be mended."""
    if store.local.prepare:
        store.local.prepare = _command(configured.prepare, configured.check_timeout) if configured.prepare else None


def _python_sources(git: Git) -> tuple[str, ...]:
    """The folders that an editable install of this repository's Python projects would point at."""
    names = (
        f":(glob){depth}{name}" for depth in ("", "*/", "*/*/") for name in ("pyproject.toml", "setup.py", "setup.cfg")
    )
    projects = sorted({os.path.dirname(path) or "." for path in git.fields("ls-files", "-z", *names)})
    sources = []
    for project in projects:
        if NOT_INSTALLED.isdisjoint(project.split("/")):
            inner = [
                f"{project}/{name}"
                for name in ("src", "lib", "python")
                if os.path.isdir(f"{git.root}/{project}/{name}")
            ]
            sources += [*inner, project]
    return tuple(sources)
