"""Adding up a ledger: what a loop has spent under `loop run`, its budgets, and how its last run stands."""

import math
from datetime import datetime
from typing import NamedTuple, TypedDict

from geneseed_loop import disk
from geneseed_loop.hosts.common.record import Failure
from geneseed_loop.hosts.common.usage import dollars, tokens
from geneseed_loop.protocol import Spent


class Budgets(NamedTuple):
    max_calls: float = math.inf
    max_minutes: float = 480
    max_cost: float = math.inf
    node_timeout: float = 1800


class Entry(TypedDict, total=False):
    """One line of the file."""

    # A run begins, and changes these budgets.
    budgets: dict[str, float]
    # A call starts.
    starts: bool
    host: str | None
    # A call has ended.
    node: str
    model: str
    seconds: float
    failure: Failure | None
    tokensIn: int | None
    tokensOut: int | None
    cost: float | None
    # The run sleeps until this time, in ISO 8601. The next call ends the pause.
    pausedUntil: str
    # The run ends, and if a budget is why, this says which.
    outOfBudget: str | None
    # Every line ends with the seconds that all runs have taken so far.
    at: float


class Tally:
    def __init__(self, file: str) -> None:
        self.budgets = Budgets()
        self.total = _nothing_spent()
        self.by_node: dict[str, Spent] = {}
        self.by_model: dict[str, Spent] = {}
        self.hosts: list[str | None] = []  # of each call that has started
        self.open_calls = 0
        self.free_calls = 0
        self.unpriced_model: str | None = None
        self.paused_until: datetime | None = None
        self.out_of_budget: str | None = None
        self.has_ended = False  # the last run is over, or only stays for a verdict
        self.at = 0.0
        for entry in disk.entries(file):
            self.count(entry)

    @property
    def started_calls(self) -> int:
        return len(self.hosts)

    def count(self, entry: Entry) -> None:
        self.at = entry["at"]
        self.out_of_budget = entry.get("outOfBudget")
        self.has_ended = "outOfBudget" in entry
        if "budgets" in entry:
            self.budgets = self.budgets._replace(**entry["budgets"])
            self.close_run()
        elif "starts" in entry:
            self.hosts.append(entry.get("host"))
            self.open_calls += 1
            self.paused_until = None
        elif "node" in entry:
            self._count_call(_plausible(entry))
        elif "pausedUntil" in entry:
            self.paused_until = datetime.fromisoformat(entry["pausedUntil"])

    def close_run(self) -> None:
        """The run is over, so what its open calls cost will never be known."""
        _add_unpriced(self.total, self.open_calls)
        self.open_calls = 0
        self.paused_until = None

    def _count_call(self, call: Entry) -> None:
        self.open_calls -= 1
        was_turned_away = call["failure"] in ("outage", "key")
        if was_turned_away and not call["cost"] and not call["tokensOut"]:
            self.free_calls += 1
        if call["cost"] is None and call["failure"] is None:
            self.unpriced_model = call["model"]
        of_node = self.by_node.setdefault(call["node"], _nothing_spent())
        of_model = self.by_model.setdefault(call["model"], _nothing_spent())
        for spent in (self.total, of_node, of_model):
            _add(spent, call)


def _plausible(call: Entry) -> Entry:
    """The figures are an agent's word."""
    return {
        **call,
        "tokensIn": tokens(call["tokensIn"]),
        "tokensOut": tokens(call["tokensOut"]),
        "cost": dollars(call["cost"]),
    }


def _nothing_spent() -> Spent:
    return {
        "calls": 0,
        "tokensIn": None,
        "tokensOut": None,
        "cost": 0.0,
        "knownCost": 0.0,
        "unpricedCalls": 0,
        "seconds": 0.0,
    }


def _add(spent: Spent, call: Entry) -> None:
    spent["calls"] += 1
    spent["seconds"] = round(spent["seconds"] + call["seconds"], 3)
    spent["tokensIn"] = _add_tokens(spent["tokensIn"], call["tokensIn"])
    spent["tokensOut"] = _add_tokens(spent["tokensOut"], call["tokensOut"])
    if call["cost"] is None:
        _add_unpriced(spent, 1)
        return
    spent["knownCost"] = round(spent["knownCost"] + call["cost"], 6)
    if not spent["unpricedCalls"]:
        spent["cost"] = spent["knownCost"]


def _add_unpriced(spent: Spent, calls: int) -> None:
    spent["unpricedCalls"] += calls
    if spent["unpricedCalls"]:
        spent["cost"] = None


def _add_tokens(so_far: int | None, more: int | None) -> int | None:
    if more is None:
        return so_far
    return (so_far or 0) + more
