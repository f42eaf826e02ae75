"""What a state says of itself. No mutant reaches these properties, so each has a table."""

import pytest

from geneseed_loop.engine.facts import Facts, NeedCheck, NeedTree, NeedTreeAsLeft
from geneseed_loop.engine.standing import check_flag, standing
from geneseed_loop.engine.state import At, Awaiting, Done, FinalProof, Row, Stopped, Verify
from tests.engine.support import fresh, loop, with_brick, worked

AT = At("apply")
WAIT = Awaiting("gate", "why", "work", AT)


@pytest.mark.parametrize(
    ("at", "status", "position", "step"),
    [
        (AT, "running", AT, "1-apply"),
        (Verify("identify"), "running", Verify("identify"), "1-verify"),
        (WAIT, "awaiting", AT, "1-awaiting"),
        (Stopped("why", WAIT), "stopped", AT, "1-stopped"),
        (Done(), "done", None, "1-done"),
        (Done("closed"), "closed", None, "1-closed"),
    ],
)
def test_each_phase(at, status, position, step):
    state = loop(at)
    assert state.status == status
    assert state.position == position
    assert state.step == step


@pytest.mark.parametrize(
    ("state", "where", "command"),
    [
        (loop(AT), "Iteration 1 is at `apply`", "loop next"),
        (loop(Verify("identify")), "Iteration 1 is ready to be scored", "loop score --diff"),
        (loop(WAIT), "The loop waits for a person: why", "loop decide --verdict ok|no|amend [--note TEXT]"),
        (loop(Stopped("why", AT)), "The loop is stopped: why", "loop resume"),
        (loop(Stopped("why", AT), iteration=4), "The loop is stopped: why", "loop resume --extend N"),
        (loop(Done()), "The loop is done", "loop close"),
        (loop(Done("closed")), "The loop is closed", "loop log"),
    ],
)
def test_a_standing_names_the_next_command(state, where, command):
    assert str(standing(state)) == f"{where}. Next: `{command}`."


@pytest.mark.parametrize(
    ("state", "name", "value"),
    [
        (loop(At("identify")), "wants_card", True),
        (loop(At("identify"), worked()), "wants_card", False),
        (loop(At("identify"), iteration=0), "wants_card", False),
        (loop(At("test")), "wants_card", False),
        (loop(At("review")), "wants_card", False),
        (loop(WAIT), "wants_card", False),
        (loop(At("test")), "engine_runs_node", True),
        (loop(At("test"), checks=()), "engine_runs_node", False),
        (loop(AT, graph=with_brick("apply", check="test")), "engine_runs_node", False),
        (loop(WAIT), "between_units", True),
        (loop(AT, fresh(bricks=("identify",))), "between_units", False),
        (loop(AT, worked(bricks=())), "between_units", False),
        (loop(Verify("identify")), "between_units", False),
        (loop(AT, graph=with_brick("test", check="unit"), checks=("test", "unit")), "main_check", "unit"),
        (loop(AT, graph=with_brick("test", check="unit")), "main_check", "test"),
        (loop(AT, checks=("lint",)), "main_check", None),
        (loop(AT, history=(Row(1, "", "no changes"),)), "has_commits", False),
        (loop(AT, history=(Row(1, "", "no changes"), Row(2, "", "soft", trees="a..b"))), "has_commits", True),
    ],
)
def test_properties(state, name, value):
    assert getattr(state, name) == value


def test_a_final_proof_says_what_it_lacks():
    sentences = "Final proof: test, lint passed in a clean checkout. Known failures: a::x. No final proof: it is odd."
    assert str(FinalProof(("test", "lint"), "a::x", ("it is odd",))) == sentences


def test_the_flag_for_another_check_names_it():
    assert check_flag("lint") == "--check lint=CMD"


def test_needs_are_equal_if_they_ask_the_same():
    assert NeedTree() != NeedTreeAsLeft()
    assert NeedCheck("test") != NeedCheck("test", 2)


def test_facts_see_what_is_learnt_later():
    known = {}
    facts = Facts(known)
    known[NeedTree()] = "work"
    assert facts[NeedTree()] == "work"
