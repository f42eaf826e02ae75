"""`opaque-change`: a change to a plain file that its lines do not show."""

from collections.abc import Iterator

from geneseed_loop.engine.risk import Finding
from geneseed_loop.signals.change import EXECUTABLE, Change
from geneseed_loop.signals.rule import Rule


def findings(change: Change) -> Iterator[Finding]:
    if change.special or change.is_removed:
        return
    was_executable = change.old_mode == EXECUTABLE
    is_executable = change.mode == EXECUTABLE
    if change.is_unfetched:
        yield change.finding(RULE.name, "its content is in Git LFS and not here, so it was not read (`git lfs fetch`)")
    elif change.opaque:
        yield change.finding(RULE.name, "the content is binary, or too large to compare")
    elif is_executable != was_executable:
        yield change.finding(RULE.name, "the executable bit changed")


RULE = Rule("opaque-change", score="logic", rank=90, of_change=findings)
