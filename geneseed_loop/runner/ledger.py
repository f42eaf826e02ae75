"""What a loop has spent under `loop run`, and its budgets. Both outlast a restart."""

import json
import math
import threading
import time
from collections.abc import Iterator, Mapping
from datetime import datetime
from typing import NamedTuple, TypedDict

from geneseed_loop import disk
from geneseed_loop.hosts.common.record import Failure, Said
from geneseed_loop.hosts.common.usage import dollars, tokens
from geneseed_loop.protocol import Spent


class Budgets(NamedTuple):
    max_calls: float = math.inf
    max_minutes: float = 480
    max_cost: float = math.inf
    node_timeout: float = 1800


class OutOfBudget(Exception):
    pass


class Entry(TypedDict, total=False):
    """One line of the file."""

    # A run begins, and changes these budgets.
    budgets: dict[str, float]
    # A call starts.
    starts: bool
    # A call has ended.
    node: str
    model: str
    seconds: float
    failure: Failure | None
    tokensIn: int | None
    tokensOut: int | None
    cost: float | None
    # The run sleeps until this time, in ISO 8601. Any later line ends the pause.
    pausedUntil: str
    # Every line ends with the seconds that all runs have taken so far. The last line of a run has no more.
    at: float


class Ledger:
    """An append-only file. A call is entered before it starts, so one that a crash cuts short is counted."""

    def __init__(self, file: str, budgets: Mapping[str, float]) -> None:
        self.budgets = Budgets()
        self.total = _nothing_spent()
        self.by_node: dict[str, Spent] = {}
        self.by_model: dict[str, Spent] = {}
        self._file = file
        self._lock = threading.Lock()
        self._started_calls = 0
        self._free_calls = 0
        self._known_cost = 0.0
        self._unpriced_model: str | None = None
        earlier_seconds = 0.0
        for entry in _entries_in(file):
            self._count(entry)
            earlier_seconds = entry["at"]
        if self._started_calls > self.total["calls"]:
            self.total["cost"] = None
        self._began = time.monotonic() - earlier_seconds
        self._enter({"budgets": dict(budgets)})

    @property
    def seconds(self) -> float:
        return time.monotonic() - self._began

    @property
    def seconds_left(self) -> float:
        return self.budgets.max_minutes * 60 - self.seconds

    def require_time(self) -> None:
        if self.seconds_left <= 0:
            raise OutOfBudget(f"{self.budgets.max_minutes:g} minutes are used; raise --max-minutes")

    def start_call(self) -> int:
        """The call's number."""
        with self._lock:
            budgets = self.budgets
            self.require_time()
            if self._started_calls - self._free_calls >= budgets.max_calls:
                raise OutOfBudget(f"{budgets.max_calls:g} calls are used; raise --max-calls")
            if self._known_cost >= budgets.max_cost:
                raise OutOfBudget(f"${self._known_cost:.2f} is spent; raise --max-cost")
            if self._unpriced_model and budgets.max_cost != math.inf:
                raise OutOfBudget(f"{self._unpriced_model} reports no cost; use --max-cost inf with --max-calls")
            self._enter({"starts": True})
            return self._started_calls

    def end_call(self, node: str, model: str, seconds: float, said: Said) -> None:
        call: Entry = {
            "node": node,
            "model": model,
            "seconds": seconds,
            "failure": said.failure,
            "tokensIn": said.tokens_in,
            "tokensOut": said.tokens_out,
            "cost": said.cost,
        }
        with self._lock:
            self._enter(_plausible(call))

    def pause(self, until: datetime) -> None:
        with self._lock:
            self._enter({"pausedUntil": until.isoformat()})

    def end_run(self) -> None:
        self._enter({})

    def _enter(self, entry: Entry) -> None:
        entry["at"] = round(self.seconds, 3)
        disk.append(self._file, f"\n{json.dumps(entry)}".encode())
        self._count(entry)

    def _count(self, entry: Entry) -> None:
        if "budgets" in entry:
            self.budgets = self.budgets._replace(**entry["budgets"])
        elif "starts" in entry:
            self._started_calls += 1
        elif "node" in entry:
            self._count_call(entry)

    def _count_call(self, call: Entry) -> None:
        was_turned_away = call["failure"] in ("outage", "key")
        if was_turned_away and not call["cost"] and not call["tokensOut"]:
            self._free_calls += 1
        if call["cost"] is not None:
            self._known_cost += call["cost"]
        elif call["failure"] is None:
            self._unpriced_model = call["model"]
        of_node = self.by_node.setdefault(call["node"], _nothing_spent())
        of_model = self.by_model.setdefault(call["model"], _nothing_spent())
        for spent in (self.total, of_node, of_model):
            _add(spent, call)


def _entries_in(file: str) -> Iterator[Entry]:
    content = disk.read(file) or b""
    for line in content.splitlines():
        try:
            entry: Entry = json.loads(line)
        except ValueError:  # a crash can cut a line short
            continue
        if "node" in entry:
            entry = _plausible(entry)
        yield entry


def _plausible(call: Entry) -> Entry:
    """The figures are an agent's word, also those that are in the file already."""
    return {
        **call,
        "tokensIn": tokens(call["tokensIn"]),
        "tokensOut": tokens(call["tokensOut"]),
        "cost": dollars(call["cost"]),
    }


def _nothing_spent() -> Spent:
    return {"calls": 0, "tokensIn": None, "tokensOut": None, "cost": 0.0, "seconds": 0.0}


def _add(spent: Spent, call: Entry) -> None:
    spent["calls"] += 1
    spent["seconds"] = round(spent["seconds"] + call["seconds"], 3)
    spent["tokensIn"] = _add_tokens(spent["tokensIn"], call["tokensIn"])
    spent["tokensOut"] = _add_tokens(spent["tokensOut"], call["tokensOut"])
    if spent["cost"] is None or call["cost"] is None:
        spent["cost"] = None
    else:
        spent["cost"] = round(spent["cost"] + call["cost"], 6)


def _add_tokens(so_far: int | None, more: int | None) -> int | None:
    if more is None:
        return so_far
    return (so_far or 0) + more
