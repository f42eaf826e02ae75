"""`file-added`: a file that was not there."""

from collections.abc import Iterator

from geneseed_loop.engine.risk import Finding
from geneseed_loop.signals.change import Change
from geneseed_loop.signals.rule import Rule


def findings(change: Change) -> Iterator[Finding]:
    if change.is_new:
        yield change.finding(RULE.name, "a new file")


RULE = Rule("file-added", score="new-file", rank=100, of_change=findings)
