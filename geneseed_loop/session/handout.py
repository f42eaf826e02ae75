"""Handing out a step: what the state says, with what only this machine knows."""

from __future__ import annotations

import os
from contextlib import suppress
from typing import TYPE_CHECKING

from geneseed_loop import disk, replies
from geneseed_loop.engine import notes
from geneseed_loop.engine.state import Awaiting, Note
from geneseed_loop.git.locate import first_line
from geneseed_loop.store.local_state import JUNIT, Local, with_report_variable
from geneseed_loop.store.store import Store

if TYPE_CHECKING:
    from geneseed_loop.protocol import Reply


def context_file(store: Store) -> str:
    """A brick's context is gathered once for each step, however often the step is handed out."""
    return store.files.log(f"{store.state.id}-{store.state.step}.context")


def lacking_context(store: Store) -> tuple[str, ...]:
    brick = store.state.brick
    if brick is None or not brick.context or os.path.exists(context_file(store)):
        return ()
    return brick.context


def last_handed(store: Store) -> str:
    """The step that a `record` answers if it names none."""
    if not first_line(store.files.handed):
        disk.replace(store.files.handed, store.state.step.encode())
    return first_line(store.files.handed)


def note_handed(store: Store) -> None:
    if not store.state.brick:
        return
    if first_line(store.files.handed) == store.state.step:
        with suppress(OSError):  # a sandbox may let an agent look, and no more
            os.utime(store.files.handed)
    else:
        disk.replace(store.files.handed, store.state.step.encode())


def position(store: Store) -> Reply:
    wait = store.state.at
    if store.local.ahead and isinstance(wait, Awaiting):
        from geneseed_loop.store import behind

        return {"awaiting": behind.awaiting(store, wait, behind.outlook_of(store))}
    return replies.position(store.state)


def keep_whole(store: Store, source: str, text: str) -> None:
    """A step may be given only the start of a note, and is then pointed to this file."""
    if text:
        note = Note(store.state.iteration, source, "finding", text)
        disk.append(store.files.notes, f"{notes.label(note)}\n\n".encode())


def next_step(store: Store) -> Reply:
    state = store.state
    local = store.local
    checks = {}
    if state.brick:
        checks = {name: _by_hand(program.line, local) for name, program in local.checks.items()}
    reply = replies.next_step(state, replies.OnThisMachine(local.diff_base, store.files.notes, checks))
    if "awaiting" in reply:
        reply.update(position(store))
    if local.feedback:
        _add_feedback(reply, local.feedback)
    if state.brick and state.brick.context:
        context = disk.read(context_file(store)) or b""
        reply["prompt"] += context.decode()
    return reply


def _add_feedback(reply: Reply, feedback: str) -> None:
    if "notes" in reply:
        reply["notes"].append(feedback)
    elif "awaiting" in reply:
        reply["awaiting"]["output"] = feedback
    elif "terminal" in reply:
        reply["output"] = feedback


def _by_hand(line: str, local: Local) -> str:
    """A check as an agent can run it. Without the variables, an editable install would test another checkout."""
    from geneseed_loop.signals.secret import mask

    if JUNIT in line:
        # Some runners remove their target and make it anew, so it cannot be /dev/null.
        target = "$(mktemp -d)" if f"{JUNIT}/" in line else "$(mktemp -d)/junit.xml"
        line = f'export LOOP_JUNIT="{target}"; {with_report_variable(line)}'
    line = mask(line)
    if not local.has_python:
        return line
    import shlex

    from geneseed_loop.execute.job import PYTHON_START

    return f'export PYTHONPATH={shlex.quote(PYTHON_START)} LOOP_WORKTREE="$PWD"; {line}'
