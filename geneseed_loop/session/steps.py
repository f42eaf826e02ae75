"""Taking the steps that the engine can take alone, and handing out the one that it cannot."""

import os
import re
from typing import TYPE_CHECKING

from geneseed_loop import disk
from geneseed_loop.engine import notes, replies
from geneseed_loop.engine.events import Decide, Declare, Interrupt, Report
from geneseed_loop.engine.replies import Reply
from geneseed_loop.engine.state import At, Note, Verify
from geneseed_loop.store.local import Local
from geneseed_loop.store.store import Store

if TYPE_CHECKING:
    from geneseed_loop.session.session import Session


def log_note(store: Store, source: str, text: str) -> None:
    if text:
        note = Note(store.state.iteration, source, "finding", text)
        disk.write(store.notes_file, f"{notes.label(note)}\n\n".encode(), append=True)


def apply(session: "Session", event: Declare | Report | Decide | Interrupt) -> Reply:
    session.get_ready()
    return session.apply(event)


def brief(reply: Reply) -> Reply:
    """A reply as an event: without what the step or the commit says anyway."""
    return {key: reply[key] for key in reply if key not in ("trailers", "threshold", "preset", "findings", "reasons")}


def advance(session: "Session", events: list[Reply]) -> list[Reply]:
    """Take every step that needs neither an agent nor a person."""
    while True:
        state = session.state
        if isinstance(state.at, Verify):
            session.get_ready()
            events.append(brief(session.score()))
        elif state.must_declare and state.card:
            events.append(brief(apply(session, Declare(None))))
        elif state.engine_runs_node:
            events.append({"step": state.step, **apply(session, Report(None))})
        else:
            return events


def _by_hand(line: str, local: Local) -> str:
    """A check as an agent can run it. Without the paths, an editable install would test another checkout."""
    from geneseed_loop.signals.secret import mask

    paths = ":".join(
        os.path.normpath(f"$PWD/{folder}") for folder in local.python_path if re.fullmatch(r"[\w./-]+", folder)
    )
    return (f'export PYTHONPATH="{paths}"; ' if paths else "") + mask(line.replace("{junit}", os.devnull))


def as_step(store: Store, events: list[Reply] | None) -> Reply:
    state, local = store.state, store.local
    reply = replies.next_step(state, local.base, store.notes_file)
    if isinstance(state.at, At):
        reply["notes"] += [local.feedback] if local.feedback else []
        if reply["effect"] == "mutate" and local.checks:
            reply["checks"] = {name: _by_hand(command.line, local) for name, command in local.checks.items()}
        if names := state.graph.bricks[state.at.node].context:
            from geneseed_loop.evidence import context

            reply["prompt"] += context.for_step(store, names)
    elif local.feedback and state.status != "running":
        reply.get("awaiting", reply)["output"] = local.feedback
    return reply if events is None else {**reply, "events": events}


def as_reply(store: Store, reply: Reply, events: list[Reply] | None) -> Reply:
    if events is None:
        return {**reply, **replies.transition(store.state)}
    return {**as_step(store, events), **({"repeated": True} if "repeated" in reply else {})}
