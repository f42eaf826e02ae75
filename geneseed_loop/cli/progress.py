"""Telling a person what `loop run` is doing: a live line on a terminal, and plain lines that stay."""

import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

from rich.live import Live
from rich.text import Text

from geneseed_loop.cli import terminal
from geneseed_loop.engine import happenings
from geneseed_loop.engine.text import one_line, plural
from geneseed_loop.review import spending
from geneseed_loop.review.activity import MOMENT
from geneseed_loop.runner import events
from geneseed_loop.runner.ledger import Ledger

LONGEST_LINE = 500
SHORT_PAUSE = 60


class Progress:
    def __init__(self, quiet: bool) -> None:
        self._screen = terminal.console(stderr=quiet)
        self._now = "starting"
        self._commits = 0
        self._is_ahead = False
        self._live: Live | None = None
        self._held: list[Text] | None = None
        self._showing = threading.RLock()
        # These two are held back, because what happens next completes their lines.
        self._check: happenings.CheckRan | None = None
        self._diff: happenings.DiffPassed | None = None

    def tell(self, event: events.Event) -> None:
        """An event of any other kind shows nothing."""
        match event:
            case events.NodeBegan():
                self._begin_node(event)
            case events.WentAhead(reason=reason):
                self._is_ahead = True
                self.line(f"{one_line(reason, LONGEST_LINE)}. Working ahead, away from the branch.", "bold yellow")
            case events.CameBack(obstacle=obstacle):
                self._is_ahead = False
                if obstacle:
                    self.line(f"No work can go ahead: {obstacle}", "yellow")
            case events.AnswerRefused(node=node, reason=reason):
                self._detail(f"{node}: {reason}", "yellow")
            case events.Outage():
                self._outage(event)
            case events.Paused():
                self._pause(event)
            case events.Stalled():
                self._detail("stalled: the same failure on the same files", "red")
            case events.NotifyFailed(output=output):
                self._detail(f"notify: {output}", "yellow")
            case happenings.CardScored(score=score, decision=decision):
                self._detail(f"the card scores {score}: {decision}", "dim")
            case happenings.CheckRan():
                self._show_check()
                self._check = event
            case happenings.DebtUnpaid() if self._check:
                self._check = self._check._replace(result="fail")
            case happenings.Concluded(outcome=outcome):
                self._conclude(outcome)
            case happenings.Proven(proof=proof):
                self._detail(str(proof), "yellow" if proof.lacking else "green")
            case happenings.Refused(reason=reason):
                self._detail(f"refused: {reason}", "yellow")
            case happenings.DiffHeld(score=score, decision=decision):
                self._check = None
                self._detail(f"the diff scores {score}: {decision}", "dim")
            case happenings.DiffPassed():
                self._check = None
                self._diff = event
            case happenings.Committed(commit=commit):
                self._commit(commit)
            case happenings.Merged(commit=commit, conflicts=conflicts):
                self.line(f"took in {commit[:8]} of the base branch, with {plural(len(conflicts), 'conflict')}", "bold")
            case happenings.WorkSetAside(ref=ref):
                self._detail(f"set aside under {ref}", "yellow")
            case happenings.Pushed(error=str() as error):
                self._detail(f"the push failed: {error}", "yellow")

    def line(self, text: str, style: str = "") -> None:
        with self._showing:
            self._show_check()
            if self._held is None:
                self._screen.print(terminal.plain(text, style), soft_wrap=True)
            else:
                self._held.append(terminal.plain(text, style))

    @contextmanager
    def held_back(self) -> Iterator[None]:
        """Another thread has the terminal meanwhile."""
        with self._showing:
            held = self._held = []
            if self._live:
                self._live.stop()
        try:
            yield
        finally:
            with self._showing:
                self._held = None
                for line in held:
                    self._screen.print(line, soft_wrap=True)
                if self._live:
                    self._live.start()

    @contextmanager
    def live(self, get_ledger: Callable[[], Ledger | None]) -> Iterator[None]:
        with ExitStack() as stack:
            if self._screen.is_terminal:
                footer = Live(console=self._screen, get_renderable=lambda: self._footer(get_ledger()), transient=True)
                self._live = stack.enter_context(footer)
            stack.callback(self._show_check)
            yield

    def _footer(self, ledger: Ledger | None) -> Text:
        so_far = ""
        if ledger:
            so_far = spending.in_words(ledger.spent)
        return terminal.plain(f"… {self._now} · {so_far} · {plural(self._commits, 'commit')}", "cyan")

    def _detail(self, text: str, style: str) -> None:
        self.line(f"  {one_line(text, LONGEST_LINE)}", style)

    def _begin_node(self, began: events.NodeBegan) -> None:
        self._show_check()
        self._now = f"iteration {began.iteration}: {began.node}"
        if not began.declares:
            self.line(self._now, "bold")

    def _outage(self, outage: events.Outage) -> None:
        text = f"{outage.agent} is not available"
        if outage.reset:
            text += f" until {outage.reset:{MOMENT}}"
        self._detail(f"{text}: {outage.reason}", "yellow")

    def _pause(self, paused: events.Paused) -> None:
        if paused.seconds < SHORT_PAUSE:
            text = f"trying again in {paused.seconds:.0f} s"
        else:
            text = f"paused until {paused.until:{MOMENT}}"
        if paused.outlasts_budget:
            text += ", but the time budget ends before that (--max-minutes)"
        self._detail(text, "yellow")

    def _conclude(self, outcome: str) -> None:
        if self._check:
            self._show_check(may_fail=outcome != "fail")
        elif outcome != "pass":
            self._detail(f"reported {outcome}", "dim")

    def _show_check(self, may_fail: bool = False) -> None:
        ran = self._check
        if ran is None:
            return
        self._check = None
        text = f"the engine ran `{ran.check}`: {ran.result}"
        if ran.known:
            text += f" (known failures: {ran.known})"
        if ran.result == "pass":
            self._detail(text, "green")
        elif ran.result == "fail" and may_fail:
            self._detail(f"{text}, as a reproduction must", "green")
        else:
            self._detail(text, "red")

    def _commit(self, commit: str) -> None:
        diff = self._diff
        assert diff
        what = "ready to land"
        if not self._is_ahead:
            self._commits += 1
            what = f"committed {commit[:8]}"
        self._detail(f"{what}: risk {diff.score}, {diff.decision}", terminal.STYLES[diff.decision])
