"""The moves on a graph, from which every transition in `machine` is made.

Each move that hands out a node spends a budget, a refusal or an iteration, and only a person
restores those. So every walk ends or waits within `Graph.most_calls`.
"""

from copy import copy
from typing import Any

from geneseed_loop.engine import notes
from geneseed_loop.engine.events import Effect, Facts, Needs, Restore, Result
from geneseed_loop.engine.graph import ASKED_AGAIN, CLOSE, STOP
from geneseed_loop.engine.state import (
    At,
    Awaiting,
    Done,
    Note,
    Phase,
    Proof,
    Remark,
    Row,
    State,
    Stopped,
    Unit,
    Verify,
    WaitKind,
)

EMPTY = "no changes"


class Walk:
    """A private copy of a state while one event is applied to it."""

    def __init__(self, state: State, facts: Facts) -> None:
        self.state = copy(state)
        self.state.unit = copy(state.unit)
        self.graph, self.facts, self.tree = state.graph, facts, facts.tree
        self.effect: Effect | None = None
        self.reply: dict[str, Any] = {}

    @property
    def unit(self) -> Unit:
        return self.state.unit

    def move(self, to: Phase) -> None:
        self.state.at = to
        self.state.serial += 1

    def wait(self, kind: WaitKind, reason: str, at: At | Verify, **details: Any) -> None:
        self.move(Awaiting(kind, reason, self.tree, at, **details))

    def stop(self, reason: str, resume: At | Verify | Awaiting) -> None:
        self.move(Stopped(reason, resume))

    def tell(self, text: str) -> None:
        """Leave a note from the engine for the next node."""
        self.state.notes = notes.add(self.state.notes, Note(self.state.iteration, "engine", "finding", text))

    def remark(self, text: str, ref: str | None = None) -> None:
        self.state.remarks += (Remark(self.state.iteration, text, ref),)

    def fresh_budgets(self, at: At | Verify) -> None:
        self.unit.entries = {at.node: 1} if isinstance(at, At) else {}
        self.unit.refusals = 0

    def restart(self, at: At | Verify) -> None:
        self.fresh_budgets(at)
        self.move(at)

    def run_check(self, name: str, node: str, repeat: int | None = None) -> Result:
        if name not in self.facts.results:
            raise Needs(name, repeat)
        result = self.facts.results[name]
        passed = result.outcome in ("pass", "stable")
        proof = Proof(node, self.tree, passed, result.known_failures, result.still_red, result.weakened)
        if result.outcome != "error":
            self.unit.proofs = {**self.unit.proofs, name: proof}
        self.reply.update(check=name, result=result.outcome)
        if passed and result.still_red:
            self.reply["stillRed"] = list(result.failing)
        return result

    def refuse(self, node: str, reason: str) -> None:
        self.reply["refused"] = reason
        self.tell(f"`{node}` was refused: {reason}")
        self.unit.refusals += 1
        if self.unit.refusals > ASKED_AGAIN:
            self.wait("error", f"`{node}` was refused {self.unit.refusals} times: {reason}", At(node))
        else:
            self.move(At(node))

    def follow(self, node: str, outcome: str) -> None:
        target = self.graph.edges[node][outcome]
        if target == CLOSE and not self.debts_paid(node):
            return
        self.unit.refusals = 0
        past_ceiling = self.state.iteration > self.state.ceiling
        at_ceiling = f"the ceiling of {self.state.ceiling} iterations was reached"
        if target == STOP:
            self.stop(f"`{node}` reported `{outcome}`", At(node))
        elif target == CLOSE and self.tree == self.unit.start:
            self.end_empty_unit(CLOSE)
        elif target in (CLOSE, self.graph.head):
            if past_ceiling:
                self.stop(at_ceiling, Verify(target))
            else:
                self.move(Verify(target))
        elif past_ceiling and self.graph.bricks[target].effect == "mutate":
            self.stop(at_ceiling, At(target))
        elif (entered := self.unit.entries.get(target, 0)) >= self.graph.budgets()[target]:
            self.abandon(f"`{target}` has used its budget of {entered} entries", At(target))
        else:
            self.unit.entries = {**self.unit.entries, target: entered + 1}
            self.move(At(target))

    def debts_paid(self, node: str) -> bool:
        """Whether all that was proven red is green on this tree. If not, `node` is refused."""
        for check in dict.fromkeys(debt.check for debt in self.state.debts + self.unit.debts):
            proof = self.unit.proofs.get(check)
            if proof is None or proof.tree != self.tree or proof.still_red:
                result = self.run_check(check, proof.node if proof else node)
                if result.outcome == "error":
                    self.wait("error", result.detail, At(node))
                    return False
                if result.still_red:
                    self.reply["result"] = "fail"
                    self.refuse(node, f"the loop cannot close while the check `{check}` is still red")
                    return False
        return True

    def abandon(self, reason: str, resume: At | Verify) -> None:
        if self.state.iteration == 0 or self.state.splits:
            self.stop(reason + (", in the second attempt" if self.state.splits else ""), resume)
        else:
            self.state.splits += 1
            self.drop_unit(reason)
            self.tell("Propose a smaller card, or take another way.")

    def set_aside(self, reason: str, tree: str, whole_unit: bool) -> None:
        ref = self.state.aside_ref
        self.effect = Restore(tree, ref, "revert" if whole_unit else "leave")
        if self.tree != tree:
            self.reply["setAside"] = ref
            self.remark(reason, ref)
            self.tell(f"{'The work' if whole_unit else 'That change'} was set aside under {ref}: {reason}.")

    def drop_unit(self, reason: str) -> None:
        """Set the unit aside and begin it again."""
        intent = f" ({self.state.card.intent})" if self.state.card else ""
        self.set_aside(reason + intent, self.unit.start, whole_unit=True)
        self.state.unit = Unit(self.unit.start, self.unit.start)
        self.restart(At(self.graph.head if self.state.iteration else self.graph.start))

    def intent(self) -> str:
        return self.state.card.intent if self.state.card else ", ".join(self.unit.bricks)

    def end_empty_unit(self, then: str) -> None:
        mutated = self.unit.last_mutate is not None and self.state.iteration > 0
        self.state.idle = self.state.idle + 1 if mutated else 0
        # Someone may have committed and then undone it in the worktree only.
        self.set_aside("", self.tree, whole_unit=True)
        counts = then != CLOSE or mutated
        self.end_unit(then, Row(self.state.iteration, self.intent(), EMPTY) if counts else None)
        if self.state.idle >= 2 and isinstance(self.state.at, At):
            self.stop("two iterations in a row changed nothing", self.state.at)

    def end_unit(self, then: str, row: Row | None) -> None:
        state = self.state
        green = {name for name, run in self.unit.proofs.items() if run.tree == self.tree and not run.still_red}
        state.debts = tuple(debt for debt in state.debts + self.unit.debts if debt.check not in green)
        state.history += (row,) if row else ()
        state.unit, state.splits = Unit(self.tree, self.tree), 0
        if then == CLOSE:
            self.move(Done())
        else:
            state.iteration += 1
            self.restart(At(then))
