"""Every change of a loop's state: `step(state, event, facts)` gives the next state, an effect and what happened.

A loop is in one of five phases. At(node) hands a node to an agent. Verify has a complete unit, whose diff is to
be scored. Awaiting needs a person's verdict, Stopped needs a person to resume it, and Done has reached `$close`.

    At -------TryTests--> At, or Awaiting if the tests cannot work here
    At -------Declare---> At, or Awaiting if the card blocks
    At -------Report----> along the outcome's edge: At | Verify | Stopped | Done; or Awaiting
    Verify ---Score-----> At(head) | Done, with a Commit; along a failed check's edge; or Awaiting
    Awaiting -Decide----> as VERDICT_TABLE says
    Stopped --Resume----> where it stopped
    Done -----Reopen----> At(head)
    At(head) | Done --TakeInBase, TakeInWork--> Verify, or At(head) with conflicts to resolve

Done is reached only with every debt paid, and through the final proof. `step` lists the other events.
Three things hold throughout:

- The machine takes no one's word for a fact. It asks `Facts`, which raises `Lacking` for what is not yet known;
  the caller finds that out and sends the same event again.
- The new state holds only once its effect is carried out.
- Each move that hands out a node spends a budget, a refusal or an iteration, and only a person restores those.
  So every walk ends or waits within `Graph.most_calls`.
"""

from collections.abc import Callable
from typing import Literal, NamedTuple

from geneseed_loop.engine import events, grants, happenings, risk, trailers
from geneseed_loop.engine.card import CARD_FLAGS, Card
from geneseed_loop.engine.draft import Draft
from geneseed_loop.engine.effects import Commit, Effect, RemoveLoopFile, Restore
from geneseed_loop.engine.errors import LoopError, did_you_mean
from geneseed_loop.engine.events import CommitFault, Decide, Event, Verdict
from geneseed_loop.engine.facts import (
    Assessment,
    CheckOutcome,
    Facts,
    NeedAssessment,
    NeedChangedFiles,
    NeedCheck,
    NeedCleanRun,
    NeedConflictMarkers,
    NeedForeignCommits,
    NeedHiddenFiles,
    NeedLandmark,
    NeedNamedButHidden,
    NeedReplay,
    NeedTree,
    NeedTreeAsLeft,
    Replay,
    Result,
    Setback,
)
from geneseed_loop.engine.graph import ASKED_AGAIN, CLOSE, ERROR, STOP, Brick, Graph
from geneseed_loop.engine.happenings import Happening
from geneseed_loop.engine.notes import ENGINE
from geneseed_loop.engine.standing import check_flag, out_of_order, standing
from geneseed_loop.engine.state import (
    EMPTY,
    At,
    Awaiting,
    Claim,
    Debt,
    Done,
    Proof,
    Round,
    Row,
    State,
    Stopped,
    Unit,
    Verify,
    WaitKind,
)
from geneseed_loop.engine.test_names import MOST_NAMED, is_named_in, name_tests
from geneseed_loop.engine.text import first_few, one_line, unique

MOST_IDLE = 2
MOST_REASONS = 3
INTO_GIT = (
    "Name in the card each file that it needs. A package belongs in the manifest, an empty folder needs a file, "
    "a program `git add --chmod=+x`, and a file whose bytes git converts `-text` in .gitattributes."
)
NO_SANDBOX = "agents and checks ran with no sandbox (`loop run --no-sandbox`)"
# For each result of a check, the outcomes that can stand for it. A brick has at least one of each row.
OUTCOME_WORDS: dict[CheckOutcome, tuple[str, ...]] = {
    "pass": ("pass", "stable"),
    "fail": ("fail", "broken", "flaky"),
    "flaky": ("flaky", "fail"),
    "error": (ERROR,),
}
COMMIT_FAULTS: dict[CommitFault, str] = {
    "refused": "the pre-commit hook refused the commit",
    "failed": "git could not commit; check the message, identity and signing",
    "altered": "a hook or `prepare` changes the commit's files or trailers, every time",
}


class Transition(NamedTuple):
    state: State
    effect: Effect | None
    happenings: tuple[Happening, ...]


def step(state: State, event: Event, facts: Facts) -> Transition:
    draft = Draft(state, facts)
    match event, state.at:
        case events.TryTests(), At() as at:
            _try_tests(draft, at)
        case events.Declare(card), At() as at:
            _declare(draft, at, card)
        case events.Report() as report, At() as at:
            _report(draft, at, report)
        case events.Score(), Verify() as at:
            _score(draft, at)
        case events.FailCommit() as failure, Verify() as at:
            _fail_commit(draft, at, failure)
        case events.Decide() as decide, Awaiting() as wait:
            _decide(draft, wait, decide)
        case events.NoticeGitChange(what), _ if state.position:
            _hold_git_change(draft, state.position, what)
        case events.GiveUp(reason, has_tree=False), At() | Verify() as at:
            draft.move(Awaiting("error", reason, draft.unit.seen, at))
        case events.GiveUp(reason), At() | Verify() as at:
            draft.wait("error", reason, at)
        case events.Stall(reason), At() | Verify() as at:
            _abandon(draft, reason, at)
        case events.LeaveSandbox(), _:
            _note_no_sandbox(draft)
        case events.Stop(reason), At() | Verify() | Awaiting() as at:
            draft.move(Stopped(reason, at))
        case events.Stop(), Stopped():
            pass
        case events.Resume(), Stopped() as stopped:
            _resume(draft, stopped)
        case events.Equip() as equip, At() | Verify() | Awaiting() | Stopped() | Done("done"):
            _equip(draft, equip)
        case events.Rewind(iteration), At() | Verify() | Awaiting() | Stopped() | Done("done"):
            _rewind(draft, iteration)
        case events.Close(skip_hooks), _:
            _close(draft, skip_hooks)
        case events.CloseByHand(), Done() | Stopped():
            _mark_closed(draft)
        case events.Advise(note), _:
            draft.note("person", "person", note)
        case events.Retune() as retune, _:
            _retune(draft, retune)
        case events.MoveBase(tree, remark), _:
            _move_base(draft, tree, remark)
        case events.Reopen(note), Done():
            _reopen(draft, note)
        case events.TakeInBase() as merge, At() | Verify() | Awaiting() | Stopped() | Done("done"):
            _take_in_base(draft, merge)
        case events.TakeInWork(), _ if state.can_begin_a_unit:
            _begin_with(draft, "Take in changes made by hand", draft.unit.start, draft.tree)
        case events.SetAsideAhead(ref, reason), _:
            _announce_ref(draft, "The work that went ahead", reason, happenings.WorkSetAside(ref, went_ahead=True))
        case events.Mention(text), _:
            _mention(draft, text)
        case events.AdoptChanges(), _:
            draft.unit.seen = draft.tree
        case _:
            raise out_of_order(state)
    return Transition(draft.state, draft.effect, tuple(draft.happenings))


