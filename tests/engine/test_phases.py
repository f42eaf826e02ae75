"""Every event in every phase, and the events by which a person or the session steers."""

from typing import get_args

import pytest

from geneseed_loop.engine import events, machine
from geneseed_loop.engine.effects import RemoveLoopFile, Restore
from geneseed_loop.engine.facts import Facts, Lacking, Landmark, NeedCheck, NeedLandmark, NeedTree, Result
from geneseed_loop.engine.graph import CLOSE
from geneseed_loop.engine.happenings import WorkSetAside
from geneseed_loop.engine.standing import standing
from geneseed_loop.engine.state import At, Awaiting, Debt, Done, Note, Remark, Row, Stopped, Verify
from tests.engine.support import (
    ASIDE,
    BROKEN,
    BUGFIX,
    FINAL,
    GREEN,
    RED,
    fresh,
    loop,
    refusal,
    send,
    with_brick,
    with_edges,
    worked,
)

WAIT = Awaiting("error", "why", "work", At("review"))
PHASES = {
    "at": At("review"),
    "verify": Verify("identify"),
    "awaiting": WAIT,
    "stopped": Stopped("why", At("review")),
    "done": Done(),
    "closed": Done("closed"),
}
UNMOVED = {name: name for name in PHASES}
OPEN = ("at", "verify", "awaiting", "stopped", "done")
# Where each event leads from each phase. From any other phase it is refused.
TABLE = [
    (events.TryTests(), {"at": "at"}),
    (events.Declare(), {"at": "at"}),
    (events.Report("pass"), {"at": "verify"}),
    (events.Score(), {"verify": "at"}),
    (events.FailCommit("failed"), {"verify": "awaiting"}),
    (events.Decide("ok"), {"awaiting": "at"}),
    (events.NoticeGitChange("hooks"), dict.fromkeys(("at", "verify", "awaiting", "stopped"), "awaiting")),
    (events.GiveUp("why"), {"at": "awaiting", "verify": "awaiting"}),
    (events.Stall("why"), {"at": "at", "verify": "at"}),
    (events.Stop("why"), dict.fromkeys(("at", "verify", "awaiting", "stopped"), "stopped")),
    (events.Resume(), {"stopped": "at"}),
    (events.Equip(1), {name: name for name in OPEN}),
    (events.Rewind(0), dict.fromkeys(OPEN, "at")),
    (events.Close(), dict.fromkeys(("stopped", "done", "closed"), "closed")),
    (events.CloseByHand(), dict.fromkeys(("stopped", "done", "closed"), "closed")),
    (events.Retune("prudent", ()), UNMOVED),
    (events.Advise("Mind this"), UNMOVED),
    (events.MoveBase("merged"), UNMOVED),
    (events.AdoptChanges(), UNMOVED),
    (events.SetAsideAhead("ref", "why"), UNMOVED),
    (events.TakeInBase("main", "tip", "merged"), {name: name for name in OPEN} | {"done": "verify"}),
    (events.Mention("this"), UNMOVED),
    (events.TakeInWork(), {"done": "verify"}),
    (events.Reopen("Also this"), {"done": "at", "closed": "at"}),
    (events.LeaveSandbox(), UNMOVED),
]
CELLS = [(event, phase, row.get(phase)) for event, row in TABLE for phase in PHASES]
HISTORY = (Row(0, "a", "soft"), Row(1, "b", "soft"), Row(2, "c", "soft"))
LANDMARK = Landmark("commit", "then", (Debt("test"),), is_tip=False)


def test_the_table_holds_every_event():
    assert {type(event) for event, _ in TABLE} == set(get_args(events.Event))


@pytest.mark.parametrize(("event", "phase", "after"), [cell for cell in CELLS if cell[2]])
def test_an_event_that_fits(event, phase, after):
    state = loop(PHASES[phase], worked(), history=HISTORY)
    at = send(state, event, {NeedCheck("test"): GREEN, NeedLandmark(0): LANDMARK}).state.at
    assert at.phase == PHASES[after].phase


@pytest.mark.parametrize(("event", "phase"), [cell[:2] for cell in CELLS if not cell[2]])
def test_an_event_that_does_not_fit_is_refused_with_where_the_loop_stands(event, phase):
    state = loop(PHASES[phase], worked(), history=HISTORY)
    expected = f"That does not fit now. {standing(state)}"
    if isinstance(event, events.Close):
        expected = f"{standing(state).where}. To end it anyway, `loop stop` first."
    assert refusal(send, state, event) == expected


