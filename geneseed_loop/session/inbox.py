"""What a person sends to a loop without waiting for a turn: notes, a stricter preset, and the wish to sync.

The file only grows. The count of entries taken is saved with the state, so each is taken once, whatever crashes.
"""

from typing import TypedDict

from geneseed_loop import disk
from geneseed_loop.engine.risk import Preset
from geneseed_loop.session import handout
from geneseed_loop.store.store import Store


class Entry(TypedDict, total=False):
    note: str
    preset: Preset
    sync: bool


def send_note(store: Store, text: str) -> None:
    handout.keep_whole(store, "person", text)
    disk.append_entry(store.files.inbox, Entry(note=text))


def send_preset(store: Store, preset: Preset) -> None:
    disk.append_entry(store.files.inbox, Entry(preset=preset))


def send_sync(store: Store) -> None:
    disk.append_entry(store.files.inbox, Entry(sync=True))


def take_in(store: Store) -> bool:
    """Whether anything was new. This saves nothing."""
    new: list[Entry] = disk.entries(store.files.inbox)[store.local.inbox_taken :]
    if not new:
        return False
    from geneseed_loop.engine.events import Advise, Retune
    from geneseed_loop.session.terms import change_terms

    for entry in new:
        if "note" in entry:
            change_terms(store, Advise(entry["note"]))
        elif "sync" in entry:
            store.local.sync_is_due = True
        else:
            change_terms(store, Retune(entry["preset"], contracts=(), tighten_only=True))
    store.local.inbox_taken += len(new)
    return True