# Before any work


def _try_tests(draft: Draft, at: At) -> None:
    state = draft.state
    check = state.main_check
    if check:
        result = _ask_check(draft, check)
        draft.unit.seen = draft.tree
        obstacle = _obstacle(draft.graph, result)
        if obstacle:
            draft.wait("error", _cannot_begin(check, obstacle), at)
            return
        state.started_green = result.outcome == "pass"
    state.untried = False


def _obstacle(graph: Graph, result: Result) -> str | None:
    """Why no agent could get this check to pass by doing the template's work."""
    if result.outcome == ERROR:
        return "cannot start"
    if result.trouble == "empty":
        return "runs no test"
    if result.trouble and not graph.goals():
        return "breaks off"
    if result.outcome != "pass" and not graph.may_start_red():
        return "fails"
    return None


def _cannot_begin(check: str, obstacle: str) -> str:
    return (
        f"the check `{check}` {obstacle} before any work is done. Mend the worktree (`prepare` and "
        f"`.worktreeinclude` bring what git does not) or the command (`loop resume {check_flag(check)}`), "
        "and answer `ok`. If mending it is the task, answer `amend` and say so"
    )


def _note_no_sandbox(draft: Draft) -> None:
    state = draft.state
    is_noted = any(remark.text == NO_SANDBOX for remark in state.remarks)
    if state.position and not is_noted:
        draft.remark(NO_SANDBOX)


def _mention(draft: Draft, text: str) -> None:
    if all(remark.text != text for remark in draft.state.remarks):
        draft.remark(text)
        draft.note(f"{ENGINE}, remark {len(draft.state.remarks)}", "plan", text)


def _hold_git_change(draft: Draft, at: At | Verify, what: str) -> None:
    # Even a look at the worktree would run what has changed, so this waits on the last tree that was seen.
    reason = f"git's own set-up changed during a step: {what}"
    draft.move(Awaiting("git", reason, draft.unit.seen, at))


# Cards


def _declare(draft: Draft, at: At, card: Card | None) -> None:
    state = draft.state
    _claim(draft, card)
    if state.card is None:
        raise LoopError(f"This unit has no card yet. Declare one: `loop score --declared {CARD_FLAGS}`.")
    scored = score_card(state, state.card)
    draft.happened(scored)
    if draft.unit.claims[-1].standing != "new":
        return
    if grants.ungranted(state, grants.of_actions(state, state.card.actions)):
        action = state.card.riskiest_action(state.policy)
        reason = f"the card declares `{action}`, which scores {scored.score} and blocks under {state.preset}"
        draft.move(Awaiting("declared", reason, draft.tree, at, score=scored.score))
    else:
        _settle_claim(draft, "scored")


def score_card(state: State, card: Card) -> happenings.CardScored:
    score = card.score(state.policy)
    return happenings.CardScored(score, state.preset, risk.decision(score, state.preset))


def _claim(draft: Draft, card: Card | None) -> None:
    if card is None or card == draft.state.card:
        return
    unit = draft.unit
    met = None
    if unit.claims and draft.tree != unit.start:
        met = draft.tree
    unit.claims += (Claim(card, met),)


def _settle_claim(draft: Draft, settled: Literal["scored", "approved"]) -> None:
    *earlier, newest = draft.unit.claims
    draft.unit.claims = (*earlier, newest._replace(standing=settled))


# Reports


def _report(draft: Draft, at: At, report: events.Report) -> None:
    state = draft.state
    unit = draft.unit
    brick = draft.graph.bricks[at.node]
    _require_fitting(state, brick, report.outcome)
    _keep_note(draft, at.node, report)
    _claim(draft, report.card)
    unit.bricks = unique(*unit.bricks, at.node)
    unit.noted = tuple(node for node in unit.noted if node != at.node)
    if report.note:
        unit.noted += (at.node,)
    if brick.mutates:
        unit.last_mutate = at.node
    elif draft.facts[NeedTreeAsLeft()] != unit.seen:
        _hold_stray_change(draft, brick, report.outcome)
        return
    unit.seen = draft.tree
    outcome, why = _establish_outcome(draft, brick, report)
    if outcome == brick.way_forward and not _proven_red(draft, brick):
        return
    if outcome == ERROR and ERROR not in draft.graph.edges[at.node]:
        cause = one_line(why or "no reason was given", 600)
        draft.wait("error", f"`{at.node}` cannot go on: {cause}", at)
    else:
        _conclude(draft, at, outcome)


def _keep_note(draft: Draft, node: str, report: events.Report) -> None:
    draft.forget_failures_at(node)
    if draft.state.iteration == 0 and report.outcome != ERROR:
        draft.note(node, "plan", report.note)
    elif report.outcome in ("fail", ERROR):
        draft.note(node, "finding", report.note, failure_at=node)
    else:
        draft.note(node, "finding", report.note)


def _require_fitting(state: State, brick: Brick, outcome: str | None) -> None:
    allowed = (*brick.outcomes, ERROR)
    if outcome is not None and outcome not in allowed:
        raise LoopError(f"`{brick.name}` has no outcome `{outcome}`; {did_you_mean(outcome, allowed)}")
    if state.must_declare and outcome != ERROR:
        message = f"`{brick.name}` changes files, so its card is scored first. Run `loop score --declared`"
        if not state.card:
            message += f" {CARD_FLAGS}"
        raise LoopError(f"{message}.")


def _hold_stray_change(draft: Draft, brick: Brick, outcome: str | None) -> None:
    state = draft.state
    # An outcome that the engine has yet to prove is not kept, so `ok` runs the node again.
    if state.engine_runs_node or brick.expect_failure in state.checks or outcome == ERROR:
        outcome = None
    _wait_on_stray_change(draft, f"files changed during `{brick.name}`, which only reads", At(brick.name), outcome)


def _wait_on_stray_change(draft: Draft, reason: str, at: At, outcome: str | None) -> None:
    files = draft.facts[NeedChangedFiles(draft.unit.seen)]
    if files:
        reason += f": {one_line(first_few(files))}"
    draft.wait("stray", reason, at, outcome)


