"""`loop log`: what a loop did, from its trailers. So it works on a closed or merged branch, and in a clone."""

import shlex
from contextlib import suppress

from geneseed_loop import protocol, replies
from geneseed_loop.engine import trailers
from geneseed_loop.engine.errors import LoopError
from geneseed_loop.engine.state import Awaiting, State
from geneseed_loop.git import history
from geneseed_loop.git.command import Git
from geneseed_loop.git.history import Logged
from geneseed_loop.git.locate import Checkout
from geneseed_loop.git.names import LOOP_FILE
from geneseed_loop.store.store import Store


def log(checkout: Checkout) -> protocol.Log:
    git = Git(checkout.root)
    state = _state_here(checkout)
    commits = _commits(git, state)
    if state is None:
        state = _state_in_last(git, commits)
    return {
        "title": state.title,
        "requirement": state.requirement,
        "branch": state.branch,
        "iterations": _iterations(state, commits),
        "finalProof": state.final_proof and replies.final_proof(state.final_proof),
        "review": [*_waiting(state), *replies.to_review(state)],
        "setAside": _set_aside(git, state),
    }


def _waiting(state: State) -> list[protocol.ToReview]:
    if not isinstance(state.at, Awaiting):
        return []
    lines = [f"waits: {state.at.reason}", *(f"waits on {finding}" for finding in state.at.findings)]
    return [{"iteration": state.iteration, "intent": line} for line in lines]


def _state_here(checkout: Checkout) -> State | None:
    with suppress(LoopError):
        store = Store(checkout)
        if store.load():
            return store.state
    return None


def _state_in_last(git: Git, commits: list[Logged]) -> State:
    from geneseed_loop.store.foreign_state import state_in

    if not commits:
        raise LoopError("This branch has no loop commits. `loop list` shows the loops that are open.")
    return state_in(git.file(commits[-1].sha, LOOP_FILE) or "")


def _commits(git: Git, state: State | None) -> list[Logged]:
    search = ["-1", f"--grep=^{trailers.ITERATION}: "]
    if state is not None:
        if not state.has_commits:
            return []
        # Other loops may have been merged into this one.
        search.append("--first-parent")
    tip = git.maybe("rev-list", *search, "HEAD")
    if not tip:
        return []
    return history.newest_loop(git.root, tip)


def _iterations(state: State, commits: list[Logged]) -> list[protocol.Iteration]:
    by_number: dict[int, protocol.Iteration] = {}
    for row in state.history:
        by_number[row.iteration] = {
            "iteration": row.iteration,
            "intent": row.intent,
            "decision": row.decision,
            "commit": None,
        }
    intents = {row.iteration: row.intent for row in state.history}
    for commit in commits:
        number = commit.iteration or 0
        by_number[number] = _committed(state, number, intents.get(number, commit.subject), commit)
    return [by_number[number] for number in sorted(by_number)]


def _committed(state: State, number: int, intent: str, commit: Logged) -> protocol.Iteration:
    return {
        "iteration": number,
        "intent": intent,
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
