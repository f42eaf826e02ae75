"""Random valid graphs, walked with random outcomes, changes and verdicts."""

import json

from hypothesis import given, settings
from hypothesis import strategies as st

from geneseed_loop.engine import graph_rules, machine, risk
from geneseed_loop.engine.events import (
    Assessment,
    Commit,
    Decide,
    Declare,
    Facts,
    Needs,
    Report,
    Restore,
    Result,
    Score,
)
from geneseed_loop.engine.graph import CLOSE, STOP, Brick, Graph, Ring
from geneseed_loop.engine.risk import Card, Finding, Policy
from geneseed_loop.engine.state import At, Awaiting, State, Unit, Verify
from geneseed_loop.store import codec, loop_file


def random_graph(rng):
    setup, inside = ([f"{kind}{n}" for n in range(rng.randint(least, 4))] for kind, least in (("s", 0), ("n", 1)))
    nodes, bricks, edges, rings = (
        setup + inside,
        {},
        {},
        [Ring("iteration", tuple(inside), rng.randint(1, 4), True)],
    )
    for at, node in enumerate(nodes):
        group = setup if node in setup else inside[1:]
        onward = nodes[at + 1] if at + 1 < len(nodes) else inside[0]
        other = CLOSE if node == inside[0] else rng.choice([*group, *group, inside[0], CLOSE, STOP])
        if other in group and group.index(other) <= group.index(node):
            rings.append(Ring(f"back-{node}", tuple(group), rng.randint(1, 3)))
        edges[node] = {"pass": onward, "fail": other}
        check, red = rng.choice([(None, None), (None, None), ("test", None), (None, "test")])
        gate_on = rng.choice([(), (), (), ("pass",)])
        bricks[node] = Brick(node, rng.choice(["read", "mutate"]), ("pass", "fail"), "", "a", None, gate_on, check, red)
    wiring = [(node, outcome, to) for node in edges for outcome, to in edges[node].items()]
    assert list(graph_rules.problems(nodes, nodes[0], wiring, rings, bricks)) == []
    return Graph("random", nodes[0], bricks, edges, tuple(rings))


def random_event(rng, state):
    card = Card("intent", (rng.choice(list(risk.WEIGHTS)),), ("file",))
    match state.at:
        case Awaiting():
            return Decide(rng.choice(["ok", "ok", "ok", "amend", "no"]), "note", "someone")
        case Verify():
            return Score()
        case _ if state.must_declare:
            return Declare(None if state.card else card)
    outcome = rng.choice(["pass"] * 12 + ["fail"] * 4 + ["error"])
    return Report(outcome, "note", card if rng.random() < 0.2 else None)


def transition(rng, state, event, tree, scores):
    facts = Facts(tree, {})
    while True:
        try:
            return machine.step(state, event, facts)
        except Needs as needs:
            if needs.check:
                red = rng.random() < 0.4
                facts = facts._replace(results={needs.check: Result("fail" if red else "pass", still_red=red)})
            else:
                facts = facts._replace(assessment=Assessment((Finding("size", "", (), score=scores[tree]),)))


@settings(max_examples=400, derandomize=True, deadline=None, database=None)
@given(st.randoms(use_true_random=True))
def test_every_walk_is_bounded_no_score_falls_and_nothing_blocking_is_committed_unasked(rng):
    graph, preset = random_graph(rng), rng.choice(list(risk.PRESETS))
    first = int(graph.start == graph.head)
    unit = Unit("0", "0", entries={graph.start: 1})
    state = State(
        preset,
        (),
        "id",
        "T",
        "t",
        "loop/t",
        "R",
        At(graph.start),
        first,
        graph.iteration.max,
        unit,
        graph,
        Policy(),
        ("test",),
    )
    tree, scores, reports, verdicts, declared, approved_trees, approved_score = "0", {}, 0, 0, 0.0, set(), 0.0
    while state.status in ("running", "awaiting") and verdicts < 25:
        mutates = isinstance(state.at, At) and graph.bricks[state.at.node].effect == "mutate" and not state.must_declare
        if rng.random() < (0.8 if mutates else 0.04):
            tree = str(len(scores) + 1)
            scores[tree] = rng.choice([0.0, 0.1, 0.4, 0.8, 1.0])
        event, before = random_event(rng, state), state
        frozen = codec.encode_state(before)
        state, effect, _ = transition(rng, before, event, tree, scores)
        assert codec.encode_state(before) == frozen

        reports = 0 if isinstance(event, Decide) else reports + isinstance(event, Report)
        assert reports <= graph.most_calls()
        if isinstance(event, Decide):
            verdicts += 1
            if (before.at.kind, event.verdict, before.at.tree) == ("actual", "ok", tree):
                approved_trees.add(tree)
            if before.at.kind == "declared" and event.verdict != "no":
                approved_score = max(approved_score, before.at.score)
        if isinstance(effect, Commit):
            actual = float(effect.trailers["Loop-Risk-Actual"])
            assert effect.tree == tree and actual >= max(declared, scores[tree])
            unasked = max(scores[tree], declared if declared > approved_score else 0)
            assert risk.decision(unasked, preset) != "blocking" or tree in approved_trees
        if isinstance(effect, Restore):
            tree = effect.tree
        if state.unit.claims:
            assert state.declared >= declared
        declared, approved_score = state.declared, approved_score * bool(state.unit.claims)
    stored = json.loads(json.dumps(codec.encode_state(state)))
    assert vars(codec.decode(State, stored).unit) == vars(state.unit)
    assert codec.encode_state(codec.decode(State, stored)) == stored
    if rng.random() < 0.05:
        assert codec.encode_state(loop_file.validate(stored)) == stored