def _establish_outcome(draft: Draft, brick: Brick, report: events.Report) -> tuple[str, str]:
    """The outcome and its reason: the check's where there is one, and else the agent's."""
    gave_up = report.outcome == ERROR and brick.mutates
    if brick.check and brick.check in draft.state.checks and not gave_up:
        result = _run_check(draft, brick.check, brick.name, brick.repeat)
        return _outcome_for(brick, result), result.detail
    assert report.outcome is not None
    return report.outcome, report.note


def _outcome_for(brick: Brick, result: Result) -> str:
    allowed = (*brick.outcomes, ERROR)
    return next(word for word in OUTCOME_WORDS[result.outcome] if word in allowed)


def _conclude(draft: Draft, at: At, outcome: str) -> None:
    draft.happened(happenings.Concluded(at.node, outcome, draft.tree))
    if at.node == "test":
        draft.unit.tests = outcome
    if outcome in draft.graph.bricks[at.node].gate_on:
        draft.wait("gate", f"`{at.node}` reported `{outcome}`, which a person confirms", at, outcome)
    else:
        _follow_edge(draft, at.node, outcome)


def _refuse(draft: Draft, node: str, reason: str) -> None:
    draft.happened(happenings.Refused(reason))
    told = f"`{node}` was refused: {reason}" if draft.unit.bricks else reason
    # The head only chooses a card, so the nodes after it still need to know.
    draft.tell_agent(told, failure_at="" if node == draft.graph.head else node)
    draft.unit.refusals += 1
    if draft.unit.refusals > ASKED_AGAIN:
        draft.wait("error", f"`{node}` was refused {draft.unit.refusals} times: {reason}", At(node))
    else:
        draft.move(At(node))


# Checks, proofs and debts


def _ask_check(draft: Draft, check: str, repeat: int | None = None) -> Result:
    draft.facts[NeedTree()]  # a result is about one tree, so that is settled first
    return draft.facts[NeedCheck(check, repeat)]


def _run_check(draft: Draft, check: str, node: str, repeat: int | None = None) -> Result:
    result = _ask_check(draft, check, repeat)
    passed = result.outcome == "pass"
    known = name_tests(result.known)
    if result.outcome != ERROR:
        proof = Proof(node, draft.tree, passed, len(result.known), result.still_red, result.weakened, known)
        draft.unit.proofs = draft.unit.proofs | {check: proof}
    ran = happenings.CheckRan(check, result.outcome, known=known)
    if passed and result.still_red:
        ran = ran._replace(still_red=result.unpaid[:MOST_NAMED])
    draft.happened(ran)
    return result


def _proven_red(draft: Draft, brick: Brick) -> bool:
    """Whether any failure that the brick must show is there; it is then a debt. If not, the loop has moved."""
    check = brick.expect_failure
    if check is None or check not in draft.state.checks:
        return True
    result = _run_check(draft, check, brick.name)
    if result.outcome == ERROR:
        draft.wait("error", result.detail, At(brick.name))
        return False
    tests = result.newly_red or _known_failures_named(draft, brick, result)
    objection = _objection(result, tests)
    if objection:
        _refuse(draft, brick.name, f"the check `{check}` {objection}")
        return False
    unit = draft.unit
    others = (debt for debt in unit.debts if debt.check != check)
    unit.debts = (*others, Debt(check, tests, draft.tree, draft.state.iteration))
    unit.proofs = unit.proofs | {check: unit.proofs[check]._replace(passed=False, still_red=True)}
    draft.happened(happenings.ProvenRed(check))
    return True


def _known_failures_named(draft: Draft, brick: Brick, result: Result) -> tuple[str, ...]:
    """A test that already fails is a reproduction if the requirement or the node's own note names it."""
    state = draft.state
    own_notes = (note.text for note in state.notes if (note.source, note.iteration) == (brick.name, state.iteration))
    text = "\n".join((state.requirement, *own_notes))
    return tuple(test for test in result.known if is_named_in(test, text))


def _objection(result: Result, red_tests: tuple[str, ...]) -> str | None:
    """Why a run is no reproduction."""
    if result.trouble:
        return "broke off or ran no test, which reproduces nothing; write a test that runs and fails"
    if result.regressed:
        return f"now fails in {name_tests(result.regressed)}; leave the tests that passed as they were, and add one"
    fails_as_a_whole = result.newly_red is None and result.outcome != "pass"
    if red_tests or fails_as_a_whole:
        return None
    if result.known:
        return "shows no new failure; write a test that fails, or name in your note one that already shows the bug"
    return "shows no new failure; write a test that fails"


def _debts_paid(draft: Draft, node: str) -> bool:
    """Whether all that was proven red is green on this tree. If not, `node` is refused."""
    debts = draft.state.debts + draft.unit.debts
    for check in unique(*(debt.check for debt in debts)):
        proof = draft.unit.proofs.get(check)
        if proof and proof.is_green_on(draft.tree):
            continue
        result = _run_check(draft, check, proof.node if proof else node)
        if result.outcome == ERROR:
            draft.wait("error", result.detail, At(node))
            return False
        if result.still_red:
            draft.happened(happenings.DebtUnpaid(check))
            _refuse(draft, node, f"the loop cannot close while the check `{check}` is still red")
            return False
    return True


def _proofs_hold(draft: Draft, at: Verify) -> bool:
    """Run again what was shown on another tree. Where the result differs, the loop has moved."""
    for check, proof in draft.unit.proofs.items():
        if proof.tree == draft.tree:
            continue
        brick = draft.graph.bricks[proof.node]
        if brick.expect_failure == check and draft.unit.last_mutate == proof.node:
            if not _proven_red(draft, brick):
                return False
        elif proof.passed and brick.check == check and not _still_passes(draft, at, brick, check):
            return False
    return True


def _still_passes(draft: Draft, at: Verify, brick: Brick, check: str) -> bool:
    result = _run_check(draft, check, brick.name, brick.repeat)
    if result.outcome == ERROR:
        draft.wait("error", result.detail, at)
    elif result.outcome != "pass":
        _conclude(draft, At(brick.name), _outcome_for(brick, result))
    return result.outcome == "pass"