def test_the_tree_is_asked_for_before_a_check():
    with pytest.raises(Lacking) as lacking:
        machine.step(loop(At("identify")), events.TryTests(), Facts())
    assert lacking.value.need == NeedTree()


# The first try

FEATURE = with_brick("reproduce", expect_failure=None)
GOAL = with_edges("test", {"pass": CLOSE, "fail": "identify"}, FEATURE)
CRASHED = Result("fail", trouble="crashed")


def first_try(graph, result):
    state = loop(At("reproduce"), graph=graph, untried=True)
    return send(state, events.TryTests(), {NeedCheck("test"): result}, tree="littered").state


@pytest.mark.parametrize(("graph", "result"), [(FEATURE, GREEN), (BUGFIX, RED), (GOAL, RED), (GOAL, CRASHED)])
def test_the_first_try_lets_work_begin(graph, result):
    state = first_try(graph, result)
    assert state.at == At("reproduce")
    assert state.untried is False
    assert state.started_green == (result == GREEN)
    assert state.unit.seen == "littered"


@pytest.mark.parametrize(
    ("graph", "result", "obstacle"),
    [
        (GOAL, BROKEN, "cannot start"),
        (GOAL, Result("fail", trouble="empty"), "runs no test"),
        (BUGFIX, CRASHED, "breaks off"),
        (FEATURE, RED, "fails"),
    ],
)
def test_the_first_try_waits_where_no_agent_could_help(graph, result, obstacle):
    state = first_try(graph, result)
    reason = (
        f"the check `test` {obstacle} before any work is done. Mend the worktree (`prepare` and `.worktreeinclude` "
        "bring what git does not) or the command (`loop resume --test CMD`), and answer `ok`. "
        "If mending it is the task, answer `amend` and say so"
    )
    assert state.at == Awaiting("error", reason, "littered", At("reproduce"))
    assert state.untried


def test_with_no_command_there_is_nothing_to_try():
    state = send(loop(At("identify"), checks=(), untried=True), events.TryTests()).state
    assert not state.untried
    assert not state.started_green


# Stopping and resuming


@pytest.mark.parametrize(
    ("at", "event", "after"),
    [
        (WAIT, events.Stop("lunch"), Stopped("lunch", WAIT)),
        (Stopped("first", WAIT), events.Stop("second"), Stopped("first", WAIT)),
        (Stopped("lunch", WAIT), events.Resume(), WAIT),
        (At("apply"), events.GiveUp("silence"), Awaiting("error", "silence", "start", At("apply"))),
    ],
)
def test_a_pause_keeps_the_place(at, event, after):
    assert send(loop(at), event).state.at == after


def test_a_change_of_git_waits_without_a_look_at_the_worktree():
    state = machine.step(loop(Stopped("why", WAIT), worked()), events.NoticeGitChange("a hook"), Facts()).state
    assert state.at == Awaiting("git", "git's own set-up changed during a step: a hook", "work", At("review"))


def test_resume_resets_every_counter_and_takes_in_what_was_mended():
    unit = worked(entries={"apply": 3, "test": 3}, refusals=2, hook_refusals=1)
    state = send(loop(Stopped("why", At("apply")), unit, splits=1, idle=2), events.Resume(), tree="mended").state
    assert state.at == At("apply")
    assert (state.splits, state.idle, state.unit.refusals, state.unit.hook_refusals) == (0, 0, 0, 0)
    assert state.unit.entries == {"apply": 1}
    assert state.unit.seen == "mended"


def test_past_the_ceiling_only_the_head_is_resumed_until_iterations_are_added():
    state = loop(Stopped("why", At("apply")), iteration=4)
    assert refusal(send, state, events.Resume()) == "All 3 iterations are used. Add some: `loop resume --extend N`."
    extended = send(state, events.Equip(2)).state
    assert extended.ceiling == 5
    assert send(extended, events.Resume()).state.at == At("apply")
    assert send(loop(Stopped("why", At("identify")), iteration=4), events.Resume()).state.at == At("identify")


