"""What a loop has spent under `loop run`, and its budgets. Both outlast a restart."""

import math
import threading
import time
from collections.abc import Mapping
from datetime import datetime

from geneseed_loop import disk
from geneseed_loop.hosts.common.record import Said
from geneseed_loop.protocol import Spent
from geneseed_loop.review.tally import Entry, Tally


class OutOfBudget(Exception):
    pass


class Ledger(Tally):
    """An append-only file. A call is entered before it starts, so one that a crash cuts short is counted."""

    def __init__(self, file: str, budgets: Mapping[str, float]) -> None:
        super().__init__(file)
        self._file = file
        self._lock = threading.Lock()
        self._resets: dict[str, float] = {}
        self._began = time.monotonic() - self.at
        self._enter({"budgets": dict(budgets)})

    @property
    def seconds(self) -> float:
        """The clock stops when the run ends, or only stays for a verdict."""
        if self.has_ended:
            return self.at
        return time.monotonic() - self._began

    @property
    def spent(self) -> Spent:
        """Its seconds are those of the runs, and not only of their calls."""
        return {**self.total, "seconds": round(self.seconds, 3)}

    @property
    def seconds_left(self) -> float:
        return self.budgets.max_minutes * 60 - self.seconds

    def require_time(self) -> None:
        if self.seconds_left <= 0:
            raise OutOfBudget(f"{self.budgets.max_minutes:g} minutes are used; raise --max-minutes")

    def require_call(self) -> None:
        """That the budgets allow one more."""
        budgets = self.budgets
        known_cost = self.total["knownCost"]
        self.require_time()
        if self.started_calls - self.free_calls >= budgets.max_calls:
            raise OutOfBudget(f"{budgets.max_calls:g} calls are used; raise --max-calls")
        if known_cost >= budgets.max_cost:
            raise OutOfBudget(f"${known_cost:.2f} is spent; raise --max-cost")
        if self.unpriced_model and budgets.max_cost != math.inf:
            raise OutOfBudget(f"{self.unpriced_model} reports no cost; use --max-cost inf with --max-calls")

    def start_call(self, host: str | None = None) -> int:
        """The call's number."""
        with self._lock:
            self.require_call()
            self._enter({"starts": True, "host": host})
            return self.started_calls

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
            self._enter(call)

    def reset_of(self, agent: str) -> float:
        """When its usage limit ends. This is not stored, so a new run tries the agent again."""
        return self._resets.get(agent, 0)

    def note_reset(self, agent: str, reset: float) -> None:
        self._resets[agent] = reset

    def pause(self, until: datetime) -> None:
        with self._lock:
            self._enter({"pausedUntil": until.isoformat()})

    def end_run(self, out_of_budget: str | None = None) -> None:
        self._enter({"outOfBudget": out_of_budget})

    def _enter(self, entry: Entry) -> None:
        entry["at"] = round(self.seconds, 3)
        disk.append_entry(self._file, entry)
        self.count(entry)
