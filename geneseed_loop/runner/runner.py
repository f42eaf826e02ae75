"""Working a loop until it is done, waits, stops or runs out of budget."""

import gc
import time
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager

from geneseed_loop import protocol
from geneseed_loop.engine.errors import LoopError, UnreadableWorktree
from geneseed_loop.engine.graph import ERROR
from geneseed_loop.engine.happenings import Concluded, Happening
from geneseed_loop.engine.state import Status
from geneseed_loop.engine.text import first_few
from geneseed_loop.loop import Loop, StrPath
from geneseed_loop.review.view import LoopView
from geneseed_loop.runner import events, fence, judges, notify, settings_watch, stalls
from geneseed_loop.runner.answers import Answer, NoAnswer
from geneseed_loop.runner.calls import TRIES, Caller
from geneseed_loop.runner.ledger import Ledger, OutOfBudget
from geneseed_loop.runner.lock import sole_runner
from geneseed_loop.runner.profiles import Choice, Profiles
from geneseed_loop.runner.questions import question_for

MOST_WAITS = 5
VERDICT_SECONDS = 0.2  # between two looks for one
BUSY = "Another `loop run` is working this loop. Wait for it, or end it with `loop stop`."
OpenLedger = Callable[[str, Mapping[str, float]], Ledger]
OUTCOMES: dict[Status, protocol.RunOutcome] = {
    "awaiting": "waiting",
    "stopped": "stopped",
    "done": "done",
    "closed": "done",
    "running": "budget",
}


class Obstacle(Exception):
    """Why no work can go ahead of a verdict."""


@contextmanager
def _as_obstacle() -> Iterator[None]:
    try:
        yield
    except LoopError as error:
        raise Obstacle(str(error)) from None


def keep_for_later_runs(view: LoopView, choice: Choice, budgets: Mapping[str, float]) -> None:
    """For a loop that is being started: whichever run takes it up has this agent and these budgets."""
    choice.save(view.files.chosen_agent)
    Ledger(view.files.ledger, budgets).end_run()


