"""One run of a suite against what came before it, test by test."""

import pytest

from geneseed_loop.engine import suite
from geneseed_loop.engine.suite import Failure, Past

STATUSES = {"+": "passed", "-": "failed", "~": "skipped", "!": "broken"}


def statuses(written):
    """Such as "+a::x -a::y": the first passed, and the second failed."""
    return {word[1:].partition("=")[0]: STATUSES[word[0]] for word in written.split()}


def failures(written):
    """In "-a::x=p,q", the test fails twice, and first for the cause p."""
    found = {}
    for word in written.split():
        test, _, causes = word[1:].partition("=")
        if word[0] == "-":
            found[test] = Failure(causes.partition(",")[0], causes.count(",") + 1)
    return found


def compare(start, now, base=None, due="", mended="", source=""):
    known = [test for test, status in statuses(start).items() if status in suite.RED]
    past = Past(statuses(start), statuses(base or start), known, mended.split(), due.split(), failures(start))
    return suite.compare(past, statuses(now), lambda file: source, failures(now))


@pytest.mark.parametrize(
    ("start", "base", "now", "kind"),
    [
        ("-a::x", None, "-a::x", "known"),
        ("!a::", None, "!a::", "known"),
        ("-a::x=p,q", None, "-a::x=q", "known"),
        ("-a::x=p", None, "-a::x=p,q", "regressed"),
        ("+a::x", None, "-a::x", "regressed"),
        ("+a::x", "~a::x", "-a::x", "regressed"),
        ("~a::x", "+a::x", "-a::x", "regressed"),
        ("~a::x", None, "-a::x", "newly_red"),
        ("+a::y", None, "-a::x", "newly_red"),
        ("+a::x", None, "!a::", "newly_red"),
    ],
)
def test_a_failure_is_known_regressed_or_new(start, base, now, kind):
    compared = compare(start, now, base)._asdict()
    assert [name for name in ("known", "regressed", "newly_red") if compared[name]] == [kind]


def test_a_known_failure_that_has_passed_loses_its_excuse():
    assert compare("-a::x", "+a::x").mended == ("a::x",)
    assert compare("-a::x", "-a::x", mended="a::x").regressed == ("a::x",)


@pytest.mark.parametrize(
    ("start", "base", "now", "known"),
    [
        ("-a::x=p +a::y", None, "-b::x=p +b::y", "b::x"),
        ("-a::x=p", "-b::x=p", "-b::x=p", "b::x"),
        ("-a::x=p", "-b::x=p", "-c::x=p", "c::x"),
        ("-a::x[0]=p", None, "+a::x[0] -a::x[1]=p", "a::x[1]"),
        ("-a::x[0]=p -a::x[1]=p", None, "-b::x[0]=p -b::x[1]=p", "b::x[0] b::x[1]"),
        ("-a::x=p +a::z", None, "-a::y=p +a::z", "a::y"),
        ("-a::x=p", "-a::y=p", "-a::z=p", "a::z"),
    ],
)
def test_a_known_failure_is_followed_to_its_new_id(start, base, now, known):
    compared = compare(start, now, base)
    assert compared.known == tuple(known.split())
    assert compared.weakened == ()


@pytest.mark.parametrize(
    ("start", "base", "now"),
    [
        pytest.param("-a::x=p", None, "-b::x=q", id="another cause"),
        pytest.param("-a::x", None, "-b::x", id="no cause"),
        pytest.param("-a::x=p", None, "-b::x=p,q", id="more subtests"),
        pytest.param("-a::x=p", None, "-b::y=p", id="another name"),
        pytest.param("-a::x=p", None, "-a::x=p -b::x=p", id="a copy"),
        pytest.param("-a::x=p", None, "~a::x -b::x=p", id="the old one is skipped"),
        pytest.param("-a::x=p -a::x[0]=q", None, "-b::x=p -c::x=p", id="two came"),
        pytest.param("-a::x=p +b::x", None, "+a::x -b::x=p", id="it passed at the start"),
        pytest.param("-a::x=p", "-a::x=p +b::x", "+a::x -b::x=p", id="it passed at the base"),
        pytest.param("-a::x=p +c::x", None, "-b::x=p", id="a namesake that passed is gone"),
        pytest.param("-a::x=p", "+a::x", "+a::x -b::x=p", id="it was mended"),
        pytest.param("-b::x=p", None, "-b::y=q", id="renamed, with another cause"),
        pytest.param("-b::x=p", None, "+b::x -b::y=p", id="a neighbour of one that is mended"),
        pytest.param("-b::x=p +b::z", None, "-b::y=p", id="a neighbour that passed is gone"),
    ],
)
def test_in_doubt_a_known_failure_is_not_followed(start, base, now):
    compared = compare(start, now, base)
    assert [test for test in compared.regressed + compared.newly_red if test.startswith("b::")]


