"""From a file as someone saved it to data that knows its lines."""

from collections.abc import Callable, Iterable
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from geneseed_loop.engine.errors import LoopError
from geneseed_loop.engine.graph_rules import Place
from geneseed_loop.engine.text import TEXT_LIMIT, one_line

LONGEST_MESSAGE = 500


class Problem(NamedTuple):
    file: str
    line: int
    message: str

    def __str__(self) -> str:
        return f"{self.file}:{self.line}: {self.message}"


class Invalid(LoopError):
    def __init__(self, problems: Iterable[Problem]) -> None:
        self.problems = list(dict.fromkeys(problems))
        super().__init__("\n".join([*map(str, self.problems), "Mend that, and try it with `loop check`."]))


class Document:
    def __init__(self, path: Path, data: Any, find_lines: Callable[[], dict[Place, int]]) -> None:
        self.path = path
        self.data = data
        # Only a file with a problem needs its lines.
        self._lines = cache(find_lines)

    def problem(self, place: Place, message: str) -> Problem:
        if place:
            message = f"{_spelled(place)}: {message}"
        return _problem(self.path, self._line_of(place), message)

    def _line_of(self, place: Place) -> int:
        """What the file lacks is laid to the nearest thing around it."""
        lines = self._lines()
        while place:
            if place in lines:
                return lines[place]
            place = place[:-1]
        return 1


def _spelled(place: Place) -> str:
    """Such as `edges[2].to`."""
    steps = [f"[{part}]" if isinstance(part, int) else f".{part}" for part in place]
    return "".join(steps).lstrip(".")


def shown(path: Path) -> str:
    here = Path.cwd()
    if path.is_relative_to(here):
        path = path.relative_to(here)
    return str(path)


def _problem(path: Path, line: int, message: str) -> Problem:
    return Problem(shown(path), line, one_line(message, LONGEST_MESSAGE))


def invalid(path: Path, line: int, message: str) -> Invalid:
    return Invalid([_problem(path, line, message)])


def read_text(path: Path, limit: int = TEXT_LIMIT) -> str:
    try:
        if not path.is_file():
            raise invalid(path, 1, "there is no such file; check the path")
        if path.stat().st_size > limit:
            raise invalid(path, 1, f"the file is over {limit // 1024} KiB; shorten it")
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise invalid(path, line, "the file is not UTF-8; save it with that encoding") from None
    except OSError as error:
        raise invalid(path, 1, f"the file cannot be read: {error.strerror}") from None


def lines_by_place(path: Path, places: Iterable[tuple[Place, int]]) -> dict[Place, int]:
    """Raises `Invalid` for a key that is there twice."""
    lines: dict[Place, int] = {}
    for place, line in places:
        if place in lines:
            raise duplicate(path, place[-1], line, lines[place])
        lines[place] = line
    return lines


def duplicate(path: Path, key: str | int, line: int, first_line: int) -> Invalid:
    return invalid(path, line, f"duplicate key `{key}`, also on line {first_line}; keep one")
