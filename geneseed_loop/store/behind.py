"""What rests on the open wait, for whoever shows or answers it."""

from geneseed_loop import protocol, replies
from geneseed_loop.engine import outlook
from geneseed_loop.engine.outlook import Outlook
from geneseed_loop.engine.state import Awaiting
from geneseed_loop.git.locate import checkout_at
from geneseed_loop.store.record import Record
from geneseed_loop.store.store import Store, no_loop


def outlook_of(store: Store) -> Outlook | None:
    """None where the loop does not wait."""
    wait = store.state.at
    ahead = store.local.ahead
    if not isinstance(wait, Awaiting):
        return None
    if ahead is None:
        return Outlook(outlook.of_wait(store.state, wait, 0), ())
    met = [milestone for milestone in Record(store).milestones if not outlook.is_granted(milestone, store.state)]
    return Outlook(outlook.of_wait(store.state, wait, ahead.landed), met)


def with_its_diff(wait: Awaiting, seen: Outlook | None) -> Awaiting:
    """A card is shown, and answered, with the diff that it has led to."""
    diff = seen and seen.diff
    if not diff:
        return wait
    return wait._replace(tree=diff.tree, score=diff.score, findings=diff.findings)


def awaiting(store: Store, wait: Awaiting, seen: Outlook | None) -> protocol.Awaiting:
    told = replies.awaiting(store.state, with_its_diff(wait, seen))
    if store.local.ahead is None or seen is None:
        return told
    verdicts = store.local.ahead.verdicts
    told["ahead"] = {
        "number": verdicts + 1,
        "of": verdicts + len(seen.waits),
        "withDiff": seen.diff is not None,
        "rests": [_resting(later) for later in seen.rests],
    }
    if seen.diff:
        told["verdicts"] |= {"ok": "commit its diff", "amend": "set its diff aside, and do it again with your note"}
    return told


def later_waits(store: Store) -> list[protocol.Resting]:
    seen = outlook_of(store)
    if seen is None:
        return []
    return [_resting(later) for later in seen.waits[1:]]


def _resting(milestone: outlook.Milestone) -> protocol.Resting:
    kind = "wait" if milestone.is_a_wait else milestone.kind
    return {"kind": kind, "iteration": milestone.iteration, "text": milestone.text}


def real_loop(rehearsal: Store) -> Store:
    assert rehearsal.local.ahead
    real = Store(checkout_at(rehearsal.local.ahead.rehearses), rehearsal.branch)
    if not real.load():
        raise no_loop(real.checkout)
    return real


def is_called_off(store: Store) -> bool:
    """Whether this is a rehearsal whose real loop is stopped, or has been refused what it builds on."""
    ours = store.local.ahead
    if ours is None or not ours.rehearses:
        return False
    real = real_loop(store)
    theirs = real.local.ahead
    return theirs is None or theirs.record != ours.record or real.state.status == "stopped"
