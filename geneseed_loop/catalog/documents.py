"""From a file as someone saved it to data that knows its lines."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from geneseed_loop.engine.errors import LoopError
from geneseed_loop.engine.graph_rules import Place
from geneseed_loop.engine.text import TEXT_LIMIT, one_line

DEEPEST = 50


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
    def __init__(self, path: Path, data: Any, lines: Callable[[], dict[Place, int]]) -> None:
        self.path, self.data, self._find_lines = path, data, lines
        self._lines: dict[Place, int] | None = None

    def problem(self, place: Place, message: str) -> Problem:
        if self._lines is None:
            self._lines = self._find_lines()
        line = next((self._lines[place[:n]] for n in range(len(place), 0, -1) if place[:n] in self._lines), 1)
        where = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in place).lstrip(".")
        return Problem(shown(self.path), line, one_line(f"{where}: {message}" if where else message, 500))


def shown(path: Path) -> str:
    here = Path.cwd()
    return str(path.relative_to(here) if path.is_relative_to(here) else path)


def invalid(path: Path, line: int, message: str) -> Invalid:
    return Invalid([Problem(shown(path), line, one_line(message, 500))])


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


def read_json(path: Path, limit: int) -> Document:
    text = read_text(path, limit)

    def unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        if len(dict(pairs)) < len(pairs):
            _lines_of(path, _json_places(text))
        return dict(pairs)

    try:
        data = json.loads(text, object_pairs_hook=unique, parse_constant=str)
    except json.JSONDecodeError as error:
        before, after = text[: error.pos].rstrip(), text[error.pos :]
        if (before.endswith(",") and after[:1] in "]}") or re.match(r",\s*[\]}]", after):
            raise invalid(path, before.count("\n") + 1, "JSON allows no trailing comma; remove it") from None
        causes = {
            "/": "JSON allows no comments",
            "'": 'JSON needs "double" quotes',
            "“": "these quotes are curly",
        }
        raise invalid(path, error.lineno, f"not valid JSON: {causes.get(after[:1], error.msg)}") from None
    except (RecursionError, ValueError):
        raise invalid(path, 1, "the JSON is nested too deeply, or holds an endless number") from None
    return Document(path, data, lambda: _lines_of(path, _json_places(text)))


def _lines_of(path: Path, places: Iterable[tuple[Place, int]]) -> dict[Place, int]:
    lines: dict[Place, int] = {}
    for place, line in places:
        if place in lines:
            raise invalid(path, line, f"duplicate key `{place[-1]}`, also on line {lines[place]}; keep one")
        lines[place] = line
    return lines


def _json_places(text: str) -> Iterator[tuple[Place, int]]:
    """The line of every key and list item. `json` keeps none."""
    place: list[str | int] = []
    line, starts_item = 1, False
    for match in re.finditer(r'("(?:[^"\\]|\\.)*")([ \t]*:)?|\n|[^\s"]', text):
        token = match[0]
        if token == "\n":
            line += 1
            continue
        if starts_item and token != "]":
            yield tuple(place), line
        starts_item = token == "[" or (token == "," and isinstance(place[-1], int))
        if match[2]:
            place[-1] = json.loads(match[1])
            yield tuple(place), line
        elif token in "[{":
            place.append(0 if token == "[" else "")
        elif token in "]}":
            place.pop()
        elif token == "," and isinstance(place[-1], int):
            place[-1] += 1


def parse_yaml(path: Path, text: str, first_line: int = 1) -> Document:
    """Every scalar stays a string, so `test: true` is a command and `no` an outcome. Empty sections drop out."""
    from ruamel.yaml import YAML, events
    from ruamel.yaml.error import YAMLError

    places: list[tuple[Place, int]] = []

    def build(event: Any, place: Place) -> Any:
        line = event.start_mark.line + first_line
        if isinstance(event, events.AliasEvent):
            raise invalid(path, line, "YAML aliases are refused; write the value out, or quote a leading `*`")
        if len(place) > DEEPEST or getattr(event, "tag", None):
            raise invalid(path, line, "a YAML tag or deep nesting is refused; quote a leading `!`")
        if isinstance(event, events.ScalarEvent):
            return None if not event.style and event.value in ("", "~", "null") else event.value
        items: dict[Any, Any] = {}
        while not isinstance(item := next(stream), events.CollectionEndEvent):
            key = str(build(item, (*place, ""))) if isinstance(event, events.MappingStartEvent) else len(items)
            places.append(((*place, key), item.start_mark.line + first_line))
            items[key] = build(next(stream) if isinstance(key, str) else item, (*place, key))
        filled = {key: value for key, value in items.items() if value is not None}
        return list(filled.values()) if isinstance(event, events.SequenceStartEvent) else items if place else filled

    stream = YAML(typ="safe", pure=True).parse(text)
    try:
        roots = [build(next(stream), ()) for event in stream if isinstance(event, events.DocumentStartEvent)]
    except YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        cause = str(getattr(error, "problem", error))
        cure = "indent with spaces" if "\\t" in cause else "quote values that hold `: ` or start with a symbol"
        if "alias" in str(error):
            cause, cure = "a leading `*` starts an alias", "put the glob in quotes"
        raise invalid(path, first_line + (mark.line if mark else 0), f"not valid YAML: {cause}; {cure}") from None
    roots = [root for root in roots if root is not None]
    if len(roots) > 1:
        raise invalid(path, first_line, "the file holds several YAML documents; remove the `---` between them")
    lines = _lines_of(path, places)
    return Document(path, roots[0] if roots else {}, lambda: lines)
