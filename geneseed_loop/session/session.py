"""One turn at a loop, under its lock: ask the machine, find the facts that it lacks, carry out its effect, save."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import TYPE_CHECKING

from geneseed_loop.engine import machine
from geneseed_loop.engine.effects import Commit
from geneseed_loop.engine.errors import LoopError
from geneseed_loop.engine.events import Event, FailCommit, NoticeGitChange, Score
from geneseed_loop.engine.facts import Lacking, NeedCheck, NeedCleanRun
from geneseed_loop.engine.happenings import Happening
from geneseed_loop.engine.state import State
from geneseed_loop.evidence.git_watch import GitChanged
from geneseed_loop.evidence.inquiry import Inquiry
from geneseed_loop.evidence.scene import Scene
from geneseed_loop.execute.logs import excerpt
from geneseed_loop.session import inbox
from geneseed_loop.session.loop_file_keeper import LoopFileKeeper
from geneseed_loop.store.local_state import Local

if TYPE_CHECKING:
    from geneseed_loop.session.ahead import WorkAhead
    from geneseed_loop.session.effects import Effects

Listener = Callable[[Happening], None]
COMMIT_TRIES = 2


class Session:
    def __init__(self, scene: Scene, listener: Listener | None = None, publish: bool = True) -> None:
        """Without `publish`, LOOP.md is never written."""
        self.store = scene.store
        self.scene = scene
        self.git = self.scene.git
        self.keeper = LoopFileKeeper(self.scene, publish)
        self._listener = listener
        self._happened: list[Happening] = []

    @cached_property
    def effects(self) -> "Effects":
        from geneseed_loop.session.effects import Effects  # most turns have none

        return Effects(self.scene, self.keeper, self._tell)

    @cached_property
    def ahead(self) -> "WorkAhead":
        """Only where `local.ahead` is set."""
        from geneseed_loop.session.ahead import WorkAhead

        return WorkAhead(self.scene, self.keeper, self.effects.branch)

    @property
    def state(self) -> State:
        return self.store.state

    @property
    def local(self) -> Local:
        return self.store.local

    def load(self, mend: bool = False) -> None:
        """With `mend` a damaged LOOP.md is restored, not refused."""
        self.keeper.load()
        if self.local.journal:
            self.scene.worktree.forget()
            self.effects.recover(self.local.journal)
            self.keeper.save()
        self.keeper.require_intact(mend)

    def take_in(self) -> None:
        """What a person has done meanwhile, in LOOP.md or through the inbox."""
        self.keeper.take_in_edits()
        if inbox.take_in(self.store):
            self.keeper.save()

    @contextmanager
    def saving(self) -> Iterator[None]:
        """What was done before a refusal is kept. After any other fault, the last save stands."""
        try:
            yield
        except LoopError:
            self.keeper.save()
            raise
        self.keeper.save()

    @contextmanager
    def watching_git(self) -> Iterator[list[Happening]]:
        """A change to git's set-up ends the block, and the loop waits. Yields a list for what happens in it."""
        happened: list[Happening] = []
        try:
            yield happened
        except GitChanged as changed:
            happened += self.apply(NoticeGitChange(changed.what))

    def apply(self, event: Event) -> list[Happening]:
        """For any event but `Score`."""
        self._happened = []
        self._carry_out(self._step(event))
        return self._happened

    def score(self, by_caller: bool = False) -> list[Happening]:
        """Score the unit and commit it, or with `by_caller` get everything ready for that."""
        self._happened = []
        for _ in range(COMMIT_TRIES):
            transition = self._step(Score())
            if not isinstance(transition.effect, Commit):
                self._carry_out(transition)
                return self._happened
            fault = self.effects.commit(transition, transition.effect, by_caller)
            if fault is None:
                return self._happened
            # Only files that have changed meanwhile are worth another try.
            if self.scene.snapshot.tree == transition.effect.tree:
                break
        assert fault
        self.local.feedback = excerpt(self.effects.branch.log)
        has_passed_ahead = self.local.ahead is not None and not self.ahead.goes_on_in_this_iteration
        return self.apply(FailCommit(fault, for_a_person=has_passed_ahead))

    def _step(self, event: Event) -> machine.Transition:
        inquiry = Inquiry(self.scene, self.ahead.recall) if self.local.ahead else Inquiry(self.scene)
        while True:
            self.take_in()
            try:
                return machine.step(self.state, event, inquiry.facts)
            except Lacking as lacking:
                need = lacking.need
            # A check can take long. Readers see the loop meanwhile.
            if isinstance(need, NeedCheck | NeedCleanRun):
                self.keeper.save()
            inquiry.learn(need)

    def _carry_out(self, transition: machine.Transition) -> None:
        state, effect, happened = transition
        assert not isinstance(effect, Commit)
        if effect is None:
            self.store.state = state
        else:
            self.effects.carry_out(state, effect)
        for happening in happened:
            self._tell(happening)

    def _tell(self, happening: Happening) -> None:
        self._happened.append(happening)
        if self._listener:
            self._listener(happening)
