"""Reading YAML as a person means it. Every scalar stays a string, so `test: true` is a command and `no` an outcome."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from geneseed_loop.catalog.documents import Document, Invalid, invalid, lines_by_place
from geneseed_loop.engine.graph_rules import Place

DEEPEST = 50
NULLS = ("", "~", "null")


def parse_yaml(path: Path, text: str, first_line: int = 1) -> Document:
    """Empty sections drop out."""
    # It is slow to import, and plain frontmatter needs none of it.
    from ruamel.yaml import YAML
    from ruamel.yaml.error import YAMLError

    builder = _Builder(path, first_line, YAML(typ="safe", pure=True).parse(text))
    try:
        roots = builder.roots()
    except YAMLError as error:
        raise _refusal(path, first_line, error) from None
    if len(roots) > 1:
        raise invalid(path, first_line, "the file holds several YAML documents; remove the `---` between them")
    lines = lines_by_place(path, builder.places)
    data = roots[0] if roots else {}
    return Document(path, data, lambda: lines)


def _refusal(path: Path, first_line: int, error: Exception) -> Invalid:
    line = first_line
    mark = getattr(error, "problem_mark", None)
    if mark:
        line += mark.line
    cause = str(getattr(error, "problem", error))
    if "alias" in str(error):
        cause = "a leading `*` starts an alias"
        cure = "put the glob in quotes"
    elif "\\t" in cause:
        cure = "indent with spaces"
    else:
        cure = "quote values that hold `: ` or start with a symbol"
    return invalid(path, line, f"not valid YAML: {cause}; {cure}")


class _Builder:
    """Makes plain data of the parser's events, and notes the line of each key and item."""

    def __init__(self, path: Path, first_line: int, stream: Iterator[Any]) -> None:
        from ruamel.yaml import events

        self._events = events
        self._path = path
        self._first_line = first_line
        self._stream = stream
        self.places: list[tuple[Place, int]] = []

    def roots(self) -> list[Any]:
        """The content of each document that has any."""
        roots = []
        for event in self._stream:
            if isinstance(event, self._events.DocumentStartEvent):
                roots.append(self._value(next(self._stream), ()))
        return [root for root in roots if root is not None]

    def _value(self, event: Any, place: Place) -> Any:
        line = self._line(event)
        if isinstance(event, self._events.AliasEvent):
            raise invalid(self._path, line, "YAML aliases are refused; write the value out, or quote a leading `*`")
        if len(place) > DEEPEST or event.tag:
            raise invalid(self._path, line, "a YAML tag or deep nesting is refused; quote a leading `!`")
        if isinstance(event, self._events.SequenceStartEvent):
            return self._list(place)
        if isinstance(event, self._events.MappingStartEvent):
            return self._mapping(place)
        if event.value in NULLS and not event.style:
            return None
        return event.value

    def _list(self, place: Place) -> list[Any]:
        items = []
        for index, event in enumerate(self._children()):
            inner = (*place, index)
            self.places.append((inner, self._line(event)))
            items.append(self._value(event, inner))
        return [item for item in items if item is not None]

    def _mapping(self, place: Place) -> dict[str, Any]:
        mapping = {}
        for event in self._children():
            key = str(self._value(event, (*place, "")))
            inner = (*place, key)
            self.places.append((inner, self._line(event)))
            value = self._value(next(self._stream), inner)
            is_empty_section = value is None and not place
            if not is_empty_section:
                mapping[key] = value
        return mapping

    def _children(self) -> Iterator[Any]:
        for event in self._stream:
            if isinstance(event, self._events.CollectionEndEvent):
                return
            yield event

    def _line(self, event: Any) -> int:
        return self._first_line + int(event.start_mark.line)
