"""`Loop`, the public API. The command line, the MCP server, the runner and the console are its faces.

Reading a loop needs only its stored state, so all that runs git is imported where it is used.
"""

import os
from collections.abc import Mapping, Sequence
from copy import copy
from typing import Any, Literal

from geneseed_loop import disk
from geneseed_loop.engine import replies, risk
from geneseed_loop.engine.errors import LoopError, did_you_mean
from geneseed_loop.engine.events import VERDICTS, Close, Decide, Declare, Interrupt, Report, Resume, Retune
from geneseed_loop.engine.replies import Reply
from geneseed_loop.engine.state import At, Awaiting, Done, Stopped, Verify
from geneseed_loop.engine.text import one_line, within_limit
from geneseed_loop.git.locate import first_line
from geneseed_loop.session import access, steps
from geneseed_loop.store.store import Store, checkout_at

__all__ = ["Loop", "LoopError"]
ANSWERS_KEPT = 32
StrPath = str | os.PathLike[str]


class Loop:
    """The loop of the worktree that holds `path`. Methods return the replies of the commands they are named for."""

    def __init__(self, path: StrPath = ".") -> None:
        self.checkout = checkout_at(os.fspath(path))
        self.root = self.checkout.root

    @classmethod
    def init(
        cls,
        path: StrPath = ".",
        *,
        title: str,
        requirement: str,
        graph: str,
        preset: str | None = None,
        contracts: Sequence[str] = (),
        checks: Mapping[str, str] | None = None,
        worktree: bool = False,
    ) -> Reply:
        from geneseed_loop.session import start

        here = cls(path)
        title, requirement = one_line(here._scrub(title, "title")), here._scrub(requirement, "requirement")
        if not title or not requirement:
            raise LoopError("A loop needs a title and a requirement. Say in --requirement what is to be done.")
        reply = start.begin(os.fspath(path), title, requirement, graph, preset, contracts, _commands(checks), worktree)
        with access.writing(checkout_at(reply.get("worktree", here.root))) as session:
            session.get_ready()
        return reply

    def next(self, advance: bool = False) -> Reply:
        if advance:
            with access.working(self.checkout) as session:
                events = steps.advance(session, [])
            store = session.store
        else:
            store = self.read()
            access.require_ready(store)
        if isinstance(store.state.at, At) and first_line(f"{store.folder}/handed") != store.state.step:
            disk.replace(f"{store.folder}/handed", store.state.step.encode())
        return steps.as_step(store, events if advance else None)

    def record(
        self,
        outcome: str,
        *,
        step: str | None = None,
        note: str = "",
        card: Mapping[str, Any] | None = None,
        advance: bool = False,
    ) -> Reply:
        if advance and step is None:
            raise LoopError("--advance needs --step ID, so that a repeated call cannot answer the next node.")
        report = Report(outcome, self._scrub(note, "note"), self._card(card))
        answer = disk.checksum(repr(report).encode())
        with access.working(self.checkout) as session:
            store, local = session.store, session.local
            if step is None and not (step := first_line(f"{store.folder}/handed")):
                disk.replace(f"{store.folder}/handed", (step := store.state.step).encode())
            if step == store.state.step:
                feedback, local.feedback = local.feedback, ""
                local.answers = dict([*local.answers.items(), (step, answer)][-ANSWERS_KEPT:])
                try:
                    reply = steps.apply(session, report)
                except LoopError:
                    local.feedback = feedback
                    del local.answers[step]
                    raise
                steps.log_note(store, step, report.note)
            elif local.answers.get(step) == answer:
                reply = {"repeated": True}
            else:
                where, command = replies.standing(store.state)
                raise LoopError(f"Step `{one_line(step)}` is not the open one. {where}. Next: `{command}`.")
            events = steps.advance(session, [{"step": step, **reply}]) if advance else None
        return steps.as_reply(store, reply, events)

    def score_declared(self, card: Mapping[str, Any] | None = None, advance: bool = False) -> Reply:
        declare = Declare(self._card(card))
        with access.working(self.checkout) as session:
            state = session.state
            if isinstance(state.at, Awaiting) and state.at.kind == "declared" and declare.card in (None, state.card):
                reply = {**replies.declared(state), "repeated": True}
            else:
                reply = steps.apply(session, declare)
            events = steps.advance(session, [steps.brief(reply)]) if advance else None
        return steps.as_reply(session.store, reply, events)

    def score_diff(
        self, commit: bool = True, advance: bool = False, numstat: Mapping[str, tuple[int, int]] | None = None
    ) -> Reply:
        if advance and not commit:
            raise LoopError("--advance commits, so it cannot go with --no-commit. Drop one.")
        with access.writing(self.checkout) as session:
            access.require_commands(session.store)
            state, last = session.state, session.local.last_score
            if session.local.journal:
                session.effects.undo_commit(session.local.journal)
            if last.get("serial") == state.serial:
                reply = {**last["reply"], "repeated": True}
            elif isinstance(state.at, Verify):
                session.piped = numstat or {}
                session.get_ready()
                reply = session.score(by_caller=not commit)
                if not session.local.journal:
                    session.local.last_score = {"serial": session.state.serial, "reply": reply}
            else:
                raise replies.out_of_order(state)
            events = steps.advance(session, [steps.brief(reply)]) if advance else None
        return reply if reply.get("commit") else steps.as_reply(session.store, reply, events)

    def decide(
        self,
        verdict: str,
        note: str = "",
        *,
        wait: str | None = None,
        via: Literal["terminal", "console", "script"] = "script",
        no_verify: bool = False,
        advance: bool = False,
    ) -> Reply:
        """`wait` is the id of the wait that the person saw; a verdict on any other is refused."""
        if (chosen := next((known for known in VERDICTS if known == verdict), None)) is None:
            raise LoopError(f"`{verdict}` is not a verdict; {did_you_mean(verdict, list(VERDICTS))}")
        note = self._scrub(note, "note")
        with access.working(self.checkout) as session:
            waiting = session.state.at
            if not isinstance(waiting, Awaiting):
                raise replies.out_of_order(session.state)
            if wait not in (None, replies.wait_id(session.state)):
                raise LoopError("The loop has moved on since that was shown. Look again: `loop decide`.")
            name = session.git.maybe("config", "user.name") or session.git("var", "GIT_AUTHOR_IDENT").partition(" <")[0]
            reply = steps.apply(session, Decide(chosen, note, f"{one_line(name)} via {via}", no_verify))
            steps.log_note(session.store, "person", note)
            if isinstance(waiting.at, Verify) and isinstance(session.state.at, Verify):
                reply |= session.score()
            elif isinstance(session.state.at, At) and "dropped" not in reply:
                reply["resumed"] = True
            events = steps.advance(session, [{"verdict": verdict, **steps.brief(reply)}]) if advance else None
        return steps.as_reply(session.store, reply, events)

    def interrupt(self, then: Literal["wait", "abandon"], reason: str) -> None:
        """For a driver whose agent gives no usable answer (wait), or makes no progress (abandon)."""
        with access.working(self.checkout) as session:
            steps.apply(session, Interrupt(then, one_line(self._scrub(reason, "reason"), 600)))

    def retune(self, preset: str) -> Reply:
        with access.writing(self.checkout) as session:
            session.apply_unseen(Retune(risk.parse_preset(preset), session.state.contracts))
        return {"preset": preset}

    def stop(self, reason: str = "") -> Reply:
        with access.writing(self.checkout, during_agent_call=True) as session:
            if session.local.journal:
                session.effects.undo_commit(session.local.journal)
            if not isinstance(session.state.at, Stopped):
                session.apply_unseen(Interrupt("stop", one_line(self._scrub(reason, "reason")) or "stopped by hand"))
        return replies.transition(session.state)

    def resume(self, extend: int = 0, checks: Mapping[str, str] | None = None) -> Reply:
        """Also gives a check its command: in a clone, or where the one given at `init` was wrong."""
        from geneseed_loop.session import start

        checks = _commands(checks)
        with access.writing(self.checkout) as session:
            store, state = session.store, session.state
            if not (checks or store.local.prepare or access.lacking_commands(store) or isinstance(state.at, Stopped)):
                raise replies.out_of_order(state)
            for name in checks.keys() - set(state.graph.checks()):
                raise LoopError(f"This loop has no check `{name}`; {did_you_mean(name, state.graph.checks())}")
            state.checks = tuple(name for name in state.graph.checks() if name in (*state.checks, *checks))
            configured = start.settings_of(store)
            start.set_commands(store, checks, configured)
            start.refresh_prepare(store, configured)
            access.require_commands(store)
            session.get_ready()
            if isinstance(session.state.at, Stopped):
                session.apply(Resume(extend))
        return {"resumed": True, **replies.transition(session.state)}

    def rewind(self, iteration: int) -> Reply:
        from geneseed_loop.session.rewind import rewind

        with access.working(self.checkout) as session:
            if session.state.status == "closed":
                raise replies.out_of_order(session.state)
            return rewind(session, iteration)

    def repair(self) -> Reply:
        before = disk.read(self.checkout.loop_file)
        with access.writing(self.checkout, mend=True):
            pass
        return {"repaired": disk.read(self.checkout.loop_file) != before, "file": self.checkout.loop_file}

    def close(self, no_verify: bool = False) -> Reply:
        with access.writing(self.checkout) as session:
            summary = replies.summary(session.state)
            if not isinstance(session.state.at, Done | Stopped):
                raise LoopError(f"{replies.standing(session.state)[0]}. To end it anyway, `loop stop` first.")
            if session.state.status != "closed":
                closed = copy(session.state)
                closed.at = Done("closed")
                session.effects.carry_out(closed, Close(no_verify))
            uncommitted = session.snapshot().changed
        reply = {
            "closed": True,
            "branch": session.state.branch,
            "summary": summary,
            "uncommitted": uncommitted[:20],
        }
        return {**reply, **session.local.last_score.get("closing", {})}

    def status(self) -> Reply:
        from geneseed_loop.review import reports

        return reports.status(self.read())

    def log(self) -> Reply:
        from geneseed_loop.review import reports

        return reports.log(self.checkout)

    @staticmethod
    def all() -> list[Reply]:
        from geneseed_loop.review import reports

        return reports.loops()

    def score_range(self, span: str, preset: str | None = None) -> Reply:
        from geneseed_loop.review import ranges

        return ranges.score(self.root, span, preset)

    def audit(self, span: str | None = None, preset: str | None = None) -> Reply:
        from geneseed_loop.review import audit

        return audit.audit(self.root, span, preset)

    def read(self) -> Store:
        return access.read(self.checkout)

    def _scrub(self, text: str, what: str) -> str:
        from geneseed_loop.store.scrub import scrub

        return scrub(within_limit(text, what), self.root)

    def _card(self, raw: Mapping[str, Any] | None) -> risk.Card | None:
        if raw is None:
            return None
        within_limit(repr(raw), "card")
        return risk.parse_card(raw, lambda text: self._scrub(text, "card"))


def _commands(checks: Mapping[str, str] | None) -> dict[str, str]:
    for name, line in (checks or {}).items():
        if not line.strip():
            raise LoopError(f"The command for `{name}` is empty. Give one, or leave the flag out.")
    return dict(checks or {})
