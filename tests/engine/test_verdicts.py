"""Every cell of the verdict table."""

from typing import get_args

import pytest

from geneseed_loop.engine import machine
from geneseed_loop.engine.effects import Restore
from geneseed_loop.engine.events import VERDICTS, Decide, Score, parse_verdict
from geneseed_loop.engine.facts import ForeignCommits, NeedChangedFiles, NeedForeignCommits
from geneseed_loop.engine.happenings import Resumed, UnitDropped, VerdictStale, WorkSetAside
from geneseed_loop.engine.state import At, Awaiting, Claim, Note, Remark, Stopped, Verify, WaitKind
from tests.engine.support import ASIDE, RISKY, loop, refusal, send, told, worked

ONWARD = Verify("identify")
WAITS = {
    "declared": Awaiting("declared", "why", "held", At("apply")),
    "actual": Awaiting("actual", "why", "held", ONWARD),
    "gate": Awaiting("gate", "why", "held", At("review"), "pass"),
    "stray": Awaiting("stray", "why", "held", At("review"), "fail"),
    "error": Awaiting("error", "why", "held", At("test")),
    "git": Awaiting("git", "why", "held", At("test")),
}
FAILED_COMMIT = Awaiting("error", "why", "held", ONWARD)
DROP = Restore("start", ASIDE, "revert")
UNDO = Restore("work", ASIDE, "leave")
# The wait and the verdict, then the next phase, the effect and the newest tree that is accounted for.
TABLE = [
    ("declared", "ok", At("apply"), None, "work"),
    ("declared", "no", At("identify"), DROP, "start"),
    ("declared", "amend", At("apply"), None, "work"),
    ("actual", "ok", ONWARD, None, "work"),
    ("actual", "no", At("identify"), DROP, "start"),
    ("actual", "amend", At("apply"), None, "held"),
    ("gate", "ok", ONWARD, None, "held"),
    ("gate", "no", Stopped("a person said no: why", At("review")), None, "work"),
    ("gate", "amend", At("review"), None, "held"),
    ("stray", "ok", At("apply"), None, "held"),
    ("stray", "no", At("review"), UNDO, "work"),
    ("stray", "amend", At("review"), UNDO, "work"),
    ("error", "ok", At("test"), None, "held"),
    ("error", "no", Stopped("a person said no: why", At("test")), None, "work"),
    ("error", "amend", At("test"), None, "held"),
    ("git", "ok", At("test"), None, "work"),
    ("git", "no", Stopped("a person said no: why", At("test")), None, "work"),
    ("git", "amend", At("test"), None, "work"),
]


def decide(wait, verdict, unit=None, answers=None, tree="held", **changes):
    return send(loop(wait, unit or worked(), **changes), Decide(verdict, "my note", "Tester"), answers, tree)


def test_the_table_holds_every_cell():
    assert [row[:2] for row in TABLE] == [(kind, verdict) for kind in get_args(WaitKind) for verdict in VERDICTS]


@pytest.mark.parametrize(("kind", "verdict", "at", "effect", "seen"), TABLE)
def test_a_verdict(kind, verdict, at, effect, seen):
    after = decide(WAITS[kind], verdict, worked(refusals=3, entries={"apply": 3}))
    assert after.state.at == at
    assert after.effect == effect
    assert after.state.unit.seen == seen
    assert after.state.notes[0] == Note(1, "person", "person", "my note")
    assert after.state.unit.refusals == 0
    assert set(after.state.unit.entries.values()) <= {1}
    assert (Resumed() in after.happenings) == (isinstance(at, At) and effect != DROP)


def test_the_node_that_runs_again_has_spent_one_entry():
    assert decide(WAITS["error"], "ok").state.unit.entries == {"test": 1}


@pytest.mark.parametrize(("verdict", "amendments"), [("ok", 1), ("amend", 2)])
def test_an_approved_card_names_who_approved(verdict, amendments):
    unit = decide(WAITS["declared"], verdict, worked(claims=(Claim(RISKY, None),), amendments=1)).state.unit
    assert unit.claims == (Claim(RISKY, None, "approved"),)
    assert (unit.approver, unit.amendments, unit.approved_tree) == ("Tester", amendments, None)


def test_an_approved_diff_names_its_tree_and_who_approved():
    unit = decide(WAITS["actual"], "ok").state.unit
    assert (unit.approver, unit.approved_tree) == ("Tester", "held")


def test_a_passed_gate_names_who_approved():
    unit = decide(WAITS["gate"], "ok", worked(gates=("spec",))).state.unit
    assert (unit.approver, unit.gates) == ("Tester", ("spec", "review"))


