"""What a loop has spent under `loop run`, and its budgets. Both outlast a restart."""

import json
import threading
import time
from contextlib import suppress
from typing import Any, NamedTuple

from geneseed_loop import disk
from geneseed_loop.hosts.common.record import Said
from geneseed_loop.untyped import Reply


class Budgets(NamedTuple):
    max_calls: float = float("inf")
    max_minutes: float = 480
    max_cost: float = float("inf")
    node_timeout: float = 1800


class OutOfBudget(Exception):
    pass


def _empty() -> Reply:
    return {"calls": 0, "tokensIn": None, "tokensOut": None, "cost": 0.0, "seconds": 0.0}


class Ledger:
    """An append-only file. A call is entered before it starts, so one that a crash cuts short is counted."""

    def __init__(self, folder: str, given: dict[str, float]) -> None:
        self._file, self._lock = f"{folder}/ledger.jsonl", threading.Lock()
        self.budgets, self.total = Budgets(), _empty()
        self.by: dict[str, dict[str, Reply]] = {"node": {}, "model": {}}
        self.known_cost = self._spent_seconds = 0.0
        self.started = self._outages = 0
        self._unpriced: str | None = None
        for line in (disk.read(self._file) or b"").splitlines():
            with suppress(ValueError):  # a crash can cut the last line short
                self._count(json.loads(line))
        if self.started > self.total["calls"]:
            self.total["cost"] = None
        self._began = time.monotonic() - self._spent_seconds
        self.enter(budgets=given)

    @property
    def seconds(self) -> float:
        return time.monotonic() - self._began

    @property
    def seconds_left(self) -> float:
        return self.budgets.max_minutes * 60 - self.seconds

    def enter(self, **entry: Any) -> None:
        entry["at"] = round(self.seconds, 3)
        disk.append(self._file, f"\n{json.dumps(entry)}".encode())
        self._count(entry)

    def _count(self, entry: Reply) -> None:
        self._spent_seconds = entry["at"]
        self.budgets = self.budgets._replace(**entry.get("budgets", {}))
        self.started += "starts" in entry
        if "node" not in entry:
            return
        self._outages += entry["failure"] in ("outage", "key")
        self.known_cost += entry["cost"] or 0
        if entry["cost"] is None and entry["failure"] is None:
            self._unpriced = entry["model"]
        for sums in (self.total, *(self.by[key].setdefault(entry[key], _empty()) for key in self.by)):
            sums["calls"] += 1
            sums["seconds"] = round(sums["seconds"] + entry["seconds"], 3)
            sums["cost"] = None if None in (sums["cost"], entry["cost"]) else round(sums["cost"] + entry["cost"], 6)
            for key in ("tokensIn", "tokensOut"):
                sums[key] = sums[key] if entry[key] is None else (sums[key] or 0) + entry[key]

    def require_time(self) -> None:
        if self.seconds_left <= 0:
            raise OutOfBudget(f"{self.budgets.max_minutes:g} minutes are used; raise --max-minutes")

    def start_call(self) -> int:
        """The call's number. A call that met an outage or a bad key spends nothing."""
        with self._lock:
            self.require_time()
            if self.started - self._outages >= self.budgets.max_calls:
                raise OutOfBudget(f"{self.budgets.max_calls:g} calls are used; raise --max-calls")
            if self.known_cost >= self.budgets.max_cost:
                raise OutOfBudget(f"${self.known_cost:.2f} is spent; raise --max-cost")
            if self._unpriced and self.budgets.max_cost != float("inf"):
                raise OutOfBudget(f"{self._unpriced} reports no cost; use --max-cost inf with --max-calls")
            self.enter(starts=True)
            return self.started

    def end_call(self, node: str, model: str, seconds: float, said: Said) -> None:
        spent = {"tokensIn": said.tokens_in, "tokensOut": said.tokens_out, "cost": said.cost}
        with self._lock:
            self.enter(node=node, model=model, seconds=seconds, failure=said.failure, **spent)
