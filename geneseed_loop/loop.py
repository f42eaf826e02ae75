"""`Loop`, the public API. The command line, the MCP server, the runner and the console are its faces.

Reading a loop needs only its stored state, so all that runs git is imported where it is used.
"""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from copy import copy
from typing import TYPE_CHECKING, Any, Literal

from geneseed_loop.engine import notes, replies, risk
from geneseed_loop.engine.errors import LoopError, did_you_mean
from geneseed_loop.engine.events import VERDICTS, Close, Decide, Declare, Interrupt, Report, Resume, Retune
from geneseed_loop.engine.replies import Reply
from geneseed_loop.engine.state import At, Awaiting, Done, Note, Stopped, Verify
from geneseed_loop.engine.text import one_line, printable, within_limit
from geneseed_loop.repo import disk
from geneseed_loop.repo.locate import first_line
from geneseed_loop.repo.store import Store, checkout_at, no_loop

if TYPE_CHECKING:
    from geneseed_loop.repo.session import Session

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
        from geneseed_loop.repo import start

        here = cls(path)
        title, requirement = one_line(here._scrub(title, "title")), here._scrub(requirement, "requirement")
        if not title or not requirement:
            raise LoopError("A loop needs a title and a requirement. Say in --requirement what is to be done.")
        reply = start.begin(os.fspath(path), title, requirement, graph, preset, contracts, _commands(checks), worktree)
        with cls(reply.get("worktree", path))._session() as session:
            session.get_ready()
        return reply

    def next(self, advance: bool = False) -> Reply:
        if advance:
            with self._working() as session:
                events = _advance(session, [])
            store = session.store
        else:
            store = self.read()
            _require_commands(store)
            _require_commit(store)
        if isinstance(store.state.at, At) and first_line(f"{store.folder}/handed") != store.state.step:
            disk.replace(f"{store.folder}/handed", store.state.step.encode())
        return _step(store, events if advance else None)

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
        with self._working() as session:
            store, local = session.store, session.local
            if step is None and not (step := first_line(f"{store.folder}/handed")):
                disk.replace(f"{store.folder}/handed", (step := store.state.step).encode())
            if step == store.state.step:
                feedback, local.feedback = local.feedback, ""
                local.answers = dict([*local.answers.items(), (step, answer)][-ANSWERS_KEPT:])
                try:
                    reply = _apply(session, report)
                except LoopError:
                    local.feedback = feedback
                    del local.answers[step]
                    raise
                _log_note(store, step, report.note)
            elif local.answers.get(step) == answer:
                reply = {"repeated": True}
            else:
                where, command = replies.standing(store.state)
                raise LoopError(f"Step `{one_line(step)}` is not the open one. {where}. Next: `{command}`.")
            events = _advance(session, [{"step": step, **reply}]) if advance else None
        return _reply(store, reply, events)

    def score_declared(self, card: Mapping[str, Any] | None = None, advance: bool = False) -> Reply:
        declare = Declare(self._card(card))
        with self._working() as session:
            state = session.state
            if isinstance(state.at, Awaiting) and state.at.kind == "declared" and declare.card in (None, state.card):
                reply = {**replies.declared(state), "repeated": True}
            else:
                reply = _apply(session, declare)
            events = _advance(session, [_brief(reply)]) if advance else None
        return _reply(session.store, reply, events)

    def score_diff(
        self, commit: bool = True, advance: bool = False, numstat: Mapping[str, tuple[int, int]] | None = None
    ) -> Reply:
        if advance and not commit:
            raise LoopError("--advance commits, so it cannot go with --no-commit. Drop one.")
        with self._session() as session:
            _require_commands(session.store)
            state, last = session.state, session.local.last_score
            if session.local.journal:
                session.undo_commit(session.local.journal)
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
            events = _advance(session, [_brief(reply)]) if advance else None
        return reply if reply.get("commit") else _reply(session.store, reply, events)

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
        with self._working() as session:
            waiting = session.state.at
            if not isinstance(waiting, Awaiting):
                raise replies.out_of_order(session.state)
            if wait not in (None, replies.wait_id(session.state)):
                raise LoopError("The loop has moved on since that was shown. Look again: `loop decide`.")
            name = session.git.maybe("config", "user.name") or session.git("var", "GIT_AUTHOR_IDENT").partition(" <")[0]
            reply = _apply(session, Decide(chosen, note, f"{one_line(name)} via {via}", no_verify))
            _log_note(session.store, "person", note)
            if isinstance(waiting.at, Verify) and isinstance(session.state.at, Verify):
                reply |= session.score()
            elif isinstance(session.state.at, At) and "dropped" not in reply:
                reply["resumed"] = True
            events = _advance(session, [{"verdict": verdict, **_brief(reply)}]) if advance else None
        return _reply(session.store, reply, events)

    def interrupt(self, then: Literal["wait", "abandon"], reason: str) -> None:
        """For a driver whose agent gives no usable answer (wait), or makes no progress (abandon)."""
        with self._working() as session:
            _apply(session, Interrupt(then, one_line(self._scrub(reason, "reason"), 600)))

    def retune(self, preset: str) -> Reply:
        with self._session() as session:
            session.apply(Retune(risk.parse_preset(preset), session.state.contracts))
        return {"preset": preset}

    def stop(self, reason: str = "") -> Reply:
        with self._session(during_agent_call=True) as session:
            if session.local.journal:
                session.undo_commit(session.local.journal)
            if not isinstance(session.state.at, Stopped):
                session.apply(Interrupt("stop", one_line(self._scrub(reason, "reason")) or "stopped by hand"))
        return replies.transition(session.state)

    def resume(self, extend: int = 0, checks: Mapping[str, str] | None = None) -> Reply:
        """Also gives a check its command: in a clone, or where the one given at `init` was wrong."""
        from geneseed_loop.repo import start

        checks = _commands(checks)
        with self._session() as session:
            store, state = session.store, session.state
            if not (checks or store.local.prepare or _lacking(store) or isinstance(state.at, Stopped)):
                raise replies.out_of_order(state)
            for name in checks.keys() - set(state.graph.checks()):
                raise LoopError(f"This loop has no check `{name}`; {did_you_mean(name, state.graph.checks())}")
            state.checks = tuple(name for name in state.graph.checks() if name in (*state.checks, *checks))
            configured = start.settings_of(store)
            start.set_commands(store, checks, configured)
            start.refresh_prepare(store, configured)
            _require_commands(store)
            session.get_ready()
            if isinstance(session.state.at, Stopped):
                session.apply(Resume(extend))
        return {"resumed": True, **replies.transition(session.state)}

    def rewind(self, iteration: int) -> Reply:
        from geneseed_loop.repo.rewind import rewind

        with self._working() as session:
            if session.state.status == "closed":
                raise replies.out_of_order(session.state)
            return rewind(session, iteration)

    def repair(self) -> Reply:
        before = disk.read(self.checkout.loop_file)
        with self._session(mend=True):
            pass
        return {"repaired": disk.read(self.checkout.loop_file) != before, "file": self.checkout.loop_file}

    def close(self, no_verify: bool = False) -> Reply:
        with self._session() as session:
            summary = replies.summary(session.state)
            if not isinstance(session.state.at, Done | Stopped):
                raise LoopError(f"{replies.standing(session.state)[0]}. To end it anyway, `loop stop` first.")
            if session.state.status != "closed":
                closed = copy(session.state)
                closed.at = Done("closed")
                session.carry_out(closed, Close(no_verify))
            uncommitted = session.snapshot().changed
        reply = {
            "closed": True,
            "branch": session.state.branch,
            "summary": summary,
            "uncommitted": uncommitted[:20],
        }
        return {**reply, **session.local.last_score.get("closing", {})}

    def status(self) -> Reply:
        from geneseed_loop.repo import reports

        return reports.status(self.read())

    def log(self) -> Reply:
        from geneseed_loop.repo import reports

        return reports.log(self.checkout)

    @staticmethod
    def all() -> list[Reply]:
        from geneseed_loop.repo import reports

        return reports.loops()

    def score_range(self, span: str, preset: str | None = None) -> Reply:
        from geneseed_loop.repo import ranges

        return ranges.score(self.root, span, preset)

    def audit(self, span: str | None = None, preset: str | None = None) -> Reply:
        from geneseed_loop.repo import audit

        return audit.audit(self.root, span, preset)

    def read(self) -> Store:
        """The loop as it stands. This never waits for a running check, and never changes LOOP.md."""
        store = self._store()
        loaded = store.load()
        if loaded and store.local.journal is None and store.is_ours(store.loop_file()):
            return store
        from geneseed_loop.repo.session import opened

        with disk.lock(store.lock_file, wait=not loaded) as lock:
            if lock is not None:
                with opened(store, lock, publish=False):
                    pass
        return store

    @contextmanager
    def agent_call(self) -> Iterator[None]:
        """While this lasts no one can answer for the loop, and LOOP.md cannot be loosened."""
        store = self._store()
        with disk.lock(store.agent_file):
            yield
        if store.load() and not store.is_ours(store.loop_file()):
            self.repair()
        disk.remove(store.agent_file)

    def _store(self) -> Store:
        store = Store(self.checkout)
        if not os.path.isdir(store.folder):
            if not os.path.exists(self.checkout.loop_file):
                raise no_loop(self.checkout)
            store.make_folder()
        return store

    @contextmanager
    def _session(self, mend: bool = False, during_agent_call: bool = False) -> Iterator["Session"]:
        from geneseed_loop.repo.session import opened

        store = self._store()
        call_is_over = False
        if os.path.exists(store.agent_file):
            with disk.lock(store.agent_file, wait=False) as free:
                call_is_over = free is not None
        is_agent = os.environ.get("LOOP_STEP_FILE", "").startswith(f"{store.folder}/")
        if is_agent or (os.path.exists(store.agent_file) and not (call_is_over or during_agent_call)):
            raise LoopError("`loop run` drives this loop. An agent answers with JSON; a person can `loop stop` it.")
        with disk.lock(store.lock_file) as lock:
            assert lock is not None
            with opened(store, lock, mend=mend) as session:
                if call_is_over:
                    session.save()
                    disk.remove(store.agent_file)
                yield session

    @contextmanager
    def _working(self) -> Iterator["Session"]:
        with self._session() as session:
            _require_commands(session.store)
            _require_commit(session.store)
            yield session

    def _scrub(self, text: str, what: str) -> str:
        """Text for LOOP.md, which is pushed: no secrets, and no paths of this machine."""
        if not text:
            return text
        from geneseed_loop.signals.secret import mask

        text = within_limit(text, what).replace(f"{self.root}/", "").replace(self.root, ".")
        home = os.path.expanduser("~")
        return printable(mask(text.replace(f"{home}/", "~/") if len(home) > 1 else text)).strip()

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


