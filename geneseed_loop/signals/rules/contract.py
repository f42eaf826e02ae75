"""`contract`: a file that the loop was told others depend on."""

from collections.abc import Iterator

from geneseed_loop.engine.risk import Finding
from geneseed_loop.signals.rule import Context, Rule


def findings(path: str, context: Context) -> Iterator[Finding]:
    if path in context.contracts:
        yield Finding(RULE.name, "the file is under contract", (path,))


RULE = Rule("contract", score="api", rank=140, of_path=findings)