def _holds_without_hidden_files(draft: Draft) -> bool:
    """A pass may rest on files that the commit would lack. If there are any, it is shown again without them."""
    unit = draft.unit
    passed = tuple(check for check, proof in unit.proofs.items() if proof.passed)
    # Asked also with no pass, as a later one may rest on them.
    hidden = draft.facts[NeedHiddenFiles()]
    if not (passed and hidden):
        return True
    setbacks = draft.facts[NeedCleanRun(passed)].setbacks
    if not setbacks:
        return True
    check = setbacks[0].check
    brick = draft.graph.bricks[unit.proofs[check].node]
    files = one_line(first_few(hidden))
    draft.tell_agent(f"`{check}` fails without what git ignores ({files}). {INTO_GIT}", failure_at=brick.name)
    _withdraw_passes(draft, setbacks)
    if brick.check == check:
        failure = _outcome_for(brick, Result("fail"))
        if draft.graph.edges[brick.name][failure] != CLOSE:
            _conclude(draft, At(brick.name), failure)
            return False
    # No edge leads from this failure to more work.
    _refuse(draft, brick.name, f"the check `{check}` fails without what git ignores")
    return False


def _withdraw_passes(draft: Draft, setbacks: tuple[Setback, ...]) -> None:
    unit = draft.unit
    for check, _ in setbacks:
        draft.happened(happenings.CheckRan(check, "fail"))
        if check in unit.proofs:
            unit.proofs = unit.proofs | {check: unit.proofs[check]._replace(passed=False, still_red=True)}
        if check == draft.state.main_check and unit.tests == "pass":
            unit.tests = "fail"


def _final_proof(draft: Draft, at: At | Verify) -> str | None:
    """Where a unit on its way to `$close` leads: there, or back to the head. None if the loop now waits."""
    state = draft.state
    tree = draft.tree
    clean_run = draft.facts[NeedCleanRun()]
    if not clean_run.setbacks:
        state.final_proof = clean_run.proof
        draft.happened(happenings.Proven(clean_run.proof))
        return CLOSE
    reason = "the final proof fails: " + "; ".join(setback.detail for setback in clean_run.setbacks)
    draft.happened(happenings.Refused(reason))
    if state.disproven_tree == tree:
        draft.wait("error", f"{reason}. The agent was told, and has changed nothing", at)
        return None
    state.disproven_tree = tree
    _withdraw_passes(draft, clean_run.setbacks)
    return draft.graph.head


# Edges and budgets


def _follow_edge(draft: Draft, node: str, outcome: str) -> None:
    target = draft.graph.edges[node][outcome]
    if target == CLOSE and not _debts_paid(draft, node):
        return
    if target == STOP:
        draft.move(Stopped(f"`{node}` reported `{outcome}`", At(node)))
    elif target == CLOSE and _is_empty(draft):
        _close_empty_unit(draft, At(node))
    elif target in (CLOSE, draft.graph.head):
        _complete_unit(draft, Verify(target))
    else:
        draft.unit.refusals = 0
        _enter(draft, At(target))


def _complete_unit(draft: Draft, at: Verify) -> None:
    if draft.state.past_ceiling:
        _stop_at_ceiling(draft, at)
    else:
        draft.move(at)


def _enter(draft: Draft, at: At) -> None:
    entered = draft.unit.entries.get(at.node, 0)
    if draft.state.past_ceiling and draft.graph.bricks[at.node].mutates:
        _stop_at_ceiling(draft, at)
    elif entered >= draft.graph.budgets()[at.node]:
        _abandon(draft, f"`{at.node}` has used its budget of {entered} entries", at)
    else:
        draft.unit.entries = draft.unit.entries | {at.node: entered + 1}
        draft.unit.look_at = _worth_a_look(draft, draft.graph.bricks[at.node])
        draft.move(at)


def _worth_a_look(draft: Draft, brick: Brick) -> tuple[str, ...]:
    if not brick.reviews or draft.tree == draft.unit.start:
        return ()
    assessment = _assessment(draft)
    # That a file is new, the diff says plainly enough.
    findings = risk.abridge(finding for finding in assessment.findings if finding.rule != "file-added")
    lines = (*map(str, findings), *_replay(draft).remarks, *assessment.remarks)
    return tuple(one_line(line, 600) for line in lines)


def _stop_at_ceiling(draft: Draft, at: At | Verify) -> None:
    draft.move(Stopped(f"the ceiling of {draft.state.ceiling} iterations was reached", at))


def _refill_budgets(draft: Draft, at: At | Verify) -> None:
    draft.unit.refusals = 0
    draft.unit.entries = {at.node: 1} if isinstance(at, At) else {}


def _restart(draft: Draft, at: At | Verify) -> None:
    _refill_budgets(draft, at)
    draft.move(at)


def _abandon(draft: Draft, reason: str, at: At | Verify) -> None:
    """An iteration gets a second attempt, and no third."""
    state = draft.state
    if state.splits:
        draft.move(Stopped(f"{reason}, in the second attempt", at))
    elif state.iteration == 0:
        draft.move(Stopped(reason, at))
    else:
        state.splits += 1
        _drop_unit(draft, reason)
        draft.tell_agent("Propose a smaller card, or take another way.")


# Scoring a unit, and ending it


def _score(draft: Draft, at: Verify) -> None:
    unit = draft.unit
    unit.seen = draft.tree
    closing = at.then == CLOSE
    if _is_empty(draft):
        draft.happened(happenings.NothingChanged())
        if not closing:
            _end_empty_unit(draft, at.then)
        elif _debts_paid(draft, unit.bricks[-1]):
            _close_empty_unit(draft, at)
        return
    holds = _taken_in_holds(draft, at) and _proofs_hold(draft, at) and _holds_without_hidden_files(draft)
    if holds and closing:
        holds = _debts_paid(draft, _last_node(draft))
    if not holds:
        draft.happened(happenings.NotCommitted())
    elif _needs_verdict(draft):
        _hold_diff(draft, at, f"the diff scores {_actual_score(draft)}, which blocks under {draft.state.preset}")
    elif closing:
        _commit_last_unit(draft, at)
    else:
        _commit(draft, at.then)


def _is_empty(draft: Draft) -> bool:
    """A merge gets a commit even so, whose trailers say that it was checked."""
    return draft.tree == draft.unit.start and not draft.unit.taken_in


def _last_node(draft: Draft) -> str:
    return draft.unit.last_mutate or (draft.graph.head, *draft.unit.bricks)[-1]


