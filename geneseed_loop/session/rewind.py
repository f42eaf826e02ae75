"""Going back to the state that an iteration's commit holds."""

from copy import copy

from geneseed_loop.engine.errors import LoopError
from geneseed_loop.engine.events import Restore
from geneseed_loop.engine.replies import Reply
from geneseed_loop.engine.state import At, Remark, Unit
from geneseed_loop.git import history
from geneseed_loop.git.locate import LOOP_FILE
from geneseed_loop.session.session import Session
from geneseed_loop.store import loop_file


def rewind(session: Session, iteration: int) -> Reply:
    git, now = session.git, session.state
    if not 0 <= iteration <= max((row.iteration for row in now.history), default=-1):
        raise LoopError(f"Iteration {iteration} is not finished. `loop log` lists those that are.")
    logged = history.newest_loop(git.root) if any(row.trees for row in now.history) else []
    commits = [commit for commit in logged if commit.iteration is not None]
    kept = [commit for commit in commits if (commit.iteration or 0) <= iteration]
    if kept:
        target = kept[-1].sha
        debts = loop_file.state_in(git.file(target, LOOP_FILE) or "").debts
    else:
        first = commits[0] if commits else None
        target, debts = (
            (first.trailers.get("Loop-Base", first.parents[0]) if first else session.local.base),
            (),
        )
    state, tree = copy(now), git.content(target)
    ref = now.aside_ref
    state.at, state.unit = At(now.graph.head), Unit(tree, tree, entries={now.graph.head: 1})
    state.iteration, state.serial, state.splits, state.idle = iteration + 1, now.serial + 1, 0, 0
    state.history, state.debts = tuple(row for row in now.history if row.iteration <= iteration), debts
    state.notes = tuple(note for note in now.notes if note.iteration <= iteration or note.kind == "person")
    snapshot = session.snapshot()
    saves = (snapshot.head, snapshot.tree) != (target, tree)
    state.remarks += (Remark(now.iteration, f"rewound to iteration {iteration}", ref),) if saves else ()
    session.local.feedback = ""
    session.effects.carry_out(state, Restore(tree, ref, "reset", target))
    reply: Reply = {"rewound": iteration, "node": now.graph.head, "setAside": ref if saves else None}
    if remote := session.local.remote:
        reply["warning"] = f"The remote is ahead now: `git push --force-with-lease {remote} HEAD:{now.branch}`."
    return reply
