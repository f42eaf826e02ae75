"""`suppression`: telling a checker to look away."""

import re
from collections.abc import Iterator

from geneseed_loop.engine.risk import Finding
from geneseed_loop.signals.change import Change

HINTS = ("noqa", "ignore", "disable", "@ts-", "nolint", "allow(", "Suppress", "nosec", "no cover", "NOSONAR")
SUPPRESSION = (
    r"(?:#|//|/\*)\s*((?:ruff: |flake8: )?noqa|(?:type|pyright|mypy|ty): ?ignore|pylint: ?disable|pragma: no cover"
    r"|[eto][sx]lint-disable|rubocop:disable|shellcheck disable|@ts-(?:ignore|nocheck|expect-error)|nolint"
    r"|biome-ignore|(?:istanbul|c8|v8) ignore|lint:ignore|nosec|NOSONAR)|(#!?\[allow|@SuppressWarnings)\("
)


def findings(change: Change) -> Iterator[Finding]:
    if change.name.endswith((".md", ".rst", ".txt")) or not any(hint in change.new for hint in HINTS):
        return
    added = [(number, mark) for number, line in change.added_lines if (mark := _mark(line))]
    # Editing a line that already had one adds none.
    if added and len(added) > sum(bool(_mark(line)) for _, line in change.removed_lines):
        number, mark = added[-1]
        yield change.finding("suppression", f"`{mark}` was added", number)


def _mark(line: str) -> str | None:
    match = any(hint in line for hint in HINTS) and re.search(SUPPRESSION, line)
    return (match[1] or match[2].lstrip("#![")) if match else None
