"""Cards, reports, reproductions and budgets: all that happens while a node is handed out."""

import pytest

from geneseed_loop.engine.card import CARD_FLAGS
from geneseed_loop.engine.effects import Restore
from geneseed_loop.engine.events import Declare, Report, Stall
from geneseed_loop.engine.facts import (
    ForeignCommits,
    NeedChangedFiles,
    NeedCheck,
    NeedForeignCommits,
    NeedTreeAsLeft,
    Result,
)
from geneseed_loop.engine.graph import CLOSE
from geneseed_loop.engine.happenings import CardScored, CheckRan, Concluded, ProvenRed, Refused, WorkSetAside
from geneseed_loop.engine.risk import Finding
from geneseed_loop.engine.state import At, Awaiting, Claim, Debt, Note, Proof, Remark, Stopped, Verify
from tests.engine.support import (
    ASIDE,
    BROKEN,
    CARD,
    GREEN,
    RED,
    RISKY,
    fresh,
    loop,
    refusal,
    send,
    told,
    with_brick,
    with_edges,
    worked,
)

TEST = NeedCheck("test")

# Cards


def test_a_mild_card_is_scored_and_the_node_stays():
    state, _, happened = send(loop(At("apply")), Declare(CARD))
    assert happened == (CardScored(0.4, "balanced", "soft"),)
    assert state.at == At("apply")
    assert state.unit.claims == (Claim(CARD, None, "scored"),)


def test_a_blocking_card_waits():
    state = send(loop(At("apply")), Declare(RISKY)).state
    reason = "the card declares `api`, which scores 0.8 and blocks under balanced"
    assert state.at == Awaiting("declared", reason, "start", At("apply"), score=0.8)


@pytest.mark.parametrize("card", [None, RISKY])
def test_an_approved_card_is_not_asked_about_again(card):
    claims = (Claim(CARD, None, "scored"), Claim(CARD, None), Claim(RISKY, None, "approved"))
    state = send(loop(At("apply"), fresh(claims=claims)), Declare(card)).state
    assert state.at == At("apply")
    assert state.unit.claims == claims


@pytest.mark.parametrize(
    ("unit", "tree", "met"), [(worked(), "work", "work"), (worked(), "start", None), (fresh(), "work", None)]
)
def test_a_later_card_does_not_cover_earlier_changes(unit, tree, met):
    later = CARD._replace(intent="and more")
    state = send(loop(At("apply"), unit), Declare(later), tree=tree).state
    assert state.unit.claims == (*unit.claims, Claim(later, met, "scored"))


def test_the_heads_card_is_scored_before_the_work():
    state = send(loop(At("identify")), Report("more", card=CARD)).state
    assert state.unit.claims == (Claim(CARD, None, "new"),)
    message = refusal(send, state, Report("pass"))
    assert message == "`apply` changes files, so its card is scored first. Run `loop score --declared`."


@pytest.mark.parametrize(
    ("event", "message"),
    [
        (Declare(), f"This unit has no card yet. Declare one: `loop score --declared {CARD_FLAGS}`."),
        (
            Report("pass"),
            f"`apply` changes files, so its card is scored first. Run `loop score --declared` {CARD_FLAGS}.",
        ),
        (Report("pas"), "`apply` has no outcome `pas`; did you mean `pass`?"),
    ],
)
def test_refusals_at_a_node(event, message):
    assert refusal(send, loop(At("apply")), event) == message


# Outcomes


def test_work_is_accounted_for_and_the_edge_is_followed():
    before = loop(At("apply"), worked(bricks=("identify",), last_mutate=None, refusals=1, tests="n/a"))
    state, _, happened = send(before, Report("pass"), tree="newer")
    assert happened == (Concluded("apply", "pass", "newer"),)
    assert state.at == At("test")
    assert state.step == "2-test"
    assert state.unit.bricks == ("identify", "apply")
    assert (state.unit.seen, state.unit.last_mutate, state.unit.tests) == ("newer", "apply", "n/a")
    assert state.unit.refusals == 0


@pytest.mark.parametrize(
    ("iteration", "outcome", "kind", "failure_at"),
    [(0, "fail", "plan", ""), (0, "error", "finding", "review"), (1, "fail", "finding", "review")],
)
def test_a_note_before_the_first_iteration_is_the_plan(iteration, outcome, kind, failure_at):
    state = send(loop(At("review"), iteration=iteration), Report(outcome, "words")).state
    assert state.notes == (Note(iteration, "review", kind, "words", failure_at),)


@pytest.mark.parametrize("claimed", [None, "pass", "fail", "error"])
@pytest.mark.parametrize(("result", "node"), [(GREEN, "review"), (RED, "apply")])
def test_the_check_decides_whatever_the_agent_says(claimed, result, node):
    state, _, happened = send(loop(At("test"), worked(proofs={}, tests="n/a")), Report(claimed), {TEST: result})
    assert happened == (CheckRan("test", result.outcome), Concluded("test", result.outcome, "work"))
    assert state.at == At(node)
    assert state.unit.tests == result.outcome
    assert state.unit.proofs == {"test": Proof("test", "work", result == GREEN, still_red=result == RED)}


