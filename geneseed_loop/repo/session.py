"""One change of a loop, under its lock: find the facts, ask the machine, carry out its effect, save."""

import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from geneseed_loop.engine import machine, trailers
from geneseed_loop.engine.errors import LoopError
from geneseed_loop.engine.events import (
    Close,
    Commit,
    Effect,
    Event,
    Facts,
    Interrupt,
    MoveBase,
    Needs,
    Restore,
    Result,
    Score,
)
from geneseed_loop.engine.replies import Reply
from geneseed_loop.engine.state import At, Remark, State
from geneseed_loop.engine.text import first_few, one_line
from geneseed_loop.repo import disk
from geneseed_loop.repo.checks import Checks, excerpt
from geneseed_loop.repo.commits import Branch
from geneseed_loop.repo.git import OTHER_BRANCHES, Git
from geneseed_loop.repo.local import Journal, Local
from geneseed_loop.repo.locate import LOOP_FILE
from geneseed_loop.repo.store import Store
from geneseed_loop.repo.sync import LoopFileSync
from geneseed_loop.repo.worktree import Snapshot, Worktree, require_quiet


@contextmanager
def opened(store: Store, lock: int, publish: bool = True, mend: bool = False) -> Iterator["Session"]:
    """Without `publish` LOOP.md is never written. With `mend` a damaged one is restored, not refused."""
    session = Session(store, lock, publish)
    session.begin(mend)
    try:
        yield session
    except LoopError:
        session.save()
        raise
    session.save()


