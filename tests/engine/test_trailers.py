import zlib

import pytest

from geneseed_loop.engine import trailers
from geneseed_loop.engine.state import At, Debt, Proof
from tests.engine.support import BUGFIX, fresh, loop, worked

AT = At("identify")


def test_the_trailers_and_their_order():
    proofs = {
        "test": Proof("test", "work", True, 2, known="a, b"),
        "e2e": Proof("review", "work", True, 1, known="c"),
        "types": Proof("review", "work", True),
        "stale": Proof("review", "older", True, 1, known="d"),
        "red": Proof("review", "work", False),
    }
    unit = worked(proofs=proofs, gates=("x", "y"), debts=(Debt("red"), Debt("e2e")), approver="Tester", amendments=1)
    assert trailers.block(trailers.of_unit(loop(AT, unit), 1.0, "work")).split("\n") == [
        "Loop-Iteration: 1",
        "Loop-Bricks: identify,apply,test",
        "Loop-Risk-Declared: 0.4",
        "Loop-Risk-Actual: 1",
        "Loop-Threshold: balanced 0.2/0.6",
        "Loop-Decision: blocking (amended)",
        "Loop-Tests: pass (2 known failures)",
        "Loop-Gates: x,y",
        "Loop-Verified: test,e2e,types",
        "Loop-Known-Failures: a, b; c",
        "Loop-Reproduced: red,e2e",
        "Loop-Approved: Tester",
    ]


def test_a_bare_unit_has_seven_trailers():
    written = trailers.of_unit(loop(AT, fresh()), 0.0, "work")
    assert len(written) == 7
    assert written["Loop-Tests"] == "n/a"


@pytest.mark.parametrize(
    ("written", "changes", "claimed"),
    [
        ({}, {"checks": ()}, False),
        ({"Loop-Tests": "n/a"}, {"checks": ()}, False),
        ({"Loop-Tests": "pass"}, {}, True),
        ({"Loop-Tests": "pass (1 known failure)", "Loop-Verified": "tests"}, {}, True),
        ({"Loop-Tests": "pass", "Loop-Verified": "lint,test"}, {}, False),
        ({"Loop-Tests": "pass", "Loop-Verified": "test"}, {"graph": BUGFIX._replace(bricks={})}, True),
        ({"Loop-Tests": "fail"}, {}, False),
        ({"Loop-Tests": "fail"}, {"checks": ()}, True),
    ],
)
def test_an_outcome_is_claimed_unless_the_engine_saw_it(written, changes, claimed):
    assert trailers.is_claimed(written, loop(AT, **changes)) == claimed


def test_the_seal_is_a_stored_checksum_of_all_but_the_base():
    written = {"Loop-Tests": "pass", "Loop-Base": "abc", "Loop-Approved": "\udce9"}
    assert trailers.seal(written) == format(zlib.crc32(b"Loop-Tests: pass\nLoop-Approved: ?"), "08x")


def test_trees_are_shortened():
    assert trailers.trees("a" * 40, "b" * 40) == "aaaaaaaaaaaa..bbbbbbbbbbbb"


def test_a_subject_is_one_line_and_keeps_the_agents_braces():
    assert trailers.subject(loop(AT), "use {n}\nand {slug}") == "loop(task): iteration 1 — use {n} and {slug}"
    assert len(trailers.subject(loop(AT, subject="fix: {intent}"), "x" * 500)) == 400


def test_housekeeping_follows_a_projects_own_subject():
    assert trailers.housekeeping(loop(AT), "close") == "loop(task): close"
    assert trailers.housekeeping(loop(AT, subject="chore: {intent}"), "close") == "chore: close"


def test_trailers_are_never_read_from_the_subject():
    message = "Loop-Verified: test\nLoop-Tests: pass \nSigned-off-by: x\nLoop-Approved: a: b"
    assert trailers.parse(message) == {"Loop-Tests": "pass", "Loop-Approved": "a: b"}
