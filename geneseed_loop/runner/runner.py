"""Working a loop until it is done, waits, stops or runs out of budget."""

import json
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait

from geneseed_loop import disk
from geneseed_loop.engine.errors import LoopError
from geneseed_loop.engine.graph import ERROR
from geneseed_loop.engine.state import State
from geneseed_loop.execute import process
from geneseed_loop.execute.job import shell
from geneseed_loop.execute.logs import excerpt
from geneseed_loop.loop import Loop
from geneseed_loop.review.view import LoopView
from geneseed_loop.runner import questions
from geneseed_loop.runner.calls import TRIES, Caller, Cancelled
from geneseed_loop.runner.ledger import Ledger, OutOfBudget
from geneseed_loop.runner.profiles import Profiles
from geneseed_loop.untyped import Reply

DIFF_SIZE = 60_000
STALL = 3
NOTIFY_SECONDS = 30
STOP_SECONDS = 0.5
OUTCOMES = {
    "awaiting": "waiting",
    "stopped": "stopped",
    "done": "done",
    "closed": "done",
    "running": "budget",
}


class Runner:
    """`tell` gets an event for all that happens. `budgets` has any of the fields of `Budgets`."""

    def __init__(
        self,
        loop: Loop,
        *,
        agent: str | None = None,
        agent_command: str | None = None,
        model: str | None = None,
        budgets: dict[str, float] | None = None,
        tell: Callable[[Reply], None] = lambda event: None,
    ) -> None:
        self._loop, self._tell, self._budgets = loop, tell, budgets or {}
        store = loop.view()
        self._settings = loop.settings()
        # The agent that was named once goes on with the loop, until another is.
        chosen = f"{store.files.folder}/chosen-agent.json"
        earlier = json.loads(disk.read(chosen) or "[null, null, null]")
        choice = [agent, agent_command, model] if agent or agent_command else [*earlier[:2], model or earlier[2]]
        self._profiles = Profiles(self._settings, *choice)
        self.permissions = self._profiles.permissions(list(store.state.graph.bricks.values()))
        disk.replace(chosen, json.dumps(choice).encode())
        self._failures: Counter[tuple[str, str]] = Counter()
        self.ledger: Ledger | None = None

    def run(self) -> Reply:
        """Returns the report."""
        store = self._loop.view()
        # An agent that outlives a crash by a moment holds this too, so two never share the worktree.
        with disk.lock(f"{store.files.folder}/runner", wait=False) as lock:
            if lock is None:
                raise LoopError("Another `loop run` is working this loop. Wait for it, or end it with `loop stop`.")
            self.ledger = Ledger(store.files.folder, self._budgets)
            reason = None
            try:
                self._work(Caller(store, self.ledger, self._tell, (lock,)))
            except OutOfBudget as out:
                reason = f"Out of budget: {out}"
            except LoopError as error:
                self._notify(store, self.report("error", str(error)))
                raise
            finally:
                self.ledger.enter()
        report = self.report(None, reason)
        self._notify(store, report)
        return report

    def _work(self, caller: Caller) -> None:
        step = self._loop.next(advance=True)
        while True:
            for event in step.pop("events"):
                self._tell({"event": "engine", **event})
            store = self._loop.view()
            if "node" not in step:
                return
            if self._stalled(store.state):
                self._loop.stall(f"the same failure came {STALL} times on the same files")
                self._tell({"event": "stall"})
                step = self._loop.next(advance=True)
                continue
            self._tell({"event": "node", **{key: step[key] for key in ("iteration", "node", "validate")}})
            with self._loop.agent_call():
                answer = self._ask(caller, store, step)
            step = self._loop.next(advance=True) if store.has_moved_on() else self._submit(step, answer)

    def _ask(self, caller: Caller, store: LoopView, step: Reply) -> Reply | str:
        state = store.state
        brick = state.graph.bricks[step["node"]]
        shows_diff = brick.effect == "read" and state.unit.seen != state.unit.start
        diff = store.unit_patch().text(DIFF_SIZE) if shows_diff else ""
        # Where a check has no command the agent must run it, which no read-only mode allows.
        question = questions.question(step, state.wants_card, brick.check is not None, diff)
        panel, quorum = self._profiles.panel(brick)
        with ThreadPoolExecutor(len(panel)) as pool:
            asking = [pool.submit(caller.ask, self._profiles.with_fallbacks(named), question) for named in panel]
            try:
                while wait(asking, STOP_SECONDS, "FIRST_EXCEPTION").not_done:
                    if any(call.done() and call.exception() for call in asking) or store.has_moved_on():
                        break
            finally:
                if not all(call.done() for call in asking):
                    caller.cancel.set()
        for error in (call.exception() for call in asking):
            if error and not isinstance(error, Cancelled):
                raise error
        if caller.cancel.is_set():
            caller.cancel.clear()
            return "the loop was stopped"
        votes = {f"judge {at + 1} ({panel[at][0]})": call.result() for at, call in enumerate(asking)}
        return questions.verdict_of(votes, step["outcomes"], quorum)

    def _submit(self, step: Reply, answer: Reply | str) -> Reply:
        loop = self._loop
        if isinstance(answer, str):
            loop.give_up(f"`{step['node']}` got no usable answer in {TRIES} tries: {answer}")
            return loop.next(advance=True)
        if step["validate"] and answer.get("outcome") != ERROR:
            return loop.score_declared(answer["card"], advance=True)
        note, card = answer.get("note") or "", answer.get("card")
        reply = loop.record(answer["outcome"], step=step["step"], note=note, card=card, advance=True)
        self._count_failures(reply)
        return reply

    def _count_failures(self, reply: Reply) -> None:
        state = self._loop.view().state
        if not state.unit.bricks:
            self._failures.clear()
            return
        for event in reply["events"]:
            node = event.get("step", "").partition("-")[2]
            if "outcome" in event and node and event["outcome"] != state.graph.bricks[node].outcomes[0]:
                self._failures[f"{node} {event['outcome']}", state.unit.seen] += 1

    def _stalled(self, state: State) -> bool:
        stalled = any(count >= STALL for (_, tree), count in self._failures.items() if tree == state.unit.seen)
        if stalled:
            self._failures.clear()
        return stalled

    def report(self, outcome: str | None = None, reason: str | None = None) -> Reply:
        assert self.ledger
        status, ledger = self._loop.status(), self.ledger
        return {
            "outcome": outcome or OUTCOMES[status["status"]],
            "reason": reason or status["where"],
            **{key: status[key] for key in ("title", "branch", "worktree")},
            "commits": [row["commit"] for row in self._loop.log()["iterations"] if row["commit"]],
            **ledger.total,
            "seconds": round(ledger.seconds, 3),
            "byNode": ledger.by["node"],
            "byModel": ledger.by["model"],
        }

    def _notify(self, store: LoopView, report: Reply) -> None:
        if command := self._settings.notify:
            event, log = f"{store.files.folder}/logs/notify.json", f"{store.files.folder}/logs/notify.log"
            disk.write(event, json.dumps({"event": report["outcome"], **report}).encode() + b"\n")
            if process.run(store.job("notify", shell(command), NOTIFY_SECONDS, log)._replace(stdin=event)):
                self._tell({"event": "unusable", "node": "notify", "reason": excerpt(log, 300)})
