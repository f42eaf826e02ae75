"""Which notes a loop keeps, and which a step is given. Both stay bounded however long it runs."""

from geneseed_loop.engine.state import Note
from geneseed_loop.engine.text import clip

FINDINGS_KEPT = 12
FINDING_SIZE = 3000
# Characters for each kind of note in one step. Findings of earlier iterations matter least.
ROOM = {"plan": 2000, "person": 1500, "finding": FINDING_SIZE, "earlier": 400}


def add(notes: tuple[Note, ...], note: Note) -> tuple[Note, ...]:
    if note.kind == "finding":
        note = note._replace(text=clip(note.text, FINDING_SIZE))
        findings = [old for old in notes if old.kind == "finding"]
        outdated = findings[: max(0, len(findings) + 1 - FINDINGS_KEPT)]
    else:
        outdated = [old for old in notes if old.kind == note.kind == "plan" and old.source == note.source]
    return (*(old for old in notes if old not in outdated), note)


def label(note: Note) -> str:
    return f"[{note.source}, iteration {note.iteration}] {note.text}"


def for_step(notes: tuple[Note, ...], iteration: int, whole: str) -> list[str]:
    """The plan, a person's notes and the newest findings. `whole` is the file that holds them all."""
    room, shown, cut = dict(ROOM), [], False
    for note in reversed(notes):
        kind = "earlier" if note.kind == "finding" and note.iteration < iteration else note.kind
        if kind == "earlier" and note.source == "engine":  # a refusal or a set-aside that is dealt with
            continue
        text = label(note)
        cut |= len(text) > room[kind]
        if room[kind] >= min(len(text), 100):
            shown.append(clip(text, room[kind]))
        room[kind] -= len(text)
    shown.reverse()
    if cut or sum(note.kind == "finding" for note in notes) == FINDINGS_KEPT:
        shown.append(f"All notes, whole: {whole}")
    return shown
