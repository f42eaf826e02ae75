"""A backlog's report."""

from contextlib import suppress

from geneseed_loop import protocol, replies
from geneseed_loop.backlog.board import Board, TaskRow
from geneseed_loop.engine import notes
from geneseed_loop.engine.errors import LoopError
from geneseed_loop.loop import Loop
from geneseed_loop.runner.ledger import Ledger
from geneseed_loop.task_loops import branch_of

WORDS: dict[protocol.TaskState, str] = {
    "done": "done",
    "working": "working",
    "paused": "paused",
    "waiting": "waiting",
    "stopped": "stopped",
    "budget": "out of budget",
    "error": "failed",
    "held": "held up",
    "queued": "queued",
}
ALWAYS_COUNTED = ("done", "waiting", "stopped")


def counts_in_words(board: Board) -> str:
    counts = board.counts()
    return ", ".join(
        f"{counts[state]} {word}" for state, word in WORDS.items() if counts[state] or state in ALWAYS_COUNTED
    )


def report(board: Board, ledger: Ledger, error: str | None) -> protocol.BacklogReport:
    counts = board.counts()
    return {
        "outcome": "error" if error else board.outcome(),
        "reason": error or counts_in_words(board),
        "counts": {state: counts[state] for state in WORDS},
        "tasks": [_task(row, ledger) for row in board.rows.values()],
        **ledger.spent,
        "byModel": ledger.by_model,
    }


def _task(row: TaskRow, ledger: Ledger) -> protocol.TaskReport:
    name = row.task.name
    return {
        "name": name,
        "state": row.state,
        "reason": row.reason,
        "branch": branch_of(name),
        "worktree": row.worktree,
        "warnings": row.warnings,
        "lastNotes": _last_notes(row),
        "spent": ledger.by_node.get(name),  # in the file's ledger, a task stands where a loop's has a node
    }


def _last_notes(row: TaskRow) -> list[protocol.Note]:
    with suppress(LoopError):
        if row.worktree:
            state = Loop(row.worktree).view().state
            return [replies.note(note) for note in notes.last_words(state.notes)]
    return []
