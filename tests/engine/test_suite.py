"""One run of a suite against the unit's base, test by test."""

import pytest

from geneseed_loop.engine import suite
from geneseed_loop.engine.facts import Result
from geneseed_loop.engine.risk import Finding
from geneseed_loop.engine.state import At, Debt
from tests.engine.support import fresh, loop

STATUSES = {"+": "passed", "-": "failed", "~": "skipped", "!": "broken"}


def run(written):
    """Such as "+a::x -a::y": the first passed, and the second failed."""
    return {word[1:]: STATUSES[word[0]] for word in written.split()}


def compare(before, after, debt=None, exited_clean=None):
    if exited_clean is None:
        exited_clean = not set(run(after).values()) & {"failed", "broken"}
    debts = [] if debt is None else [Debt("test", tuple(debt.split()))]
    return suite.compare(run(before), run(after), exited_clean, debts)


def test_failures_are_known_regressed_or_new():
    result = compare("-a::x +a::y", "-a::x -a::y -a::z")
    detail = "failed in a::y, a::z"
    assert result == Result("fail", detail, still_red=True, known=("a::x",), newly_red=("a::z",), regressed=("a::y",))


@pytest.mark.parametrize("failure", ["-a::x", "!b::"])
def test_known_failures_alone_are_a_pass(failure):
    tests = f"{failure} +a::y"
    assert compare(tests, tests) == Result("pass", known=(failure[1:],), newly_red=())


def test_a_bad_exit_that_no_test_explains_fails():
    assert compare("+a::x", "+a::x", exited_clean=False).outcome == "fail"


def test_a_run_in_which_nothing_loads_fails():
    assert compare("!a::", "!a::").outcome == "fail"


@pytest.mark.parametrize(("before", "debt"), [("+a::x", None), ("+a::x !b::", "b::")])
def test_a_file_that_cannot_load_fails_if_it_is_new_or_owed(before, debt):
    assert compare(before, "+a::x !b::", debt) == Result("fail", "could not load b::", None, True, newly_red=("b::",))


@pytest.mark.parametrize(
    ("before", "after", "debt", "paid"),
    [
        ("-a::x", "+a::x", "a::x", True),
        ("-a::x", "-a::x", "a::x", False),
        ("-a::x", "~a::x", "a::x", False),
        ("-a::x +b::y", "+b::y", "a::x", False),
        ("-a::x", "+b::x", "a::x", True),
        ("!a::", "+a::x +a.Case::y ~ab::z", "a::", True),
        ("+b::z", "+b::z +a::x ~a.Case::y", "a::", False),
        ("!a::", "~a::x", "a::", False),
    ],
)
def test_a_debt_is_paid_by_its_own_tests_passing(before, after, debt, paid):
    result = compare(before, after, debt)
    assert result.still_red is not paid
    assert result.unpaid == (() if paid else (debt,))
    assert result.detail == ("" if paid else f"{debt} must still pass")


def test_a_debt_on_the_whole_check_excuses_no_failure():
    assert compare("-a::x", "-a::x", debt="").still_red
    assert not compare("-a::x", "+a::x", debt="").still_red
    assert not compare("-a::x -a::y", "+a::x -a::y", debt="a::x").still_red


def test_ten_tests_are_named():
    names = [f"a::{number}" for number in range(11)]
    failing = " ".join(f"-{name}" for name in names)
    shown = ", ".join(names[:10]) + " and 1 more"
    assert compare("", failing).detail == f"failed in {shown}"
    assert compare(failing, failing, " ".join(names)).detail == f"{shown} must still pass"


@pytest.mark.parametrize(
    ("before", "after", "debt", "lost"),
    [
        ("+a::x -a::y", "~a::x", None, {"a::x": "skipped", "a::y": "missing"}),
        ("~a::x !b::", "+c::y", None, {}),
        ("+a::x", "+a::y", None, {}),
        ("+a::x", "+b::x", None, {}),
        ("+a::x", "+b::y", None, {"a::x": "missing"}),
        ("+a::x", "~a::y", None, {"a::x": "missing"}),
        ("+a::x +a::y", "+a::y", None, {"a::x": "missing"}),
        ("+a::x +a::y", "+a::y +a::z", None, {}),
        ("+a::y +a::x", "+a::y +a::z", None, {}),
        ("+a::x +b::y", "+b::x", None, {"b::y": "missing"}),
        ("+a::x +a::y", "+b::x +a::z", None, {}),
        ("+a::C::x", "+a::D::y", None, {}),
        ("+a::C::x", "+b::D::x", None, {"a::C::x": "missing"}),
        ("+a::x", "-b::y", None, {}),
        ("+a::x", "+a::x", "b::y", {"b::y": "missing"}),
        ("+a::x", "+a::x", "b::", {"b::": "missing"}),
        ("+a::x", "+a::x +c::y", "b::", {}),
        ("+a::x", "+a::x", "a::", {}),
    ],
)
def test_a_test_that_no_longer_runs_is_a_finding_unless_it_was_renamed(before, after, debt, lost):
    findings = [Finding("test-weakened", f"`{test}` ran before and is now {now}", ()) for test, now in lost.items()]
    assert list(compare(before, after, debt).weakened) == findings


@pytest.mark.parametrize(
    ("debt", "base", "owed"),
    [
        (Debt("test", ("a::x", "a::gone", "b::")), "-a::x", [Debt("test", ("a::x", "b::"))]),
        (Debt("test", ("a::gone",)), "+a::x", []),
        (Debt("test", ("a::x",)), "", [Debt("test", ("a::x",))]),
        (Debt("test"), "+a::x", [Debt("test")]),
        (Debt("lint"), "+a::x", []),
    ],
)
def test_a_test_that_the_base_has_lost_is_no_longer_owed(debt, base, owed):
    of_this_unit = Debt("test", ("a::new",))
    state = loop(At("test"), fresh(debts=(of_this_unit,)), debts=(debt,))
    assert suite.owed(state, "test", run(base)) == [*owed, of_this_unit]


def test_tests_that_share_a_name_count_as_the_worst():
    assert suite.worst(["skipped", "passed"]) == "passed"
    assert suite.worst(["passed", "failed", "skipped"]) == "failed"