def _close_empty_unit(draft: Draft, at: At | Verify) -> None:
    if not _old_tests_hold(draft):
        return
    then = _final_proof(draft, at)
    if then is None:
        return
    if then == CLOSE:
        _remark_on_replay(draft, _replay(draft, final=True))
    if then != CLOSE and draft.state.past_ceiling:
        _stop_at_ceiling(draft, At(then))
    else:
        _end_empty_unit(draft, then)
    _tell_if_disproven(draft, then)


def _old_tests_hold(draft: Draft) -> bool:
    """With no diff left to score, what the last replay finds waits by itself."""
    state = draft.state
    replay = _replay(draft, final=True)
    if not replay.findings or draft.unit.approved_tree == draft.tree:
        return True
    findings = draft.facts[NeedAssessment(replay.findings)].findings
    score = risk.highest(findings)
    if not risk.blocks(score, state.preset):
        return True
    _wait_on_findings(draft, Verify(CLOSE), "tests that the loop has edited fail as they were", score, findings)
    return False


def _commit_last_unit(draft: Draft, at: Verify) -> None:
    then = _final_proof(draft, at)
    if then is None:
        draft.happened(happenings.NotCommitted())
        return
    _commit(draft, then)
    _tell_if_disproven(draft, then)


def _tell_if_disproven(draft: Draft, then: str) -> None:
    if then != CLOSE:
        draft.tell_agent("The work is not done: it fails in a clean checkout. Choose a card that mends that.")


def _replay(draft: Draft, final: bool = False) -> Replay:
    is_last = final or draft.state.position == Verify(CLOSE)
    return draft.facts[NeedReplay(_paid_debts(draft), is_last)]


def _paid_debts(draft: Draft) -> tuple[Debt, ...]:
    green = {check for check, proof in draft.unit.proofs.items() if proof.is_green_on(draft.tree)}
    return tuple(debt for debt in draft.state.debts + draft.unit.debts if debt.check in green)


def _remark_on_replay(draft: Draft, replay: Replay) -> None:
    """A preset or a weight may let an old test fail without a verdict, but never without a word."""
    for remark in replay.remarks:
        draft.remark(remark)
    if draft.unit.approved_tree != draft.tree and draft.state.policy.findings.get(risk.OLD_TEST_FAILS) != "off":
        for finding in replay.findings:
            draft.remark(finding.reason)


def _assessment(draft: Draft) -> Assessment:
    weakened = (finding for proof in draft.unit.proofs.values() for finding in proof.weakened)
    replay = _replay(draft)
    return draft.facts[NeedAssessment((*replay.findings, *weakened), replay.outcome == "pass")]


def _actual_score(draft: Draft) -> float:
    return risk.highest(_assessment(draft).findings, floor=draft.state.declared)


def _needs_verdict(draft: Draft) -> bool:
    """Whether something blocks that no person has approved, by a card, by a grant or on this very tree."""
    return bool(grants.ungranted(draft.state, _concerns(draft)))


def _concerns(draft: Draft) -> list[grants.Concern]:
    if draft.unit.approved_tree == draft.tree:
        return []
    return grants.of_unit(draft.state, _assessment(draft).findings)


def _hold_diff(draft: Draft, at: Verify, reason: str) -> None:
    _wait_on_findings(draft, at, reason, _actual_score(draft), _assessment(draft).findings)


def _wait_on_findings(draft: Draft, at: Verify, reason: str, score: float, found: tuple[risk.Finding, ...]) -> None:
    findings = risk.abridge(found)
    draft.happened(happenings.DiffHeld(score, risk.decision(score, draft.state.preset), findings))
    draft.move(Awaiting("actual", reason, draft.tree, at, score=score, findings=findings))


def _commit(draft: Draft, then: str) -> None:
    state = draft.state
    unit = draft.unit
    score = _actual_score(draft)
    granted = grants.used(state, _concerns(draft))
    if granted and not unit.approver:
        unit.approver = f"{state.grants[granted[0]]} (always)"
    replay = _replay(draft)
    _remark_on_replay(draft, replay)
    for remark in _assessment(draft).remarks:
        draft.remark(remark)
    written = trailers.of_unit(state, score, draft.tree, replay.outcome)
    decision = written[trailers.DECISION]
    tests = written[trailers.TESTS]
    if trailers.is_claimed(written, state):
        tests += " (claimed)"
    row = Row(
        iteration=state.iteration,
        intent=draft.intent,
        decision=decision,
        declared=state.declared,
        actual=score,
        tests=tests,
        trees=trailers.trees(unit.start, draft.tree),
        patch=_assessment(draft).patch,
        seal=trailers.seal(written),
        unseen=decision.startswith("blocking") and unit.approved_tree != draft.tree,
        known=written.get(trailers.KNOWN_FAILURES, ""),
        edition=risk.EDITION,
        granted=granted,
        why=_reasons_to_review(state, _assessment(draft).findings),
        red=name_tests([test for debt in unit.debts for test in debt.tests]),
    )
    skip_hooks = unit.unhooked_tree == draft.tree
    if skip_hooks:
        draft.remark("committed without the repository's hooks")
    subject = trailers.subject(state, row.intent)
    draft.effect = Commit(draft.tree, subject, written, skip_hooks, trailers.body(state, row.intent))
    findings = risk.abridge(_assessment(draft).findings)
    draft.happened(happenings.DiffPassed(state.iteration, score, risk.decision(score, state.preset), findings))
    state.idle = 0
    state.history += (row,)
    _end_unit(draft, then)


def _reasons_to_review(state: State, findings: tuple[risk.Finding, ...]) -> tuple[str, ...]:
    scored = [(finding.score, str(finding)) for finding in risk.abridge(findings)]
    for card in (claim.card for claim in state.unit.claims):
        score = card.score(state.policy)
        action = card.riskiest_action(state.policy)
        scored.append((score, f"the card declares `{action}` ({score}) in {first_few(card.write_set)}"))
    scored.sort(key=lambda reason: -reason[0])
    reasons = [one_line(text) for score, text in scored if risk.decision(score, state.preset) != "silent"]
    return tuple(reasons[:MOST_REASONS])


def _fail_commit(draft: Draft, at: Verify, failure: events.FailCommit) -> None:
    reason = COMMIT_FAULTS[failure.fault]
    draft.happened(happenings.NotCommitted())
    draft.happened(happenings.Refused(reason))
    unit = draft.unit
    author = unit.last_mutate
    # A hook that runs the tests refuses a red test however it is written, so that goes to a person at once.
    can_be_mended = failure.fault == "refused" and not failure.for_a_person
    if can_be_mended and author and not draft.graph.bricks[author].expect_failure and not unit.hook_refusals:
        unit.hook_refusals += 1
        draft.tell_agent(f"{reason}. Mend what it reports.", failure_at=author)
        _restart(draft, At(author))
    else:
        draft.wait("error", reason, at)


