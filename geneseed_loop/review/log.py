"""`loop log`: what a loop did, from its trailers and its state. It works on a closed branch, and in a clone."""

from __future__ import annotations

import shlex
from contextlib import suppress
from typing import TYPE_CHECKING

from geneseed_loop import protocol, replies
from geneseed_loop.engine import notes, trailers
from geneseed_loop.engine.errors import LoopError
from geneseed_loop.engine.state import Awaiting, Done, Note, Round, Row, State, Stopped
from geneseed_loop.git.command import Git
from geneseed_loop.git.history import Logged
from geneseed_loop.git.locate import Checkout
from geneseed_loop.review.trace import Trace, Tracer
from geneseed_loop.review.work import spent_in
from geneseed_loop.store import whole_findings

if TYPE_CHECKING:
    from geneseed_loop.review.patch import Patch


def log(checkout: Checkout, name: str | None = None) -> protocol.Log:
    git = Git(checkout.root)
    tracer = Tracer(checkout)
    trace = tracer.named(name) if name else tracer.here()
    told = _log(git, tracer, trace)
    earlier = tracer.before(trace)
    while earlier:
        told["earlier"].insert(0, _log(git, tracer, earlier))
        earlier = tracer.before(earlier)
    told["earlier"][:0] = [_log(git, tracer, other) for other in tracer.built_on(trace)]
    return told


def patch_of(checkout: Checkout, log: protocol.Log, revision: str) -> Patch | None:
    """Of a commit that the log lists, with its findings, or of a ref under which it has set work aside."""
    from geneseed_loop.review.patch import Patch

    for loop in (log, *log["earlier"]):
        if any(aside["ref"] == revision for aside in loop["setAside"]):
            return Patch(checkout.root, f"{revision}^", revision)
        for entry in loop["iterations"]:
            if entry["commit"] == revision:
                then = Tracer(checkout).state_at(revision)
                findings = whole_findings.of_tree(checkout, then.id, Git(checkout.root).content(revision))
                return Patch(checkout.root, entry["base"], revision, findings, then.preset)
    return None


def _log(git: Git, tracer: Tracer, trace: Trace) -> protocol.Log:
    state = trace.state
    outcome, reason = _outcome(trace)
    proof = state.final_proof if outcome == "done" else None
    last_notes = _last_notes(tracer, trace)
    other_notes = [note for note in state.notes if not notes.is_the_engines(note) and note not in last_notes]
    return {
        "title": state.title,
        "requirement": state.requirement,
        "branch": state.branch,
        "iterations": _iterations(state, trace.commits),
        "finalProof": proof and replies.final_proof(proof),
        "review": [*_waiting(state), *replies.to_review(state)],
        "setAside": _set_aside(git, state),
        "outcome": outcome,
        "reason": reason,
        "changedSinceProof": proof is not None and _has_changed(git, trace),
        "rounds": [{"iteration": reopened.iteration, "note": reopened.note} for reopened in state.rounds],
        "lastNotes": [replies.note(note) for note in last_notes],
        "notes": [replies.note(note) for note in other_notes],
        "spent": spent_in(trace.files) if trace.files else None,
        "files": trace.files.folder if trace.files else None,
        "earlier": [],
    }


def _outcome(trace: Trace) -> tuple[protocol.LogOutcome, str]:
    state = trace.state
    match state.at:
        case _ if not trace.is_latest:
            return "unknown", ""
        case Awaiting(reason=reason):
            return "awaiting", reason
        case Stopped(reason):
            return "stopped", reason
        case Done("closed") if state.unfinished:
            return "stopped", state.unfinished
        case Done("closed") if state.final_proof is None:  # by a release that did not keep how it ended
            return "unknown", ""
        case Done():
            return "done", ""
    return "running", ""


def _has_changed(git: Git, trace: Trace) -> bool:
    return git.has_object(trace.tip) and git.content(trace.tip) != trace.state.unit.start


def _last_notes(tracer: Tracer, trace: Trace) -> list[Note]:
    """A state keeps only the newest notes, so those that ended a round are read from the next round's first commit."""
    found = []
    for reopened in trace.state.rounds:
        later = [commit for commit in trace.commits if (commit.iteration or 0) >= reopened.iteration]
        then = trace.state
        if later:
            with suppress(LoopError):
                then = tracer.state_at(later[0].sha)
        found += notes.last_words(_before(reopened, then.notes))
    found += notes.last_words(trace.state.notes)
    return list(dict.fromkeys(found))


def _before(reopened: Round, kept: tuple[Note, ...]) -> tuple[Note, ...]:
    """An iteration that found nothing left to do has the same number as the first of the next round."""
    for place, note in enumerate(kept):
        if note.kind == "person" and note.iteration == reopened.iteration and note.text.endswith(reopened.note):
            return kept[:place]
    return tuple(note for note in kept if note.iteration < reopened.iteration)


def _waiting(state: State) -> list[protocol.ToReview]:
    if not isinstance(state.at, Awaiting):
        return []
    lines = [f"waits: {state.at.reason}", *(f"waits on {finding}" for finding in state.at.findings)]
    return [{"iteration": state.iteration, "intent": line} for line in lines]


def _iterations(state: State, commits: list[Logged]) -> list[protocol.Iteration]:
    by_number: dict[int, protocol.Iteration] = {}
    for row in state.history:
        by_number[row.iteration] = {
            "iteration": row.iteration,
            "intent": row.intent,
            "decision": row.decision,
            "commit": None,
        }
    rows = {row.iteration: row for row in state.history}
    for commit in commits:
        number = commit.iteration or 0
        row = rows.get(number, Row(number, commit.subject, decision=""))
        by_number[number] = _committed(state, row, commit)
    return [by_number[number] for number in sorted(by_number)]


def _committed(state: State, row: Row, commit: Logged) -> protocol.Iteration:
    return {
        "iteration": row.iteration,
        "intent": row.intent,
        "declared": commit.score(trailers.DECLARED),
        "actual": commit.score(trailers.ACTUAL),
        "decision": commit.trailers.get(trailers.DECISION),
        "tests": commit.trailers.get(trailers.TESTS),
        "verified": commit.trailers.get(trailers.VERIFIED),
        "claimed": trailers.is_claimed(commit.trailers, state),
        "knownFailures": commit.trailers.get(trailers.KNOWN_FAILURES),
        "reproduced": commit.trailers.get(trailers.REPRODUCED),
        "approved": commit.trailers.get(trailers.APPROVED),
        "commit": commit.sha,
        "base": commit.base,
        "why": list(row.why),
        "unseen": row.unseen,
        "granted": list(row.granted),
        "redTests": row.red,
        "stillRed": any(debt.iteration == row.iteration or not debt.tree for debt in state.debts),
    }


def _set_aside(git: Git, state: State) -> list[protocol.SetAside]:
    asides = replies.set_aside(state)
    if not asides:
        return []
    refs = git("for-each-ref", "--format=%(refname)", f"refs/loop/{state.slug}").split()
    return [{**aside, "restore": _command_to_restore(aside["ref"], refs)} for aside in asides]


def _command_to_restore(ref: str, refs: list[str]) -> str:
    """Files that an ignore rule had hidden are saved under further refs."""
    parts = [name for name in refs if name == ref or name.startswith(f"{ref}-")]
    if not parts:
        return "(its ref is not in this repository)"
    return shlex.join(["git", "cherry-pick", "-n", *parts])