def test_with_no_command_the_agents_word_stands_and_proves_nothing():
    state = send(loop(At("test"), checks=()), Report("pass")).state
    assert state.at == At("review")
    assert state.unit.proofs == {}


@pytest.mark.parametrize(
    ("outcomes", "result", "word"),
    [
        (("stable", "flaky"), "pass", "stable"),
        (("stable", "flaky"), "fail", "flaky"),
        (("flaky", "stable", "broken"), "fail", "broken"),
        (("flaky", "stable", "broken"), "flaky", "flaky"),
        (("pass", "fail"), "flaky", "fail"),
    ],
)
def test_a_result_is_put_in_the_bricks_words(outcomes, result, word):
    graph = with_edges("test", dict.fromkeys(outcomes, "review"), with_brick("test", outcomes=outcomes, repeat=5))
    state = send(loop(At("test"), graph=graph), Report(None), {NeedCheck("test", 5): Result(result)}).state
    assert state.unit.tests == word


def test_a_pass_names_the_failures_that_it_excuses():
    weakened = (Finding("test-weakened", "gone", ()),)
    result = Result("pass", still_red=True, known=("a::x", "a::y"), unpaid=("a::y",), weakened=weakened)
    state, _, happened = send(loop(At("test")), Report(None), {TEST: result})
    assert happened[0] == CheckRan("test", "pass", still_red=("a::y",), known="a::x, a::y")
    assert state.unit.proofs["test"] == Proof("test", "start", True, 2, True, weakened, "a::x, a::y")


@pytest.mark.parametrize(
    ("node", "report", "cause"),
    [
        ("test", Report(None), "no such command"),
        ("apply", Report("error", "two\nlines"), "two lines"),
        ("apply", Report("error"), "no reason was given"),
        ("apply", Report("error", "x" * 700), "x" * 599 + "…"),
    ],
    ids=range(4),
)
def test_an_error_waits(node, report, cause):
    state = send(loop(At(node), graph=with_brick("apply", check="test")), report, {TEST: BROKEN}).state
    assert state.at == Awaiting("error", f"`{node}` cannot go on: {cause}", "start", At(node))
    assert state.unit.proofs == {}


def test_an_error_with_an_edge_follows_it():
    state = loop(At("test"), graph=with_edges("test", {"error": "review"}))
    assert send(state, Report(None), {TEST: BROKEN}).state.at == At("review")


def test_a_gate_waits_on_its_outcome_only():
    state = loop(At("review"), graph=with_brick("review", gate_on=("pass",)))
    reason = "`review` reported `pass`, which a person confirms"
    assert send(state, Report("pass")).state.at == Awaiting("gate", reason, "start", At("review"), "pass")
    assert send(state, Report("fail")).state.at == At("apply")


def test_an_edge_to_stop_stops():
    state = send(loop(At("reproduce"), worked()), Report("fail")).state
    assert state.at == Stopped("`reproduce` reported `fail`", At("reproduce"))


@pytest.mark.parametrize(
    ("node", "expects", "outcome", "kept"),
    [
        ("review", None, "pass", "pass"),
        ("review", None, "error", None),
        ("review", "test", "pass", None),
        ("test", None, "pass", None),
    ],
)
def test_a_stray_change_waits_and_keeps_no_unproven_outcome(node, expects, outcome, kept):
    before = loop(At(node), graph=with_brick(node, expect_failure=expects))
    state = send(before, Report(outcome), {NeedChangedFiles("start"): ("a", "b")}, tree="stray").state
    reason = f"files changed during `{node}`, which only reads: a, b"
    assert state.at == Awaiting("stray", reason, "stray", At(node), kept)
    assert state.unit.seen == "start"


def test_what_a_check_writes_is_no_stray_change():
    state = send(loop(At("test")), Report(None), {NeedTreeAsLeft(): "start", TEST: GREEN}, tree="formatted").state
    assert state.at == At("review")
    assert state.unit.seen == "formatted"


# Reproductions


def reproduce(result, note="", unit=None, **changes):
    state = loop(At("reproduce"), unit or worked(proofs={}), iteration=0, **changes)
    return send(state, Report("pass", note), {TEST: result})


@pytest.mark.parametrize(("result", "tests"), [(RED, ()), (Result("fail", newly_red=("a::x",)), ("a::x",))])
def test_a_failure_becomes_a_debt(result, tests):
    state, _, happened = reproduce(result, unit=worked(debts=(Debt("test", ("a::old",)), Debt("lint"))))
    assert state.at == Verify("identify")
    assert state.unit.debts == (Debt("lint"), Debt("test", tests, "work", 0))
    assert ProvenRed("test") in happened


@pytest.mark.parametrize(("note", "requirement"), [("see shows_it", "Mend it."), ("see it", "shows_it")])
def test_a_known_failure_that_is_named_is_a_reproduction_and_no_pass(note, requirement):
    result = Result("pass", known=("a::other", "a::shows_it"), newly_red=())
    notes = (Note(0, "review", "finding", "other"),)
    state = reproduce(result, note, requirement=requirement, notes=notes).state
    assert state.unit.debts == (Debt("test", ("a::shows_it",), "work", 0),)
    assert state.unit.proofs["test"] == Proof("reproduce", "work", False, 2, True, known="a::other, a::shows_it")