def _end_empty_unit(draft: Draft, then: str) -> None:
    state = draft.state
    was_idle = draft.unit.last_mutate is not None and state.iteration > 0
    state.idle = state.idle + 1 if was_idle else 0
    if draft.unit.last_mutate:
        _mention_ignored_work(draft)
    # Someone may have committed and then undone it in the worktree only.
    _restore(draft, draft.unit.start, "revert")
    if was_idle or then != CLOSE:
        state.history += (Row(state.iteration, draft.intent, EMPTY),)
    _end_unit(draft, then)
    if state.idle >= MOST_IDLE and isinstance(state.at, At):
        draft.move(Stopped("two iterations in a row changed nothing", state.at))


def _mention_ignored_work(draft: Draft) -> None:
    """With no diff there is no finding to say so."""
    files = one_line(first_few(draft.facts[NeedNamedButHidden()]))
    if files:
        _mention(draft, f"no commit holds {files}, which git ignores. A card must name such a file by its whole path")


def _end_unit(draft: Draft, then: str) -> None:
    state = draft.state
    paid = _paid_debts(draft)
    state.debts = tuple(debt for debt in state.debts + draft.unit.debts if debt not in paid)
    state.unit = Unit(start=draft.tree, seen=draft.tree)
    state.conflicts = ()
    state.splits = 0
    if then == CLOSE:
        draft.move(Done())
    else:
        state.iteration += 1
        _restart(draft, At(then))


# Setting work aside


def _drop_unit(draft: Draft, reason: str) -> None:
    """Set the unit aside and begin it again."""
    state = draft.state
    start = draft.unit.start
    if state.card:
        reason += f" ({state.card.intent})"
    _announce_set_aside(draft, "The work", reason, start)
    _restore(draft, draft.unit.start, "revert")
    _begin_unit_again(draft)
    first = draft.graph.head if state.iteration else draft.graph.start
    _restart(draft, At(first))


def _begin_unit_again(draft: Draft) -> None:
    """A merge that it started from is still to be resolved and checked."""
    unit = draft.unit
    taken_in = unit.taken_in if unit.merged else ""
    draft.state.unit = Unit(start=unit.start, seen=unit.start, merged=unit.merged, taken_in=taken_in)
    _tell_of_conflicts(draft, draft.state.conflicts)


def _restore(draft: Draft, tree: str, commits: Literal["leave", "revert"]) -> None:
    """Bring back a tree in the worktree, and deal with what others have committed during the unit."""
    foreign = draft.facts[NeedForeignCommits()]
    ref = draft.state.aside_ref
    if foreign.hold_a_merge:
        # A revert of a merge would undo that work on its own branch too, once the loop is merged back.
        draft.effect = Restore(tree, ref, "reset", foreign.base)
        return
    draft.effect = Restore(tree, ref, commits)
    if commits == "revert" and foreign.hold_a_secret:
        draft.remark("a reverted commit holds a secret, so this loop no longer pushes")


def _announce_set_aside(draft: Draft, what: str, reason: str, restored: str) -> None:
    if draft.tree != restored:
        _announce_ref(draft, what, reason, happenings.WorkSetAside(draft.state.aside_ref))


def _announce_ref(draft: Draft, what: str, reason: str, saved: happenings.WorkSetAside) -> None:
    draft.happened(saved)
    draft.remark(reason, saved.ref)
    draft.tell_agent(f"{what} was set aside under {saved.ref}: {reason}.")


# Verdicts


def _decide(draft: Draft, wait: Awaiting, decide: Decide) -> None:
    if decide.verdict == "amend" and not decide.note:
        raise LoopError("`amend` needs to say what to change: add --note TEXT.")
    commit_failed = wait.kind == "error" and isinstance(wait.at, Verify)
    if decide.skip_hooks and not (commit_failed and decide.verdict == "ok"):
        raise LoopError("--no-verify goes with `--verdict ok` after a commit has failed. Leave it out here.")
    if decide.always and not (wait.kind in ("declared", "actual") and decide.verdict == "ok"):
        raise LoopError("--always goes with `--verdict ok` on a card or a diff that blocks. Leave it out here.")
    draft.note("person", "person", decide.note)
    _refill_budgets(draft, wait.at)
    answer = VERDICT_TABLE[wait.kind][decide.verdict]
    if answer.holds_for_one_tree and draft.tree != wait.tree:
        _ask_again(draft, wait)
        return
    if decide.always:
        _grant(draft, wait, decide)
    answer.apply(draft, wait, decide)
    dropped = any(isinstance(happening, happenings.UnitDropped) for happening in draft.happenings)
    if isinstance(draft.state.at, At) and not dropped:
        draft.happened(happenings.Resumed())


def _grant(draft: Draft, wait: Awaiting, decide: Decide) -> None:
    state = draft.state
    concerns = grants.ungranted(state, grants.of_unit(state, wait.findings))
    names = unique(*(concern.name for concern in concerns if concern.can_be_granted))
    if concerns and not names:
        raise LoopError(f"`{concerns[0].name}` needs a verdict each time. Leave out --always.")
    for name in names:
        state.grants = state.grants | {name: decide.by}
        draft.remark(f"{decide.by} approved `{name}` for the rest of the loop")


def _ask_again(draft: Draft, wait: Awaiting) -> None:
    draft.happened(happenings.VerdictStale())
    reason = "the files changed while the loop waited, so they need a new verdict"
    if isinstance(wait.at, Verify):
        _hold_diff(draft, wait.at, reason)
    elif wait.kind == "stray":
        _wait_on_stray_change(draft, reason, wait.at, wait.outcome)
    else:
        draft.wait(wait.kind, reason, wait.at, wait.outcome)


def _approve_card(draft: Draft, wait: Awaiting, decide: Decide) -> None:
    draft.unit.approver = decide.by
    draft.unit.approved_tree = decide.diff or draft.unit.approved_tree
    if decide.diff and not decide.names_the_wait:
        draft.remark("its diff was approved with the card, by a verdict that does not show whether it was seen")
    _settle_claim(draft, "approved")
    draft.move(wait.at)


