from functools import reduce

import pytest

from geneseed_loop.engine import notes
from geneseed_loop.engine.state import Note

PLAN = Note(0, "plan", "plan", "a plan")
PERSON = Note(1, "person", "person", "a wish")
REPORTS = [Note(1, "review", "finding", str(number)) for number in range(13)]
POINTER = "All notes, whole: notes.md"


def kept(*added):
    return reduce(notes.add, added, ())


def test_twelve_reports_are_kept_beside_the_plan_and_a_persons_notes():
    assert kept(PLAN, PERSON, *REPORTS) == (PLAN, PERSON, *REPORTS[1:])


def test_a_new_plan_replaces_that_of_its_own_node_only():
    others = (PLAN._replace(source="spec"), PLAN._replace(kind="finding"))
    newer = PLAN._replace(text="a better plan")
    assert kept(PLAN, *others, newer) == (*others, newer)


@pytest.mark.parametrize(("kind", "size"), [("finding", 3000), ("plan", 4000), ("person", 4000)])
def test_only_a_report_is_cut_when_it_is_kept(kind, size):
    assert len(kept(Note(1, "node", kind, "x" * 4000))[0].text) == size


def test_a_step_gets_the_notes_in_order_without_what_the_engine_said_earlier():
    given = (PLAN, Note(1, "engine", "finding", "dealt with"), REPORTS[0], Note(2, "engine", "finding", "refused"))
    shown = ["[plan, iteration 0] a plan", "[review, iteration 1] 0", "[engine, iteration 2] refused"]
    assert notes.for_step(given, 2, "notes.md") == shown


@pytest.mark.parametrize(
    ("kind", "iteration", "room"), [("plan", 0, 2000), ("person", 1, 8000), ("finding", 2, 3000), ("finding", 1, 400)]
)
def test_each_kind_has_its_room_and_a_cut_points_to_the_file(kind, iteration, room):
    def shown(*sizes):
        label = len("[a, iteration 0] ")
        given = tuple(Note(iteration, "a", kind, "x" * (size - label)) for size in sizes)
        return [len(text) for text in notes.for_step(given, 2, "notes.md")]

    assert shown(20, room - 20) == [20, room - 20]
    assert shown(room + 1) == [room, len(POINTER)]
    assert shown(200, room - 100) == [100, room - 100, len(POINTER)]
    assert shown(200, room - 99) == [room - 99, len(POINTER)]


def test_once_reports_may_have_been_dropped_a_step_is_pointed_to_the_file():
    assert notes.for_step(kept(*REPORTS), 1, "notes.md")[-1] == POINTER
