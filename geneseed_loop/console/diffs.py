"""A diff of any size, a page at a time."""

from collections import Counter
from itertools import islice
from typing import NamedTuple

from geneseed_loop.console.colours import Painted, paint
from geneseed_loop.engine.risk import Finding, Preset
from geneseed_loop.review.patch import File, Patch

FILES_ON_A_PAGE = 200
LINES_ON_A_PAGE = 3000
FILES_OPEN = 8
LINES_OPEN = 400


class Lines(NamedTuple):
    painted: list[Painted]
    earlier: int | None  # where the page before starts
    later: int | None


class ShownFile(NamedTuple):
    number: int
    file: File
    findings: list[Finding]
    preset: Preset
    lines: Lines | None  # None for a file that loads when it is opened


class Totals(NamedTuple):
    files: int
    added: int
    deleted: int
    flagged: int
    by_rule: dict[str, int]  # the files that each flags, riskiest rule first
    has_unmarked: bool  # some findings are known only by their count


class PageOfFiles(NamedTuple):
    files: list[ShownFile]
    totals: Totals
    earlier: int | None
    later: int | None


def page_of_files(patch: Patch, start: int) -> PageOfFiles:
    """The first few small files of a page are open."""
    files = patch.files()
    if start >= len(files):
        start = 0
    end = start + FILES_ON_A_PAGE
    shown = []
    for number, file in enumerate(files[start:end], start):
        lines = None
        if number < start + FILES_OPEN and file.added + file.deleted <= LINES_OPEN:
            lines = _lines(patch, file, start=0)
        shown.append(ShownFile(number, file, patch.about(file), patch.preset, lines))
    later = end if end < len(files) else None
    return PageOfFiles(shown, _totals(patch, files), _before(start, FILES_ON_A_PAGE), later)


def one_file(patch: Patch, number: int, start: int) -> ShownFile | None:
    files = patch.files()
    if number >= len(files):
        return None
    file = files[number]
    return ShownFile(number, file, patch.about(file), patch.preset, _lines(patch, file, start))


def _lines(patch: Patch, file: File, start: int) -> Lines:
    end = start + LINES_ON_A_PAGE
    lines = list(islice(patch.lines(file), start, end + 1))
    later = end if len(lines) > LINES_ON_A_PAGE else None
    return Lines(paint(file.path, lines[:LINES_ON_A_PAGE]), _before(start, LINES_ON_A_PAGE), later)


def _before(start: int, size: int) -> int | None:
    if start == 0:
        return None
    return max(0, start - size)


def _totals(patch: Patch, files: list[File]) -> Totals:
    rules_of_files = [dict.fromkeys(finding.rule for finding in patch.about(file)) for file in files]
    return Totals(
        files=len(files),
        added=sum(file.added for file in files),
        deleted=sum(file.deleted for file in files),
        flagged=sum(map(bool, rules_of_files)),
        by_rule=Counter(rule for rules in rules_of_files for rule in rules),
        has_unmarked=any(not finding.files for finding in patch.findings),
    )