@pytest.mark.parametrize(
    ("result", "objection"),
    [
        (GREEN, "shows no new failure; write a test that fails"),
        (Result("fail", newly_red=()), "shows no new failure; write a test that fails"),
        (
            Result("pass", known=("a::x",), newly_red=()),
            "shows no new failure; write a test that fails, or name in your note one that already shows the bug",
        ),
        (
            Result("fail", trouble="crashed"),
            "broke off or ran no test, which reproduces nothing; write a test that runs and fails",
        ),
        (
            Result("fail", newly_red=("a::x",), regressed=("a::y",)),
            "now fails in a::y; leave the tests that passed as they were, and add one",
        ),
    ],
)
def test_what_is_no_reproduction_is_refused(result, objection):
    state, _, happened = reproduce(result)
    assert happened[-1] == Refused(f"the check `test` {objection}")
    assert told(state) == [f"`reproduce` was refused: the check `test` {objection}"]
    assert state.at == At("reproduce")
    assert state.unit.debts == ()


def test_the_third_refusal_waits():
    assert reproduce(GREEN, unit=worked(refusals=1)).state.at == At("reproduce")
    reason = "`reproduce` was refused 3 times: the check `test` shows no new failure; write a test that fails"
    assert reproduce(GREEN, unit=worked(refusals=2)).state.at == Awaiting("error", reason, "work", At("reproduce"))


def test_a_reproduction_whose_check_cannot_start_waits():
    assert reproduce(BROKEN).state.at == Awaiting("error", "no such command", "work", At("reproduce"))


def test_a_reproduction_with_no_command_is_taken_on_trust_and_owes_nothing():
    state = reproduce(GREEN, checks=()).state
    assert state.at == Verify("identify")
    assert state.unit.debts == ()


# Budgets and the ceiling


def back_to_apply(entered, answers=None, **changes):
    state = loop(At("review"), worked(entries={"apply": entered, "test": 2}), **changes)
    return send(state, Report("fail"), answers)


def test_a_node_is_entered_once_more_than_its_rings_max():
    state = back_to_apply(2).state
    assert state.at == At("apply")
    assert state.unit.entries == {"apply": 3, "test": 2}
    assert send(loop(At("identify")), Report("more")).state.unit.entries == {"apply": 1}


def test_a_spent_budget_sets_the_attempt_aside():
    state, effect, happened = back_to_apply(3)
    reason = "`apply` has used its budget of 3 entries (mend it)"
    assert effect == Restore("start", ASIDE, "revert")
    assert happened[-1] == WorkSetAside(ASIDE)
    assert (state.at, state.iteration, state.splits) == (At("identify"), 1, 1)
    assert vars(state.unit) == vars(fresh(entries={"identify": 1}))
    assert state.remarks == (Remark(1, reason, ASIDE),)
    assert told(state) == [
        f"The work was set aside under {ASIDE}: {reason}.",
        "Propose a smaller card, or take another way.",
    ]


@pytest.mark.parametrize(("changes", "ending"), [({"splits": 1}, ", in the second attempt"), ({"iteration": 0}, "")])
def test_with_no_attempt_left_a_spent_budget_stops_and_keeps_the_work(changes, ending):
    state, effect, _ = back_to_apply(3, **changes)
    assert state.at == Stopped(f"`apply` has used its budget of 3 entries{ending}", At("apply"))
    assert effect is None


def test_a_stall_spends_an_attempt():
    state, _, happened = send(loop(At("apply")), Stall("no progress"))
    assert happened == ()
    assert send(state, Stall("again")).state.at == Stopped("again, in the second attempt", At("identify"))


def test_a_merge_is_set_aside_by_a_reset():
    effect = back_to_apply(3, {NeedForeignCommits(): ForeignCommits("base", hold_a_merge=True)}).effect
    assert effect == Restore("start", ASIDE, "reset", "base")


def test_a_reverted_secret_is_remarked_on():
    state = back_to_apply(3, {NeedForeignCommits(): ForeignCommits("base", hold_a_secret=True)}).state
    assert state.remarks[-1].text == "a reverted commit holds a secret, so this loop no longer pushes"


@pytest.mark.parametrize(
    ("node", "outcome", "resume"),
    [("identify", "more", At("apply")), ("review", "pass", Verify("identify")), ("identify", "done", Verify(CLOSE))],
)
def test_past_the_ceiling_nothing_is_changed_or_committed(node, outcome, resume):
    assert send(loop(At(node), worked(), iteration=3), Report(outcome)).state.at == resume
    state = send(loop(At(node), worked(), iteration=4), Report(outcome)).state
    assert state.at == Stopped("the ceiling of 3 iterations was reached", resume)


def test_past_the_ceiling_a_read_node_still_runs():
    assert send(loop(At("test"), iteration=4), Report(None), {TEST: GREEN}).state.at == At("review")
