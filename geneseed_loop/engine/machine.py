"""Every transition of a loop: `step(state, event, facts)` gives the next state and its effect.

    At(node) --Report--> At(next node) | Verify | Awaiting | Stopped | Done
    At(node) --Declare-> At(node) | Awaiting
    Verify ----Score---> At(head) | Done, with a Commit | At(a failed check's edge) | Awaiting
    Awaiting --Decide--> wherever the verdict leads (see `_ok`, `_no` and `_amend`)
    Stopped ---Resume--> where it stopped

The machine takes no one's word for a fact. Where it lacks one it raises `Needs`; the caller finds
it out and sends the same event again. The new state holds only once its effect is carried out.
"""

from typing import Any, NamedTuple

from geneseed_loop.engine import notes, risk, trailers
from geneseed_loop.engine.errors import LoopError, did_you_mean
from geneseed_loop.engine.events import (
    Assessment,
    Commit,
    Decide,
    Declare,
    Effect,
    Event,
    Facts,
    Interrupt,
    MoveBase,
    Needs,
    Report,
    Result,
    Resume,
    Retune,
    Score,
)
from geneseed_loop.engine.graph import CLOSE, ERROR, Brick
from geneseed_loop.engine.replies import declared, out_of_order
from geneseed_loop.engine.state import At, Awaiting, Claim, Debt, Note, Row, State, Stopped, Unit, Verify
from geneseed_loop.engine.text import one_line, plural
from geneseed_loop.engine.walk import Walk


class Transition(NamedTuple):
    state: State
    effect: Effect | None
    reply: dict[str, Any]


def step(state: State, event: Event, facts: Facts) -> Transition:
    walk = Walk(state, facts)
    match event, state.at:
        case Declare(card), At() as at:
            _declare(walk, at, card)
        case Report() as report, At() as at:
            _report(walk, at, report)
        case Score(), Verify() as at:
            _score(walk, at)
        case Decide() as verdict, Awaiting() as wait:
            _decide(walk, wait, verdict)
        case Interrupt("stop", reason), At() | Verify() | Awaiting() as at:
            walk.stop(reason, at)
        case Interrupt() as interrupt, At() | Verify() as at:
            _interrupt(walk, at, interrupt)
        case Resume(extend), Stopped() as stopped:
            _resume(walk, stopped, extend)
        case Retune(preset, contracts), _:
            for change in risk.loosening(state.preset, preset, state.contracts, contracts):
                walk.remark(change)
            walk.state.preset, walk.state.contracts = preset, contracts
        case MoveBase(tree, reason), _:
            walk.state.unit = Unit(tree, tree, entries=state.unit.entries)
            walk.remark(reason)
        case _:
            raise out_of_order(state)
    return Transition(walk.state, walk.effect, walk.reply)


def step_unseen(state: State, event: Interrupt | Retune | MoveBase) -> State:
    """For events that need no look at the worktree, and so work whatever state that is in."""
    return step(state, event, Facts("", {})).state


def _claim(walk: Walk, card: risk.Card | None) -> None:
    if card and card != walk.state.card:
        later = walk.unit.claims and walk.tree != walk.unit.start
        walk.unit.claims += (Claim(card, walk.tree if later else None),)


def _settle(walk: Walk, standing: Any) -> None:
    *earlier, last = walk.unit.claims
    walk.unit.claims = (*earlier, last._replace(standing=standing))


def _declare(walk: Walk, at: At, card: risk.Card | None) -> None:
    state = walk.state
    _claim(walk, card)
    if state.card is None:
        raise LoopError(
            "This unit has no card yet. Declare one: "
            "`loop score --declared --intent TEXT --actions LIST --write-set PATHS`."
        )
    walk.reply.update(declared(state))
    score = walk.reply["score"]
    if walk.unit.claims[-1].standing != "new":
        return
    if walk.reply["decision"] == "blocking":
        action = max(state.card.actions, key=state.policy.weights.__getitem__)
        reason = f"the card declares `{action}`, which scores {score} and blocks under {state.preset}"
        walk.wait("declared", reason, at, score=score)
    else:
        _settle(walk, "scored")