class Session:
    def __init__(self, store: Store, lock: int, publish: bool) -> None:
        self.store, self._publish = store, publish
        self.git = Git(store.checkout.root, lock)
        self.worktree = Worktree(store.checkout, self.git, store.folder)
        self.branch = Branch(self.worktree, store.folder)
        self.sync = LoopFileSync(store, self.worktree, publish)
        self.piped: Mapping[str, tuple[int, int]] = {}
        self._snapshot: Snapshot | None = None

    @property
    def state(self) -> State:
        return self.store.state

    @property
    def local(self) -> Local:
        return self.store.local

    def begin(self, mend: bool) -> None:
        if self._publish:
            require_quiet(self.store.checkout)
        self.sync.load()
        if journal := self.local.journal:
            self._recover(journal)
            self.sync.save()
        self.sync.require_intact(mend)

    def save(self) -> None:
        if self._publish:
            self.sync.save()

    def snapshot(self) -> Snapshot:
        if self._snapshot is None:
            self.worktree.left_out.claimed = {path for c in self.state.unit.claims for path in c.card.write_set}
            self._snapshot = self.worktree.snapshot()
        return self._snapshot

    def get_ready(self) -> None:
        """What must be so before work goes on: a base that HEAD stands on, `prepare`, and the base's tests."""
        if self.snapshot().head != self.local.base:
            self._follow_base()
        checks = Checks(self.worktree, self.store.folder, self.local)
        if command := self.local.prepare:
            ending, log = checks.execute("prepare", command, self.snapshot(), self.state.serial)
            self._snapshot = None
            if ending != 0:
                root = self.git.root
                raise LoopError(f"`prepare` failed in {root}:\n{excerpt(log)}\nMend the cause, then `loop resume`.")
            self.local.prepare = None
            self.state.unit.seen = self.snapshot().tree
        for name in checks.lacking_baseline(self.state.unit.start):
            if self.snapshot().tree == self.state.unit.start:
                feedback = self.local.feedback
                checks.run(name, self.snapshot(), 0, (), None, is_base=True)
                checks.lacking_baseline(self.state.unit.start)
                self.local.feedback, self._snapshot = feedback, None
                self.state.unit.seen = self.snapshot().tree

    def _follow_base(self) -> None:
        git, base, head = self.git, self.local.base, self.snapshot().head
        between_units = isinstance(self.state.position, At) and not (self.state.unit.bricks or self.state.card)
        if git.is_ancestor(base, head):
            own = ("--first-parent", "--no-merges", f"{base}..{head}", "--not", *OTHER_BRANCHES)
            if not between_units or git("rev-list", "-1", *own):
                return
            how = "merged into"
        else:
            amended = git.maybe("rev-parse", f"{head}^") == git.maybe("rev-parse", f"{base}^")
            if amended or not between_units or git.is_ancestor(head, base):
                raise LoopError(
                    f"The branch no longer holds the unit's base. `git reset --soft {base[:12]}` "
                    "puts it back, and keeps the files as they are."
                )
            how = "rebased under"
        reason = f"other work was {how} the branch, and was not scored ({base[:8]}..{head[:8]})"
        self.store.state = machine.step(self.state, MoveBase(git.content(head), reason), Facts("", {})).state
        self.local.base = head

    def _decide(self, event: Event) -> machine.Transition:
        facts, upsets = Facts(self.snapshot().tree, {}), 0
        while True:
            try:
                return machine.step(self.state, event, facts)
            except Needs as needs:
                check, repeat = needs.check, needs.repeat
            if check is None:
                from geneseed_loop.repo import assess

                local = self.local
                found = assess.of_unit(self.git, self.state, local.base, self.snapshot(), local.unit_began, self.piped)
                facts = facts._replace(assessment=found)
                continue
            result = self._check(check, repeat)
            # A result holds for one tree. Where the run itself changed that, it is repeated once.
            while self.snapshot().tree != facts.tree:
                upsets += 1
                changed = one_line(first_few(self.git.changed(facts.tree, self.snapshot().tree)))
                facts = Facts(self.snapshot().tree, {})
                if upsets > 1:
                    result = Result("error", f"{changed} changed again while the check `{check}` ran")
                else:
                    result = self._check(check, repeat)
            facts = facts._replace(results={**facts.results, check: result})

    def _check(self, name: str, repeat: int | None) -> Result:
        self.save()
        debts = [debt for debt in self.state.debts + self.state.unit.debts if debt.check == name]
        checks = Checks(self.worktree, self.store.folder, self.local)
        result = checks.run(name, self.snapshot(), self.state.serial, debts, repeat, is_base=False)
        self._snapshot = None
        self.sync.absorb()
        return result

    def apply(self, event: Event) -> Reply:
        state, effect, reply = self._decide(event)
        self.carry_out(state, effect)
        return reply

    def carry_out(self, state: State, effect: Effect | None) -> None:
        snapshot = self.snapshot()
        idle = isinstance(effect, Restore) and effect.branch != "reset" and effect.tree == snapshot.tree
        if effect is None or (idle and snapshot.head == self.local.base):
            self.store.state = state
            return
        if isinstance(effect, Restore) and not self.git.maybe("cat-file", "-t", effect.tree):
            # Nothing refers to these trees, so `git gc` can take them. The unit's start can be made again.
            if self.git.content(self.local.base) != effect.tree:
                raise LoopError("`git gc` has removed the earlier files. Undo the change by hand, then answer `ok`.")
        self.local.journal = Journal(state, effect, snapshot.head, {})
        self.sync.save()
        self._complete(self.local.journal)

    def score(self, by_caller: bool = False) -> Reply:
        """Score the unit and commit it, or with `by_caller` get everything ready for that."""
        for last_try in (False, True):
            state, effect, reply = self._decide(Score())
            if not isinstance(effect, Commit):
                self.carry_out(state, effect)
                return reply
            snapshot = self.snapshot()
            based = {trailers.BASE: self.local.base} if snapshot.head != self.local.base else {}
            reply["trailers"] = trailers.block(effect.trailers | based)
            self.branch.write_message(f"{effect.subject}\n\n{reply['trailers']}")
            journal = self.local.journal = Journal(state, effect, snapshot.head, reply, by_caller)
            self.sync.save(show=state)
            self.sync.require_intact()
            if by_caller:
                return {"commit": True, "message_file": self.branch.message_file, **reply}
            outcome = self.branch.commit_unit(snapshot, effect.skip_hooks)
            exact = outcome == "made" and not self.git.changed(effect.tree, "HEAD")
            self._snapshot = self.worktree.snapshot(if_clean=effect.tree if exact else None)
            rewritten = self._snapshot.tree != effect.tree
            if exact and not rewritten:
                self._committed(journal, self._snapshot.head)
                return dict(self.local.last_score["reply"])
            self.undo_commit(journal)
            if last_try or not rewritten:
                break
        self.local.feedback = excerpt(self.branch.log)
        interrupts = {
            "hook": Interrupt("hook", "the pre-commit hook refused the commit"),
            "failed": Interrupt("wait", "git could not commit; check the message, identity and signing"),
            "made": Interrupt("wait", "a hook changes what is committed, every time"),
        }
        self.apply(interrupts[outcome])
        return {"commit": False, "refused": interrupts[outcome].reason}

    def _committed(self, journal: Journal, commit: str) -> None:
        reply = {"committed": commit, **journal.reply}
        self._finish(journal, commit)
        self.local.last_score = {"serial": self.state.serial, "reply": reply}
        if self.local.remote and not journal.by_caller:
            self.sync.save()
            reply.update(self.branch.push(self.local.remote, self.state.branch))

    def _finish(self, journal: Journal, base: str) -> None:
        self.store.state, self.local.journal = journal.state, None
        self.local.base, self.local.unit_began = base, time.time_ns()

    def commit_of(self, journal: Journal) -> str | None:
        """The commit that a journaled commit became, if there is one."""
        assert isinstance(journal.effect, Commit)
        later = self.git("rev-list", "--first-parent", "--reverse", f"{journal.parent}..HEAD").split()
        found = trailers.parse(self.git("log", "-1", "--format=%B", later[0])) if later else {}
        return later[0] if found.get("Loop-Iteration") == journal.effect.trailers["Loop-Iteration"] else None

    def undo_commit(self, journal: Journal) -> None:
        if self.commit_of(journal) == self.git.head():
            self.branch.withdraw(journal.parent)
        self.sync.absorb()
        self.local.journal = self._snapshot = None

    def _recover(self, journal: Journal) -> None:
        if not isinstance(journal.effect, Commit):
            self._complete(journal)
        elif (commit := self.commit_of(journal)) and not self.git.changed(journal.effect.tree, commit):
            if not journal.by_caller:
                self.branch.sync_index()
            self._committed(journal, commit)
        elif not journal.by_caller:
            self.undo_commit(journal)

    def _complete(self, journal: Journal) -> None:
        """Setting aside and closing are finished, never undone; each step can be taken twice."""
        effect, base = journal.effect, self.local.base
        self._snapshot = None
        if isinstance(effect, Restore):
            rewinds = effect.commit is not None and self.git.head() != effect.commit
            self.branch.restore(effect.tree, effect.ref, keep_head=rewinds)
            if effect.commit:
                self.branch.withdraw(effect.commit)
            elif effect.branch == "revert" and self.git.head() != base:
                self._revert(journal, effect)
            self.branch.sync_index()
            self._finish(journal, base if effect.branch == "leave" else self.git.head())
        elif isinstance(effect, Close):
            self._close(journal, effect)

    def _revert(self, journal: Journal, effect: Restore) -> None:
        from geneseed_loop.repo.assess import secrets_in_commits

        if secrets_in_commits(self.git, self.local.base, journal.parent):
            self.local.remote = None
            remark = Remark(self.state.iteration, "a reverted commit holds a secret, so this loop no longer pushes")
            journal.state.remarks += (remark,) * (remark not in journal.state.remarks)
        if self.git.changed(effect.tree, "HEAD"):
            message = trailers.housekeeping(self.state, "revert work that was set aside")
            self.branch.commit_tree(effect.tree, message, keep_loop_file=True, skip_hooks=True)

    def _close(self, journal: Journal, effect: Close) -> None:
        disk.remove(self.store.checkout.loop_file)
        self.local.loop_file = ""
        if self.git.file("HEAD", LOOP_FILE) is not None:
            try:
                message = trailers.housekeeping(self.state, "close")
                self.branch.commit_tree(self.git.content("HEAD"), message, False, effect.skip_hooks)
            except LoopError:
                self.local.journal = None
                self.sync.save()
                raise
        self.branch.sync_index(LOOP_FILE)
        self._finish(journal, self.git.head())
        if self.local.remote:
            self.local.last_score = {"closing": self.branch.push(self.local.remote, self.state.branch)}
