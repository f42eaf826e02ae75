"""`suppression`: telling a checker to look away."""

import re
from collections.abc import Iterator

from geneseed_loop.engine.risk import Finding
from geneseed_loop.signals.change import Change
from geneseed_loop.signals.rule import Rule

HINTS = ("noqa", "ignore", "disable", "@ts-", "nolint", "allow(", "Suppress", "nosec", "no cover", "NOSONAR")
SUPPRESSION = (
    r"(?:#|//|/\*)\s*((?:ruff: |flake8: )?noqa|(?:type|pyright|mypy|ty): ?ignore|pylint: ?disable|pragma: no cover"
    r"|[eto][sx]lint-disable|rubocop:disable|shellcheck disable|@ts-(?:ignore|nocheck|expect-error)|nolint"
    r"|biome-ignore|(?:istanbul|c8|v8) ignore|lint:ignore|nosec|NOSONAR)|(#!?\[allow|@SuppressWarnings)\("
)


def findings(change: Change) -> Iterator[Finding]:
    if change.is_prose or not _is_hinted(change.new):
        return
    added = _marks(change.added_lines)
    # Editing a line that already had one adds none.
    if added and len(added) > len(_marks(change.removed_lines)):
        number, mark = added[-1]
        yield change.finding(RULE.name, f"`{mark}` was added", number)


def _is_hinted(text: str) -> bool:
    return any(hint in text for hint in HINTS)


def _marks(lines: list[tuple[int, str]]) -> list[tuple[int, str]]:
    marks = []
    for number, line in lines:
        match = _is_hinted(line) and re.search(SUPPRESSION, line)
        if match:
            comment, attribute = match.groups()
            marks.append((number, comment or attribute.lstrip("#![")))
    return marks


RULE = Rule("suppression", score="logic", rank=130, of_change=findings)
