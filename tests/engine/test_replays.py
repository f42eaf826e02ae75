"""What the machine makes of old tests that were run on the new source."""

import pytest

from geneseed_loop.engine import risk
from geneseed_loop.engine.effects import Commit
from geneseed_loop.engine.events import Report, Score
from geneseed_loop.engine.facts import Assessment, NeedAssessment, NeedCheck, NeedReplay, Replay
from geneseed_loop.engine.graph import CLOSE
from geneseed_loop.engine.risk import Finding
from geneseed_loop.engine.state import At, Debt, Verify
from tests.engine.support import GREEN, fresh, loop, send, worked

BROKE = Finding(risk.OLD_TEST_FAILS, "it fails", ("t",), action="api", score=0.8)
FAILS = Replay("fail", (BROKE,))
WEIGHED = {NeedAssessment((BROKE,)): Assessment((BROKE,))}
DEBT = Debt("test", tree="red")


def remarks(state):
    return [remark.text for remark in state.remarks]


@pytest.mark.parametrize(
    ("then", "debts", "need"),
    [
        ("identify", (), NeedReplay()),
        ("identify", (DEBT, Debt("lint")), NeedReplay((DEBT,))),
        (CLOSE, (), NeedReplay(final=True)),
    ],
)
def test_an_old_test_that_fails_waits_whatever_was_granted(then, debts, need):
    before = loop(Verify(then), worked(), debts=debts, grants={"api": "Tester"})
    state, _, _ = send(before, Score(), {need: FAILS} | WEIGHED)
    assert state.at.findings == (BROKE,)


@pytest.mark.parametrize(
    ("replay", "preset", "approved", "noted"),
    [
        (Replay("pass"), "balanced", None, []),
        (Replay("unknown", remarks=("cannot load",)), "balanced", None, ["cannot load"]),
        (FAILS, "aggressive", None, ["it fails"]),
        (FAILS, "balanced", "work", []),
    ],
)
def test_a_commit_keeps_what_the_replay_showed(replay, preset, approved, noted):
    before = loop(Verify("identify"), worked(approved_tree=approved), preset=preset)
    answers = {NeedReplay(): replay, NeedAssessment(old_tests_pass=True): Assessment(())}
    state, effect, _ = send(before, Score(), answers | WEIGHED)
    assert isinstance(effect, Commit)
    assert effect.trailers["Loop-Old-Tests"] == replay.outcome
    assert remarks(state) == noted


@pytest.mark.parametrize(
    ("preset", "approved", "status", "noted"),
    [("balanced", None, "awaiting", []), ("balanced", "start", "done", []), ("aggressive", None, "done", ["it fails"])],
)
def test_the_last_replay_needs_no_diff(preset, approved, status, noted):
    before = loop(At("identify"), fresh(approved_tree=approved), preset=preset)
    state, _, _ = send(before, Report("done"), {NeedReplay(final=True): FAILS} | WEIGHED)
    assert state.status == status
    assert remarks(state) == noted


def test_the_reviewer_is_given_all_but_new_files():
    added = Finding("file-added", "a new file", ("n",), score=0.4)
    answers = {
        NeedCheck("test"): GREEN,
        NeedReplay(): Replay("fail", (BROKE,), ("cannot load",)),
        NeedAssessment((BROKE,)): Assessment((BROKE, added), remarks=("no test",)),
    }
    state, _, _ = send(loop(At("test"), worked()), Report(None), answers)
    assert state.unit.look_at == (str(BROKE), "cannot load", "no test")
