"""A loop as a person wants to see it: where it stands, what it did, and which others there are."""

import shlex
from contextlib import suppress

from geneseed_loop.engine import replies, risk
from geneseed_loop.engine.errors import LoopError
from geneseed_loop.engine.replies import Reply
from geneseed_loop.engine.state import At, Awaiting, State
from geneseed_loop.git.locate import LOOP_FILE, Checkout, find
from geneseed_loop.store import registry
from geneseed_loop.store.store import Store

ORDER = ("awaiting", "stopped", "done", "running", "closed")


def _overview(store: Store) -> Reply:
    state = store.state
    where, command = replies.standing(state)
    return {
        "title": state.title,
        "status": state.status,
        "where": where,
        "next": command,
        "iteration": state.iteration,
        "ceiling": state.ceiling,
        "graph": state.graph.name,
        "branch": state.branch,
        "worktree": store.checkout.root,
    }


def status(store: Store) -> Reply:
    state, position = store.state, store.state.position
    return {
        **_overview(store),
        "requirement": state.requirement,
        "node": position.node if isinstance(position, At) else state.unit.bricks[-1] if state.unit.bricks else None,
        "preset": state.preset,
        "threshold": list(risk.PRESETS[state.preset]),
        "rings": [ring._asdict() for ring in state.graph.rings],
        "budgets": {
            node: {"used": state.unit.entries.get(node, 0), "of": of} for node, of in state.graph.budgets().items()
        },
        "card": state.card and state.card.as_reply(),
        "declared": state.declared,
        "checks": {name: _result(state, name) for name in state.checks},
        "output": store.local.feedback,
        "notes": [note._asdict() for note in state.notes if note.iteration == state.iteration],
        "awaiting": replies.awaiting(state, state.at) if isinstance(state.at, Awaiting) else None,
        "review": replies.to_review(state),
    }


def _result(state: State, check: str) -> str:
    if (proof := state.unit.proofs.get(check)) is None:
        return "not run in this unit"
    tree = state.at.tree if isinstance(state.at, Awaiting) else state.unit.seen
    expected = state.graph.bricks[proof.node].expect_failure == check
    result = "pass" if proof.passed else "fails, as it should" if expected else "fail"
    known = f" ({proof.known_failures} known to fail)" if proof.known_failures else ""
    known += ", but the reproduction still fails" if proof.passed and proof.still_red else ""
    return result + known + ("" if proof.tree == tree else ", on earlier files; it runs again before a commit")


def loops() -> list[Reply]:
    """Every open loop of this user, those that need a person first."""
    found = []
    for root in registry.roots():
        checkout = find(root)
        for branch in checkout.open_loops() if checkout else ():
            with suppress(LoopError, OSError):
                assert checkout
                store = Store(checkout, branch)
                if store.load() and (overview := _listed(store)):
                    found.append(overview)
    return sorted(found, key=lambda loop: (ORDER.index(loop["status"]), loop["worktree"]))


def _listed(store: Store) -> Reply | None:
    checkout, overview = store.checkout, {**_overview(store), "id": registry.key(store.checkout.root)}
    if checkout.branch() == store.branch and store.loop_file() is not None:
        return overview
    from geneseed_loop.git.command import Git

    # The loop may have been closed by hand, or its branch deleted, since the engine last looked.
    git = Git(checkout.root)
    tip = git.maybe("rev-parse", "-q", "--verify", f"refs/heads/{store.branch}")
    if not tip or (tip != store.local.base and git.file(tip, LOOP_FILE) is None):
        return None
    return overview if checkout.branch() == store.branch else {**overview, "next": f"git switch {store.branch}"}


def _restoring(ref: str, refs: list[str]) -> str:
    """Files that an ignore rule had hidden are saved under further refs."""
    parts = [name for name in refs if name == ref or name.startswith(f"{ref}-")]
    return shlex.join(["git", "cherry-pick", "-n", *parts]) if parts else "(its ref is not in this repository)"


def log(checkout: Checkout) -> Reply:
    """From the trailers, so it works on a closed or merged branch, and in a clone."""
    from geneseed_loop.git import history
    from geneseed_loop.git.command import Git
    from geneseed_loop.store import loop_file

    state = None
    with suppress(LoopError):
        state = store.state if (store := Store(checkout)).load() else None
    fresh = state is not None and not any(row.trees for row in state.history)
    git = Git(checkout.root)
    tip = (
        ""
        if fresh
        else git.maybe("rev-list", "-1", "--grep=^Loop-Iteration: ", *["--first-parent"] * bool(state), "HEAD")
    )
    commits = [commit for commit in history.newest_loop(git.root, tip) if commit.iteration is not None] if tip else []
    if state is None:
        if not commits:
            raise LoopError("This branch has no loop commits. `loop list` shows the loops that are open.")
        state = loop_file.state_in(git.file(commits[-1].sha, LOOP_FILE) or "")
    intents = {row.iteration: row.intent for row in state.history}
    iterations: dict[int, Reply] = {
        row.iteration: {
            "iteration": row.iteration,
            "intent": row.intent,
            "decision": row.decision,
            "commit": None,
        }
        for row in state.history
    }
    for commit in commits:
        assert commit.iteration is not None
        facts = commit.trailers
        iterations[commit.iteration] = {
            "iteration": commit.iteration,
            "intent": intents.get(commit.iteration, commit.subject),
            "declared": commit.score("Loop-Risk-Declared"),
            "actual": commit.score("Loop-Risk-Actual"),
            **{key: facts.get(f"Loop-{key.title()}") for key in ("decision", "tests", "verified", "approved")},
            "commit": commit.sha,
            "base": facts.get("Loop-Base", commit.parents[0]),
        }
    asides = replies.set_aside(state)
    refs = git("for-each-ref", "--format=%(refname)", f"refs/loop/{state.slug}").split() if asides else []
    return {
        "title": state.title,
        "requirement": state.requirement,
        "branch": state.branch,
        "iterations": [iterations[number] for number in sorted(iterations)],
        "review": replies.to_review(state),
        "setAside": [{**aside, "restore": _restoring(aside["ref"], refs)} for aside in asides],
    }
