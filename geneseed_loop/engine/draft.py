"""The next state while `machine` works it out. This only keeps the books; it decides nothing."""

from copy import copy

from geneseed_loop.engine import notes
from geneseed_loop.engine.effects import Effect
from geneseed_loop.engine.facts import Facts, NeedTree
from geneseed_loop.engine.happenings import Happening
from geneseed_loop.engine.state import At, Awaiting, Note, NoteKind, Phase, Remark, State, Unit, Verify, WaitKind


class Draft:
    def __init__(self, state: State, facts: Facts) -> None:
        self.state = copy(state)
        self.state.unit = copy(state.unit)
        self.graph = state.graph
        self.facts = facts
        self.effect: Effect | None = None
        self.happenings: list[Happening] = []

    @property
    def unit(self) -> Unit:
        return self.state.unit

    @property
    def tree(self) -> str:
        return self.facts[NeedTree()]

    @property
    def intent(self) -> str:
        if self.state.card:
            return self.state.card.intent
        return self.unit.taken_in or ", ".join(self.unit.bricks)

    def move(self, to: Phase) -> None:
        self.state.at = to
        self.state.serial += 1

    def wait(self, kind: WaitKind, reason: str, at: At | Verify, outcome: str | None = None) -> None:
        self.move(Awaiting(kind, reason, self.tree, at, outcome))

    def happened(self, happening: Happening) -> None:
        self.happenings.append(happening)

    def note(self, source: str, kind: NoteKind, text: str, failure_at: str = "") -> None:
        if text:
            note = Note(self.state.iteration, source, kind, text, failure_at)
            self.state.notes = notes.add(self.state.notes, note)

    def tell_agent(self, text: str, failure_at: str = "") -> None:
        self.note(notes.ENGINE, "finding", text, failure_at)

    def forget_failures_at(self, node: str) -> None:
        self.state.notes = tuple(note for note in self.state.notes if note.failure_at != node)

    def remark(self, text: str, ref: str | None = None) -> None:
        self.state.remarks += (Remark(self.state.iteration, text, ref),)
