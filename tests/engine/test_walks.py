"""Random valid graphs, walked with every event and with random answers to every need.

The first of any options is the plainest, so that a failing walk shrinks towards one in which little goes wrong.
"""

import json
from copy import deepcopy
from random import Random
from typing import get_args

from hypothesis import HealthCheck, given, note, settings
from hypothesis import strategies as st

from geneseed_loop.engine import events, facts, graph_rules, machine, risk
from geneseed_loop.engine.card import Card
from geneseed_loop.engine.effects import Commit, Restore
from geneseed_loop.engine.errors import LoopError
from geneseed_loop.engine.facts import Result
from geneseed_loop.engine.graph import CLOSE, STOP, Brick, Graph, Ring
from geneseed_loop.engine.state import At, Awaiting, Done, FinalProof, State, Stopped, Verify
from geneseed_loop.store import codec, foreign_state
from tests.engine.support import BROKEN, GREEN, RED, fresh, loop

CHECKS = ("test", "lint")
RESULTS = [
    *[GREEN] * 5,
    *[RED] * 3,
    BROKEN,
    Result("flaky", still_red=True),
    Result("fail", trouble="crashed", still_red=True),
    Result("fail", newly_red=("a::x",), still_red=True),
    Result("pass", newly_red=(), known=("a::x",), unpaid=("a::x",), still_red=True),
]
REPLAYS = [
    *[facts.Replay()] * 4,
    facts.Replay("pass"),
    facts.Replay("unknown", remarks=("they cannot load",)),
    facts.Replay("fail", (risk.Finding(risk.OLD_TEST_FAILS, "it fails", ()),)),
]


def rarely(pick):
    return pick([False] * 7 + [True])


def random_brick(pick, node):
    check, expect_failure = pick([(None, None), ("test", None), (None, "test"), ("lint", None)])
    outcomes = ("pass", "fail")
    if not check:
        outcomes = pick([outcomes, ("more", "done")])
    gate_on = outcomes[:1] if rarely(pick) else ()
    effect = pick(["mutate", "read"])
    return Brick(node, effect, outcomes, "", "agent", gate_on=gate_on, check=check, expect_failure=expect_failure)


def random_graph(pick):
    setup = ["plan", "reproduce"][: pick(range(3))]
    inside = ["identify", "apply", "test", "review"][: pick(range(1, 5))]
    head = inside[0]
    nodes = setup + inside
    bricks = {node: random_brick(pick, node) for node in nodes}
    edges = {}
    rings = [Ring("iteration", tuple(inside), pick([3, 2, 1]), iteration=True)]
    for node, onward in zip(nodes, [*nodes[1:], head], strict=True):
        group = setup if node in setup else inside[1:]
        other = CLOSE if node == head else pick([CLOSE, head, STOP, *group, *group])
        if other in group and group.index(other) <= group.index(node):
            rings.append(Ring(f"back-{node}", tuple(group), pick([1, 2])))
        edges[node] = dict(zip(bricks[node].outcomes, (onward, other), strict=True))
    wiring = [(node, outcome, to) for node in edges for outcome, to in edges[node].items()]
    assert list(graph_rules.problems(nodes, nodes[0], wiring, rings, bricks)) == []
    return Graph("random", nodes[0], bricks, edges, tuple(rings))


class World:
    """Answers needs, and remembers what it said."""

    def __init__(self, pick):
        self.pick = pick
        self.tree = "start"
        self.scores = {"start": 0.0}
        self.results = {}  # the newest, by check and tree
        self.final_runs = {}  # the newest, by tree
        self.landmarks = {}  # by iteration

    def change_files(self):
        self.tree = f"tree{len(self.scores)}"
        self.scores[self.tree] = self.pick([0.0, 0.1, 0.4, 0.8, 1.0])

    def answer(self, need):
        pick = self.pick
        match need:
            case facts.NeedTree() | facts.NeedTreeAsLeft():
                return self.tree
            case facts.NeedChangedFiles():
                return pick([("file",), ()])
            case facts.NeedConflictMarkers():
                return pick([(), ("file",)])
            case facts.NeedHiddenFiles() | facts.NeedNamedButHidden():
                return pick([(), (".env",)])
            case facts.NeedCheck(check=check):
                return self.run(check)
            case facts.NeedCleanRun(checks=checks):
                return self.clean_run(checks)
            case facts.NeedAssessment():
                return facts.Assessment((risk.Finding("size", "", (), score=self.scores[self.tree]),))
            case facts.NeedReplay():
                return pick(REPLAYS)
            case facts.NeedForeignCommits():
                return facts.ForeignCommits("base", hold_a_merge=rarely(pick), hold_a_secret=rarely(pick))
            case facts.NeedLandmark(iteration=iteration):
                return self.landmarks.get(iteration, facts.Landmark("commit", "start", (), is_tip=False))
        raise AssertionError(f"The walk has no answer to {need}.")

    def run(self, check):
        result = self.pick(RESULTS)
        if result != BROKEN:  # a check that cannot start refutes nothing
            self.results[check, self.tree] = result
        return result

    def clean_run(self, checks):
        failed = self.pick([None, None, *(checks or CHECKS)])
        run = facts.CleanRun(FinalProof(checks or CHECKS))
        if failed:
            run = facts.CleanRun(FinalProof(), (facts.Setback(failed, "it fails"),))
        if checks is None:
            self.final_runs[self.tree] = run
        elif failed:
            self.results[failed, self.tree] = RED
        return run

    def step(self, state, event):
        known = {}
        if isinstance(event, events.TryTests):  # its result is no evidence about any work
            known = {facts.NeedCheck(check=check): self.pick(RESULTS) for check in CHECKS}
        while True:
            try:
                return machine.step(state, event, facts.Facts(known))
            except facts.Lacking as lacking:
                assert lacking.need not in known
                known[lacking.need] = self.answer(lacking.need)


