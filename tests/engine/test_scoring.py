"""From a complete unit to its commit, and to the end of the loop."""

import pytest

from geneseed_loop.engine import machine, risk, trailers
from geneseed_loop.engine.effects import Commit, Restore
from geneseed_loop.engine.events import FailCommit, Report, Score
from geneseed_loop.engine.facts import (
    Assessment,
    CleanRun,
    NeedAssessment,
    NeedCheck,
    NeedCleanRun,
    NeedHiddenFiles,
    Result,
    Setback,
)
from geneseed_loop.engine.graph import CLOSE
from geneseed_loop.engine.happenings import (
    CheckRan,
    Concluded,
    DebtUnpaid,
    DiffHeld,
    DiffPassed,
    NotCommitted,
    NothingChanged,
    Proven,
    Refused,
)
from geneseed_loop.engine.risk import Finding
from geneseed_loop.engine.state import At, Awaiting, Claim, Debt, Done, FinalProof, Proof, Remark, Row, Stopped, Verify
from tests.engine.support import (
    ASIDE,
    BROKEN,
    CARD,
    FINAL,
    GREEN,
    RED,
    RISKY,
    fresh,
    loop,
    send,
    told,
    with_brick,
    with_edges,
    worked,
)

ONWARD = Verify("identify")
CLOSING = Verify(CLOSE)
TEST = NeedCheck("test")
DELETION = Finding("deletion", "a file is gone", ("a",), score=0.8)
OWED = (Debt("test"),)
OLDER = Row(0, "older", "soft")


def found(*findings):
    return {NeedAssessment(): Assessment(findings)}


def test_a_unit_is_committed_with_its_trailers_and_the_next_begins():
    before = loop(ONWARD, worked(), idle=1, splits=1, history=(OLDER,))
    state, effect, happened = send(before, Score())
    written = {
        "Loop-Iteration": "1",
        "Loop-Bricks": "identify,apply,test",
        "Loop-Risk-Declared": "0.4",
        "Loop-Risk-Actual": "0.4",
        "Loop-Threshold": "balanced 0.2/0.6",
        "Loop-Decision": "soft",
        "Loop-Tests": "pass",
        "Loop-Verified": "test",
    }
    body = "Asked:\n> Mend the bug."
    assert effect == Commit("work", "loop(task): iteration 1 — mend it", written, skip_hooks=False, body=body)
    assert happened == (DiffPassed(1, 0.4, "soft"),)
    row = Row(
        1, "mend it", "soft", 0.4, 0.4, "pass", "start..work", "patch", trailers.seal(written), edition=risk.EDITION
    )
    assert state.history == (OLDER, row._replace(why=("the card declares `logic` (0.4) in src",)))
    assert (state.at, state.iteration, state.idle, state.splits) == (At("identify"), 2, 0, 0)
    assert vars(state.unit) == vars(fresh(start="work", seen="work", entries={"identify": 1}))
    assert state.remarks == ()


def test_the_agents_word_is_marked_as_claimed():
    state, effect, _ = send(loop(ONWARD, worked(proofs={}), checks=()), Score())
    assert "Loop-Verified" not in effect.trailers
    assert state.history[0].tests == "pass (claimed)"


def test_known_failures_are_kept_in_the_history():
    unit = worked(proofs={"test": Proof("test", "work", True, 1, known="a::x")})
    row = send(loop(ONWARD, unit), Score()).state.history[0]
    assert (row.tests, row.known) == ("pass (1 known failure)", "a::x")


@pytest.mark.parametrize(("let_past", "skipped"), [("work", True), ("older", False)])
def test_hooks_are_skipped_for_one_tree(let_past, skipped):
    state, effect, _ = send(loop(ONWARD, worked(unhooked_tree=let_past)), Score())
    assert effect.skip_hooks == skipped
    assert (Remark(1, "committed without the repository's hooks") in state.remarks) == skipped


@pytest.mark.parametrize(
    ("unit", "findings"),
    [
        (worked(), (DELETION,)),
        (worked(approved_tree="older"), (DELETION,)),
        (worked(claims=(Claim(RISKY, None, "approved"),)), (DELETION,)),
        (worked(claims=(Claim(RISKY, None), Claim(CARD, None, "scored"))), ()),
    ],
)
def test_what_blocks_and_is_not_approved_waits(unit, findings):
    state, effect, happened = send(loop(ONWARD, unit), Score(), found(*findings))
    reason = "the diff scores 0.8, which blocks under balanced"
    assert state.at == Awaiting("actual", reason, "work", ONWARD, score=0.8, findings=findings)
    assert happened == (DiffHeld(0.8, "blocking", findings),)
    assert effect is None