def _report(walk: Walk, at: At, report: Report) -> None:
    state, unit, brick = walk.state, walk.unit, walk.graph.bricks[at.node]
    outcome = report.outcome
    if outcome is not None and outcome not in (*brick.outcomes, ERROR):
        hint = did_you_mean(outcome, [*brick.outcomes, ERROR])
        raise LoopError(f"`{at.node}` has no outcome `{outcome}`; {hint}")
    if state.must_declare and outcome != ERROR:
        raise LoopError(
            f"`{at.node}` changes files, so its card is scored first. Run `loop score --declared`"
            + ("." if state.card else " --intent TEXT --actions LIST --write-set PATHS.")
        )
    if report.note:
        kind: Any = "finding" if state.iteration or outcome == ERROR else "plan"
        state.notes = notes.add(state.notes, Note(state.iteration, at.node, kind, report.note))
    _claim(walk, report.card)
    unit.bricks = tuple(dict.fromkeys((*unit.bricks, at.node)))
    if brick.effect == "mutate":
        unit.last_mutate = at.node
    elif walk.tree != unit.seen and not walk.facts.results:  # what a check itself changed is no stray
        unproven = state.engine_runs_node or brick.expect_failure in state.checks or outcome == ERROR
        reason = f"files changed during `{at.node}`, which only reads"
        walk.wait("stray", reason, at, outcome=None if unproven else outcome)
        return
    unit.seen = walk.tree
    why = report.note
    if brick.check and brick.check in state.checks and (outcome != ERROR or state.engine_runs_node):
        result = walk.run_check(brick.check, at.node, brick.repeat)
        outcome, why = _outcome_of(brick, result), result.detail
    assert outcome is not None
    if outcome == brick.outcomes[0] and brick.expect_failure and not _proven_red(walk, brick):
        return
    if outcome == ERROR and ERROR not in walk.graph.edges[at.node]:
        walk.wait("error", f"`{at.node}` cannot go on: {one_line(why or 'no reason was given', 600)}", at)
    else:
        _conclude(walk, at, outcome)


def _outcome_of(brick: Brick, result: Result) -> str:
    """A check passes, fails or, when repeated, does both. Bricks that look for flakes have words for that."""
    if result.outcome == ERROR:
        return ERROR
    words = {"pass": ("pass", "stable"), "fail": ("fail", "broken", "flaky"), "flaky": ("flaky", "fail")}
    return next(word for word in words[result.outcome] if word in brick.outcomes)


def _proven_red(walk: Walk, brick: Brick) -> bool:
    check = brick.expect_failure
    if check is None or check not in walk.state.checks:
        return True
    result = walk.run_check(check, brick.name)
    if result.outcome == ERROR:
        walk.wait("error", result.detail, At(brick.name))
    elif result.outcome == "pass" or result.newly_red == ():
        walk.refuse(brick.name, f"the check `{check}` shows no new failure; write a test that fails")
    else:
        others = (debt for debt in walk.unit.debts if debt.check != check)
        walk.unit.debts = (*others, Debt(check, result.newly_red or ()))
        walk.unit.proofs = {**walk.unit.proofs, check: walk.unit.proofs[check]._replace(still_red=True)}
        return True
    return False


def _conclude(walk: Walk, at: At, outcome: str) -> None:
    walk.reply["outcome"] = outcome
    if at.node == "test":
        walk.unit.tests = outcome
    if outcome in walk.graph.bricks[at.node].gate_on:
        walk.wait("gate", f"`{at.node}` reported `{outcome}`, which a person confirms", at, outcome=outcome)
    else:
        walk.follow(at.node, outcome)


