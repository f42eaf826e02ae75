"""`special-file`: a symlink or a submodule, which leads out of what the diff shows."""

from collections.abc import Iterator

from geneseed_loop.engine.risk import Finding
from geneseed_loop.signals.change import Change
from geneseed_loop.signals.rule import Rule


def findings(change: Change) -> Iterator[Finding]:
    if not change.special or change.is_removed:
        return
    if change.is_new:
        yield change.finding(RULE.name, f"{change.special} was added")
    else:
        yield change.finding(RULE.name, f"{change.special} was changed")


RULE = Rule("special-file", score="api", rank=70, of_change=findings)
