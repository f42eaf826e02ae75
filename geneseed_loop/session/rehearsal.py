"""A copy of a waiting loop in a temporary worktree, where work goes on as if each verdict were `ok`.

The copy and its branch are thrown away when the run ends. A later one catches up from the record.
"""

import os
import shutil
import tempfile
from dataclasses import replace

from geneseed_loop import disk, protocol
from geneseed_loop.engine import outlook
from geneseed_loop.engine.errors import LoopError
from geneseed_loop.engine.events import Decide
from geneseed_loop.engine.outlook import Milestone
from geneseed_loop.engine.standing import standing
from geneseed_loop.engine.state import Awaiting
from geneseed_loop.evidence import git_watch, preparation, scratch
from geneseed_loop.evidence.scene import Scene
from geneseed_loop.execute.logs import excerpt
from geneseed_loop.git import detached, furnish, set_aside
from geneseed_loop.git.by_products import comes_and_goes
from geneseed_loop.git.command import Git
from geneseed_loop.git.kept_trees import delete_refs
from geneseed_loop.git.locate import checkout_at, first_line
from geneseed_loop.git.names import REHEARSAL_PREFIX, REHEARSED_BRANCH
from geneseed_loop.session import walking
from geneseed_loop.session.session import Session
from geneseed_loop.store import behind
from geneseed_loop.store.local_state import Ahead
from geneseed_loop.store.record import Fork, copy_files
from geneseed_loop.store.store import Store


def has_room(store: Store, most_waits: int) -> bool:
    seen = behind.outlook_of(store)
    return seen is not None and seen.has_room(most_waits)


def begin(session: Session, most_waits: int) -> str | None:
    """Returns the copy's root, if work can go ahead."""
    scene = session.scene
    wait = session.state.at
    if not isinstance(wait, Awaiting) or not has_room(session.store, most_waits):
        return None
    # Outside the sandbox an agent can commit in a submodule, and that commit would go with the copy.
    if session.local.sandbox is None and os.path.exists(f"{scene.git.root}/.gitmodules"):
        return None
    if not git_watch.is_unchanged(scene) or scene.snapshot.tree != wait.tree:
        return None
    end(session)
    if session.local.ahead is None:
        shutil.rmtree(scene.files.ahead, ignore_errors=True)
        session.local.ahead = Ahead(record=os.urandom(4).hex(), loop=session.state.id)
    if session.local.preparation:  # what checkouts share, such as an outside venv, will name the copy
        preparation.mark_stale(scene)
    session.keeper.save()
    store = _copy_of_loop(scene, _new_worktree(scene))
    _furnish(Session(Scene(store)), scene, wait.tree)
    store.save(show=store.state)
    session.ahead.record.add(Fork(session.ahead.keep(wait.tree)))
    return store.checkout.root


def _new_worktree(scene: Scene) -> str:
    holder = os.path.realpath(tempfile.mkdtemp(prefix=REHEARSAL_PREFIX))
    root = f"{holder}/{os.path.basename(scene.git.root)}"
    disk.replace(scene.files.rehearsal, os.fsencode(root))
    detached.add(scene.git, root, "HEAD")
    # A hook may refuse a commit that is on no branch.
    scene.git("update-ref", _branch_of_copy(scene), "HEAD")
    Git(root)("symbolic-ref", "HEAD", _branch_of_copy(scene))
    return root


def _copy_of_loop(scene: Scene, root: str) -> Store:
    """It has an id of its own, and so refs of its own."""
    checkout = checkout_at(root)
    disk.write(f"{checkout.git_dir}/{REHEARSED_BRANCH}", os.fsencode(scene.store.branch))
    folder = checkout.folder(scene.store.branch)
    os.makedirs(folder, mode=0o700)
    os.symlink(scene.files.logs, f"{folder}/logs")
    store = Store(checkout)
    shutil.copytree(scene.files.tests, store.files.tests)
    assert scene.local.ahead
    store.state = replace(scene.state, id=_id_of_copy(scene))
    store.local = replace(scene.local, remote=None, just_passed={}, baselines=dict(scene.local.baselines))
    store.local.ahead = scene.local.ahead._replace(rehearses=scene.git.root)
    return store


