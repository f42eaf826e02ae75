"""A diff for someone to read: flagged files first, secrets masked, nothing that a terminal would obey."""

import re
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from geneseed_loop.engine.risk import Finding
from geneseed_loop.engine.state import Awaiting
from geneseed_loop.engine.text import clip, printable
from geneseed_loop.git.command import Git
from geneseed_loop.git.diff import Diff, File
from geneseed_loop.signals import secret
from geneseed_loop.store.store import Store

LONGEST_LINE = 2000


class Line(NamedTuple):
    sign: Literal["+", "-", " ", "@"]
    number: int | None  # in the new file
    text: str


class Patch:
    def __init__(self, root: str, old: str, new: str, findings: Sequence[Finding] = ()) -> None:
        self._git, self._ends = Git(root), (old, new)
        self.findings: dict[str, list[Finding]] = {}
        for finding in findings:
            for path in finding.files:
                self.findings.setdefault(path, []).append(finding)

    @classmethod
    def waiting(cls, store: Store) -> "Patch":
        """What the verdict is about: the stray change, or else the unit's diff."""
        wait = store.state.at
        assert isinstance(wait, Awaiting)
        old = store.state.unit.seen if wait.kind == "stray" else store.local.base
        return cls(store.checkout.root, old, wait.tree, wait.findings)

    def about(self, file: File) -> list[Finding]:
        return [finding for path in {file.old_path, file.path} for finding in self.findings.get(path, ())]

    def files(self) -> list[File]:
        files = Diff(self._git, *self._ends).files()
        return sorted(files, key=lambda file: -max((finding.score for finding in self.about(file)), default=-1))

    def lines(self, file: File) -> Iterator[Line]:
        paths = (file.old_path, file.path)
        change = next(change for change in Diff(self._git, *self._ends, only=paths) if change.path == file.path)
        if change.opaque or change.old == change.new:
            modes = f"mode {change.old_mode} to {change.mode}" if change.old_mode != change.mode else "same lines"
            yield Line("@", None, "binary, or too large to show" if change.opaque else modes)
            return
        # Git says which lines; their text comes from the masked files, as a hunk can hold half a key.
        old, new = (secret.mask_file(file.path, text).split("\n") for text in (change.old, change.new))
        options = ("-p", "-r", "-M", "--text", "--no-ext-diff", "--no-textconv", "--no-color")
        inside = (f":(literal,exclude){path}/" for path in paths)  # where a folder became this file
        output = self._git("diff-tree", *options, *self._ends, "--", *(f":(literal){path}" for path in paths), *inside)
        at_old = at_new = -1
        for raw in output.split("\n"):
            if hunk := re.match(r"@@ -(\d+)\S* \+(\d+)\S* @@", raw):
                at_old, at_new = int(hunk[1]), int(hunk[2])
                yield Line("@", None, hunk[0])
            elif raw.startswith("diff "):
                at_old = -1
            elif at_old >= 0 and raw.startswith("-"):
                yield Line("-", None, _shown(old, at_old))
                at_old += 1
            elif at_old >= 0 and not raw.startswith("\\"):
                yield Line("+" if raw.startswith("+") else " ", at_new, _shown(new, at_new))
                at_old, at_new = at_old + (not raw.startswith("+")), at_new + 1

    def text(self, size: int) -> str:
        """As much of a unified diff as fits."""
        parts, files = [], self.files()
        for shown, file in enumerate(files):
            if size <= 0 or shown == 100:
                parts.append(f"... and {len(files) - shown} more files")
                break
            body = "".join(f"{line.sign.strip('@')}{line.text}\n" for line in self.lines(file))
            parts.append(clip(printable(f"--- {file.old_path}\n+++ {file.path}\n") + body, max(size, 200)))
            size -= len(parts[-1])
        return "".join(parts)


def _shown(lines: list[str], number: int) -> str:
    text = lines[number - 1] if number <= len(lines) else ""
    return printable(clip(text.removesuffix("\r"), LONGEST_LINE))
