"""Blocks of lines that a diff moves unchanged, so that a view can fold them."""

from collections import Counter
from collections.abc import Iterable, Sequence

from geneseed_loop.signals.change import Change

WINDOW = 4  # so many lines in a row must be the same
MOST_LINES = 200_000  # files beyond these are not searched


def _windows(lines: Sequence[str]) -> list[int]:
    return [hash(tuple(lines[at : at + WINDOW])) for at in range(len(lines) - WINDOW + 1)]


def _windows_of(text: str) -> Counter[int]:
    return Counter(_windows(text.replace("\r\n", "\n").split("\n")))


class Blocks:
    def __init__(self, changes: Iterable[Change]) -> None:
        # For each sign of a line, the file that has its window on the other side of the diff.
        self._other_side: dict[str, dict[int, str]] = {"-": {}, "+": {}}
        self._kept: dict[str, set[int]] = {}  # the windows that a file has as often as it had
        searched = 0
        for change in changes:
            searched += change.old.count("\n") + change.new.count("\n")
            if searched > MOST_LINES:
                break
            old = _windows_of(change.old)
            new = _windows_of(change.new)
            self._other_side["-"].update(dict.fromkeys(new - old, change.path))
            self._other_side["+"].update(dict.fromkeys(old - new, change.old_path))
            self._kept[change.path] = {window for window in old if old[window] == new[window]}

    def places(self, path: str, sign: str, run: Sequence[str]) -> list[str]:
        """For each of these removed or added lines: the file that it moved to or from, or nothing."""
        places = [""] * len(run)
        for at, window in enumerate(_windows(run)):
            place = self._other_side[sign].get(window)
            if window in self._kept.get(path, ()):
                place = path
            if place:
                places[at : at + WINDOW] = [place] * WINDOW
        return places