def _lacking(store: Store) -> list[str]:
    return [name for name in store.state.checks if name not in store.local.checks]


def _require_commands(store: Store) -> None:
    if (lacking := _lacking(store)) and not isinstance(store.state.at, Done):
        flags = " ".join("--test CMD" if name == "test" else f"--check {name}=CMD" for name in lacking)
        raise LoopError(f"This machine has no command for this loop's checks. Give it: `loop resume {flags}`.")


def _require_commit(store: Store) -> None:
    if store.local.journal and store.local.journal.by_caller:
        raise LoopError(
            "No commit with the scored tree exists. Make it with "
            f"`git add -A && git commit -F {store.folder}/message`, or let `loop score --diff` make it."
        )


def _log_note(store: Store, source: str, text: str) -> None:
    if text:
        note = Note(store.state.iteration, source, "finding", text)
        disk.write(store.notes_file, f"{notes.label(note)}\n\n".encode(), append=True)


def _apply(session: "Session", event: Declare | Report | Decide | Interrupt) -> Reply:
    session.get_ready()
    return session.apply(event)


def _brief(reply: Reply) -> Reply:
    """A reply as an event: without what the step or the commit says anyway."""
    return {key: reply[key] for key in reply if key not in ("trailers", "threshold", "preset", "findings", "reasons")}


def _advance(session: "Session", events: list[Reply]) -> list[Reply]:
    """Take every step that needs neither an agent nor a person."""
    while True:
        state = session.state
        if isinstance(state.at, Verify):
            session.get_ready()
            events.append(_brief(session.score()))
        elif state.must_declare and state.card:
            events.append(_brief(_apply(session, Declare(None))))
        elif state.engine_runs_node:
            events.append({"step": state.step, **_apply(session, Report(None))})
        else:
            return events


def _step(store: Store, events: list[Reply] | None) -> Reply:
    state, local = store.state, store.local
    reply = replies.next_step(state, local.base, store.notes_file)
    if isinstance(state.at, At):
        reply["notes"] += [local.feedback] if local.feedback else []
        if names := state.graph.bricks[state.at.node].context:
            from geneseed_loop.repo import context

            reply["prompt"] += context.for_step(store, names)
    elif local.feedback and state.status != "running":
        reply.get("awaiting", reply)["output"] = local.feedback
    return reply if events is None else {**reply, "events": events}


def _reply(store: Store, reply: Reply, events: list[Reply] | None) -> Reply:
    if events is None:
        return {**reply, **replies.transition(store.state)}
    return {**_step(store, events), **({"repeated": True} if "repeated" in reply else {})}