@pytest.mark.parametrize(
    ("unit", "finding", "unseen"),
    [
        (worked(approved_tree="work"), DELETION, False),
        (worked(claims=(Claim(RISKY, None, "approved"),)), DELETION._replace(covered=True), True),
    ],
)
def test_what_is_approved_is_committed_and_marked_if_only_its_card_was_seen(unit, finding, unseen):
    row = send(loop(ONWARD, unit), Score(), found(finding)).state.history[0]
    assert (row.decision, row.actual, row.unseen) == ("blocking", 0.8, unseen)


def test_tests_that_a_check_found_weakened_are_scored():
    unit = worked(proofs={"test": Proof("test", "work", True, weakened=(DELETION,))})
    state = send(loop(ONWARD, unit), Score(), {NeedAssessment((DELETION,)): Assessment((DELETION,))}).state
    assert state.at.findings == (DELETION,)


# Proofs of another tree


def changed_after_the_tests(result):
    proofs = {"lint": Proof("review", "newer", True), "test": Proof("test", "work", True)}
    state = loop(ONWARD, worked(proofs=proofs), graph=with_brick("test", repeat=3))
    return send(state, Score(), {NeedCheck("test", 3): result}, tree="newer")


def test_a_pass_on_another_tree_is_shown_again():
    _, effect, happened = changed_after_the_tests(GREEN)
    assert happened == (CheckRan("test", "pass"), DiffPassed(1, 0.4, "soft"))
    assert effect.trailers["Loop-Verified"] == "lint,test"


@pytest.mark.parametrize(
    ("result", "at"), [(RED, At("apply")), (BROKEN, Awaiting("error", "no such command", "newer", ONWARD))]
)
def test_a_pass_that_no_longer_holds_is_not_committed(result, at):
    state, effect, happened = changed_after_the_tests(result)
    assert state.at == at
    assert state.unit.seen == "newer"
    assert state.unit.proofs["test"].node == "test"
    assert happened[-1] == NotCommitted()
    assert effect is None


@pytest.mark.parametrize(
    "proof", [Proof("test", "older", False), Proof("identify", "older", True), Proof("reproduce", "older", False)]
)
def test_a_proof_that_is_not_run_again_verifies_nothing(proof):
    effect = send(loop(ONWARD, worked(proofs={"test": proof})), Score()).effect
    assert "Loop-Verified" not in effect.trailers


def test_a_changed_reproduction_is_proven_again():
    proof = Proof("reproduce", "older", False, still_red=True)
    before = loop(ONWARD, worked(proofs={"test": proof}, debts=OWED, last_mutate="reproduce"))
    refused = send(before, Score(), {TEST: GREEN})
    assert refused.effect is None
    assert refused.state.at == At("reproduce")
    state, effect, _ = send(before, Score(), {TEST: RED})
    assert effect.trailers["Loop-Reproduced"] == "test"
    assert "Loop-Verified" not in effect.trailers
    assert state.debts == (Debt("test", (), "work", 1),)


def test_a_reproduction_that_is_refused_at_each_score_is_not_asked_for_ever():
    state = loop(At("reproduce"), worked(proofs={}), graph=with_edges("reproduce", {"fail": "identify"}))
    state = send(state, Report("pass"), {TEST: GREEN}).state
    for attempt in range(state.graph.most_calls()):
        if state.at == At("reproduce"):
            state = send(state, Report("fail"), tree=f"attempt {attempt}").state
            state = send(state, Score(), {TEST: GREEN}).state
    assert state.at != At("reproduce")


# Hidden files


def with_hidden_files(*setbacks):
    proofs = {
        "lint": Proof("review", "work", True),
        "types": Proof("review", "work", False),
        "test": Proof("test", "work", True),
    }
    answers = {NeedHiddenFiles(): (".env", "x"), NeedCleanRun(("lint", "test")): CleanRun(FINAL, setbacks)}
    return send(loop(ONWARD, worked(proofs=proofs), graph=with_brick("review", check="lint")), Score(), answers)


def test_a_pass_that_holds_without_hidden_files_is_committed():
    assert with_hidden_files().effect.trailers["Loop-Verified"] == "lint,test"


