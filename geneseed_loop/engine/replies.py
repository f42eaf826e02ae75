"""A state in the words of the protocol."""

from typing import Any

from geneseed_loop.engine import notes, risk
from geneseed_loop.engine.errors import LoopError
from geneseed_loop.engine.graph import CLOSE, STOP
from geneseed_loop.engine.state import At, Awaiting, Done, State, Stopped, Verify

Reply = dict[str, Any]
DECIDE = "loop decide --verdict ok|no|amend [--note TEXT]"
CARD_FLAGS = "--intent TEXT --actions A,B --write-set PATH,PATH"
_MEANINGS = {
    "declared": ("let the agent make this change", "ask for another card", "let it, with your note"),
    "actual": ("commit", "set the work aside and ask for another card", "rework it with your note"),
    "gate": ("go on", "stop", "run the node again with your note"),
    "stray": ("keep the change and score it with the unit", "set the change aside", "as no, with your note"),
    "error": ("try again", "stop", "run the node again with your note"),
}


def meanings(state: State, wait: Awaiting) -> dict[str, str]:
    """What each verdict would do."""
    ok, no, amend = _MEANINGS[wait.kind]
    if state.iteration == 0 and wait.kind in ("declared", "actual"):
        no = "set any work aside and stop"
    return {"ok": ok, "no": no, "amend": amend}


def standing(state: State) -> tuple[str, str]:
    """Where the loop stands, and the command that takes it on."""
    match state.at:
        case At(node):
            return f"Iteration {state.iteration} is at `{node}`", "loop next"
        case Verify():
            return f"Iteration {state.iteration} is ready to be scored", "loop score --diff"
        case Awaiting(reason=reason):
            return f"The loop waits for a person: {reason}", DECIDE
        case Stopped(reason):
            extend = " --extend N" if state.iteration > state.ceiling else ""
            return f"The loop is stopped: {reason}", f"loop resume{extend}"
        case Done("done"):
            return "The loop is done", "loop close"
    return "The loop is closed", "loop log"


def check_flag(name: str) -> str:
    """The flag that gives a check its command."""
    return "--test CMD" if name == "test" else f"--check {name}=CMD"


def out_of_order(state: State) -> LoopError:
    where, command = standing(state)
    return LoopError(f"That does not fit now. {where}. Next: `{command}`.")


def to_review(state: State) -> list[Reply]:
    """What no commit shows, then the commits that are not silent and that no one has seen, riskiest first."""
    soft = sorted((row for row in state.history if row.decision == "soft" or row.unseen), key=lambda row: -row.actual)
    remarks = [(remark.iteration, remark.text) for remark in state.remarks if remark.ref is None]
    if isinstance(state.at, Stopped | Done):
        remarks += [(state.iteration, f"the check `{debt.check}` is still red") for debt in state.debts]
    return [
        *({"iteration": iteration, "intent": text} for iteration, text in remarks),
        *({"iteration": row.iteration, "intent": row.intent, "score": row.actual} for row in soft),
    ]


def set_aside(state: State) -> list[Reply]:
    return [{"iteration": r.iteration, "reason": r.text, "ref": r.ref} for r in state.remarks if r.ref]


def summary(state: State) -> Reply:
    return {
        "iterations": sum(row.iteration > 0 for row in state.history),
        "review": to_review(state),
        "notes": [notes.label(note) for note in state.notes],
        "setAside": set_aside(state),
    }


def wait_id(state: State) -> str:
    """Names one wait on one tree, so that a verdict cannot land on work that its giver did not see."""
    assert isinstance(state.at, Awaiting)
    return f"{state.serial}-{state.at.tree[:12]}"


def awaiting(state: State, wait: Awaiting) -> Reply:
    details = {
        "kind": wait.kind,
        "id": wait_id(state),
        "iteration": state.iteration,
        "reason": wait.reason,
        "node": wait.at.node if isinstance(wait.at, At) else None,
        "outcome": wait.outcome,
        "card": state.card and state.card.as_reply(),
        "score": wait.score,
        **(risk.explain(wait.findings) if wait.findings else {}),
        "verdicts": meanings(state, wait),
        "personRuns": DECIDE,
    }
    return {key: value for key, value in details.items() if value is not None}


def declared(state: State) -> Reply:
    """The score of the newest card."""
    assert state.card
    score = risk.card_score(state.card, state.policy)
    decision = risk.decision(score, state.preset)
    return {
        "score": score,
        "preset": state.preset,
        "threshold": list(risk.PRESETS[state.preset]),
        "decision": decision,
    }


def transition(state: State) -> Reply:
    """The short reply that says where an event has led."""
    match state.at:
        case At(node):
            return {"node": node}
        case Verify():
            return {"verify": True}
        case Awaiting() as wait:
            return {"awaiting": awaiting(state, wait)}
        case Stopped(reason):
            return {"stopped": reason}
    return {"done": True}


def wants_card(state: State) -> bool:
    """Whether the node handed out chooses the iteration's work, so that its first outcome comes with a card."""
    assert isinstance(state.at, At)
    graph, brick = state.graph, state.graph.bricks[state.at.node]
    target = graph.edges[brick.name].get(brick.outcomes[0], STOP)
    if state.card or state.iteration == 0 or brick.check or target in (CLOSE, STOP, graph.head):
        return False
    return any(graph.bricks[node].effect == "mutate" for node in graph.unit_from(target))


def _report(state: State, outcomes: tuple[str, ...]) -> str:
    if state.must_declare:
        return f"loop score --declared {'' if state.card else CARD_FLAGS + ' '}--advance"
    card = f" [{CARD_FLAGS}]" if wants_card(state) else ""
    return f"loop record --step {state.step} --advance --outcome {'|'.join(outcomes)}|error [--note TEXT]{card}"


def next_step(state: State, base: str, notes_file: str) -> Reply:
    match state.at:
        case Verify():
            return {"verify": True, "iteration": state.iteration, "run": "loop score --diff"}
        case Awaiting() as wait:
            return {"awaiting": awaiting(state, wait), "preset": state.preset}
        case Stopped(reason):
            return {
                "terminal": STOP,
                "reason": reason,
                "summary": summary(state),
                "personRuns": standing(state)[1],
            }
        case Done():
            return {"terminal": CLOSE, "summary": summary(state), "personRuns": standing(state)[1]}
    brick = state.graph.bricks[state.at.node]
    reply = {
        "node": brick.name,
        "step": state.step,
        "iteration": state.iteration,
        "effect": brick.effect,
        "agent": brick.agent,
        "skill": brick.skill,
        "outcomes": list(brick.outcomes),
        "requirement": state.requirement,
        "prompt": brick.prompt,
        "card": state.card and state.card.as_reply(),
        "notes": notes.for_step(state.notes, state.iteration, notes_file),
        "base": base,
        "validate": state.must_declare,
        "report": _report(state, brick.outcomes),
    }
    if state.must_declare and not state.card:
        reply["first"] = (
            f"Change nothing yet. Declare what you will change; actions: {', '.join(risk.WEIGHTS)} (a test is logic)."
        )
    if state.graph.rules:
        reply["rules"] = list(state.graph.rules)
    return reply
