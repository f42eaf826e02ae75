"""Carrying out the machine's effects under a journal, so that the next command can finish or undo them."""

import os
import time
from collections.abc import Callable

from geneseed_loop import disk, replies
from geneseed_loop.engine import happenings, trailers
from geneseed_loop.engine.effects import Commit, RemoveLoopFile, Restore
from geneseed_loop.engine.errors import LoopError
from geneseed_loop.engine.events import CommitFault
from geneseed_loop.engine.happenings import Happening
from geneseed_loop.engine.machine import Transition
from geneseed_loop.engine.state import State
from geneseed_loop.engine.text import first_few
from geneseed_loop.evidence import git_watch
from geneseed_loop.evidence.scene import Scene
from geneseed_loop.execute.job import Fence
from geneseed_loop.git.branch import Branch
from geneseed_loop.git.names import LOOP_FILE
from geneseed_loop.session.loop_file_keeper import LoopFileKeeper
from geneseed_loop.signals import secret
from geneseed_loop.store.local_state import Journal, Local


class Effects:
    def __init__(self, scene: Scene, keeper: LoopFileKeeper, tell: Callable[[Happening], None]) -> None:
        self._scene = scene
        self._store = scene.store
        self._git = scene.git
        self._worktree = scene.worktree
        self._keeper = keeper
        self._tell = tell
        self.branch = Branch(scene.worktree, scene.files.message, scene.files.log("git.log"), self._hook_fence)

    def _hook_fence(self) -> Fence | None:
        if self._local.sandbox is None:
            return None
        from geneseed_loop.store import fences

        return fences.for_git_hooks(self._store)

    @property
    def _local(self) -> Local:
        return self._store.local

    def recover(self, journal: Journal) -> None:
        """Setting aside and closing are finished, never undone; each of their steps can be taken twice."""
        match journal.effect:
            case Commit() as commit:
                self._recover_commit(journal, commit)
            case Restore() as restore:
                self._restore(journal, restore)
            case RemoveLoopFile(skip_hooks):
                self._close(journal, skip_hooks)

    def carry_out(self, state: State, effect: Restore | RemoveLoopFile) -> None:
        if isinstance(effect, Restore):
            if self._changes_nothing(effect):
                if self._store.state.unit.last_mutate:  # it may have removed only what git does not see
                    self._worktree.put_back(effect.tree)
                self._store.state = state
                return
            self._require_tree(effect.tree)
        self._local.journal = Journal(state, effect, self._scene.snapshot.head, {})
        self._keeper.save()
        self.recover(self._local.journal)

    def _finish(self, base: str) -> None:
        local = self._local
        assert local.journal
        self._store.state = local.journal.state
        local.journal = None
        if base != local.base:
            local.scored_from = ""
        local.base = base
        local.unit_began = time.time_ns()

    def _push(self) -> None:
        if self._local.remote:
            self._keeper.save()
            self._tell(happenings.Pushed(self.branch.push(self._local.remote, self._store.state.branch)))

    # Committing

    def commit(self, transition: Transition, effect: Commit, by_caller: bool) -> CommitFault | None:
        """After a fault, all is as it was before."""
        # Files can change during a run in a clean checkout, and `prepare` runs here again after one.
        if self._scene.snapshot.tree != effect.tree:
            changed = first_few(self._git.changed(effect.tree, self._scene.snapshot.tree))
            disk.write(self.branch.log, os.fsencode(f"Changed since the score: {changed}"), private=True)
            return "altered"
        head = self._scene.snapshot.head
        written = dict(effect.trailers)
        if head != self._local.base:
            written[trailers.BASE] = self._local.base
        block = trailers.block(written)
        self.branch.write_message(f"{effect.subject}\n\n{secret.mask(effect.body)}\n\n{block}")
        reply = replies.event(transition.happenings)
        reply["trailers"] = block
        self._local.journal = Journal(transition.state, effect, head, reply, by_caller)
        self._keeper.save(show=transition.state)
        self._keeper.require_intact()
        if by_caller:
            self._tell_all(*transition.happenings, happenings.LeftToCaller(self.branch.message_file, block))
            return None
        attempt = self.branch.commit_unit(self._scene.snapshot, effect.skip_hooks)
        made = self._commit_if_as_scored(effect.tree, written) if attempt == "made" else None
        if made:
            self._tell_all(*transition.happenings, happenings.Committed(made, block))
            self._committed(made)
            return None
        if attempt == "made":
            self.branch.move_back(head)
        self.undo_commit()
        return "altered" if attempt == "made" else attempt

    def _tell_all(self, *happened: Happening) -> None:
        for happening in happened:
            self._tell(happening)

    def _commit_if_as_scored(self, tree: str, written: dict[str, str]) -> str | None:
        """The new commit, if the hooks have left it, its trailers and the worktree alone."""
        has_hook = git_watch.has_commit_hook(self._scene)
        if has_hook:
            self._worktree.look_ahead()
        if self.branch.committed_trailers() != written or self._git.changed(tree, "HEAD"):
            return None
        if has_hook:
            after = self._worktree.snapshot(just_committed=tree)
            return after.head if after.tree == tree else None
        made = self._git.head()
        self._worktree.note_committed(made, tree)
        return made

    def _committed(self, commit: str) -> None:
        journal = self._local.journal
        assert journal
        self._worktree.left_out.after_commit()
        self._worktree.originals.after_commit(self._local.base, commit)
        self._finish(commit)
        self._local.last_score = {"serial": journal.state.serial, "reply": {"committed": commit, **journal.reply}}
        if not journal.by_caller:
            self._push()

    def _commit_of(self, journal: Journal, effect: Commit) -> str | None:
        """The commit that a journaled commit became, if there is one."""
        from geneseed_loop.store.loop_commits import message_of

        later = self._git("rev-list", "--first-parent", "--reverse", f"{journal.parent}..HEAD").split()
        if not later:
            return None
        found = trailers.parse(message_of(self._git, later[0]))
        if found.get(trailers.ITERATION) != effect.trailers[trailers.ITERATION]:
            return None
        return later[0]

    def _recover_commit(self, journal: Journal, effect: Commit) -> None:
        commit = self._commit_of(journal, effect)
        if commit and not self._git.changed(effect.tree, commit) and not self._has_secret_in_loop_file(commit):
            if not journal.by_caller:
                self.branch.reset_index()
            self._committed(commit)
        elif not journal.by_caller:
            self.undo_commit()

    def _has_secret_in_loop_file(self, commit: str) -> bool:
        """Someone may have written in it between the score and their own commit."""
        return bool(secret.first_in(self._git.file(commit, LOOP_FILE) or ""))

    def undo_commit(self) -> None:
        """Give up a commit that has begun, if there is one."""
        journal = self._local.journal
        if journal is None:
            return
        assert isinstance(journal.effect, Commit)
        if self._commit_of(journal, journal.effect) == self._git.head():
            self.branch.move_back(journal.parent)
        self._keeper.take_in_edits()
        self._local.journal = None
        self._worktree.forget()

    # Setting aside

    def _changes_nothing(self, effect: Restore) -> bool:
        snapshot = self._scene.snapshot
        return effect.branch != "reset" and snapshot.tree == effect.tree and snapshot.head == self._local.base

    def _require_tree(self, tree: str) -> None:
        # A tree whose ref someone has deleted can be lost to `git gc`. The unit's start can be made again.
        if not self._git.has_object(tree) and self._git.content(self._local.base) != tree:
            raise LoopError("`git gc` has removed the earlier files. Undo the change by hand, then answer `ok`.")

    def _restore(self, journal: Journal, effect: Restore) -> None:
        from geneseed_loop.git import set_aside

        base = self._local.base
        set_aside.restore(self._worktree, self.branch, effect.tree, effect.ref, effect.commit)
        if effect.branch == "revert" and self._git.head() != base:
            self._revert(journal, effect.tree)
        self.branch.reset_index()
        self._finish(base if effect.branch == "leave" else self._git.head())
        self._worktree.forget()

    def _revert(self, journal: Journal, tree: str) -> None:
        if self._holds_a_secret(journal.parent):
            self._local.remote = None
        if self._git.changed(tree, "HEAD"):
            message = trailers.housekeeping(self._store.state, "revert work that was set aside")
            self.branch.commit_tree(tree, message, keep_loop_file=True, skip_hooks=True)

    # Closing

    def _close(self, journal: Journal, skip_hooks: bool) -> None:
        disk.remove(self._store.checkout.loop_file)
        self._local.loop_file = ""
        if self._git.has_loop_file("HEAD"):
            self._commit_without_loop_file(journal.state, skip_hooks)
        self.branch.reset_index(LOOP_FILE)
        self._finish(self._local.base)
        self._local.last_score = {}
        self._worktree.forget()
        if not self.has_unscored_commits():
            self._push()

    def _commit_without_loop_file(self, closed: State, skip_hooks: bool) -> None:
        from geneseed_loop.engine import closing
        from geneseed_loop.store.whole_notes import with_whole_notes

        message = secret.mask(closing.message(with_whole_notes(closed, self._store.files.notes)))
        try:
            self.branch.commit_tree(self._git.content("HEAD"), message, keep_loop_file=False, skip_hooks=skip_hooks)
        except LoopError:
            self._local.journal = None
            self._keeper.save()
            raise

    def has_unscored_commits(self) -> bool:
        if self._store.state.conflicts or self._git("rev-list", "--merges", "-1", f"{self._local.base}..HEAD"):
            return True
        return bool(self._git.changed(self._local.base, "HEAD")) or self._holds_a_secret(self._git.head())

    def _holds_a_secret(self, head: str) -> bool:
        from geneseed_loop.evidence.foreign_commits import secrets_since

        return bool(secrets_since(self._git, self._local.base, head, self._store.state.base_branch))