def _assess(walk: Walk) -> tuple[Assessment, float]:
    if walk.facts.assessment is None:
        raise Needs
    weakened = (finding for proof in walk.unit.proofs.values() for finding in proof.weakened)
    findings = [*risk.weigh(weakened, walk.state.policy), *walk.facts.assessment.findings]
    findings.sort(key=lambda finding: -finding.score)
    score = risk.highest(findings, walk.state.declared)
    return walk.facts.assessment._replace(findings=tuple(findings)), score


def _hold_diff(walk: Walk, at: Verify, reason: str) -> None:
    assessment, score = _assess(walk)
    findings = risk.abridge(assessment.findings)
    decision = risk.decision(score, walk.state.preset)
    walk.reply.update(score=score, decision=decision, **risk.explain(findings), commit=False)
    walk.wait("actual", reason, at, score=score, findings=findings)


def _proofs_hold(walk: Walk, at: Verify) -> bool:
    """Run again what passed on another tree. A different result sends the walk back."""
    for check, proof in walk.unit.proofs.items():
        brick = walk.graph.bricks[proof.node]
        if proof.tree == walk.tree:
            continue
        if brick.expect_failure == check and walk.unit.last_mutate == proof.node:
            if not _proven_red(walk, brick):
                return False
        elif proof.passed and brick.check == check:
            result = walk.run_check(check, proof.node, brick.repeat)
            if result.outcome == ERROR:
                walk.wait("error", result.detail, at)
                return False
            if result.outcome != "pass":
                _conclude(walk, At(proof.node), _outcome_of(brick, result))
                return False
    return at.then != CLOSE or walk.debts_paid(walk.unit.last_mutate or walk.unit.bricks[-1])


def _score(walk: Walk, at: Verify) -> None:
    state, unit = walk.state, walk.unit
    unit.seen = walk.tree
    if walk.tree == unit.start:
        walk.reply.update(empty=True, commit=False)
        if at.then != CLOSE or walk.debts_paid(unit.bricks[-1]):
            walk.end_empty_unit(at.then)
        return
    if not _proofs_hold(walk, at):
        walk.reply["commit"] = False
        return
    assessment, score = _assess(walk)
    unapproved = [risk.card_score(c.card, state.policy) for c in unit.claims if c.standing != "approved"]
    uncovered = risk.highest((f for f in assessment.findings if not f.covered), max(unapproved, default=0.0))
    if risk.decision(uncovered, state.preset) == "blocking" and unit.approved_tree != walk.tree:
        _hold_diff(walk, at, f"the diff scores {score}, which blocks under {state.preset}")
        return
    tests = unit.tests
    proof = unit.proofs.get(walk.graph.bricks["test"].check or "") if tests == "pass" else None
    if proof and proof.known_failures:
        tests += f" ({plural(proof.known_failures, 'known failure')})"
    facts = trailers.of_unit(state, score, tests, walk.tree)
    evidence = (trailers.trees(unit.start, walk.tree), assessment.patch, trailers.seal(facts))
    row = Row(state.iteration, walk.intent(), facts["Loop-Decision"], state.declared, score, tests, *evidence)
    row = row._replace(unseen=row.decision.startswith("blocking") and unit.approved_tree != walk.tree)
    skip_hooks = unit.unhooked_tree == walk.tree
    if skip_hooks:
        walk.remark("committed without the repository's hooks")
    subject = trailers.subject(state, row.intent)
    walk.effect = Commit(walk.tree, subject, facts, skip_hooks)
    walk.reply.update(iteration=state.iteration, score=score, decision=risk.decision(score, state.preset))
    state.idle = 0
    walk.end_unit(at.then, row)


def _interrupt(walk: Walk, at: At | Verify, interrupt: Interrupt) -> None:
    unit = walk.unit
    author = walk.graph.bricks[unit.last_mutate] if unit.last_mutate else None
    if interrupt.then == "abandon":
        walk.abandon(interrupt.reason, at)
    elif interrupt.then == "hook" and author and not author.expect_failure and not unit.hook_refusals:
        unit.hook_refusals += 1
        walk.tell(f"{interrupt.reason}. Mend what it reports.")
        walk.restart(At(author.name))
    else:
        walk.wait("error", interrupt.reason, at)


