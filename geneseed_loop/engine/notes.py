"""Which notes a loop keeps, and which a step is given. Both stay bounded however long it runs."""

from collections.abc import Iterable

from geneseed_loop.engine.state import Note
from geneseed_loop.engine.text import clip

ENGINE = "engine"  # the source of the engine's own notes
REPORTS_KEPT = 12
REPORT_SIZE = 3000
SHORTEST_CUT = 100
# Characters for each kind of note in one step. What nodes reported in earlier iterations matters least,
# unless it is a failure that is still to be mended.
ROOM = {"plan": 2000, "person": 8000, "finding": REPORT_SIZE, "earlier": 400}


def add(notes: tuple[Note, ...], note: Note) -> tuple[Note, ...]:
    outdated: list[Note] = []
    if note.kind == "finding":
        note = note._replace(text=clip(note.text, REPORT_SIZE))
        outdated = _reports(notes)[: 1 - REPORTS_KEPT]
    elif note.kind == "plan":
        outdated = [old for old in notes if old.kind == "plan" and old.source == note.source]
    kept = (old for old in notes if old not in outdated)
    return (*kept, note)


def _reports(notes: tuple[Note, ...]) -> list[Note]:
    return [note for note in notes if note.kind == "finding"]


def is_the_engines(note: Note) -> bool:
    return note.source.partition(",")[0] == ENGINE


def of_agents(notes: Iterable[Note]) -> list[Note]:
    return [note for note in notes if note.kind != "person" and not is_the_engines(note)]


def last_words(notes: tuple[Note, ...]) -> list[Note]:
    """What agents said in the last iteration in which one said anything."""
    said = of_agents(notes)
    return [note for note in said if note.iteration == said[-1].iteration]


def label(note: Note) -> str:
    return f"[{note.source}, iteration {note.iteration}] {note.text}"


def for_step(notes: tuple[Note, ...], iteration: int, notes_file: str, is_planning: bool = False) -> list[str]:
    """The plan, a person's notes and the newest reports. The file holds them all."""
    room = dict(ROOM)
    if is_planning:  # what the last iteration left to do is in its notes
        last = sum(len(label(note)) for note in of_agents(_reports(notes)) if note.iteration == iteration - 1)
        room["earlier"] = max(room["earlier"], min(last, REPORT_SIZE))
    shown = []
    incomplete = len(_reports(notes)) == REPORTS_KEPT
    for note in reversed(notes):
        kind: str = note.kind
        if kind == "finding" and note.iteration < iteration:
            if note.source == ENGINE:  # a refusal or a set-aside that is dealt with
                continue
            if not note.failure_at:
                kind = "earlier"
        text = label(note)
        if len(text) > room[kind]:
            incomplete = True
        if room[kind] >= min(len(text), SHORTEST_CUT):
            shown.append(clip(text, room[kind]))
        room[kind] -= len(text)
    shown.reverse()
    if incomplete:
        shown.append(f"All notes, whole: {notes_file}")
    return shown
