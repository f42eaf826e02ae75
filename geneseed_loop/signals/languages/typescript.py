"""TypeScript: read as JavaScript is, under grammars of its own."""

from geneseed_loop.signals.languages import javascript

LANGUAGE = javascript.LANGUAGE._replace(
    grammars={"ts": "typescript", "mts": "typescript", "cts": "typescript", "tsx": "tsx"},
)
