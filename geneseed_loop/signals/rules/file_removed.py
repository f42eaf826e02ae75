"""`file-removed`: a whole file is gone."""

from collections.abc import Iterator

from geneseed_loop.engine.risk import Finding
from geneseed_loop.signals.change import Change
from geneseed_loop.signals.rule import Rule


def findings(change: Change) -> Iterator[Finding]:
    if change.is_removed:
        yield change.finding(RULE.name, "the whole file was deleted")


RULE = Rule("file-removed", score="delete", rank=80, of_change=findings)
