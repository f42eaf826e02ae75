"""`suppression`: telling a checker to look away."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from geneseed_loop.engine.risk import Finding
from geneseed_loop.signals.change import Change
from geneseed_loop.signals.rule import Context, Rule, Watcher

HINTS = ("noqa", "ignore", "disable", "@ts-", "nolint", "allow(", "Suppress", "nosec", "no cover", "NOSONAR")
SUPPRESSION = (
    r"(?:#|//|/\*)\s*((?:ruff: |flake8: )?noqa|(?:type|pyright|mypy|ty): ?ignore|pylint: ?disable|pragma: no cover"
    r"|[eto][sx]lint-disable|rubocop:disable|shellcheck disable|@ts-(?:ignore|nocheck|expect-error)|nolint"
    r"|biome-ignore|(?:istanbul|c8|v8) ignore|lint:ignore|nosec|NOSONAR)|(#!?\[allow|@SuppressWarnings)\("
)


class Mark(NamedTuple):
    number: int
    text: str
    line: int  # a hash of the code that it is about, by which it is known in another file


class Suppression(Watcher):
    def __init__(self, context: Context) -> None:
        self._follows_moves = context.edition >= 3
        self._gained: list[tuple[Finding, Counter[int]]] = []
        self._lost: Counter[int] = Counter()

    def see(self, change: Change) -> None:
        if change.is_prose or not (_is_hinted(change.new) or _is_hinted(change.old)):
            return
        added = _marks(change.added_lines, change.new)
        removed = _marks(change.removed_lines, change.old)
        # Editing a line that already had one adds none.
        if len(added) > len(removed):
            finding = change.finding(RULE.name, f"`{added[-1].text}` was added", added[-1].number)
            self._gained.append((finding, _lines(added) - _lines(removed)))
        elif self._follows_moves and len(removed) > len(added):
            self._lost += _lines(removed) - _lines(added)

    def findings(self) -> Iterator[Finding]:
        for finding, lines in self._gained:
            has_only_moved = lines <= self._lost
            self._lost -= lines
            if not has_only_moved:
                yield finding


def _lines(marks: list[Mark]) -> Counter[int]:
    return Counter(mark.line for mark in marks)


def _is_hinted(text: str) -> bool:
    return any(hint in text for hint in HINTS)


def _marks(lines: list[tuple[int, str]], text: str) -> list[Mark]:
    marks = []
    all_lines = text.split("\n")
    for number, line in lines:
        match = _is_hinted(line) and re.search(SUPPRESSION, line)
        if match:
            comment, attribute = match.groups()
            stands_alone = not line[: match.start()].strip()  # and so is about the next line
            about = all_lines[number - 1 : number + 1] if stands_alone else [line]
            marks.append(Mark(number, comment or attribute.lstrip("#!["), hash(tuple(map(str.strip, about)))))
    return marks


RULE = Rule("suppression", score="logic", rank=130, of_diff=Suppression)
