"""States and happenings in the words of the protocol."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, NamedTuple, cast

from geneseed_loop.engine import notes, risk
from geneseed_loop.engine.card import ABOUT_CARDS, Card
from geneseed_loop.engine.graph import CLOSE, STOP, Brick
from geneseed_loop.engine.risk import Finding
from geneseed_loop.engine.standing import DECIDE, standing
from geneseed_loop.engine.state import At, Awaiting, Done, FinalProof, Note, State, Stopped, Verify

if TYPE_CHECKING:
    from geneseed_loop import protocol
    from geneseed_loop.engine.happenings import CheckRan, Happening

CARD_FLAGS = "--intent TEXT --actions A,B --write-set PATH,PATH"


def card(of: Card | None) -> protocol.Card | None:
    if of is None:
        return None
    return {"intent": of.intent, "actions": list(of.actions), "writeSet": list(of.write_set)}


def note(of: Note) -> protocol.Note:
    return {"iteration": of.iteration, "source": of.source, "kind": of.kind, "text": of.text}


def reasons(of: Sequence[Finding]) -> list[str]:
    return [str(finding) for finding in of]


def findings(of: Sequence[Finding]) -> list[protocol.Finding]:
    return [
        {
            "rule": finding.rule,
            "reason": finding.reason,
            "files": list(finding.files),
            "line": finding.line,
            "action": finding.action,
            "score": finding.score,
            "covered": finding.covered,
        }
        for finding in of
    ]


# What happened


def event(happened: Iterable[Happening], brief: bool = False) -> protocol.Event:
    """`brief` leaves out what the next step or the commit says anyway."""
    told: protocol.Event = {}
    for happening in happened:
        told.update(_keys_for(happening))
    if brief:
        return abridged(told)
    return told


def abridged(told: protocol.Event) -> protocol.Event:
    brief = told.copy()
    brief.pop("trailers", None)
    brief.pop("threshold", None)
    brief.pop("preset", None)
    brief.pop("findings", None)
    brief.pop("reasons", None)
    return brief


def _keys_for(happening: Happening) -> protocol.Event:
    from geneseed_loop.engine import happenings

    match happening:
        case happenings.CardScored(score, preset, decision):
            return {"score": score, "preset": preset, "threshold": list(risk.PRESETS[preset]), "decision": decision}
        case happenings.CheckRan() as ran:
            return _check_ran(ran)
        case happenings.Proven(proof):
            return {"finalProof": final_proof(proof)}
        case happenings.ProvenRed():
            return {}
        case happenings.DebtUnpaid():
            return {"result": "fail"}
        case happenings.Concluded(outcome=outcome):
            return {"outcome": outcome}
        case happenings.Refused(reason):
            return {"refused": reason}
        case happenings.DiffHeld(score, decision, found):
            held: protocol.Event = {"score": score, "decision": decision, "commit": False}
            return {**held, "reasons": reasons(found), "findings": findings(found)}
        case happenings.DiffPassed(iteration, score, decision):
            return {"iteration": iteration, "score": score, "decision": decision}
        case happenings.NothingChanged():
            return {"empty": True, "commit": False}
        case happenings.NotCommitted():
            return {"commit": False}
        case happenings.WorkSetAside(ref, went_ahead=True):
            return {"setAsideAhead": ref}
        case happenings.WorkSetAside(ref):
            return {"setAside": ref}
        case happenings.Merged(commit, conflicts):
            return {"merged": commit, "conflicts": list(conflicts)}
        case happenings.VerdictStale():
            return {"stale": True}
        case happenings.UnitDropped():
            return {"dropped": True}
        case happenings.Resumed():
            return {"resumed": True}
        case happenings.LeftToCaller(message_file, trailers):
            return {"commit": True, "message_file": message_file, "trailers": trailers}
        case happenings.Committed(commit, trailers):
            return {"committed": commit, "trailers": trailers}
        case happenings.Pushed(str() as error):
            return {"pushed": False, "pushError": error}
        case happenings.Pushed():
            return {"pushed": True}


def _check_ran(ran: CheckRan) -> protocol.Event:
    told: protocol.Event = {"check": ran.check, "result": ran.result}
    if ran.still_red is not None:
        told["stillRed"] = list(ran.still_red)
    if ran.known:
        told["knownFailures"] = ran.known
    return told


def final_proof(proof: FinalProof) -> protocol.FinalProof:
    return {
        "passed": list(proof.passed),
        "knownFailures": proof.known,
        "lacking": list(proof.lacking),
        "counted": proof.counted,
        "text": str(proof),
    }


def as_reply(told: protocol.Event) -> protocol.Reply:
    """A reply has every key that an event has."""
    return cast("protocol.Reply", told)


# Where the loop stands


def position(state: State) -> protocol.Reply:
    match state.at:
        case At(node):
            return {"node": node}
        case Verify():
            return {"verify": True}
        case Awaiting() as wait:
            return {"awaiting": awaiting(state, wait)}
        case Stopped(reason):
            return {"stopped": reason}
        case Done():
            return {"done": True}


def wait_id(state: State, wait: Awaiting) -> str:
    """Names one wait on one tree, so that a verdict cannot land on work that its giver did not see."""
    return f"{state.serial}-{wait.tree[:12]}"


def is_same_wait(one_id: str, other_id: str) -> bool:
    """A card has another id once its diff is there."""
    return one_id.partition("-")[0] == other_id.partition("-")[0]


def awaiting(state: State, wait: Awaiting) -> protocol.Awaiting:
    from geneseed_loop.engine.machine import meanings

    details: protocol.Awaiting = {
        "kind": wait.kind,
        "id": wait_id(state, wait),
        "iteration": state.iteration,
        "reason": wait.reason,
        "verdicts": meanings(state, wait),
        "personRuns": DECIDE,
    }
    if isinstance(wait.at, At):
        details["node"] = wait.at.node
    if wait.outcome is not None:
        details["outcome"] = wait.outcome
    newest = card(state.card)
    if newest:
        details["card"] = newest
    if wait.score is not None:
        details["score"] = wait.score
    if wait.findings:
        details["reasons"] = reasons(wait.findings)
        details["findings"] = findings(wait.findings)
    return details


def to_review(state: State) -> list[protocol.ToReview]:
    """What no commit shows, then the commits that are not silent and that no one has seen, riskiest first."""
    items: list[protocol.ToReview] = []
    for remark in state.remarks:
        if remark.ref is None:
            items.append({"iteration": remark.iteration, "intent": remark.text})
    if isinstance(state.at, Stopped | Done):
        for debt in state.debts:
            items.append({"iteration": state.iteration, "intent": f"the check `{debt.check}` is still red"})
    unseen = [row for row in state.history if row.decision == "soft" or row.unseen]
    for row in sorted(unseen, key=lambda row: -row.actual):
        items.append({"iteration": row.iteration, "intent": row.intent, "score": row.actual})
    return items


def set_aside(state: State) -> list[protocol.SetAside]:
    return [
        {"iteration": remark.iteration, "reason": remark.text, "ref": remark.ref}
        for remark in state.remarks
        if remark.ref
    ]


def summary(state: State) -> protocol.Summary:
    told: protocol.Summary = {
        "iterations": sum(row.iteration > 0 for row in state.history),
        "review": to_review(state),
        "notes": [notes.label(note) for note in state.notes],
        "setAside": set_aside(state),
    }
    if state.final_proof:
        told["finalProof"] = final_proof(state.final_proof)
    return told


# What comes next


class OnThisMachine(NamedTuple):
    """What a step holds beyond the state."""

    base: str
    notes_file: str
    checks: dict[str, str]


def next_step(state: State, here: OnThisMachine) -> protocol.Reply:
    match state.at:
        case At(node):
            return _node(state, state.graph.bricks[node], here)
        case Verify():
            return {"verify": True, "iteration": state.iteration, "run": standing(state).command}
        case Awaiting() as wait:
            return {"awaiting": awaiting(state, wait), "preset": state.preset}
        case Stopped(reason):
            command = standing(state).command
            return {"terminal": STOP, "reason": reason, "summary": summary(state), "personRuns": command}
        case Done():
            return {"terminal": CLOSE, "summary": summary(state), "personRuns": standing(state).command}


def _node(state: State, brick: Brick, here: OnThisMachine) -> protocol.Reply:
    """What changes least comes first, so that a prompt's cache holds as much as it can."""
    step: protocol.Reply = {"requirement": state.requirement}
    if state.graph.rules:
        step["rules"] = list(state.graph.rules)
    step["node"] = brick.name
    step["effect"] = brick.effect
    step["agent"] = brick.agent
    step["skill"] = brick.skill
    step["outcomes"] = list(brick.outcomes)
    if here.checks:
        step["checks"] = here.checks
    step["prompt"] = brick.prompt
    step["validate"] = state.must_declare
    declares_a_card = state.must_declare and not state.card
    if declares_a_card:
        step["first"] = "Change nothing yet. Declare a card for what you will change."
    if state.wants_card or declares_a_card:
        step["aboutCards"] = ABOUT_CARDS
    step["notes"] = notes.for_step(state.notes, state.iteration, here.notes_file, is_planning=not state.card)
    step["notes"] += _mended(state)
    step["card"] = card(state.card)
    passed = [] if brick.mutates else _passed(state)
    if passed:
        step["passed"] = passed
    if brick.reviews and state.unit.look_at:
        step["lookAt"] = list(state.unit.look_at)
    start = _start_of_work(state) if brick.reviews and state.unit.seen == state.unit.start else None
    if start:
        step["wholeDiff"] = f"git diff {start} -- ':!LOOP.md'"
    step["iteration"] = state.iteration
    step["base"] = here.base
    step["step"] = state.step
    step["report"] = _command_to_answer(state, brick)
    return step


