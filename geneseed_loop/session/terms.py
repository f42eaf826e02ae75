"""Changing the terms of a loop: its preset, contracts, checks and ceiling, and a person's notes."""

from geneseed_loop.engine import machine
from geneseed_loop.engine.events import Advise, Equip, Retune
from geneseed_loop.engine.facts import Facts
from geneseed_loop.store.store import Store


def change_terms(store: Store, event: Retune | Equip | Advise) -> None:
    """An effect that has begun carries the state that is to follow it, so that state changes too."""
    store.state = machine.step(store.state, event, Facts()).state
    journal = store.local.journal
    if journal:
        following = machine.step(journal.state, event, Facts()).state
        store.local.journal = journal._replace(state=following)
