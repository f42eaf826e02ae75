"""Telling when an attempt goes nowhere: a node fails again and again on the same files."""

from collections import Counter

from geneseed_loop.engine.happenings import Concluded
from geneseed_loop.engine.state import State

TIMES = 3
REASON = f"the same failure came {TIMES} times on the same files"


def is_stalled(conclusions: Counter[Concluded], state: State) -> bool:
    """`conclusions` are those of the unit in hand."""
    for concluded, times in conclusions.items():
        first_outcome = state.graph.bricks[concluded.node].outcomes[0]
        is_failure = concluded.outcome != first_outcome
        if is_failure and times >= TIMES and concluded.tree == state.unit.seen:
            return True
    return False
