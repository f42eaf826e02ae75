"""Beginning a loop: its branch or worktree, and all that is frozen then."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, nullcontext
from pathlib import Path
from typing import NamedTuple

from geneseed_loop import disk, protocol
from geneseed_loop.catalog import bricks, settings
from geneseed_loop.catalog.catalog import Catalog
from geneseed_loop.catalog.models import Settings
from geneseed_loop.engine import risk, trailers
from geneseed_loop.engine.errors import LoopError
from geneseed_loop.engine.graph import Graph
from geneseed_loop.engine.standing import check_flag, standing
from geneseed_loop.engine.state import At, Awaiting, State, Unit
from geneseed_loop.engine.text import first_few, slugify, unique
from geneseed_loop.evidence.scene import Scene
from geneseed_loop.git import history, starting_point
from geneseed_loop.git.command import Git
from geneseed_loop.git.locate import Checkout, checkout_at
from geneseed_loop.git.names import BEGIN, LOOP_FILE, PREFIX
from geneseed_loop.git.status import Status
from geneseed_loop.hosts.common.record import AGENTS_FILE
from geneseed_loop.session import local_setup, sandboxing, turns
from geneseed_loop.session.walking import settle
from geneseed_loop.store.store import Store


class Request(NamedTuple):
    folder: str
    title: str
    requirement: str
    template: str
    preset: str | None
    contracts: Sequence[str]
    commands: Mapping[str, str]
    in_worktree: bool
    in_sandbox: bool
    name: str | None
    base: str | None
    after: Sequence[str]
    propose: bool


def start(request: Request, before_saving: Callable[[Store], None]) -> protocol.Started:
    if not request.title or not request.requirement:
        raise LoopError("A loop needs a title and a requirement. Say in --requirement what is to be done.")
    if request.in_sandbox:
        sandboxing.require_possible(in_place=not request.in_worktree)
    origin = checkout_at(request.folder)
    catalog = Catalog(origin.root, folder=request.folder)
    configured = catalog.settings()
    template, graph = catalog.template(request.template, Path(request.folder))
    preset = risk.parse_preset(request.preset or configured.preset)
    settings.require_known_checks(request.commands, graph, configured)
    # Two `init`s at once must not both find the place free.
    with disk.lock(origin.worktrees_lock) as lock, ExitStack() as until_saved:
        _require_repository(origin)
        commit = _start_commit(origin, request)
        _require_room(origin, commit, request.in_worktree)
        source, warnings = _source(request, catalog, graph, commit)
        with_commands = {*request.commands, *configured.checks, *source.proposed_checks}
        base_branch = _base_branch(origin, request.base)
        checkout = until_saved.enter_context(_make_branch(origin, commit, request, lock))
        store = _empty_store(checkout)
        scene = Scene(store)
        tree = scene.git.content("HEAD")
        store.state = State(
            preset=preset,
            contracts=unique(*configured.contracts, *template.contracts, *request.contracts),
            id=os.urandom(4).hex(),
            title=request.title,
            slug=store.branch.removeprefix(PREFIX),
            branch=store.branch,
            requirement=request.requirement,
            at=At(graph.start),
            iteration=1 if graph.start == graph.head else 0,
            ceiling=graph.iteration.max,
            unit=Unit(start=tree, seen=tree, entries={graph.start: 1}),
            graph=graph._replace(rules=_rules(configured, graph, checkout)),
            policy=settings.policy(configured, template),
            checks=tuple(name for name in graph.checks() if name in with_commands),
            subject=configured.subject,
            base_branch=base_branch,
            untried=True,
        )
        local_setup.set_up(scene, source, request.commands, is_bare=request.in_worktree)
        if request.in_sandbox:
            store.local.sandbox = local_setup.sandbox_from(configured, origin.root)
        if request.in_worktree:
            warnings += local_setup.furnish_worktree(scene)
        before_saving(store)
        store.save(show=store.state)
    with turns.writing(store.checkout) as session:
        try:
            settle(session)
        except LoopError as error:
            if not source.proposed_prepare:
                raise
            raise LoopError("\n".join([str(error), *warnings])) from None
    warnings += _warnings(graph, with_commands, catalog.root)
    warnings += bricks.without_command(graph.bricks.values(), {*with_commands, *configured.context})
    if isinstance(session.state.at, Awaiting):
        warnings.append(str(standing(session.state)))
    started: protocol.Started = {
        "file": store.checkout.loop_file,
        "graph": graph.name,
        "preset": preset,
        "status": session.state.status,
        "branch": store.branch,
        "warnings": warnings,
    }
    if request.in_worktree:
        started["worktree"] = store.checkout.root
    return started


def _rules(configured: Settings, graph: Graph, checkout: Checkout) -> tuple[str, ...]:
    """In a conversation we do not know the host, so a step points to the file that it may not have read."""
    rules = unique(*configured.rules, *graph.rules)
    if Path(checkout.root, AGENTS_FILE).is_file():
        rules += (f"Keep to the project's {AGENTS_FILE}; read it if you have not been given it.",)
    return rules


def _source(request: Request, catalog: Catalog, graph: Graph, commit: str) -> tuple[local_setup.Source, list[str]]:
    """Also returns what to say of a proposal."""
    source = local_setup.Source(str(catalog.root), catalog.subfolder)
    configured = catalog.settings()
    if not request.propose or "test" in request.commands or "test" in configured.checks:
        return source, []
    from geneseed_loop.session import proposing

    proposal = proposing.for_commit(source.root, commit, source.subfolder)
    wanted = {"test", *graph.checks()}.difference(request.commands)
    checks = {name: line for name, line in proposal.checks.items() if name in wanted}
    remarks = proposing.remarks(proposal._replace(checks=checks), configured)
    return source._replace(proposed_checks=checks, proposed_prepare=proposal.prepare), list(remarks)


def _warnings(graph: Graph, with_commands: set[str], root: Path) -> Iterator[str]:
    for name in graph.checks():
        if name not in with_commands:
            yield f"The check `{name}` has no command, so the agent's word stands. Name one with {check_flag(name)}."
    for name, brick in graph.bricks.items():
        if brick.check is None and name in with_commands:
            yield f"The brick `{name}` names no check, so the agent's word stands. Add `check: {name}` to it."
    for brick in graph.bricks.values():
        reason = bricks.unavailable(brick, root)
        if reason:
            yield reason


def _require_repository(checkout: Checkout) -> None:
    git = Git(checkout.root)
    checkout.require_quiet()
    git("rev-parse", "--git-dir")  # git's own words, if it will not work here
    if not git.head():
        raise LoopError("This repository has no commits yet. Make one: `git commit --allow-empty -m Start`.")
    if not (git.identity("AUTHOR") and git.identity("COMMITTER")):
        raise LoopError("git has no identity. Set one: `git config user.name NAME`, `git config user.email EMAIL`.")


def _start_commit(origin: Checkout, request: Request) -> str:
    git = Git(origin.root)
    if request.after:
        return starting_point.join(git, request.after, _closing_subject)
    if request.base:
        return starting_point.join(git, [request.base], _closing_subject)
    if not origin.on_loop() and _is_left_by_a_loop(git.file("HEAD", LOOP_FILE)):
        return starting_point.join(git, ["HEAD"], _closing_subject)
    return git.head()


def _is_left_by_a_loop(loop_file: str | None) -> bool:
    """As when a loop was squashed or merged before it was closed."""
    return loop_file is not None and BEGIN in loop_file


def _closing_subject(loop_file: str) -> str:
    from geneseed_loop.store.foreign_state import state_in

    try:
        return trailers.housekeeping(state_in(loop_file), "close")
    except LoopError:
        raise LoopError(f"The base has a {LOOP_FILE} that is no loop's. Move or remove it there first.") from None


def _require_room(checkout: Checkout, commit: str, in_worktree: bool) -> None:
    git = Git(checkout.root)
    _require_free_names(git, commit)
    if git.has_loop_file(commit) or (not in_worktree and _has_loop_file_in_the_way(checkout, git)):
        if checkout.on_loop():
            raise LoopError("A loop is already here. Go on with `loop next`, or end it: `loop stop`, `loop close`.")
        raise LoopError(f"There is already a {LOOP_FILE}, of no loop on this branch. Move or remove it first.")
    if not in_worktree:
        _require_room_in_place(checkout, git)


def _has_loop_file_in_the_way(checkout: Checkout, git: Git) -> bool:
    """One that is as it was committed goes when the new branch is checked out."""
    if not os.path.lexists(checkout.loop_file):
        return False
    if checkout.on_loop() or not git.has_loop_file("HEAD"):
        return True
    return git.maybe("hash-object", LOOP_FILE) != git.resolve(f"HEAD:{LOOP_FILE}")


def _require_free_names(git: Git, commit: str) -> None:
    if git.resolve("refs/heads/loop"):
        raise LoopError(
            "A branch named `loop` leaves git no room for `loop/NAME`. Rename it: `git branch -m loop NEW`."
        )
    for name in git.fields("ls-tree", "-z", "--name-only", commit):
        if name != LOOP_FILE and name.lower() == LOOP_FILE.lower() and git.is_on("core.ignoreCase"):
            raise LoopError(f"On this file system {name} is {LOOP_FILE}, which a loop writes. Rename it, and commit.")


def _require_room_in_place(checkout: Checkout, git: Git) -> None:
    if checkout.on_loop():
        store = Store(checkout)
        if store.load() and store.local.base == git.head():
            raise LoopError("A loop is already here, and its LOOP.md is gone. `loop repair` restores it.")
    changed = Status.of(git).tracked
    if changed:
        raise LoopError(f"Uncommitted changes to {first_few(changed)}. Commit or stash them, or use --worktree.")


def _base_branch(origin: Checkout, base: str | None) -> str:
    """A base that is no branch leaves the one that is checked out."""
    branch = origin.branch()
    if base:
        branch = starting_point.branch_named(Git(origin.root), base) or branch
    return "" if branch.startswith(PREFIX) else branch


def _make_branch(
    checkout: Checkout, commit: str, request: Request, lock: int | None
) -> AbstractContextManager[Checkout]:
    names = history.numbered(slugify(request.title))
    if request.name:
        names = iter([request.name])
    if request.in_worktree:
        return history.add_worktree(checkout, names, commit, lock)
    if not checkout.branch().startswith(PREFIX):
        history.switch_to_new_branch(checkout, names, commit)
    elif request.name or commit != Git(checkout.root).head():
        raise LoopError(f"The loop would start on {checkout.branch()} as it is. Leave out --base, or use --worktree.")
    return nullcontext(checkout)


def _empty_store(checkout: Checkout) -> Store:
    """An earlier loop on this branch may have left files."""
    store = Store(checkout)
    store.files.make_folders()
    disk.remove(store.files.handed, store.files.ledger, store.files.chosen_agent, store.files.guarded)
    return store