class Runner:
    """Works the loop of the worktree that holds `path`. `budgets` has any of the fields of `Budgets`."""

    def __init__(
        self,
        path: StrPath,
        choice: Choice,
        budgets: Mapping[str, float] | None = None,
        tell: events.Tell = lambda event: None,
        sandbox: bool = True,
        ahead: int = MOST_WAITS,
        stay: bool = False,
        open_ledger: OpenLedger = Ledger,
    ) -> None:
        """Work goes on past a wait until `ahead` are open. With `stay`, the run then waits for the verdicts."""
        self._most_waits = ahead
        self.stay = stay
        self._open_ledger = open_ledger
        self._in_sandbox = sandbox
        self._loop = Loop(path, listener=self._hear)
        self._tell = tell
        self._budgets = budgets or {}
        self._conclusions: Counter[Concluded] = Counter()  # those of the unit in hand
        self.ledger: Ledger | None = None
        view = self._loop.view()
        self._settings = self._loop.settings()
        self._choice = choice.or_earlier(view.files.chosen_agent)
        self._profiles = Profiles(self._settings, self._choice)
        agents = self._profiles.agents(view.state.graph)
        self.permissions = fence.permissions(agents, self._settings, sandbox)

    def run(self) -> protocol.RunReport:
        view = self._loop.view()
        reason = None
        with sole_runner(view.files.runner_lock, BUSY) as lock:
            self._choice.save(view.files.chosen_agent)
            self.ledger = self._open_ledger(view.files.ledger, self._budgets)
            try:
                self._loop.use_sandbox(self._in_sandbox)
                self._loop.end_rehearsal()
                self._work(lock)
            except OutOfBudget as budget:
                reason = f"Out of budget: {budget}"
            except LoopError as error:
                self._notify(view, self.report("error", str(error)))
                raise
            finally:
                self.ledger.end_run(out_of_budget=reason)
        report = self.report(reason=reason)
        self._notify(view, report)
        return report

    def report(self, outcome: protocol.RunOutcome | None = None, reason: str | None = None) -> protocol.RunReport:
        """By default, the outcome and the reason say where the loop stands."""
        ledger = self.ledger
        assert ledger
        status = self._loop.status()
        wait = status["awaiting"]
        log = self._loop.log()
        return {
            "outcome": outcome or OUTCOMES[status["status"]],
            "reason": reason or status["where"],
            "title": status["title"],
            "branch": status["branch"],
            "worktree": status["worktree"],
            "commits": [row["commit"] for row in log["iterations"] if row["commit"]],
            **ledger.spent,
            "byNode": ledger.by_node,
            "byModel": ledger.by_model,
            "lastNotes": log["lastNotes"],
            "ahead": wait.get("ahead") if wait else None,
        }

    def _hear(self, happening: Happening) -> None:
        if isinstance(happening, Concluded):
            self._conclusions[happening] += 1
        self._tell(happening)

    def _work(self, lock: int) -> None:
        loop = self._loop
        while True:
            try:
                self._walk(loop, lock)
            except UnreadableWorktree:
                # In the sandbox an agent cannot mend this, as that writes the git directory.
                loop.give_up("the work cannot be scored")
            view = loop.view()
            if view.state.status == "awaiting" and self._most_waits:
                self._work_ahead(lock)
            if view.state.status == "running" or view.has_moved_on():
                continue
            if view.state.status != "awaiting" or not self._stays_for_verdict(view):
                return

    def _work_ahead(self, lock: int) -> None:
        """If no work can go ahead, that is told and is no error, as the loop itself only waits."""
        obstacle = ""
        try:
            with _as_obstacle():
                copy = self._loop.begin_rehearsal(self._most_waits)
            if copy:
                self._tell(events.WentAhead(copy.status()["where"]))
                self._walk(copy, lock)
        except (Obstacle, UnreadableWorktree) as error:
            obstacle = str(error)
        finally:
            self._loop.end_rehearsal()
            self._tell(events.CameBack(obstacle))

    def _stays_for_verdict(self, view: LoopView) -> bool:
        """Returns whether one came. This time is not spent."""
        if not self.stay:
            return False
        assert self.ledger
        self._notify(view, self.report())
        self.ledger.end_run()
        while self.stay and not view.has_moved_on():
            time.sleep(VERDICT_SECONDS)
        self.ledger = self._open_ledger(view.files.ledger, {})
        return view.has_moved_on()

    def _walk(self, loop: Loop, lock: int) -> None:
        """Until no step is left for an agent."""
        assert self.ledger
        caller = Caller(loop.view(), self.ledger, self._tell, lock)
        self._conclusions.clear()
        step = self._next_step(loop)
        while step and "node" in step:
            del step["events"]  # they have been heard, and are no part of what an agent is given
            view = loop.view()
            if not view.state.unit.bricks:
                self._conclusions.clear()
                gc.collect()  # each turn leaves its copy of the state in a cycle, and Python would let many pile up
            step = self._work_node(loop, caller, view, step)
            if step is None or loop is not self._loop:
                step = self._next_step(loop)

    def _next_step(self, loop: Loop) -> protocol.Reply | None:
        if loop is self._loop:
            return loop.next(advance=True)
        with _as_obstacle():
            return loop.next_ahead(self._most_waits)

    def _work_node(self, loop: Loop, caller: Caller, view: LoopView, step: protocol.Reply) -> protocol.Reply | None:
        """Returns the step after it, if that is known."""
        if stalls.is_stalled(self._conclusions, view.state):
            self._conclusions.clear()
            self._tell(events.Stalled())
            loop.stall(stalls.REASON)
            return None
        if self._holds_changed_settings(loop, view):  # of a call that was cut off
            return None
        node = step["node"]
        self._tell(events.NodeBegan(step["iteration"], node, declares=step["validate"]))
        panel = self._profiles.panel(view.state.graph.bricks[node])
        settings_watch.begin(view, panel)
        with loop.agent_call():
            answer = judges.ask(caller, panel, question_for(step, view), view.has_moved_on)
        if view.has_moved_on() or self._holds_changed_settings(loop, view):
            return None
        return _submit(loop, step, fence.explained(answer, view))

    def _holds_changed_settings(self, loop: Loop, view: LoopView) -> bool:
        """Only the real loop can wait for that, as a rehearsal may be thrown away."""
        changed = settings_watch.changes(view)
        if changed:
            reason = f"hooks or settings that run outside the sandbox changed during a call: {first_few(changed)}"
            if loop is not self._loop:
                raise Obstacle(reason)
            loop.give_up(reason)
        settings_watch.end(view)
        return bool(changed)

    def _notify(self, view: LoopView, report: protocol.RunReport) -> None:
        if self._settings.notify:
            notify.send(self._settings.notify, report, view, self._tell)


def _submit(loop: Loop, step: protocol.Reply, answer: Answer | NoAnswer) -> protocol.Reply | None:
    if isinstance(answer, NoAnswer):
        loop.give_up(f"`{step['node']}` got no usable answer in {TRIES} tries: {answer.reason}")
        return None
    if step["validate"] and answer.outcome != ERROR:
        return loop.score_declared(answer.card, advance=True)
    return loop.record(answer.outcome, step=step["step"], note=answer.note, card=answer.card, advance=True)
