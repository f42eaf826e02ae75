"""`outside-write-set`: a file that no card of the unit announced."""

from collections.abc import Iterator

from geneseed_loop.engine.risk import Finding
from geneseed_loop.signals.rule import Context, Rule


def findings(path: str, context: Context) -> Iterator[Finding]:
    if context.scope and not context.scope.allows(path):
        yield Finding(RULE.name, "the card's write set does not cover it", (path,))


RULE = Rule("outside-write-set", score=0.8, rank=150, of_path=findings)