@pytest.mark.parametrize(("check", "node", "tests"), [("test", "test", "fail"), ("lint", "review", "pass")])
def test_a_pass_that_rests_on_hidden_files_is_a_failure(check, node, tests):
    state, _, happened = with_hidden_files(Setback(check, "it fails"))
    assert happened == (CheckRan(check, "fail"), Concluded(node, "fail", "work"), NotCommitted())
    assert state.at == At("apply")
    assert state.unit.proofs[check] == Proof(node, "work", False, still_red=True)
    assert state.unit.tests == tests
    advice = f"`{check}` fails without what git ignores (.env, x). {machine.INTO_GIT}"
    assert told(state) == [advice]


GREEN_BY_HIDDEN_FILES = {
    TEST: GREEN,
    NeedHiddenFiles(): (".env",),
    NeedCleanRun(("test",)): CleanRun(FINAL, (Setback("test", "it fails"),)),
}


def test_a_debt_that_is_paid_only_with_hidden_files_does_not_close_the_loop():
    mended_by_hand = loop(At("identify"), fresh(seen="work"), debts=OWED)
    closing = send(mended_by_hand, Report("done"), {TEST: GREEN}).state
    state, effect, _ = send(closing, Score(), GREEN_BY_HIDDEN_FILES)
    assert state.status != "done"
    assert effect is None


def test_a_failure_by_hidden_files_that_leads_to_close_is_not_scored_for_ever():
    state = loop(CLOSING, worked(), debts=OWED, graph=with_edges("test", {"fail": CLOSE}))
    for _ in range(state.graph.most_calls()):
        if state.at == CLOSING:
            state = send(state, Score(), GREEN_BY_HIDDEN_FILES).state
    assert state.at != CLOSING


# Debts


@pytest.mark.parametrize(
    ("proof", "left"),
    [
        (Proof("test", "work", True), ()),
        (Proof("test", "work", True, still_red=True), OWED),
        (Proof("identify", "older", True), OWED),
    ],
)
def test_a_debt_is_paid_by_a_commit_on_which_it_is_green(proof, left):
    assert send(loop(ONWARD, worked(proofs={"test": proof}), debts=OWED), Score()).state.debts == left


WAYS_TO_CLOSE = [
    (loop(At("identify"), debts=OWED), Report("done"), "identify"),
    (loop(At("identify"), worked(proofs={}, debts=OWED)), Report("done"), "identify"),
    (loop(CLOSING, worked(proofs={}), debts=OWED), Score(), "apply"),
    (loop(CLOSING, worked(proofs={}, last_mutate=None), debts=OWED), Score(), "test"),
    (loop(CLOSING, worked(proofs={}, seen="start"), debts=OWED), Score(), "test"),
]


@pytest.mark.parametrize(("before", "event", "node"), WAYS_TO_CLOSE)
def test_the_loop_cannot_close_while_a_debt_is_red(before, event, node):
    state, effect, happened = send(before, event, {TEST: Result("pass", still_red=True)})
    assert state.at == At(node)
    assert effect is None
    assert state.unit.proofs["test"].node == node
    assert DebtUnpaid("test") in happened
    assert Refused("the loop cannot close while the check `test` is still red") in happened


@pytest.mark.parametrize(("before", "event", "node"), WAYS_TO_CLOSE)
def test_a_debt_whose_check_cannot_start_waits(before, event, node):
    state = send(before, event, {TEST: BROKEN}).state
    assert state.at == Awaiting("error", "no such command", before.unit.seen, At(node))


def test_at_the_close_only_debts_not_shown_green_on_this_tree_are_run():
    proofs = {"test": Proof("test", "work", True), "lint": Proof("review", "older", True)}
    before = loop(CLOSING, worked(proofs=proofs), debts=(Debt("test"), Debt("lint")))
    assert send(before, Score(), {NeedCheck("lint"): RED}).state.unit.proofs["lint"].node == "review"
    state = send(before, Score(), {NeedCheck("lint"): GREEN}).state
    assert state.at == Done()
    assert state.debts == ()


# The final proof

DISPROVEN = {NeedCleanRun(): CleanRun(FinalProof(), (Setback("test", "a fails"), Setback("lint", "b fails")))}
REASON = "the final proof fails: a fails; b fails"
NOT_DONE = "The work is not done: it fails in a clean checkout. Choose a card that mends that."
ENDINGS = [
    (loop(At("identify")), Report("done")),
    (loop(CLOSING, fresh(bricks=("identify",))), Score()),
    (loop(CLOSING, worked()), Score()),
]


