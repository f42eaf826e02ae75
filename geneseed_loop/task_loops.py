"""The loops of one task file: which task has one, and where its finished work is. The faces use it beside `Loop`."""

import os
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Literal, NamedTuple

from geneseed_loop import disk
from geneseed_loop.engine.errors import LoopError
from geneseed_loop.git import shared_work, starting_point
from geneseed_loop.git.command import Git
from geneseed_loop.git.locate import checkout_at, find, first_line
from geneseed_loop.git.names import LOOP_FILE, PREFIX
from geneseed_loop.review.view import LoopView
from geneseed_loop.store import task_records
from geneseed_loop.store.loop_commits import required_state_at
from geneseed_loop.store.scrub import scrub
from geneseed_loop.store.store import Store
from geneseed_loop.store.task_records import TaskRecord

Terms = Mapping[str, str]
WHAT_IS_ASKED = {"template", "requirement"}
# No commit says how far its loop has come. So machines tell each other by marks: refs here, with the task's name.
BEGUN = "refs/loop-tasks/begun/"
DONE = "refs/loop-tasks/done/"  # on the finished work


class Found(NamedTuple):
    stage: Literal["new", "begun", "elsewhere", "finished"]
    worktree: str | None = None
    edited: tuple[str, ...] = ()  # the keys that have changed since it began
    proof: str = ""  # what the final proof showed, for as long as the worktree tells


def branch_of(name: str) -> str:
    return PREFIX + name


def begun_elsewhere(name: str) -> str:
    return f"Another machine has begun it. Go on there, or delete {BEGUN}{name} to work it anew."