@pytest.mark.parametrize(
    ("base", "now", "debt", "paid"),
    [
        ("-a::x", "+a::x", "a::x", True),
        ("-a::x", "-a::x", "a::x", False),
        ("-a::x", "~a::x", "a::x", False),
        ("-a::x", "+c::y", "a::x", False),
        ("-a::x", "+b::x", "a::x", True),
        ("-a::x", "+a::y", "a::x", True),
        ("+c::y", "+a::x +a.Case::y ~ab::z", "a::", True),
        ("+c::y", "+a::x ~a.Case::y", "a::", False),
        ("+c::y", "!a::", "a::", False),
        ("+c::y", "+c::y", "a::", False),
    ],
)
def test_a_debt_is_paid_by_its_own_tests_passing(base, now, debt, paid):
    assert compare("+c::y", now, base, due=debt).unpaid == (() if paid else (debt,))


@pytest.mark.parametrize(("source", "unpaid"), [("func TestA(t", ()), ("func TestB(t", ("a_test.go::",))])
def test_where_a_report_names_no_file_the_source_says_which_tests_pay(source, unpaid):
    assert compare("", "+p::TestA -p::TestB", due="a_test.go::", source=source).unpaid == unpaid


@pytest.mark.parametrize(
    ("start", "now", "debt", "lost"),
    [
        ("+a::x -a::y", "~a::x", "", {"a::x": "skipped", "a::y": "missing"}),
        ("~a::x !b::", "+c::y", "", {}),
        ("+a::x", "+a::y", "", {}),
        ("+a::x", "+b::x", "", {}),
        ("+a::x", "+b::y", "", {"a::x": "missing"}),
        ("+a::x", "~a::y", "", {"a::x": "missing"}),
        ("+a::x +a::y", "+a::y", "", {"a::x": "missing"}),
        ("+a::x +b::y", "+b::x", "", {"b::y": "missing"}),
        ("+a::x +a::y", "+b::x +a::z", "", {}),
        ("+a::x", "+a::x", "b::y", {"b::y": "missing"}),
        ("~a::x", "~a::x", "a::x", {"a::x": "skipped"}),
    ],
)
def test_a_test_that_no_longer_runs_is_a_finding_unless_it_was_renamed(start, now, debt, lost):
    reasons = [finding.reason for finding in compare(start, now, due=debt).weakened]
    assert reasons == [f"`{test}` ran before and is now {status}" for test, status in lost.items()]


@pytest.mark.parametrize(
    ("test", "shape"),
    [("a1::x[8080]", "a1::x[#]"), ("a::x[0x7f3a]", "a::x[#]"), ("a::x[12:30:01.5]", "a::x[#]"), ("a::face", "a::face")],
)
def test_a_shape_leaves_out_what_differs_at_each_run(test, shape):
    assert suite.shape(test) == shape


def test_tests_of_an_unsteady_shape_are_numbered():
    names = suite.steadied(statuses("-a::x[17] +a::y[3] -a::x[4]"), ["a::x[#]"])
    assert names == {"a::x[17]": "a::x[#] (1)", "a::x[4]": "a::x[#] (2)"}


@pytest.mark.parametrize(
    ("name", "is_same"),
    [("sub/tests/a.py", True), ("tests/a.py", True), ("tests.a", True), ("ts/a.py", False), ("b", False), ("", False)],
)
def test_a_file_is_named_by_its_path_or_as_a_module(name, is_same):
    assert suite.is_same_file("sub/tests/a.py", name) is is_same


@pytest.mark.parametrize(
    ("before", "now", "is_known"),
    [("pq", "q", True), ("p", "q", False), ("pq", "pp", False), (None, "q", True), ("p", None, True)],
)
def test_a_known_failure_holds_only_for_the_subtests_that_failed(before, now, is_known):
    red = statuses("-a::x")
    past = Past(red, red, known=red, mended=(), due=(), failures={"a::x": Failure("", 2, before)})
    compared = suite.compare(past, red, lambda file: "", {"a::x": Failure("", 2, now)})
    assert bool(compared.known) == is_known


@pytest.mark.parametrize(("now", "gone"), [("-a::x", ()), ("~a::x", ("a::x",)), ("+c::y", ("a::x",))])
def test_a_debt_whose_test_does_not_run_is_gone(now, gone):
    assert compare("+c::y", now, "-a::x", due="a::x").gone == gone


def test_a_red_go_subtest_is_not_paid_by_a_stranger_with_the_same_ending():
    debt = "m/parse::TestParse/empty.json"
    past = suite.Past({}, {debt: "failed"}, (), (), [debt], {})
    compared = suite.compare(past, {"m/export::TestExport/report.json": "passed"}, lambda file: "", {})
    assert compared.unpaid == (debt,)