@pytest.mark.parametrize(("before", "event"), ENDINGS)
def test_done_comes_through_the_final_proof(before, event):
    state, _, happened = send(before, event)
    assert (state.at, state.iteration) == (Done(), 1)
    assert state.final_proof == FINAL
    assert Proven(FINAL) in happened
    assert told(state) == []


@pytest.mark.parametrize(("before", "event"), ENDINGS)
def test_a_failed_final_proof_goes_back_to_the_head(before, event):
    state, _, happened = send(before, event, DISPROVEN)
    assert (state.at, state.iteration) == (At("identify"), 2)
    assert state.final_proof is None
    assert state.disproven_tree == before.unit.seen
    assert len(state.history) == 1
    assert Refused(REASON) in happened
    assert told(state) == [NOT_DONE]


@pytest.mark.parametrize(("before", "event"), ENDINGS)
def test_a_tree_that_fails_the_final_proof_twice_waits(before, event):
    tree = before.unit.seen
    state, effect, happened = send(loop(before.at, before.unit, disproven_tree=tree), event, DISPROVEN)
    assert state.at == Awaiting("error", f"{REASON}. The agent was told, and has changed nothing", tree, before.at)
    assert effect is None
    assert (NotCommitted() in happened) == (tree == "work")


def test_a_commit_that_fails_the_final_proof_is_not_verified():
    effect = send(loop(CLOSING, worked()), Score(), DISPROVEN).effect
    assert effect.trailers["Loop-Tests"] == "fail"
    assert "Loop-Verified" not in effect.trailers


def test_past_the_ceiling_the_loop_may_close_but_not_try_again():
    before = loop(At("identify"), iteration=4)
    assert send(before, Report("done")).state.at == Done()
    state = send(before, Report("done"), DISPROVEN).state
    assert state.at == Stopped("the ceiling of 3 iterations was reached", At("identify"))


# Units that change nothing


def test_an_empty_unit_makes_no_commit_but_counts():
    before = loop(ONWARD, fresh(bricks=("identify", "test")), idle=1, history=(OLDER,))
    state, effect, happened = send(before, Score())
    assert effect == Restore("start", ASIDE, "revert")
    assert happened == (NothingChanged(),)
    assert state.history == (OLDER, Row(1, "identify, test", "no changes"))
    assert (state.at, state.iteration, state.idle) == (At("identify"), 2, 0)


@pytest.mark.parametrize(
    ("at", "iteration", "idle", "after"),
    [
        (ONWARD, 1, 0, At("identify")),
        (ONWARD, 0, 1, At("identify")),
        (ONWARD, 1, 1, Stopped("two iterations in a row changed nothing", At("identify"))),
        (CLOSING, 1, 1, Done()),
    ],
)
def test_the_second_idle_iteration_stops_the_loop(at, iteration, idle, after):
    state = send(loop(at, worked(), iteration=iteration, idle=idle), Score(), tree="start").state
    assert state.at == after
    assert state.history == (Row(iteration, "mend it", "no changes"),)


def test_saying_done_is_no_iteration():
    assert send(loop(At("identify")), Report("done")).state.history == ()


# Commits that fail

HOOK = "the pre-commit hook refused the commit"


def test_a_hooks_first_refusal_goes_to_the_author():
    state, _, happened = send(loop(ONWARD, worked(entries={"apply": 3})), FailCommit("refused"))
    assert happened == (NotCommitted(), Refused(HOOK))
    assert state.at == At("apply")
    assert (state.unit.entries, state.unit.hook_refusals) == ({"apply": 1}, 1)
    assert told(state) == [f"{HOOK}. Mend what it reports."]


@pytest.mark.parametrize(
    ("unit", "fault", "reason"),
    [
        (worked(hook_refusals=1), "refused", HOOK),
        (worked(last_mutate="reproduce"), "refused", HOOK),
        (worked(last_mutate=None), "refused", HOOK),
        (worked(), "failed", "git could not commit; check the message, identity and signing"),
        (worked(), "altered", "a hook or `prepare` changes the commit's files or trailers, every time"),
    ],
)
def test_any_other_failed_commit_waits(unit, fault, reason):
    assert send(loop(ONWARD, unit), FailCommit(fault)).state.at == Awaiting("error", reason, "work", ONWARD)