def _branch_of_copy(scene: Scene) -> str:
    return f"refs/heads/{scene.store.branch}-ahead-{scene.state.id}"


def _id_of_copy(scene: Scene) -> str:
    return f"{scene.state.id}+"


def _furnish(session: Session, original: Scene, tree: str) -> None:
    """An ignored folder stays behind unless the settings name it, as a build there may lead back to the original."""
    scene = session.scene
    source = original.git.root
    root = scene.git.root
    list(furnish.add_submodules(source, root))
    included = furnish.copy_included(source, root, scene.local.included)
    snapshot = original.snapshot
    users = filter(original.worktree.left_out.is_the_users, snapshot.left_out)
    outside = {*snapshot.status.ignored, *users, *original.local.hidden}.difference(snapshot.changed)
    files = [path for path in outside if os.path.isfile(f"{source}/{path}") and not comes_and_goes(path)]
    copy_files(source, root, files)
    scratch.lend_packages(original, root)
    scene.worktree.begin()
    scene.worktree.left_out.never_commit(included)
    git_watch.accept(scene)
    passing = f"refs/loop-keep/{scene.state.id}/before"
    set_aside.restore(scene.worktree, session.effects.branch, tree, passing, head=None)
    if scene.local.preparation:
        run = preparation.prepare(scene)
        if run.ending != 0:
            raise LoopError(f"`prepare` fails in a new worktree:\n{excerpt(run.log)}")
        set_aside.restore(scene.worktree, session.effects.branch, tree, passing, head=None)
    session.effects.branch.reset_index()


def go_on(session: Session, most_waits: int) -> protocol.Reply | None:
    """In the copy: past each wait that may be passed, to the next step for an agent. None where it has to end."""
    real = behind.real_loop(session.store)
    if behind.is_called_off(session.store):
        return None
    while True:
        step = walking.go_on(session)
        if not git_watch.is_unchanged(session.scene):  # that is for the real loop to ask about
            return None
        if "node" not in step:
            session.ahead.record.add(_milestone(session))
        is_catching_up = session.ahead.has_more and real.state.status == "awaiting"
        if not (is_catching_up or has_room(real, most_waits)):
            return None
        if "node" in step:
            return step
        wait = session.state.at
        if not (isinstance(wait, Awaiting) and _milestone(session).can_be_passed):
            return None
        if session.scene.snapshot.tree != wait.tree:
            return None
        walking.send(session, Decide("ok"))  # by no one, so these commits would fail an audit


def _milestone(session: Session) -> Milestone:
    state = session.state
    assert session.local.ahead
    answers = session.local.ahead.landed
    if isinstance(state.at, Awaiting):
        session.ahead.keep(state.at.tree)
        return outlook.of_wait(state, state.at, answers)
    return Milestone("end", answers, state.iteration, state.unit.seen, None, standing(state).where)


def end(session: Session) -> None:
    """Also a copy that a killed run has left."""
    scene = session.scene
    root = first_line(scene.files.rehearsal)
    holder = os.path.dirname(root)
    if not os.path.basename(holder).startswith(REHEARSAL_PREFIX):
        return
    if git_watch.is_unchanged(scene):
        if session.local.ahead:
            session.ahead.note_unfinished_call()
    elif session.state.status in ("running", "awaiting"):
        # The real loop waits for that at once. Until the verdict, git cannot be asked what the copy holds.
        _wait_for_git_change(session)
        return
    shutil.rmtree(holder, ignore_errors=True)
    detached.remove(scene.git, root)
    # What the copy has set aside, the real loop does again as it lands.
    aside = f"{scene.state.slug}/{_id_of_copy(scene)}-*"
    delete_refs(scene.git, f"refs/loop-keep/{_id_of_copy(scene)}", f"refs/loop/{aside}", f"refs/loop-bytes/{aside}")
    delete_refs(scene.git, _branch_of_copy(scene))
    session.keeper.save()
    disk.remove(scene.files.rehearsal)


def _wait_for_git_change(session: Session) -> None:
    at = session.state.at
    if not (isinstance(at, Awaiting) and at.kind == "git"):
        with session.watching_git():
            git_watch.require_unchanged(session.scene)
