"""The notes that a state holds only the start of, made whole from the notes' file."""

import re
from dataclasses import replace

from geneseed_loop import disk
from geneseed_loop.engine import notes
from geneseed_loop.engine.state import Note, State
from geneseed_loop.engine.text import clip

LONGEST = 20_000
NEXT_LABEL = r"\n\n\[\S+, iteration \d+\] "


def with_whole_notes(state: State, notes_file: str) -> State:
    written = (disk.read(notes_file) or b"").decode(errors="replace")
    return replace(state, notes=tuple(_whole(note, written) for note in state.notes))


def _whole(note: Note, written: str) -> Note:
    text = note.text
    if len(text) == notes.REPORT_SIZE:
        _, start, after = written.rpartition(f"] {text[:-1]}")
        if start:
            rest = re.split(NEXT_LABEL, after, maxsplit=1)[0]
            text = text[:-1] + rest.rstrip()
    return note._replace(text=clip(text, LONGEST))