class TaskLoops:
    def __init__(self, path: str, file: Path) -> None:
        self._checkout = checkout_at(path)
        self.root = self._checkout.root
        self._git = Git(self.root)
        self._file = os.path.relpath(file.resolve(), self._checkout.common_dir)
        self.folder = f"{task_records.folder(self._checkout)}/file-{disk.checksum(os.fsencode(self._file))}"

    def base(self, given: str | None) -> str:
        """The base by name and never as HEAD, as the person may switch branches before a later task starts."""
        if given and given != "HEAD":
            starting_point.commit_named(self._git, given)
            return given
        if not self._git.head():
            raise LoopError("This repository has no commits yet. Make one: `git commit --allow-empty -m Start`.")
        return self._checkout.branch() or self._git.head()

    def wait_for_starts(self) -> None:
        """The branch of a start that was killed may still be on its way out."""
        with disk.lock(self._checkout.worktrees_lock):
            pass

    def branches(self) -> set[str]:
        """The names of the local branches under `loop/`, without that prefix."""
        return set(self._git("for-each-ref", "--format=%(refname:lstrip=3)", f"refs/heads/{PREFIX}").splitlines())

    def remember(self, view: LoopView, terms: Terms) -> None:
        """For a loop that is being started."""
        git_dir = os.path.relpath(checkout_at(view.root).git_dir, self._checkout.common_dir)
        record = TaskRecord(view.state.id, git_dir, self._file, dict(terms))
        task_records.write(self._checkout, view.state.slug, record)

    def find(self, name: str, requirement: str, terms: Terms, has_branch: bool) -> Found:
        """Raises where the task can neither begin nor go on."""
        branch = branch_of(name)
        record = task_records.read(self._checkout, name)
        if record is None:
            return self._find_elsewhere(name, requirement) or _new_unless_taken(branch, has_branch)
        edited = tuple(key for key in terms if terms[key] != record.terms.get(key))
        asks_for_other_work = not WHAT_IS_ASKED.isdisjoint(edited)
        if asks_for_other_work and (record.file != self._file or not has_branch):
            return _new_unless_taken(branch, has_branch)
        if record.file != self._file:  # the file was moved
            task_records.write(self._checkout, name, record._replace(file=self._file))
        if not has_branch:
            return Found("finished" if record.finished else "new")
        store = self._store_of(branch, record)
        if store and store.state.status != "closed":
            task_records.note_whether_done(store)
            if store.state.status == "done":
                return _finished(store, edited)
            return Found("begun", store.checkout.root, edited)
        if record.finished:
            return _finished(store, edited)
        cause = "was closed" if store else "lost its worktree"
        raise LoopError(
            f"The loop on {branch} {cause} before it was done. "
            "Remove the task from the file, or delete the branch to work it anew."
        )

    @cached_property
    def _marks(self) -> set[str]:
        return set(self._git("for-each-ref", "--format=%(refname)", BEGUN, DONE).splitlines())

    @cached_property
    def _names_on_remotes(self) -> set[str]:
        return set(self._git("for-each-ref", "--format=%(refname:lstrip=-1)", f"refs/remotes/*/{PREFIX}*").splitlines())

    def _find_elsewhere(self, name: str, requirement: str) -> Found | None:
        """What another machine has made of the task, as far as that was fetched."""
        branch = branch_of(name)
        if DONE + name in self._marks:
            if self._asks_for_other_work(DONE + name, branch, requirement):
                raise LoopError(f"An earlier task `{name}` had another requirement. Rename this one.")
            return Found("finished")
        if BEGUN + name in self._marks:
            return Found("elsewhere")
        if name in self._names_on_remotes:
            raise LoopError(f"The name is taken. Rename the task, or remove the branch {branch}, here or on a remote.")
        return None

    def _asks_for_other_work(self, ref: str, branch: str, requirement: str) -> bool:
        """Whether the loop at `ref` had another requirement. That is not known of a loop that made no commit."""
        last_written = ("-1", "--first-parent", "--no-patch", "--no-show-signature", "--diff-filter=AM", "--format=%H")
        commit = self._git("log", *last_written, ref, "--", LOOP_FILE)
        if not commit:
            return False
        state = required_state_at(self._git, commit)
        return state.branch == branch and state.requirement != scrub(requirement, self.root)

    def _store_of(self, branch: str, record: TaskRecord) -> Store | None:
        git_dir = os.path.join(self._checkout.common_dir, record.git_dir)
        link = os.path.join(git_dir, first_line(f"{git_dir}/gitdir"))
        checkout = find(os.path.dirname(link))
        if checkout is None or checkout.git_dir != os.path.realpath(git_dir):
            return None
        store = Store(checkout, branch)
        if store.load() and store.state.id == record.loop:
            return store
        return None

    def work_of(self, names: Sequence[str], base: str) -> list[str]:
        """The revisions that hold the work of these finished tasks. The base stands for all that it has taken in."""
        tip_of_base = starting_point.commit_named(self._git, base)
        revisions = [self._apart(name, base, tip_of_base) for name in names]
        apart = [revision for revision in revisions if revision]
        if len(apart) < len(names):
            return [base, *apart]
        return apart

    def _apart(self, name: str, base: str, tip_of_base: str) -> str | None:
        """Where the task's work is, unless the base has it."""
        record = task_records.read(self._checkout, name)
        if record is None:
            done = starting_point.commit_named(self._git, DONE + name)
            if not shared_work.has_taken_in(self._git, tip_of_base, done):
                return DONE + name
        elif self._is_apart(name, record, base, tip_of_base):
            return branch_of(name)
        return None

    def _is_apart(self, name: str, record: TaskRecord, base: str, tip_of_base: str) -> bool:
        """Whether the work is on its branch alone. A later loop may have taken that name."""
        git = self._git
        branch = branch_of(name)
        tip = git.resolve(f"refs/heads/{branch}")
        if tip and (self._store_of(branch, record) or shared_work.has_taken_in(git, tip, record.finished)):
            return not git.is_ancestor(tip, tip_of_base)
        if shared_work.has_taken_in(git, tip_of_base, record.finished):
            return False
        raise LoopError(
            f"The work of `{name}` was found neither on {branch} nor in {base}. "
            f"Take it out of `after`, or restore it: `git branch {branch} {record.finished[:12]}`."
        )


def _new_unless_taken(branch: str, has_branch: bool) -> Found:
    if has_branch:
        raise LoopError(f"The branch {branch} is not this task's. Rename the task, or the branch.")
    return Found("new")


def _finished(store: Store | None, edited: tuple[str, ...]) -> Found:
    if store is None:
        return Found("finished", edited=edited)
    return Found("finished", store.checkout.root, edited, proof=str(store.state.final_proof or ""))
