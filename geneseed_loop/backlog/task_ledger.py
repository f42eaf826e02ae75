"""The ledger of a task's loop, which also draws on the budgets of the file and shares its usage limits."""

from collections.abc import Mapping

from geneseed_loop.backlog.messages import MadeCall, MetLimit, WantsCall, WantsReset
from geneseed_loop.backlog.processes import Channel
from geneseed_loop.hosts.common.record import Said
from geneseed_loop.runner.ledger import Ledger, OutOfBudget


class TaskLedger(Ledger):
    def __init__(self, file: str, budgets: Mapping[str, float], *, channel: Channel, of_file: Ledger) -> None:
        """`of_file` is this process's copy, in which only the clock goes on."""
        self._channel = channel
        self._of_file = of_file
        super().__init__(file, budgets)

    @property
    def seconds_left(self) -> float:
        return min(super().seconds_left, self._of_file.seconds_left)

    def require_time(self) -> None:
        self._of_file.require_time()
        super().require_time()

    def start_call(self, host: str | None = None) -> int:
        self.require_call()
        refusal = self._channel.ask(WantsCall())
        if refusal:
            raise OutOfBudget(refusal)
        return super().start_call(host)

    def end_call(self, node: str, model: str, seconds: float, said: Said) -> None:
        self._channel.tell(MadeCall(model, seconds, said._replace(text="")))
        super().end_call(node, model, seconds, said)

    def reset_of(self, agent: str) -> float:
        reset: float = self._channel.ask(WantsReset(agent))
        return reset

    def note_reset(self, agent: str, reset: float) -> None:
        self._channel.tell(MetLimit(agent, reset))
