"""What a graph implies, and the rules that it must keep."""

import pytest

from geneseed_loop.engine import graph_rules
from geneseed_loop.engine.graph import CLOSE, STOP, Brick, Ring
from tests.engine.support import BUGFIX, with_brick, with_edges

FEATURE = with_brick("reproduce", expect_failure=None)
ITERATION, MEND = BUGFIX.rings


def test_a_budget_is_one_more_than_the_largest_inner_ring():
    graph = BUGFIX._replace(rings=(ITERATION, Ring("retry", ("test",), 4), MEND))
    assert graph.budgets() == {"reproduce": 1, "identify": 1, "apply": 3, "test": 5, "review": 3}


def test_checks_are_those_that_bricks_run_or_expect_to_fail():
    assert with_brick("reproduce", expect_failure="e2e").checks() == ("e2e", "test")


ITERATES = with_edges("test", {"fail": "identify"}, FEATURE)
THEN_REVIEW = with_edges("review", {"pass": CLOSE}, ITERATES)
HEAD_CHECKS = with_brick("identify", FEATURE, check="types")


@pytest.mark.parametrize(
    ("graph", "goals"),
    [
        (FEATURE, set()),
        (with_edges("test", {"pass": CLOSE}, FEATURE), set()),
        (with_edges("test", {"pass": CLOSE}, ITERATES), {"test"}),
        (THEN_REVIEW, set()),
        (with_brick("review", THEN_REVIEW, check="lint"), {"test"}),
        (HEAD_CHECKS, set()),
        (with_edges("identify", {"pass": CLOSE}, HEAD_CHECKS), {"types"}),
    ],
)
def test_a_goal_iterates_while_it_fails_and_closes_by_checks_alone(graph, goals):
    assert graph.goals() == goals
    assert graph.may_start_red() == bool(goals)


def test_a_bug_or_a_flake_may_be_red_at_the_start_but_a_later_red_test_may_not():
    assert BUGFIX.may_start_red()
    assert with_brick("test", FEATURE, repeat=5).may_start_red()
    assert not with_brick("apply", FEATURE, expect_failure="test").may_start_red()


def test_changes_are_looked_for_within_the_unit():
    assert BUGFIX.leads_to_changes("identify")
    assert BUGFIX.leads_to_changes("test")
    assert not BUGFIX.leads_to_changes("review")
    assert not with_edges("review", {"fail": STOP}).leads_to_changes("test")
    assert not with_brick("identify", outcomes=("error",)).leads_to_changes("identify")


def test_the_bound_on_calls():
    # The head and the reproduction may each be refused twice, and a hook's refusal doubles a unit.
    unit = 2 * (3 + 3 * 3)
    assert BUGFIX._replace(start="identify").most_calls() == 8 * unit
    assert BUGFIX.most_calls() == 8 * unit + 2 * 3
    assert with_brick("apply", expect_failure="test").most_calls() == 8 * (unit + 2 * 6) + 2 * 3


NODES = list(BUGFIX.bricks)
EDGES = [(node, outcome, to) for node in NODES for outcome, to in BUGFIX.edges[node].items()]
ADDED = len(EDGES)


def plus(*edges):
    return {"edges": [*EDGES, *edges]}


def problems(**changes):
    given = {"nodes": NODES, "start": "reproduce", "edges": EDGES, "rings": BUGFIX.rings, "bricks": BUGFIX.bricks}
    return list(graph_rules.problems(**given | changes))


@pytest.mark.parametrize(
    "changes",
    [
        {},
        {"bricks": {}},
        {"rings": (ITERATION._replace(nodes=()),)},
        {"bricks": with_brick("apply", outcomes=("pass", "error")).bricks},
        {"start": "identify", "nodes": NODES[1:], "edges": EDGES[2:]},
        plus(("apply", "error", STOP)),
    ],
)
def test_what_breaks_no_rule(changes):
    assert problems(**changes) == []


@pytest.mark.parametrize(
    ("changes", "place", "message"),
    [
        ({"nodes": [*NODES, "test"]}, ("nodes", 5), "`test` is listed twice; remove one"),
        ({"start": "reproduc"}, ("start",), "`reproduc` is not in `nodes`; did you mean `reproduce`?"),
        (plus(("tst", "pass", STOP)), ("edges", ADDED, "from"), "`tst` is not in `nodes`; did you mean `test`?"),
        (plus(("test", "error", "stop")), ("edges", ADDED, "to"), "`stop` is not in `nodes`; did you mean `$stop`?"),
        (
            {"rings": (*BUGFIX.rings, Ring("more", ("tst",), 1))},
            ("loops", 2, "nodes", 0),
            "`tst` is not in `nodes`; did you mean `test`?",
        ),
        (plus(("test", "pass", STOP)), ("edges", ADDED), "`test` has a second edge on `pass`; keep one"),
        (plus(("test", "pas", STOP)), ("edges", ADDED, "on"), "`test` has no outcome `pas`; did you mean `pass`?"),
        (
            {"bricks": {"test": Brick("test", "read", ("pass", "fail", "flaky"), "")}},
            ("nodes", 3),
            "`test` has no edge for its outcome `flaky`; add one",
        ),
        ({"start": "identify"}, ("nodes", 0), "`reproduce` is not reachable from `identify`; add an edge or remove it"),
        (
            {"edges": [edge for edge in EDGES if CLOSE not in edge], "bricks": {}},
            ("edges",),
            "`$close` is not reachable from `reproduce`; add an edge that ends there",
        ),
        ({"rings": (MEND,)}, ("loops",), 'exactly one loop needs "iteration": true, and 0 have it'),
        ({"rings": (ITERATION, ITERATION)}, ("loops",), 'exactly one loop needs "iteration": true, and 2 have it'),
        (
            {"start": "apply", "nodes": NODES[1:], "edges": EDGES[2:]},
            ("start",),
            "`apply` lies inside the iteration; start at its head, `identify`",
        ),
        (
            plus(("reproduce", "error", "test")),
            ("edges", ADDED),
            "`reproduce` enters the iteration at `test`; aim it at the head, `identify`",
        ),
        (
            plus(("apply", "error", "reproduce")),
            ("loops", 0, "nodes"),
            "reproduce: on a cycle through the head `identify`; add to the iteration loop",
        ),
        (
            plus(("reproduce", "error", "reproduce")),
            ("edges", ADDED),
            "`reproduce` -> `reproduce` is on an undeclared cycle; put both in one inner loop with a `max`",
        ),
    ],
)
def test_a_broken_rule_is_named_with_its_place(changes, place, message):
    assert problems(**changes) == [(place, message)]


def test_each_edge_of_a_cycle_needs_one_ring_that_holds_both_ends():
    rings = (ITERATION, Ring("one", ("apply", "test"), 1), Ring("other", ("test", "review"), 1))
    assert [place for place, _ in problems(rings=rings)] == [("edges", EDGES.index(("review", "fail", "apply")))]


@pytest.mark.parametrize("order", [1, -1])
def test_two_ways_to_one_node_are_no_cycle(order):
    edges = [("h", "on", "a"), ("a", "on", "b"), ("a", "or", "c"), ("b", "on", "c"), ("c", "on", CLOSE)]
    rings = (Ring("iteration", tuple("habc"), 1, iteration=True),)
    assert list(graph_rules.problems(list("habc"), "h", edges[::order], rings, {})) == []
