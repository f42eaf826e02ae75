"""One change of a loop, under its lock: find the facts, ask the machine, carry out its effect, save."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress

from geneseed_loop.engine import machine
from geneseed_loop.engine.errors import LoopError
from geneseed_loop.engine.events import (
    Commit,
    Event,
    Facts,
    Interrupt,
    MoveBase,
    Needs,
    Result,
    Retune,
    Score,
)
from geneseed_loop.engine.replies import Reply
from geneseed_loop.engine.state import At, Awaiting, State
from geneseed_loop.engine.text import first_few, one_line
from geneseed_loop.evidence.checks import Checks, excerpt
from geneseed_loop.git.command import OTHER_BRANCHES, Git, GitError
from geneseed_loop.git.worktree import Snapshot, Worktree, require_quiet
from geneseed_loop.session.effects import Effects
from geneseed_loop.session.sync import LoopFileSync
from geneseed_loop.store.local import Local
from geneseed_loop.store.store import Store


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
        self.worktree = Worktree(store, self.git)
        self.sync = LoopFileSync(store, self.worktree, publish)
        self.effects = Effects(store, self.worktree, self.sync)
        self.piped: Mapping[str, tuple[int, int]] = {}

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
            self.effects.recover(journal)
            self.sync.save()
        self.sync.require_intact(mend)

    def save(self) -> None:
        if self._publish:
            self.sync.save()

    def snapshot(self) -> Snapshot:
        return self.worktree.current()

    def get_ready(self) -> None:
        """What must be so before work goes on: a base that HEAD stands on, `prepare`, and the base's tests."""
        if self.snapshot().head != self.local.base:
            self._follow_base()
        checks = Checks(self.worktree, self.store.folder, self.local)
        if command := self.local.prepare:
            ending, log = checks.execute("prepare", command, self.snapshot(), self.state.serial)
            if ending != 0:
                root = self.git.root
                raise LoopError(f"`prepare` failed in {root}:\n{excerpt(log)}\nMend the cause, then `loop resume`.")
            self.local.prepare = None
            self.state.unit.seen = self.snapshot().tree
        for name in checks.lacking_baseline(self.state.unit.start):
            if self.snapshot().tree == self.state.unit.start:
                checks.run_on_base(name, self.snapshot())
                self.state.unit.seen = self.snapshot().tree

    def _follow_base(self) -> None:
        git, base, head = self.git, self.local.base, self.snapshot().head
        between_units = isinstance(self.state.position, At) and not (self.state.unit.bricks or self.state.card)
        if git.is_ancestor(base, head):
            # Only a branch with no commit of its own can take in another by a fast-forward.
            forwarded = () if any(row.trees for row in self.state.history) else ("--not", *OTHER_BRANCHES)
            own = ("--first-parent", "--no-merges", f"{base}..{head}", *forwarded)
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
        self.apply_unseen(MoveBase(git.content(head), reason))
        self.local.base = head
        self.worktree.forget()

    def _decide(self, event: Event) -> machine.Transition:
        facts, upsets = Facts(self.snapshot().tree, {}), 0
        while True:
            try:
                return machine.step(self.state, event, facts)
            except Needs as needs:
                check, repeat = needs.check, needs.repeat
            if check is None:
                from geneseed_loop.evidence import assess

                facts = facts._replace(assessment=assess.of_unit(self.worktree, self.state, self.local, self.piped))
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
        checks = Checks(self.worktree, self.store.folder, self.local)
        result = checks.run(name, self.snapshot(), self.state, repeat)
        self.sync.absorb()
        return result

    def apply_unseen(self, event: Interrupt | Retune | MoveBase) -> None:
        self.store.state = machine.step_unseen(self.state, event)

    def apply(self, event: Event) -> Reply:
        state, effect, reply = self._decide(event)
        if isinstance(wait := state.at, Awaiting) and wait.kind == "stray":
            with suppress(GitError):  # `git gc` may have taken the earlier tree
                files = one_line(first_few(self.git.changed(state.unit.seen, wait.tree)))
                state.at = wait._replace(reason=f"{wait.reason}: {files}")
        self.effects.carry_out(state, effect)
        return reply

    def score(self, by_caller: bool = False) -> Reply:
        """Score the unit and commit it, or with `by_caller` get everything ready for that."""
        for _ in range(2):
            state, effect, reply = self._decide(Score())
            if not isinstance(effect, Commit):
                self.effects.carry_out(state, effect)
                return reply
            ending = self.effects.commit(state, effect, reply, by_caller)
            if isinstance(ending, dict):
                return ending
            outcome = ending
            # Only what a hook changed is worth a second try.
            if self.snapshot().tree == effect.tree:
                break
        self.local.feedback = excerpt(self.effects.branch.log)
        interrupts = {
            "hook": Interrupt("hook", "the pre-commit hook refused the commit"),
            "failed": Interrupt("wait", "git could not commit; check the message, identity and signing"),
            "made": Interrupt("wait", "a hook changes the commit's files or trailers, every time"),
        }
        self.apply(interrupts[outcome])
        return {"commit": False, "refused": interrupts[outcome].reason}