def _amend_card(draft: Draft, wait: Awaiting, decide: Decide) -> None:
    draft.unit.amendments += 1
    _approve_card(draft, wait, decide)


def _approve_diff(draft: Draft, wait: Awaiting, decide: Decide) -> None:
    draft.unit.approver = decide.by
    draft.unit.approved_tree = draft.tree
    draft.move(wait.at)


def _amend_diff(draft: Draft, wait: Awaiting, decide: Decide) -> None:
    draft.unit.amendments += 1
    _rework(draft, wait, decide)


def _reject(draft: Draft, wait: Awaiting, decide: Decide) -> None:
    what = "card" if wait.kind == "declared" else "diff"
    reason = f"a person said no to the {what}"
    draft.tell_agent(f"Do not repeat this, {reason}: {draft.intent}")
    _drop_unit(draft, reason)
    if draft.state.iteration == 0:
        draft.move(Stopped(reason, At(draft.graph.start)))
    else:
        draft.happened(happenings.UnitDropped())


def _pass_gate(draft: Draft, wait: Awaiting, decide: Decide) -> None:
    assert isinstance(wait.at, At) and wait.outcome
    unit = draft.unit
    unit.approver = decide.by
    unit.seen = draft.tree
    unit.gates = unique(*unit.gates, wait.at.node)
    _follow_edge(draft, wait.at.node, wait.outcome)


def _keep_stray_change(draft: Draft, wait: Awaiting, decide: Decide) -> None:
    assert isinstance(wait.at, At)
    draft.unit.seen = draft.tree
    if wait.outcome:
        _conclude(draft, wait.at, wait.outcome)
    else:
        draft.move(wait.at)


def _undo_stray_change(draft: Draft, wait: Awaiting, decide: Decide) -> None:
    _announce_set_aside(draft, "That change", wait.reason, draft.unit.seen)
    _restore(draft, draft.unit.seen, "leave")
    # The node runs again: its outcome may have rested on the change.
    draft.move(wait.at)


def _try_again(draft: Draft, wait: Awaiting, decide: Decide) -> None:
    draft.unit.seen = draft.tree
    if draft.unit.taken_in:  # its check may have failed for something that the person has mended since
        draft.unit.proofs = {check: proof for check, proof in draft.unit.proofs.items() if proof.passed}
    if decide.skip_hooks:
        draft.unit.unhooked_tree = draft.tree
    draft.move(wait.at)


def _rework(draft: Draft, wait: Awaiting, decide: Decide) -> None:
    """Back to the node that waits. A complete unit goes to its first node that changes files and shows no failure."""
    draft.unit.seen = draft.tree
    draft.state.untried = False
    if isinstance(wait.at, At):
        draft.move(wait.at)
        return
    passed = [draft.graph.bricks[node] for node in draft.unit.bricks]
    head = draft.graph.bricks[draft.graph.head]
    first = min(passed, key=lambda brick: (not brick.mutates, brick.expect_failure is not None), default=head)
    _restart(draft, At(first.name))


def _accept_git_change(draft: Draft, wait: Awaiting, decide: Decide) -> None:
    draft.remark(wait.reason)
    # The change may have been noticed while the loop stood at its ceiling.
    only_reads = isinstance(wait.at, At) and not draft.graph.bricks[wait.at.node].mutates
    if draft.state.past_ceiling and not only_reads:
        _stop_at_ceiling(draft, wait.at)
    else:
        draft.move(wait.at)


def _stop_here(draft: Draft, wait: Awaiting, decide: Decide) -> None:
    draft.move(Stopped(f"a person said no: {wait.reason}", wait.at))


class Answer(NamedTuple):
    meaning: str
    apply: Callable[[Draft, Awaiting, Decide], None]
    holds_for_one_tree: bool = False


VERDICT_TABLE: dict[WaitKind, dict[Verdict, Answer]] = {
    "declared": {
        "ok": Answer("let the agent make this change", _approve_card),
        "no": Answer("ask for another card", _reject),
        "amend": Answer("let it, with your note", _amend_card),
    },
    "actual": {
        "ok": Answer("commit", _approve_diff, holds_for_one_tree=True),
        "no": Answer("set the work aside and ask for another card", _reject),
        "amend": Answer("rework it with your note", _amend_diff),
    },
    "gate": {
        "ok": Answer("go on", _pass_gate, holds_for_one_tree=True),
        "no": Answer("stop", _stop_here),
        "amend": Answer("run the node again with your note", _rework),
    },
    "stray": {
        "ok": Answer("keep the change and score it with the unit", _keep_stray_change, holds_for_one_tree=True),
        "no": Answer("set the change aside", _undo_stray_change),
        "amend": Answer("as no, with your note", _undo_stray_change),
    },
    "error": {
        "ok": Answer("try again", _try_again),
        "no": Answer("stop", _stop_here),
        "amend": Answer("run the node again with your note", _rework),
    },
    "git": {
        "ok": Answer("go on with git's hooks and settings as they are now", _accept_git_change),
        "no": Answer("stop", _stop_here),
        "amend": Answer("as ok, with your note", _accept_git_change),
    },
}


def meanings(state: State, wait: Awaiting) -> dict[str, str]:
    """What each verdict would do."""
    answers = VERDICT_TABLE[wait.kind]
    meant: dict[str, str] = {verdict: answer.meaning for verdict, answer in answers.items()}
    if state.iteration == 0 and answers["no"].apply is _reject:
        meant["no"] = "set any work aside and stop"
    if state.untried and wait.kind == "error":
        meant["amend"] = "begin all the same, with your note"
    return meant


# Taking in the base branch, and a person's work


def _reopen(draft: Draft, note: str) -> None:
    state = draft.state
    was_finished = not state.unfinished
    state.unfinished = ""
    if was_finished and not note:
        state.at = Done("done")
        return
    _leave_done(draft)
    state.ceiling = max(state.ceiling, state.iteration - 1 + draft.graph.iteration.max)
    if note:
        state.rounds += (Round(state.iteration, note),)
        draft.note("person", "person", f"The work was reviewed, and is not done until this is dealt with: {note}")
    _begin_unit_again(draft)
    _restart(draft, At(draft.graph.head))


def _leave_done(draft: Draft) -> None:
    state = draft.state
    last = state.history[-1].iteration if state.history else 0
    state.iteration = max(state.iteration, last + 1)
    state.final_proof = None
    state.disproven_tree = ""
    state.idle = 0
    state.splits = 0


