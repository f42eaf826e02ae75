"""Carrying out the machine's effects under a journal, so that the next command can finish or undo them."""

import time

from geneseed_loop import disk
from geneseed_loop.engine import trailers
from geneseed_loop.engine.errors import LoopError
from geneseed_loop.engine.events import Close, Commit, Effect, Restore
from geneseed_loop.engine.replies import Reply
from geneseed_loop.engine.state import Remark, State
from geneseed_loop.git.branch import Branch, Outcome
from geneseed_loop.git.command import OTHER_BRANCHES
from geneseed_loop.git.locate import LOOP_FILE
from geneseed_loop.git.worktree import Worktree
from geneseed_loop.session.sync import LoopFileSync
from geneseed_loop.store.local import Journal, Local
from geneseed_loop.store.store import Store


class Effects:
    def __init__(self, store: Store, worktree: Worktree, sync: LoopFileSync) -> None:
        self.store, self.worktree, self.git, self.sync = store, worktree, worktree.git, sync
        self.branch = Branch(worktree, store.folder)

    @property
    def local(self) -> Local:
        return self.store.local

    def carry_out(self, state: State, effect: Effect | None) -> None:
        snapshot = self.worktree.current()
        idle = isinstance(effect, Restore) and effect.branch != "reset" and effect.tree == snapshot.tree
        if effect is None or (idle and snapshot.head == self.local.base):
            self.store.state = state
            return
        if isinstance(effect, Restore):
            effect = self._feasible(effect, snapshot.head)
        self.local.journal = Journal(state, effect, snapshot.head, {})
        self.sync.save()
        self._complete(self.local.journal)

    def _feasible(self, effect: Restore, head: str) -> Restore:
        # Nothing refers to these trees, so `git gc` can take them. The unit's start can be made again.
        if not self.git.maybe("cat-file", "-t", effect.tree) and self.git.content(self.local.base) != effect.tree:
            raise LoopError("`git gc` has removed the earlier files. Undo the change by hand, then answer `ok`.")
        if effect.commit is None and self._took_in_others(head):
            # A revert of a merge would undo that work on its own branch too, once the loop is merged back.
            return effect._replace(branch="reset", commit=self.local.base)
        return effect

    def _took_in_others(self, head: str) -> bool:
        since = f"{self.local.base}..{head}"
        own = self.git("rev-list", "--count", "--no-merges", since, "--not", *OTHER_BRANCHES)
        return own != self.git("rev-list", "--count", since)

    def commit(self, state: State, effect: Commit, reply: Reply, by_caller: bool) -> Reply | Outcome:
        """The reply, or else how git ended; the commit is then undone."""
        snapshot = self.worktree.current()
        based = {trailers.BASE: self.local.base} if snapshot.head != self.local.base else {}
        reply["trailers"] = trailers.block(effect.trailers | based)
        self.branch.write_message(f"{effect.subject}\n\n{reply['trailers']}")
        self.local.journal = Journal(state, effect, snapshot.head, reply, by_caller)
        self.sync.save(show=state)
        self.sync.require_intact()
        if by_caller:
            return {"commit": True, "message_file": self.branch.message_file, **reply}
        outcome = self.branch.commit_unit(snapshot, effect.skip_hooks)
        intact = outcome == "made" and self.branch.committed_trailers() == effect.trailers | based
        if intact and not self.git.changed(effect.tree, "HEAD"):
            after = self.worktree.snapshot(if_clean=effect.tree)
            if after.tree == effect.tree:
                self._committed(self.local.journal, after.head)
                return dict(self.local.last_score["reply"])
        if outcome == "made":
            self.branch.withdraw(snapshot.head)
        self.undo_commit(self.local.journal)
        return outcome

    def _committed(self, journal: Journal, commit: str) -> None:
        reply = {"committed": commit, **journal.reply}
        self.worktree.left_out.forget_missing()
        self._finish(journal, commit)
        self.local.last_score = {"serial": self.store.state.serial, "reply": reply}
        if self.local.remote and not journal.by_caller:
            self.sync.save()
            reply.update(self.branch.push(self.local.remote, self.store.state.branch))

    def _finish(self, journal: Journal, base: str) -> None:
        self.store.state, self.local.journal = journal.state, None
        self.local.base, self.local.unit_began = base, time.time_ns()

    def _commit_of(self, journal: Journal) -> str | None:
        """The commit that a journaled commit became, if there is one."""
        assert isinstance(journal.effect, Commit)
        later = self.git("rev-list", "--first-parent", "--reverse", f"{journal.parent}..HEAD").split()
        found = trailers.parse(self.git("log", "-1", "--format=%B", later[0])) if later else {}
        return later[0] if found.get("Loop-Iteration") == journal.effect.trailers["Loop-Iteration"] else None

    def undo_commit(self, journal: Journal) -> None:
        if self._commit_of(journal) == self.git.head():
            self.branch.withdraw(journal.parent)
        self.sync.absorb()
        self.local.journal = None
        self.worktree.forget()

    def recover(self, journal: Journal) -> None:
        if not isinstance(journal.effect, Commit):
            self._complete(journal)
        elif (commit := self._commit_of(journal)) and not self.git.changed(journal.effect.tree, commit):
            if not journal.by_caller:
                self.branch.sync_index()
            self._committed(journal, commit)
        elif not journal.by_caller:
            self.undo_commit(journal)

    def _complete(self, journal: Journal) -> None:
        """Setting aside and closing are finished, never undone; each step can be taken twice."""
        effect, base = journal.effect, self.local.base
        if isinstance(effect, Restore):
            self.branch.restore(effect.tree, effect.ref, effect.commit)
            if effect.branch == "revert" and self.git.head() != base:
                self._revert(journal, effect)
            self.branch.sync_index()
            self._finish(journal, base if effect.branch == "leave" else self.git.head())
        elif isinstance(effect, Close):
            self._close(journal, effect)
        self.worktree.forget()

    def _revert(self, journal: Journal, effect: Restore) -> None:
        from geneseed_loop.evidence.assess import secrets_in_commits

        if secrets_in_commits(self.git, self.local.base, journal.parent):
            self.local.remote = None
            remark = Remark(
                self.store.state.iteration, "a reverted commit holds a secret, so this loop no longer pushes"
            )
            journal.state.remarks += (remark,) * (remark not in journal.state.remarks)
        if self.git.changed(effect.tree, "HEAD"):
            message = trailers.housekeeping(self.store.state, "revert work that was set aside")
            self.branch.commit_tree(effect.tree, message, keep_loop_file=True, skip_hooks=True)

    def _close(self, journal: Journal, effect: Close) -> None:
        from geneseed_loop.evidence.assess import secrets_in_commits

        disk.remove(self.store.checkout.loop_file)
        self.local.loop_file = ""
        if self.git.file("HEAD", LOOP_FILE) is not None:
            try:
                message = trailers.housekeeping(self.store.state, "close")
                self.branch.commit_tree(self.git.content("HEAD"), message, False, effect.skip_hooks)
            except LoopError:
                self.local.journal = None
                self.sync.save()
                raise
        self.branch.sync_index(LOOP_FILE)
        unscored = self.git.changed(self.local.base, "HEAD") or secrets_in_commits(
            self.git, self.local.base, journal.parent
        )
        self._finish(journal, self.git.head())
        closing: Reply = {"unscored": True} if unscored else {}
        if self.local.remote and not unscored:
            closing = self.branch.push(self.local.remote, self.store.state.branch)
        self.local.last_score = {"closing": closing}
