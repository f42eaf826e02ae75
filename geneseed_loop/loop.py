"""`Loop`, the public API. The command line, the MCP server, the runner and the console are its faces.

Reading a loop needs only its stored state, so all that runs git is imported where it is used.
"""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING, Literal

from geneseed_loop import disk, replies
from geneseed_loop.engine import risk
from geneseed_loop.engine.card import Card, parse_card
from geneseed_loop.engine.errors import LoopError
from geneseed_loop.engine.standing import out_of_order
from geneseed_loop.engine.text import one_line, within_limit
from geneseed_loop.git.locate import checkout_at
from geneseed_loop.session import handout, inbox, turns

if TYPE_CHECKING:
    from geneseed_loop import protocol
    from geneseed_loop.catalog.models import Settings
    from geneseed_loop.evidence.scene import Numstat
    from geneseed_loop.review.patch import Patch
    from geneseed_loop.review.view import LoopView
    from geneseed_loop.review.watch import Watcher
    from geneseed_loop.session.session import Listener

__all__ = ["Loop", "LoopError"]
StrPath = str | os.PathLike[str]
LONGEST_REASON = 600
DEFAULT_TITLE_SIZE = 60


class Loop:
    """The loop of the worktree that holds `path`. Methods return the replies of the commands they are named for."""

    def __init__(self, path: StrPath = ".", listener: Listener | None = None) -> None:
        """The listener is told each happening of the calls that walk the loop."""
        self._checkout = checkout_at(os.fspath(path))
        self._listener = listener
        self.root = self._checkout.root

    @classmethod
    def init(
        cls,
        path: StrPath = ".",
        *,
        title: str | None = None,
        requirement: str,
        graph: str,
        preset: str | None = None,
        contracts: Sequence[str] = (),
        checks: Mapping[str, str] | None = None,
        worktree: bool = False,
        sandbox: bool = False,
        name: str | None = None,
        base: str | None = None,
        after: Sequence[str] = (),
        propose: bool = False,
        on_start: Callable[[LoopView], None] = lambda view: None,
    ) -> protocol.Started:
        """The title is by default the requirement's first words.

        With a `name` the branch is `loop/<name>`, which must be free. The loop starts from the merge of the
        revisions in `after`, or else from `base`, or else from HEAD.

        With `propose`, a project that has no test command gets the one that `loop setup` would write.

        `on_start` is called just before the loop is first saved, so what it stores is there whenever the loop is.
        """
        from geneseed_loop.review.view import LoopView
        from geneseed_loop.session import start

        here = cls(path)
        # A secret or a path that is cut short is no longer known as one, so the scrubbing comes first.
        requirement = here._scrub(requirement, "requirement")
        if title is None:
            title = one_line(requirement.partition("\n")[0], DEFAULT_TITLE_SIZE)
        request = start.Request(
            folder=os.fspath(path),
            title=one_line(here._scrub(title, "title")),
            requirement=requirement,
            template=graph,
            preset=preset,
            contracts=contracts,
            commands=_commands(checks),
            in_worktree=worktree,
            in_sandbox=sandbox,
            name=name,
            base=base,
            after=after,
            propose=propose,
        )
        return start.start(request, before_saving=lambda store: on_start(LoopView(store)))

    # Walking

    def next(self, advance: bool = False) -> protocol.Reply:
        if not advance:
            store = turns.read(self._checkout)
            turns.require_ready(store)
            if not handout.lacking_context(store):
                handout.note_handed(store)
                return handout.next_step(store)
        from geneseed_loop.session import walking

        with turns.working(self._checkout, self._listener) as session:
            if advance:
                walking.follow_branch(session)
                step = walking.go_on(session)
            else:
                step = walking.hand_out(session)
        handout.note_handed(session.store)
        return step

    def record(
        self,
        outcome: str,
        *,
        step: str | None = None,
        note: str = "",
        card: Mapping[str, object] | None = None,
        advance: bool = False,
    ) -> protocol.Reply:
        from geneseed_loop.engine.events import Report

        if advance and step is None:
            raise LoopError("--advance needs --step ID, so that a repeated call cannot answer the next node.")
        report = Report(outcome, self._scrub(note, "note"), self._card(card))
        with turns.working(self._checkout, self._listener, look_ahead=True) as session:
            from geneseed_loop.session import walking

            if step is None:
                step = handout.last_handed(session.store)
            told = walking.record(session, step, report)
            return walking.reply(session, told, advance, label={"step": step})

    def score_declared(self, card: Mapping[str, object] | None = None, advance: bool = False) -> protocol.Reply:
        parsed = self._card(card)
        with turns.working(self._checkout, self._listener, look_ahead=True) as session:
            from geneseed_loop.session import walking

            return walking.reply(session, walking.score_card(session, parsed), advance)

    def score_diff(self, commit: bool = True, advance: bool = False, numstat: Numstat | None = None) -> protocol.Reply:
        if advance and not commit:
            raise LoopError("--advance commits, so it cannot go with --no-commit. Drop one.")
        with turns.writing(self._checkout, self._listener, look_ahead=True) as session:
            from geneseed_loop.session import walking

            turns.require_commands(session.store)
            told = walking.score_diff(session, by_caller=not commit, piped=numstat or {})
            return walking.reply(session, told, advance)

    def decide(
        self,
        verdict: str,
        note: str = "",
        *,
        wait: str | None = None,
        via: Literal["terminal", "console", "script"] = "script",
        no_verify: bool = False,
        always: bool = False,
        advance: bool = False,
    ) -> protocol.Reply:
        """`wait` is the id of the wait that the person saw; a verdict on any other is refused."""
        from geneseed_loop.engine.events import Decide, parse_verdict
        from geneseed_loop.session import walking

        decide = Decide(parse_verdict(verdict), self._scrub(note, "note"), skip_hooks=no_verify, always=always)
        with turns.working(self._checkout, self._listener) as session:
            told = walking.decide(session, decide, wait, via)
            return walking.reply(session, told, advance, label={"verdict": verdict})

    # Steering

    def note(self, text: str) -> protocol.Noted:
        """The agent gets the text with its next step, and those after it. This does not wait for a check."""
        text = self._scrub(text, "note")
        if not text:
            raise LoopError("The note is empty. Say what the agent should know.")
        store = turns.read_as_person(self._checkout)
        if store.state.position is None:
            raise out_of_order(store.state)
        inbox.send_note(store, text)
        return {"noted": text}

    def retune(self, preset: str) -> protocol.Retuned:
        """Tightening never waits. Loosening waits for a check, and is refused during an agent's call."""
        from geneseed_loop.engine.events import Retune
        from geneseed_loop.session.terms import change_terms

        wanted = risk.parse_preset(preset)
        store = turns.read_as_person(self._checkout)
        if store.state.status == "closed":
            raise out_of_order(store.state)
        if risk.stricter(store.state.preset, wanted) == wanted:
            inbox.send_preset(store, wanted)
            turns.take_in_if_free(self._checkout)
        else:
            with turns.writing(self._checkout) as session:
                change_terms(session.store, Retune(wanted, session.state.contracts))
        return {"preset": wanted, "threshold": list(risk.PRESETS[wanted])}

    def stop(self, reason: str = "") -> protocol.Reply:
        from geneseed_loop.session import steering

        reason = one_line(self._scrub(reason, "reason"))
        with turns.writing(self._checkout, during_agent_call=True) as session:
            steering.stop(session, reason)
        return replies.position(session.state)

    def resume(self, extend: int = 0, checks: Mapping[str, str] | None = None, note: str = "") -> protocol.Reply:
        """Also gives a check its command. With a note, it opens a loop again that is done or closed."""
        from geneseed_loop.session import rounds, steering, walking

        commands = _commands(checks)
        note = self._scrub(note, "note")
        if note:
            turns.adopt_if_closed_elsewhere(self._checkout)
        with turns.writing(self._checkout) as session:
            if note:
                rounds.begin(session, note, commands)
                if extend:
                    steering.resume(session, extend, commands={})
                events = walking.advance(session)
                return {"resumed": True, **handout.position(session.store), "events": events}
            steering.resume(session, extend, commands)
        return {"resumed": True, **handout.position(session.store)}

    def sync(self) -> protocol.Synced:
        """Take in the base branch: now, or else as soon as the loop has no work under way."""
        from geneseed_loop.git import base_branch
        from geneseed_loop.git.command import Git
        from geneseed_loop.session import steering

        turns.adopt_if_closed_elsewhere(self._checkout)
        store = turns.read_as_person(self._checkout)
        fetch_error = base_branch.fetch(Git(self.root), store.state.base_branch)
        if disk.is_locked(store.files.runner_lock):
            inbox.send_sync(store)
            return {"result": "later", "events": [], "status": store.state.status, "fetchError": fetch_error}
        with turns.working(self._checkout, self._listener) as session:
            result, events = steering.sync(session)
        return {"result": result, "events": events, "status": session.state.status, "fetchError": fetch_error}

    def rewind(self, iteration: int) -> protocol.Rewound:
        from geneseed_loop.session import steering

        with turns.working(self._checkout) as session:
            return steering.rewind(session, iteration)

    def repair(self) -> protocol.Repaired:
        file = self._checkout.loop_file
        before = disk.read(file)
        with turns.writing(self._checkout, mend=True):
            pass
        return {"repaired": disk.read(file) != before, "file": file}

    def close(self, no_verify: bool = False) -> protocol.Closed:
        from geneseed_loop.session import steering

        with turns.writing(self._checkout) as session:
            return steering.close(session, no_verify)

    def clean(self, names: Sequence[str] = (), dry_run: bool = False) -> list[protocol.Cleaned]:
        """Remove the worktrees of the repository's closed or merged loops, where no work goes with them."""
        from geneseed_loop.session import cleaning

        return cleaning.clean(self._checkout, names, dry_run)

    # Shipping

    def ship(
        self,
        branch: str | None = None,
        *,
        squash: bool = False,
        pr: bool = False,
        preset: str | None = None,
        no_verify: bool = False,
    ) -> protocol.Shipped:
        from geneseed_loop.shipping import ship

        request = ship.Request(branch, squash=squash, pr=pr, preset=preset, skip_hooks=no_verify)
        with turns.writing(self._checkout) as session:
            return ship.ship(session, request)

    def review_comments(self) -> str:
        """The open review comments of the loop's pull request, as one note that marks them as other people's words."""
        from geneseed_loop.shipping import comments

        return comments.note(turns.read_as_person(self._checkout))

    # Looking

    def view(self) -> LoopView:
        from geneseed_loop.review.view import LoopView

        return LoopView(turns.read(self._checkout))

    def status(self) -> protocol.LoopStatus:
        return self.view().status()

    def watch(self) -> Watcher:
        """Each `look` of the watcher gives what agents and checks have done since the one before."""
        from geneseed_loop.review.watch import Watcher

        return Watcher(turns.read(self._checkout))

    def log(self, name: str | None = None) -> protocol.Log:
        """With a name or a branch, that of any loop of the repository, also once its worktree is gone."""
        from geneseed_loop.review import log

        return log.log(self._checkout, name)

    def patch(self, log: protocol.Log, revision: str) -> Patch | None:
        """The diff of a commit or of work that was set aside, if the log names it."""
        from geneseed_loop.review.log import patch_of

        return patch_of(self._checkout, log, revision)

    @staticmethod
    def all(most_closed: int = 0) -> list[protocol.Listed]:
        from geneseed_loop.review import listing

        return listing.loops(most_closed)

    @staticmethod
    def listed(key: str) -> protocol.Listed | None:
        """The loop that has this `id` in `all`, open or closed."""
        from geneseed_loop.review import listing

        return listing.with_key(key)

    def score_range(self, span: str, preset: str | None = None) -> protocol.RangeScore:
        from geneseed_loop.review import ranges

        return ranges.score(self.root, span, preset)

    def audit(self, span: str | None = None, preset: str | None = None) -> protocol.Audit:
        from geneseed_loop.review import audit

        return audit.audit(self.root, span, preset)

    # For a driver of agents

    def settings(self) -> Settings:
        from geneseed_loop.session import local_setup

        return local_setup.settings_of(turns.read(self._checkout))

    def use_sandbox(self, wanted: bool) -> None:
        """This holds for all later programs of the loop, whichever command starts them. Leaving it is logged."""
        from geneseed_loop.session import sandboxing

        with turns.writing(self._checkout) as session:
            if wanted:
                sandboxing.enter(session)
            else:
                sandboxing.leave(session)

    def agent_call(self) -> AbstractContextManager[None]:
        """While this lasts, no one can answer for the loop or loosen it."""
        return turns.agent_call(self._checkout)

    def begin_rehearsal(self, most_waits: int) -> Loop | None:
        """A copy of a waiting loop, in which work can go ahead. None where it may not, or has gone far enough."""
        from geneseed_loop.session import rehearsal

        with turns.working(self._checkout) as session:
            root = rehearsal.begin(session, most_waits)
        return Loop(root, self._listener) if root else None

    def next_ahead(self, most_waits: int) -> protocol.Reply | None:
        """In such a copy: the next step for an agent, past the waits that may be passed. None where it has to end."""
        from geneseed_loop.session import rehearsal

        with turns.working(self._checkout, self._listener) as session:
            return rehearsal.go_on(session, most_waits)

    def end_rehearsal(self) -> None:
        """Remove the copy, if there is one. What was done in it stays on record."""
        if os.path.exists(self.view().files.rehearsal):
            from geneseed_loop.session import rehearsal

            with turns.writing(self._checkout) as session:
                rehearsal.end(session)

    def give_up(self, reason: str) -> None:
        """The node gets no usable answer, so the loop waits."""
        from geneseed_loop.session import walking

        with turns.working(self._checkout, self._listener) as session:
            walking.give_up(session, self._reason(reason))

    def stall(self, reason: str) -> None:
        """The attempt makes no progress, so it ends as one that has spent its budget."""
        from geneseed_loop.engine.events import Stall
        from geneseed_loop.session import walking

        with turns.working(self._checkout, self._listener) as session:
            walking.answer(session, Stall(self._reason(reason)))

    # Other people's text

    def _scrub(self, text: str, what: str) -> str:
        from geneseed_loop.store.scrub import scrub

        return scrub(within_limit(text, what), self.root)

    def _reason(self, text: str) -> str:
        return one_line(self._scrub(text, "reason"), LONGEST_REASON)

    def _card(self, raw: Mapping[str, object] | None) -> Card | None:
        if raw is None:
            return None
        within_limit(repr(raw), "card")
        return parse_card(raw, lambda text: self._scrub(text, "card"))


def _commands(checks: Mapping[str, str] | None) -> dict[str, str]:
    commands = dict(checks or {})
    for name, line in commands.items():
        if not line.strip():
            raise LoopError(f"The command for `{name}` is empty. Give one, or leave the flag out.")
    return commands