def _resume(walk: Walk, stopped: Stopped, extend: int) -> None:
    state = walk.state
    state.ceiling += extend
    if state.iteration > state.ceiling and stopped.resume != At(walk.graph.head):
        raise LoopError(f"All {state.ceiling} iterations are used. Add some: `loop resume --extend N`.")
    state.splits = state.idle = walk.unit.hook_refusals = 0
    if isinstance(stopped.resume, Awaiting):
        walk.move(stopped.resume)
    else:
        # What a person mended during the stop is scored with the unit.
        walk.unit.seen = walk.tree
        walk.restart(stopped.resume)


def _decide(walk: Walk, wait: Awaiting, verdict: Decide) -> None:
    if verdict.verdict == "amend" and not verdict.note:
        raise LoopError("`amend` needs to say what to change: add --note TEXT.")
    if verdict.skip_hooks and (verdict.verdict, wait.kind, wait.at.phase) != ("ok", "error", "verify"):
        raise LoopError("--no-verify goes with `--verdict ok` after a commit has failed. Leave it out here.")
    if verdict.note:
        walk.state.notes = notes.add(walk.state.notes, Note(walk.state.iteration, "person", "person", verdict.note))
    walk.fresh_budgets(wait.at)
    {"ok": _ok, "no": _no, "amend": _amend}[verdict.verdict](walk, wait, verdict)


def _ok(walk: Walk, wait: Awaiting, verdict: Decide) -> None:
    unit, at = walk.unit, wait.at
    if walk.tree != wait.tree and wait.kind in ("actual", "gate", "stray"):
        walk.reply["stale"] = True
        reason = "the files changed while the loop waited, so they need a new verdict"
        if isinstance(at, Verify):
            _hold_diff(walk, at, reason)
        else:
            walk.wait(wait.kind, reason, at, outcome=wait.outcome)
        return
    if wait.kind in ("declared", "actual", "gate"):
        unit.approver = verdict.by
    if wait.kind == "declared":
        _settle(walk, "approved")
    elif wait.kind == "actual":
        unit.approved_tree = walk.tree
    else:
        unit.seen = walk.tree
    if verdict.skip_hooks:
        unit.unhooked_tree = walk.tree
    if isinstance(at, Verify) or wait.outcome is None:
        walk.move(at)
    elif wait.kind == "gate":
        unit.gates = tuple(dict.fromkeys((*unit.gates, at.node)))
        walk.follow(at.node, wait.outcome)
    else:
        _conclude(walk, at, wait.outcome)


def _no(walk: Walk, wait: Awaiting, verdict: Decide) -> None:
    if wait.kind in ("gate", "error"):
        walk.stop(f"a person said no: {wait.reason}", wait.at)
    elif wait.kind == "stray":
        # The node runs again: its outcome may have rested on the change.
        walk.set_aside(wait.reason, walk.unit.seen, whole_unit=False)
        walk.move(wait.at)
    else:
        reason = f"a person said no to the {'card' if wait.kind == 'declared' else 'diff'}"
        walk.tell(f"Do not repeat this, {reason}: {walk.intent()}")
        walk.drop_unit(reason)
        if walk.state.iteration == 0:
            walk.stop(reason, At(walk.graph.start))
        else:
            walk.reply["dropped"] = True


def _amend(walk: Walk, wait: Awaiting, verdict: Decide) -> None:
    unit = walk.unit
    unit.amendments += wait.kind in ("declared", "actual")
    if wait.kind == "declared":
        _ok(walk, wait, verdict)
    elif wait.kind == "stray":
        _no(walk, wait, verdict)
    elif isinstance(wait.at, At):
        unit.seen = walk.tree
        walk.move(wait.at)
    else:
        unit.seen = walk.tree
        passed = [walk.graph.bricks[node] for node in unit.bricks]
        first = min(passed, key=lambda brick: (brick.effect == "read", brick.expect_failure is not None))
        walk.restart(At(first.name))