def _mended(state: State) -> list[str]:
    """The note of a reproduction stays for its account of the cause, and says that tests fail."""
    began_red = bool(state.history) and state.history[0].iteration == 0 and state.history[0].red
    if began_red and not state.debts:
        return [f"[{notes.ENGINE}] The tests that failed in iteration 0 pass now."]
    return []


def _start_of_work(state: State) -> str | None:
    """What came from the base branch is not the loop's work. After a rebase, the state does not tell them apart."""
    if state.merged:
        return state.merged
    rows = [row for row in state.history if row.has_commit]
    starts = [*(row.start for row in rows), state.unit.start]
    is_unbroken = all(row.ends_on(start) for row, start in zip(rows, starts[1:], strict=True))
    return starts[0] if rows and is_unbroken else None


def _passed(state: State) -> list[str]:
    """The checks that need no further run on the files as they are."""
    unit = state.unit
    if not unit.proofs and _is_as_last_tested(state):
        return ["test"]
    return [check for check, proof in unit.proofs.items() if proof.passed and proof.is_green_on(unit.seen)]


def _is_as_last_tested(state: State) -> bool:
    if state.debts or not state.history or "test" not in state.graph.bricks:
        return False
    row = state.history[-1]
    return row.tests == "pass" and row.ends_on(state.unit.seen) and state.graph.bricks["test"].check == "test"


def _command_to_answer(state: State, brick: Brick) -> str:
    if state.must_declare and state.card:
        return "loop score --declared --advance"
    if state.must_declare:
        return f"loop score --declared {CARD_FLAGS} --advance"
    outcomes = "|".join(brick.outcomes)
    command = f"loop record --step {state.step} --advance --outcome {outcomes}|error [--note TEXT]"
    if state.wants_card:
        command += f" [{CARD_FLAGS}]"
    return command
