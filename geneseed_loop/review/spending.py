"""Time, calls and cost on one line, as every face shows them."""

from geneseed_loop.engine.text import plural
from geneseed_loop.protocol import Spent


def in_words(total: Spent | None) -> str:
    """Empty for a loop that no run has worked."""
    if total is None:
        return ""
    minutes, seconds = divmod(int(total["seconds"]), 60)
    return f"{minutes}:{seconds:02}, {plural(total['calls'], 'call')}, {_cost(total)}"


def _cost(total: Spent) -> str:
    known = f"${total['knownCost']:.2f}"
    if not total["unpricedCalls"]:
        return known
    if not total["knownCost"]:
        return "cost unknown"
    return f"{known} + {total['unpricedCalls']} unpriced"