def _take_in_base(draft: Draft, merge: events.TakeInBase) -> None:
    state = draft.state
    intent = f"Take in {merge.branch}"
    now = merge.tree if merge.check_out else draft.tree
    if merge.check_out:
        draft.effect = Restore(merge.tree, f"refs/loop-keep/{state.id}/before-merge", "reset", merge.check_out)
    if merge.as_a_unit and state.can_begin_a_unit:
        _begin_with(draft, intent, merge.tree, now)
    else:
        draft.unit.start = merge.tree
        draft.unit.seen = now
        draft.remark(f"other work was merged into the branch, and was not scored ({merge.commit[:8]})")
    draft.unit.merged = merge.commit
    state.merged = merge.commit
    draft.happened(happenings.Merged(merge.commit, merge.conflicts))
    state.conflicts = merge.conflicts
    if merge.conflicts:
        draft.unit.taken_in = intent
        draft.remark(f"the merge of {merge.branch} had conflicts in {one_line(first_few(merge.conflicts, 10), 400)}")
    if merge.conflicts and merge.check_out:
        _tell_of_conflicts(draft, merge.conflicts)
        _restart(draft, At(draft.graph.head))


def _begin_with(draft: Draft, intent: str, start: str, now: str) -> None:
    """A unit that is complete with no agent. It takes nothing from the ceiling."""
    state = draft.state
    then = draft.graph.head
    if isinstance(state.at, Done):
        _leave_done(draft)
        then = CLOSE
    state.ceiling = max(state.ceiling + 1, state.iteration)
    state.unit = Unit(start=start, seen=now, taken_in=intent, by_hand=now)
    _restart(draft, Verify(then))


def _tell_of_conflicts(draft: Draft, files: tuple[str, ...]) -> None:
    if files:
        draft.tell_agent(
            f"The base branch was merged in, with conflicts in: {', '.join(files)}. Before all else, choose a card "
            "that names and resolves them. Keep what both sides meant, and leave no conflict marker."
        )


def _taken_in_holds(draft: Draft, at: Verify) -> bool:
    """Whether it is free of conflicts, and has been checked. If not, the loop has moved."""
    state = draft.state
    unit = draft.unit
    marked = draft.facts[NeedConflictMarkers()] if state.conflicts else ()
    if marked:
        _refuse(draft, unit.last_mutate or draft.graph.head, f"conflict markers remain in {first_few(marked)}")
        return False
    check = state.main_check
    if not unit.taken_in or not check or (check in unit.proofs and unit.proofs[check].tree == draft.tree):
        return True
    is_the_test_node = "test" in draft.graph.bricks and draft.graph.bricks["test"].check == check
    result = _run_check(draft, check, "test" if is_the_test_node else draft.graph.head)
    if result.outcome == ERROR:
        draft.wait("error", result.detail, at)
        return False
    if is_the_test_node:
        unit.tests = result.outcome
    unit.seen = draft.tree
    if result.outcome != "pass":
        cause = one_line(result.detail or "it fails")
        reason = f'`{check}` does not pass after the step "{unit.taken_in}": {cause}. Choose a card that mends that'
        _refuse(draft, draft.graph.head, reason)
    return result.outcome == "pass"


# Steering


def _resume(draft: Draft, stopped: Stopped) -> None:
    state = draft.state
    if state.past_ceiling and stopped.resume != At(draft.graph.head):
        raise LoopError(f"All {state.ceiling} iterations are used. Add some: `loop resume --extend N`.")
    state.splits = 0
    state.idle = 0
    draft.unit.hook_refusals = 0
    if isinstance(stopped.resume, Awaiting):
        draft.move(stopped.resume)
    else:
        # What a person mended during the stop is scored with the unit.
        draft.unit.seen = draft.tree
        _restart(draft, stopped.resume)


def _equip(draft: Draft, equip: events.Equip) -> None:
    state = draft.state
    known = draft.graph.checks()
    for check in equip.checks:
        if check not in known:
            raise LoopError(f"This loop has no check `{check}`; {did_you_mean(check, known)}")
    state.checks = tuple(check for check in known if check in state.checks + equip.checks)
    state.ceiling += equip.iterations


def _retune(draft: Draft, retune: events.Retune) -> None:
    state = draft.state
    preset = retune.preset
    contracts = retune.contracts
    if retune.tighten_only:
        preset = risk.stricter(state.preset, preset)
        contracts = unique(*state.contracts, *contracts)
    for change in risk.loosening(state.preset, preset, state.contracts, contracts):
        draft.remark(change)
    state.preset = preset
    state.contracts = contracts


def _move_base(draft: Draft, tree: str, remark: str) -> None:
    draft.state.unit = Unit(start=tree, seen=tree, entries=draft.unit.entries)
    if remark:
        draft.remark(remark)


def _rewind(draft: Draft, iteration: int) -> None:
    state = draft.state
    if not state.history or not 0 <= iteration <= state.history[-1].iteration:
        raise LoopError(f"Iteration {iteration} is not finished. `loop log` lists those that are.")
    landmark = draft.facts[NeedLandmark(iteration)]
    ref = state.aside_ref
    draft.effect = Restore(landmark.tree, ref, "reset", landmark.commit)
    if not landmark.is_tip or draft.tree != landmark.tree:
        draft.happened(happenings.WorkSetAside(ref))
        draft.remark(f"rewound to iteration {iteration}", ref)
    state.iteration = iteration + 1
    state.splits = 0
    state.idle = 0
    state.debts = landmark.debts
    state.merged = landmark.merged
    state.final_proof = None
    state.conflicts = ()
    state.rounds = tuple(opened for opened in state.rounds if opened.iteration <= iteration + 1)
    state.history = tuple(row for row in state.history if row.iteration <= iteration)
    state.notes = tuple(note for note in state.notes if note.iteration <= iteration or note.kind == "person")
    state.unit = Unit(start=landmark.tree, seen=landmark.tree)
    _restart(draft, At(draft.graph.head))


def _close(draft: Draft, skip_hooks: bool) -> None:
    state = draft.state
    if not isinstance(state.at, Done | Stopped):
        raise LoopError(f"{standing(state).where}. To end it anyway, `loop stop` first.")
    if state.status != "closed":
        _mark_closed(draft)
        draft.effect = RemoveLoopFile(skip_hooks)


def _mark_closed(draft: Draft) -> None:
    state = draft.state
    if state.status != "closed":
        state.unfinished = state.at.reason if isinstance(state.at, Stopped) else ""
    state.at = Done("closed")