class Walk:
    def __init__(self, pick):
        self.world = World(pick)
        graph = random_graph(pick)
        self.state = loop(
            At(graph.start),
            fresh(entries={graph.start: 1}),
            graph=graph,
            iteration=int(graph.start == graph.head),
            ceiling=graph.iteration.max,
            preset=pick(list(risk.PRESETS)),
            checks=pick([graph.checks(), graph.checks(), ()]),
        )
        self.calls = 0  # since a person last restored the budgets
        self.approved = set()  # the cards and trees of this unit
        self.met = set()  # the kinds of the events that were taken, and of the effects and phases that followed

    # Choosing events

    def pick(self, options):
        return self.world.pick(options)

    def card(self):
        return Card("intent", (self.pick(["format", "logic", "api"]),), ("file",))

    def verdict(self):
        verdict = self.pick(["ok", "ok", "ok", "amend", "no"])
        return events.Decide(verdict, self.pick(["note", ""]), "someone", skip_hooks=rarely(self.pick))

    def report(self):
        brick = self.state.brick
        if self.state.engine_runs_node:
            return events.Report(None)
        if brick.mutates and not rarely(self.pick):
            self.world.change_files()
        forward, other = brick.outcomes
        card = self.card() if rarely(self.pick) else None
        return events.Report(self.pick([*[forward] * 8, *[other] * 4, "error"]), "note", card)

    def fitting_event(self):
        match self.state.at:
            case At() if self.state.must_declare:
                return events.Declare(self.state.card or self.card())
            case At():
                return self.report()
            case Verify():
                return events.FailCommit("refused") if rarely(self.pick) else events.Score()
            case Awaiting():
                return self.verdict()
            case Stopped() if self.state.past_ceiling:
                return events.Equip(1)
            case Stopped():
                return events.Resume()
        return self.pick([events.Rewind(0), events.Close(), events.CloseByHand(), events.Reopen("Also this")])

    def any_event(self):
        pick = self.pick
        choices = [
            events.Declare(pick([None, self.card()])),
            events.Report(pick(["pass", "nonsense"])),
            events.Score(),
            self.verdict(),
            events.Stop("why"),
            events.Resume(),
            events.Equip(pick([0, 1]), pick([(), CHECKS[:1], CHECKS])),
            events.Retune(pick(list(risk.PRESETS)), pick([(), ("api",)]), tighten_only=rarely(pick)),
            events.Advise("Mind this"),
            events.Rewind(pick([0, 1, 2, -1])),
            events.Close(),
            events.CloseByHand(),
            events.GiveUp("why"),
            events.Stall("why"),
            events.LeaveSandbox(),
            events.TryTests(),
            events.NoticeGitChange("a hook"),
            events.FailCommit(pick(get_args(events.CommitFault))),
            events.AdoptChanges(),
            events.SetAsideAhead("ref", "why"),
            events.Mention("this"),
            events.TakeInWork(),
        ]
        if self.state.can_begin_a_unit:
            conflicts = pick([(), ("file",)])
            choices.append(events.TakeInBase("main", "tip", self.world.tree, conflicts, pick(["", "merge"])))
        # The session moves the base at no other time.
        if self.state.between_units:
            choices.append(events.MoveBase(self.world.tree, "merged"))
        return pick(choices)

    # Sending them

    def move(self):
        if rarely(self.pick):
            self.world.change_files()
        choose = self.pick([self.fitting_event] * 4 + [self.any_event])
        self.send(choose())

    def leave_alone(self, seed):
        """Until a person is needed. Hypothesis would discard an endless walk, so it draws none of this."""
        for _ in range(4 * self.most_calls()):
            if self.state.status != "running":
                return
            # The same happens at each visit to a node, so only a budget ends a cycle.
            self.world.pick = Random(f"{seed} {self.state.at}").choice
            self.send(self.fitting_event())
        raise AssertionError("The walk neither ends nor waits.")

    def send(self, event):
        note(f"{self.state.at} on {self.world.tree}: {event}")
        before = self.state
        unit = deepcopy(vars(before.unit))
        members = dict(vars(before))
        try:
            self.state, effect, _ = self.world.step(before, event)
        except LoopError:
            return
        finally:
            assert vars(before.unit) == unit
            assert vars(before) == members
        self.met |= {type(event), type(effect), type(self.state.at)}
        self.check_calls(event)
        self.check_debts(before, event)
        self.check_done(before)
        if isinstance(effect, Commit):
            self.check_commit(before, effect)
        if self.state.unit.claims:
            assert self.state.declared >= before.declared
        self.remember(before, event, effect)

    def remember(self, before, event, effect):
        world = self.world
        if isinstance(event, events.Decide):
            if before.at.kind == "declared" and event.verdict != "no":
                self.approved.add(before.card)
            if (before.at.kind, event.verdict, before.at.tree) == ("actual", "ok", world.tree):
                self.approved.add(world.tree)
        if self.state.between_units:
            self.approved.clear()
        if isinstance(effect, Restore):
            world.tree = effect.tree
        if len(self.state.history) > len(before.history):
            world.landmarks[before.iteration] = facts.Landmark("commit", world.tree, self.state.debts, is_tip=False)

    # What must hold

    def most_calls(self):
        iteration, *inner = self.state.graph.rings
        extended = iteration._replace(max=self.state.ceiling)
        return self.state.graph._replace(rings=(extended, *inner)).most_calls()

    def check_calls(self, event):
        if isinstance(event, events.Decide | events.Resume | events.Rewind | events.Reopen | events.TakeInWork):
            self.calls = 0
        if isinstance(event, events.Report):
            self.calls += 1
        assert self.calls <= self.most_calls()

    def check_debts(self, before, event):
        if isinstance(event, events.Rewind):
            return
        gone = set(before.debts) - set(self.state.debts)
        if self.state.status == "done":
            gone.update(before.unit.debts)
        for debt in gone:
            assert not self.world.results[debt.check, self.world.tree].still_red

    def check_done(self, before):
        if self.state.status != "done" or before.status == "done":
            return
        final_run = self.world.final_runs[self.world.tree]
        assert final_run.setbacks == ()
        assert self.state.final_proof == final_run.proof
        assert self.state.debts == ()

    def check_commit(self, before, commit):
        world = self.world
        assert commit.tree == world.tree
        found = world.scores[commit.tree]
        assert float(commit.trailers["Loop-Risk-Actual"]) == max(before.declared, found)
        if commit.tree not in self.approved:
            cards = {claim.card for claim in before.unit.claims} - self.approved
            unasked = max([found, *(card.score(before.policy) for card in cards)])
            assert not risk.blocks(unasked, before.preset)
        for check in filter(None, commit.trailers.get("Loop-Verified", "").split(",")):
            assert world.results[check, commit.tree].outcome == "pass"
            self.met.add("Loop-Verified")

    def check_storing(self):
        stored = json.loads(json.dumps(codec.encode_state(self.state)))
        for loaded in (codec.decode(State, stored), foreign_state.validate(stored)):
            assert codec.encode_state(loaded) == stored
            assert vars(loaded.unit) == vars(self.state.unit)
            assert loaded.at == self.state.at


def test_whatever_happens_the_machine_keeps_its_promises():
    met = set()

    @settings(max_examples=500, derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck))
    @given(st.randoms(use_true_random=False))
    def walk_once(random):
        walk = Walk(random.choice)
        note(walk.state.graph)
        for _ in range(random.choice([1, 5, 15, 40, 40, 40])):
            walk.move()
        walk.check_storing()
        walk.leave_alone(random.randrange(100))
        walk.check_storing()
        met.update(walk.met)

    walk_once()
    kinds_of_event = {kind for kind in met if getattr(kind, "__module__", None) == events.__name__}
    assert kinds_of_event == set(get_args(events.Event))
    assert met >= {Commit, Restore, Stopped, Awaiting, Done, "Loop-Verified"}