@pytest.mark.parametrize(
    ("bricks", "node"),
    [
        (("identify", "reproduce", "apply"), "apply"),
        (("identify", "reproduce"), "reproduce"),
        (("test", "review"), "test"),
    ],
)
def test_an_amended_diff_goes_to_the_first_node_that_can_mend_it(bricks, node):
    state = decide(WAITS["actual"], "amend", worked(bricks=bricks, amendments=1)).state
    assert state.at == At(node)
    assert (state.unit.entries, state.unit.amendments, state.unit.approved_tree) == ({node: 1}, 2, None)


@pytest.mark.parametrize(("kind", "what"), [("declared", "card"), ("actual", "diff")])
def test_no_tells_the_agent_and_in_iteration_0_stops(kind, what):
    state, _, happened = decide(WAITS[kind], "no")
    assert happened == (WorkSetAside(ASIDE), UnitDropped())
    assert told(state)[0] == f"Do not repeat this, a person said no to the {what}: mend it"
    state = decide(WAITS[kind], "no", iteration=0).state
    assert state.at == Stopped(f"a person said no to the {what}", At("reproduce"))


def test_a_stray_change_with_no_outcome_runs_the_node_again():
    assert decide(WAITS["stray"]._replace(outcome=None), "ok").state.at == At("review")


def test_an_undone_stray_change_is_listed_and_reverts_no_commit():
    answers = {NeedForeignCommits(): ForeignCommits("base", hold_a_secret=True)}
    state = decide(WAITS["stray"], "no", answers=answers).state
    assert state.remarks == (Remark(1, "why", ASIDE),)
    assert told(state) == [f"That change was set aside under {ASIDE}: why."]
    assert decide(WAITS["stray"], "no", tree="work").state.remarks == ()


def test_an_accepted_change_of_git_is_listed():
    assert decide(WAITS["git"], "ok").state.remarks == (Remark(1, "why"),)


@pytest.mark.parametrize(("kind", "score"), [("actual", 0.4), ("gate", None), ("stray", None)])
def test_ok_on_files_that_changed_meanwhile_waits_again(kind, score):
    state, _, happened = decide(WAITS[kind], "ok", answers={NeedChangedFiles("work"): ()}, tree="newer")
    reason = "the files changed while the loop waited, so they need a new verdict"
    assert state.at == WAITS[kind]._replace(reason=reason, tree="newer", score=score)
    assert happened[0] == VerdictStale()
    assert (state.unit.seen, state.unit.approved_tree) == ("work", None)


def test_a_stray_change_that_changed_again_names_its_files():
    state = decide(WAITS["stray"], "ok", answers={NeedChangedFiles("work"): ("a",)}, tree="newer").state
    assert state.at.reason.endswith("a new verdict: a")


@pytest.mark.parametrize("skip_hooks", [True, False])
def test_no_verify_reaches_the_commit(skip_hooks):
    state = send(loop(FAILED_COMMIT, worked()), Decide("ok", skip_hooks=skip_hooks)).state
    assert send(state, Score()).effect.skip_hooks == skip_hooks


@pytest.mark.parametrize(("wait", "verdict"), [(FAILED_COMMIT, "no"), (WAITS["error"], "ok"), (WAITS["actual"], "ok")])
def test_no_verify_fits_nowhere_else(wait, verdict):
    message = refusal(send, loop(wait), Decide(verdict, skip_hooks=True))
    assert message == "--no-verify goes with `--verdict ok` after a commit has failed. Leave it out here."


def test_amend_needs_a_note():
    message = refusal(send, loop(WAITS["gate"]), Decide("amend"))
    assert message == "`amend` needs to say what to change: add --note TEXT."


def test_after_a_failed_first_try_only_amend_waives_it():
    assert decide(WAITS["error"], "ok", untried=True).state.untried is True
    assert decide(WAITS["error"], "amend", untried=True).state.untried is False


@pytest.mark.parametrize(
    ("kind", "changes", "verdict", "meaning"),
    [
        ("declared", {}, "no", "ask for another card"),
        ("declared", {"iteration": 0}, "no", "set any work aside and stop"),
        ("gate", {"iteration": 0}, "no", "stop"),
        ("error", {}, "amend", "run the node again with your note"),
        ("error", {"untried": True}, "amend", "begin all the same, with your note"),
        ("git", {"untried": True}, "amend", "as ok, with your note"),
    ],
)
def test_a_person_is_told_what_each_verdict_would_do(kind, changes, verdict, meaning):
    assert machine.meanings(loop(WAITS[kind], **changes), WAITS[kind])[verdict] == meaning


def test_a_verdict_is_one_of_three_words():
    assert parse_verdict("no") == "no"
    assert refusal(parse_verdict, "amnd") == "`amnd` is not a verdict; did you mean `amend`?"
