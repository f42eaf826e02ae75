"""`loop status`: where a loop stands."""

from geneseed_loop import protocol, replies
from geneseed_loop.engine import risk
from geneseed_loop.engine.graph import Ring
from geneseed_loop.engine.outlook import Outlook
from geneseed_loop.engine.standing import standing
from geneseed_loop.engine.state import At, Awaiting, State
from geneseed_loop.review.activity import work
from geneseed_loop.store import behind
from geneseed_loop.store.store import Store


def overview(store: Store) -> protocol.Overview:
    state = store.state
    where, command = standing(state)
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
        **work(store),
    }


def tag(loop: protocol.Overview) -> str:
    """One word for a loop: its status, or for a running one its activity, which says more."""
    if loop["status"] == "running" and loop["activity"]:
        return loop["activity"]
    return loop["status"]


def status(store: Store, outlook: Outlook | None) -> protocol.LoopStatus:
    state = store.state
    awaiting = None
    if isinstance(state.at, Awaiting):
        awaiting = behind.awaiting(store, state.at, outlook)
    return {
        **overview(store),
        "requirement": state.requirement,
        "node": _newest_node(state),
        "preset": state.preset,
        "threshold": list(risk.PRESETS[state.preset]),
        "rings": [_ring(ring) for ring in state.graph.rings],
        "budgets": _budgets(state),
        "card": replies.card(state.card),
        "declared": state.declared,
        "checks": _checks(state, outlook),
        "output": store.local.feedback,
        "notes": [replies.note(note) for note in state.notes if note.iteration == state.iteration],
        "awaiting": awaiting,
        "review": replies.to_review(state),
    }


def _newest_node(state: State) -> str | None:
    if isinstance(state.position, At):
        return state.position.node
    if state.unit.bricks:
        return state.unit.bricks[-1]
    return None


def _ring(ring: Ring) -> protocol.Ring:
    return {"name": ring.name, "nodes": ring.nodes, "max": ring.max, "iteration": ring.iteration}


def _budgets(state: State) -> dict[str, protocol.Budget]:
    used = state.unit.entries
    return {node: {"used": used.get(node, 0), "of": budget} for node, budget in state.graph.budgets().items()}


def _checks(state: State, outlook: Outlook | None) -> dict[str, str]:
    diff = outlook and outlook.diff
    if not diff:
        return {name: _result(state, name) for name in state.checks}
    return dict.fromkeys(state.checks, "has not passed on its diff") | dict.fromkeys(diff.verified, "pass")


def _result(state: State, check: str) -> str:
    proof = state.unit.proofs.get(check)
    if proof is None:
        return "not run in this unit"
    if proof.passed:
        result = "pass"
    elif state.graph.bricks[proof.node].expect_failure == check:
        result = "fails, as it should"
    else:
        result = "fail"
    if proof.known_failures:
        result += f" ({proof.known_failures} known to fail: {proof.known})"
    if proof.passed and proof.still_red:
        result += ", but the reproduction still fails"
    tree = state.at.tree if isinstance(state.at, Awaiting) else state.unit.seen
    if proof.tree != tree:
        result += ", on earlier files; it runs again before a commit"
    return result
