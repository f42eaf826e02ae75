"""The calls that take a loop's walk on: `record`, `score` and `decide`, and going on through what needs no one."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

from geneseed_loop import disk, replies
from geneseed_loop.engine import machine
from geneseed_loop.engine.card import Card
from geneseed_loop.engine.errors import LoopError, UnreadableWorktree
from geneseed_loop.engine.events import Decide, Declare, Event, GiveUp, Mention, NoticeGitChange, Report
from geneseed_loop.engine.happenings import Happening, Resumed, VerdictStale
from geneseed_loop.engine.standing import out_of_order, standing
from geneseed_loop.engine.state import Awaiting, Phase, Verify
from geneseed_loop.engine.text import one_line
from geneseed_loop.evidence import git_watch
from geneseed_loop.evidence.scene import Numstat
from geneseed_loop.session import handout, inbox
from geneseed_loop.session.readiness import get_ready
from geneseed_loop.session.session import Session

if TYPE_CHECKING:
    from geneseed_loop import protocol
    from geneseed_loop.store.record import Said

ANSWERS_KEPT = 32


def send(session: Session, event: Event) -> list[Happening]:
    with session.watching_git() as happened:
        get_ready(session)
        happened += session.apply(event)
    return happened


def give_up(session: Session, reason: str) -> None:
    try:
        answer(session, GiveUp(reason))
    except UnreadableWorktree as refusal:
        way_out = one_line(f"{refusal} Then answer `ok`")
        session.apply(GiveUp(f"{reason}. {way_out}", has_tree=False))


def answer(session: Session, said: Said) -> list[Happening]:
    """What an agent says now. In the real loop, that ends any work ahead."""
    if not _is_rehearsal(session):
        end_work_ahead(session, "the loop has taken another way")
    elif git_watch.is_unchanged(session.scene):
        session.ahead.note_answer(said)
    return send(session, said)


def _is_rehearsal(session: Session) -> bool:
    return session.local.ahead is not None and bool(session.local.ahead.rehearses)


def end_work_ahead(session: Session, reason: str, built_on: str | None = None) -> list[Happening]:
    if session.local.ahead is None:
        return []
    saved = session.ahead.end(reason, built_on or session.state.unit.seen)
    return session.apply(saved) if saved else []


def _score(session: Session, by_caller: bool = False) -> list[Happening]:
    before = session.state
    with session.watching_git() as happened:
        get_ready(session)
        happened += session.score(by_caller)
    if _is_rehearsal(session):
        session.ahead.note_commit(before, happened)
    return happened


def settle(session: Session) -> None:
    """Get ready now, so that the loop waits at once if it must."""
    with session.watching_git():
        get_ready(session)


def record(session: Session, step: str, report: Report) -> protocol.Event:
    local = session.local
    checksum = disk.checksum(repr(report).encode())
    if step != session.state.step:
        if local.answers.get(step) != checksum:
            raise LoopError(f"Step `{one_line(step)}` is not the open one. {standing(session.state)}")
        return {"repeated": True}
    # These are set first, so that any save that holds the new state holds them too.
    feedback = local.feedback
    answers = local.answers
    local.feedback = ""
    local.answers = dict([*answers.items(), (step, checksum)][-ANSWERS_KEPT:])
    try:
        happened = answer(session, report)
    except LoopError:
        local.feedback = feedback
        local.answers = answers
        raise
    handout.keep_whole(session.store, step, report.note)
    return replies.event(happened)


def score_card(session: Session, card: Card | None) -> protocol.Event:
    state = session.state
    card_waits = isinstance(state.at, Awaiting) and state.at.kind == "declared"
    if card_waits and state.card and card in (None, state.card):
        return {**replies.event([machine.score_card(state, state.card)]), "repeated": True}
    return replies.event(answer(session, Declare(card)))


def score_diff(session: Session, by_caller: bool, piped: Numstat) -> protocol.Event:
    local = session.local
    session.effects.undo_commit()
    if local.last_score.get("serial") == session.state.serial:
        return {**local.last_score["reply"], "repeated": True}
    if not isinstance(session.state.at, Verify):
        raise out_of_order(session.state)
    session.scene.piped = piped
    reply = replies.event(_score(session, by_caller))
    if not local.journal:
        local.last_score = {"serial": session.state.serial, "reply": reply}
    return reply


def decide(session: Session, verdict: Decide, wait_id: str | None, via: str) -> protocol.Event:
    wait = session.state.at
    if not isinstance(wait, Awaiting):
        raise out_of_order(session.state)
    answered = replies.wait_id(session.state, wait)
    verdict = verdict._replace(diff=_diff_seen_with(session, wait, wait_id), names_the_wait=wait_id is not None)
    if session.local.ahead and verdict.verdict == "ok" and verdict.note:  # so that work ahead gets it too
        inbox.send_note(session.store, verdict.note)
        verdict = verdict._replace(note="")
    if wait.kind == "git":
        happened = _decide_on_git_change(session, verdict, wait)
    else:
        # While an agent can be at work ahead, a change to git's set-up need not be the person's.
        if not os.path.exists(session.store.files.rehearsal):
            git_watch.accept(session.scene, by_a_person=True)
        _take_in_settings(session)
        happened = send(session, verdict._replace(by=_who(session, via)))
    is_stale = any(isinstance(happening, VerdictStale) for happening in happened)
    if session.local.ahead and not is_stale:
        happened += _follow_verdict(session, verdict, wait)
    handout.keep_whole(session.store, "person", verdict.note)
    if wait.kind == "error":
        forget_failure_before_retry(session)
    if isinstance(wait.at, Verify) and isinstance(session.state.at, Verify):
        happened += _score(session)
    elif session.state.untried and session.state.brick:
        settle(session)
    landed = advance(session) if session.local.ahead else []
    if not session.state.brick:
        happened = [happening for happening in happened if not isinstance(happening, Resumed)]
    told = replies.event(happened)
    for event in landed:
        if "committed" in event:
            told["landed"] = [*told.get("landed", ()), event["committed"]]
        for key in ("setAsideAhead", "pushed", "pushError"):
            if key in event:
                told[key] = event[key]
    entry: protocol.Answered = {
        "wait": answered,
        "verdict": verdict.verdict,
        "by": _who(session, via),
        "event": replies.abridged(told),
        "failedAgain": _has_failed_again(wait, session.state.at),
        "where": standing(session.state).where,
    }
    disk.append_entry(session.store.files.verdicts, entry)
    return told


def forget_failure_before_retry(session: Session) -> None:
    """Where the engine tries again by itself, only a failure of that try is worth telling."""
    state = session.state
    if isinstance(state.at, Verify) or (state.brick and (state.untried or state.engine_runs_node)):
        session.local.feedback = ""


def _who(session: Session, via: str) -> str:
    """A loop that was stored with no approver's name has one only once git's set-up has been accepted."""
    return f"{session.local.approver or one_line(session.git.identity('AUTHOR'))} via {via}"


def _has_failed_again(wait: Awaiting, now: Phase) -> bool:
    return isinstance(now, Awaiting) and wait.kind == now.kind == "error" and wait.at == now.at


def _diff_seen_with(session: Session, wait: Awaiting, wait_id: str | None) -> str | None:
    """A card may have been shown before its diff was there. The verdict is then on the card alone."""
    shown = wait
    may_be_new = wait_id is None and os.path.exists(session.store.files.rehearsal)
    if session.local.ahead and not may_be_new and wait_id != replies.wait_id(session.state, wait):
        from geneseed_loop.store import behind

        shown = behind.with_its_diff(wait, behind.outlook_of(session.store))
    if wait_id not in (None, replies.wait_id(session.state, shown)):
        raise LoopError("The loop has moved on since that was shown. Look again: `loop decide`.")
    return shown.tree if shown != wait and session.state.unit.start != shown.tree else None


def _follow_verdict(session: Session, verdict: Decide, wait: Awaiting) -> list[Happening]:
    ahead = session.local.ahead
    assert ahead
    if verdict.verdict != "ok":
        return end_work_ahead(session, f"a person said `{verdict.verdict}` to the step that it was built on", wait.tree)
    if wait.kind == "error" and not session.ahead.has_more:  # what failed is to be tried again, and not recalled
        return end_work_ahead(session, "")
    session.local.ahead = ahead._replace(verdicts=ahead.verdicts + 1)
    return []


def _take_in_settings(session: Session) -> None:
    """A person may have mended them before their verdict."""
    if not (session.state.untried or session.local.sandbox):
        return
    from geneseed_loop.session import local_setup

    if session.state.untried:
        local_setup.refresh(session.scene, commands={})
    else:
        local_setup.refresh_sandbox(session.store)


def _decide_on_git_change(session: Session, verdict: Decide, wait: Awaiting) -> list[Happening]:
    """The verdict covers what the wait names. Nothing of it runs before the verdict is in."""
    if verdict.verdict == "no":
        return session.apply(verdict)
    try:
        git_watch.require_unchanged(session.scene)
    except git_watch.GitChanged as changed:
        if not wait.reason.endswith(f": {changed.what}"):
            return [VerdictStale(), *session.apply(NoticeGitChange(changed.what))]
    happened = session.apply(verdict)
    git_watch.accept(session.scene)
    return happened


def advance(session: Session) -> list[protocol.Event]:
    """Take every step that needs neither an agent nor a person."""
    events: list[protocol.Event] = []
    while True:
        if session.local.sync_is_due:
            events += _sync_if_possible(session)
        state = session.state
        if isinstance(state.at, Verify):
            events.append(replies.event(_score(session), brief=True))
        elif state.untried and state.brick:
            settle(session)
        elif state.must_declare and state.card:
            events.append(replies.event(send(session, Declare()), brief=True))
        elif state.engine_runs_node:
            events.append({"step": state.step, **replies.event(send(session, Report(None)))})
        elif state.brick and session.local.ahead and session.ahead.has_more:
            events.append(replies.event(_land_answer(session), brief=True))
            if session.state is state:
                return events
        else:
            return events


def _sync_if_possible(session: Session) -> list[protocol.Event]:
    from geneseed_loop.session import merges

    with session.watching_git() as happened:
        git_watch.require_unchanged(session.scene)
        if session.state.status != "closed" and merges.is_possible(session):
            happened += merges.take_in_base(session)
    return [replies.event(happened)] if happened else []


def follow_branch(session: Session) -> None:
    """Before a step is handed out, a merge that a person has made can be a unit of its own."""
    if not session.state.can_begin_a_unit or session.state.status != "running" or session.local.ahead:
        return
    if git_watch.is_unchanged(session.scene) and session.scene.snapshot.head != session.local.base:
        from geneseed_loop.session import base

        base.take_in_as_a_unit(session)


def _land_answer(session: Session) -> list[Happening]:
    from geneseed_loop.session.ahead import DoesNotFit

    with session.watching_git() as happened:
        git_watch.require_unchanged(session.scene)
        try:
            said, lacking = session.ahead.next_answer()
        except DoesNotFit as reason:
            return end_work_ahead(session, str(reason))
        for text in lacking:
            session.apply(Mention(text))
        if isinstance(said, Report):
            session.local.feedback = ""
        if said:
            happened += send(session, said)
    return happened


def hand_out(session: Session) -> protocol.Reply:
    lacking = handout.lacking_context(session.store)
    if lacking:
        from geneseed_loop.session import context

        with session.watching_git():
            context.gather(session, lacking, handout.context_file(session.store))
    session.take_in()
    return handout.next_step(session.store)


def go_on(session: Session, *so_far: protocol.Event) -> protocol.Reply:
    """The next step that needs someone, with what happened on the way."""
    events = [*so_far, *advance(session)]
    return {**hand_out(session), "events": events}


def reply(session: Session, told: protocol.Event, goes_on: bool, label: protocol.Event | None = None) -> protocol.Reply:
    """The label goes before what was told, where that becomes one event among others."""
    if told.get("commit"):  # the commit is the caller's, and until it is made the loop is nowhere new
        return replies.as_reply(told)
    if not goes_on:
        return {**replies.as_reply(told), **handout.position(session.store)}
    step = go_on(session, {**(label or {}), **replies.abridged(told)})
    if "repeated" in told:
        step["repeated"] = True
    return step
