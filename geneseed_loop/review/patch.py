"""A diff for someone to read: flagged files first, moves folded, secrets masked, nothing that a terminal would obey."""

import difflib
import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import groupby
from typing import Literal, NamedTuple

from geneseed_loop.engine.risk import Finding, Preset
from geneseed_loop.engine.text import clip, one_line, printable
from geneseed_loop.git.command import Git
from geneseed_loop.git.diff import Diff
from geneseed_loop.git.diff import File as File
from geneseed_loop.review.moved_blocks import Blocks
from geneseed_loop.signals import secret
from geneseed_loop.signals.change import Change

LONGEST_LINE = 2000
MOST_FILES = 100
SHORTEST_PART = 200
SHORTEST_FOLD = 6
MOVED = {"-": "moved to", "+": "moved from"}
HUNK = r"@@ -(\d+)\S* \+(\d+)\S* @@"
PLAIN_PATCH = ("-p", "-r", "-M", "--text", "--no-ext-diff", "--no-textconv", "--no-color")


class Line(NamedTuple):
    sign: Literal["+", "-", " ", "@"]
    number: int | None  # in the new file
    text: str

    def __str__(self) -> str:
        return self.sign.strip("@") + self.text


class Patch:
    def __init__(
        self, root: str, old: str, new: str, findings: Sequence[Finding] = (), preset: Preset = "balanced"
    ) -> None:
        """The preset is the one that judges the findings."""
        self.preset = preset
        self._git = Git(root)
        self._old = old
        self._new = new
        self.findings = findings
        self._findings: dict[str, list[Finding]] = {}
        for finding in findings:
            for path in finding.files:
                self._findings.setdefault(path, []).append(finding)

    def about(self, file: File) -> list[Finding]:
        """Riskiest first, and each once though it names both paths of a rename."""
        found = self._findings.get(file.path, [])
        of_old_path = [finding for finding in self._findings.get(file.old_path, ()) if finding not in found]
        return sorted([*found, *of_old_path], key=_risk, reverse=True)

    def files(self) -> list[File]:
        files = Diff(self._git, self._old, self._new).files()
        return sorted(files, key=lambda file: list(map(_risk, self.about(file))), reverse=True)

    def lines(self, file: File) -> Iterator[Line]:
        diff = Diff(self._git, self._old, self._new, only=(file.old_path, file.path))
        change = next(change for change in diff if change.path == file.path)
        if change.is_unfetched:
            yield Line("@", None, "in Git LFS, and not fetched")
        elif change.opaque:
            yield Line("@", None, "binary, or too large to show")
        elif change.old != change.new:
            yield from self._folded(change, self.about(file))
        elif change.old_mode != change.mode:
            yield Line("@", None, f"mode {change.old_mode} to {change.mode}")
        else:
            yield Line("@", None, "same lines")

    @cached_property
    def _blocks(self) -> Blocks:
        return Blocks(Diff(self._git, self._old, self._new))

    def _folded(self, change: Change, findings: Sequence[Finding]) -> Iterator[Line]:
        """A block that only moved is shown by its first line, unless a finding points into it."""
        flagged = {finding.line for finding in findings if finding.line}
        for sign, same_sign in groupby(self._hunks(change), key=lambda line: line.sign):
            run = list(same_sign)
            if sign not in MOVED or len(run) < SHORTEST_FOLD:
                yield from run
                continue
            places = self._blocks.places(change.path, sign, [line.text for line in run])
            for place, placed in groupby(zip(places, run, strict=True), key=lambda pair: pair[0]):
                block = [line for _, line in placed]
                if place and flagged.isdisjoint(line.number for line in block):
                    yield from _fold(block, f"{MOVED[sign]} {place}")
                else:
                    yield from block

    def _hunks(self, change: Change) -> Iterator[Line]:
        """Git says which lines. Their text comes from the masked files, as a hunk can hold half a key."""
        old = secret.mask_file(change.path, change.old).split("\n")
        new = secret.mask_file(change.path, change.new).split("\n")
        at_old = at_new = 0
        in_hunk = False
        for raw in self._raw_patch(change):
            hunk = re.match(HUNK, raw)
            if hunk:
                in_hunk = True
                at_old, at_new = map(int, hunk.groups())
                yield Line("@", None, hunk[0])
            elif raw.startswith("diff "):
                in_hunk = False
            elif not in_hunk or raw.startswith("\\"):
                continue
            elif raw.startswith("-"):
                yield Line("-", None, _shown(old, at_old))
                at_old += 1
            elif raw.startswith("+"):
                yield Line("+", at_new, _shown(new, at_new))
                at_new += 1
            else:
                yield Line(" ", at_new, _shown(new, at_new))
                at_old += 1
                at_new += 1

    def _raw_patch(self, change: Change) -> list[str]:
        if change.is_decoded:
            return list(difflib.unified_diff(_lines(change.old), _lines(change.new), lineterm=""))
        pathspecs = [f":(literal){path}" for path in change.paths]
        # A folder may have become this file.
        pathspecs += [f":(literal,exclude){path}/" for path in change.paths]
        return self._git("diff-tree", *PLAIN_PATCH, self._old, self._new, "--", *pathspecs).split("\n")

    def text(self, size: int) -> str:
        """As much of a unified diff as fits."""
        parts = []
        files = self.files()
        for shown, file in enumerate(files):
            if size <= 0 or shown == MOST_FILES:
                parts.append(f"... and {len(files) - shown} more files")
                break
            heading = printable(secret.mask(f"--- {file.old_path}\n+++ {file.path}\n"))
            body = "".join(f"{line}\n" for line in self.lines(file))
            parts.append(clip(heading + body, max(size, SHORTEST_PART)))
            size -= len(parts[-1])
        return "".join(parts)


def _risk(finding: Finding) -> tuple[float, int]:
    """A finding about the whole diff must not bury one of the same score that is about a single file."""
    return finding.score, -len(finding.files)


def _fold(block: list[Line], how: str) -> list[Line]:
    if len(block) < SHORTEST_FOLD:
        return block
    first_with_text = next((at for at, line in enumerate(block) if line.text.strip()), 0)
    shown = block[: first_with_text + 1]
    rest = one_line(f"... and {len(block) - len(shown)} more lines, {how}", 400)
    return [*shown, Line("@", None, rest)]


def _lines(text: str) -> list[str]:
    lines = text.split("\n")
    if not lines[-1]:
        lines.pop()
    return lines


def _shown(lines: list[str], number: int) -> str:
    if number > len(lines):
        return ""
    text = lines[number - 1].removesuffix("\r")
    return printable(clip(text, LONGEST_LINE))
