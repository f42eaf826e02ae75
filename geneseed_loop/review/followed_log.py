"""Following one log as it grows: a check's output, or the events of a host."""

import codecs
import json
from collections.abc import Callable, Iterable, Iterator
from typing import IO, Literal

from geneseed_loop.engine.text import one_line
from geneseed_loop.hosts.common.record import Deed, Json, ToolUse, Words
from geneseed_loop.protocol import Sighting
from geneseed_loop.review.live_text import LiveText, WholeLines, masked

PIECE = 1024 * 1024
REMEMBERED = 256  # bytes, by which a log is told from a later one of the same name
# The arguments that say what a tool is used on, best first. What it writes is never shown.
SUBJECTS = ("command", "pattern", "file_path", "filePath", "path", "dir_path", "url", "query", "description")
Deeds = Callable[[Json], Iterable[Deed]]


class FollowedLog:
    def __init__(self, source: str, deeds: Deeds | None) -> None:
        """Without `deeds`, the log is plain text."""
        self._source = source
        self._deeds = deeds
        self._kind: Literal["words", "output"] = "words" if deeds else "output"
        self._place = 0
        self._last_read = b""
        self._decoder = codecs.getincrementaldecoder("utf-8")(errors="replace")
        self._events = WholeLines()
        self._text = LiveText()

    def goes_on_in(self, file: IO[bytes]) -> bool:
        file.seek(self._place - len(self._last_read))
        return file.read(len(self._last_read)) == self._last_read

    def read(self, file: IO[bytes], size: int, has_ended: bool) -> Iterator[Sighting]:
        """Only up to `size`, as a flood may be written faster than it is read."""
        file.seek(self._place)
        for start in range(self._place, size, PIECE):
            piece = file.read(min(PIECE, size - start))
            self._place += len(piece)
            self._last_read = (self._last_read + piece)[-REMEMBERED:]
            yield from self._take(self._decoder.decode(piece))
        if has_ended:
            yield from self._take("\n")
            yield from self._sightings(self._text.end())

    def _take(self, piece: str) -> Iterator[Sighting]:
        if self._deeds is None:
            yield from self._sightings(self._text.add(piece))
            return
        for line in self._events.add(piece).split("\n"):
            for deed in self._deeds(_event_in(line)):
                if isinstance(deed, Words):
                    yield from self._sightings(self._text.add(deed.text))
                else:
                    yield from self._sightings(self._text.add("\n"))
                    yield {"kind": "tool", "source": self._source, "text": _described(deed)}

    def _sightings(self, lines: list[str]) -> Iterator[Sighting]:
        for line in lines:
            yield {"kind": self._kind, "source": self._source, "text": line}


def _event_in(line: str) -> Json:
    try:
        event = json.loads(line)
    except (ValueError, RecursionError):
        return {}
    if isinstance(event, dict):
        return event
    return {}


def _described(use: ToolUse) -> str:
    subject = next((use.arguments[key] for key in SUBJECTS if use.arguments.get(key)), "")
    return one_line(masked(f"{use.name} {subject}"), 400)