def test_equip_adds_known_checks_only():
    state = loop(At("apply"), graph=with_brick("review", check="lint"))
    assert send(state, events.Equip()).state.checks == ("test",)
    assert send(state, events.Equip(checks=("lint",))).state.checks == ("test", "lint")
    assert refusal(send, state, events.Equip(checks=("lnt",))) == "This loop has no check `lnt`; did you mean `lint`?"


@pytest.mark.parametrize(
    ("retune", "preset", "contracts", "remarks"),
    [
        (events.Retune("prudent", ("api", "db")), "prudent", ("api", "db"), []),
        (
            events.Retune("aggressive", ("api",)),
            "aggressive",
            ("api",),
            ["preset loosened from balanced to aggressive"],
        ),
        (events.Retune("balanced", ("db",)), "balanced", ("db",), ["contracts loosened: dropped api"]),
        (events.Retune("aggressive", ("db",), tighten_only=True), "balanced", ("api", "db"), []),
        (events.Retune("prudent", (), tighten_only=True), "prudent", ("api",), []),
    ],
)
def test_retune_lists_what_it_loosens(retune, preset, contracts, remarks):
    state = send(loop(WAIT, contracts=("api",)), retune).state
    assert state.preset == preset
    assert state.contracts == contracts
    assert [remark.text for remark in state.remarks] == remarks


def test_a_moved_base_begins_the_unit_anew_but_keeps_its_budgets():
    before = loop(At("identify"), worked(entries={"identify": 1}), remarks=(Remark(0, "older"),))
    state = send(before, events.MoveBase("merged", "main was merged")).state
    assert vars(state.unit) == vars(fresh(start="merged", seen="merged", entries={"identify": 1}))
    assert state.remarks == (Remark(0, "older"), Remark(1, "main was merged"))
    assert send(before, events.MoveBase("merged")).state.remarks == before.remarks


def test_adopted_changes_are_no_stray_change():
    state = send(loop(At("identify")), events.AdoptChanges(), tree="built").state
    assert send(state, events.Report("more"), tree="built").state.at == At("apply")


def test_the_loop_file_is_removed_once():
    state, effect, _ = send(loop(Done()), events.Close(skip_hooks=True))
    assert effect == RemoveLoopFile(skip_hooks=True)
    assert send(state, events.Close()).effect is None
    assert send(loop(Done()), events.CloseByHand()).effect is None


# Rewinding


def test_rewind_forgets_what_came_later_and_owes_again_what_was_owed():
    notes = (Note(1, "review", "finding", "a"), Note(2, "person", "person", "b"), Note(2, "review", "finding", "c"))
    before = loop(Done(), worked(), iteration=3, history=HISTORY, notes=notes, splits=1, idle=1, final_proof=FINAL)
    state, effect, _ = send(before, events.Rewind(1), {NeedLandmark(1): LANDMARK})
    assert effect == Restore("then", ASIDE, "reset", "commit")
    assert state.at == At("identify")
    assert (state.iteration, state.splits, state.idle) == (2, 0, 0)
    assert state.debts == (Debt("test"),)
    assert state.final_proof is None
    assert state.history == HISTORY[:2]
    assert state.notes == notes[:2]
    assert vars(state.unit) == vars(fresh(start="then", seen="then", entries={"identify": 1}))


@pytest.mark.parametrize(("is_tip", "tree", "lost"), [(True, "then", 0), (True, "work", 1), (False, "then", 1)])
def test_rewind_names_a_ref_only_if_work_is_lost(is_tip, tree, lost):
    answers = {NeedLandmark(2): LANDMARK._replace(is_tip=is_tip)}
    state, _, happened = send(loop(At("apply"), iteration=3, history=HISTORY), events.Rewind(2), answers, tree)
    assert happened == (WorkSetAside(ASIDE),)[:lost]
    assert state.remarks == (Remark(3, "rewound to iteration 2", ASIDE),)[:lost]


@pytest.mark.parametrize(("history", "iteration"), [((), 0), (HISTORY, -1), (HISTORY, 3)])
def test_rewind_needs_a_finished_iteration(history, iteration):
    message = refusal(send, loop(At("apply"), history=history), events.Rewind(iteration))
    assert message == f"Iteration {iteration} is not finished. `loop log` lists those that are."
