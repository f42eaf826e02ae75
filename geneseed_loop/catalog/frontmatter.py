"""A brick's frontmatter. Flat `key: value` lines mean what they say; lists and quotes are YAML."""

import re
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from geneseed_loop.catalog.documents import Document, Invalid, duplicate, invalid, read_text
from geneseed_loop.catalog.yaml_document import parse_yaml
from geneseed_loop.engine.graph_rules import Place

KEY_LINE = r"""["']?([\w$][\w -]*?)["']?\s*:(.*)"""
QUOTED_WORDS = r"""(["']\S+["'],? *)+"""


class _Field(NamedTuple):
    number: int  # of its first line
    lines: list[str]  # what follows the colon, and the lines that go on from there


def read(path: Path) -> tuple[Document, str]:
    """The frontmatter and the body."""
    lines = read_text(path).split("\n")
    fences = [index for index, line in enumerate(lines) if line.strip() == "---"]
    if len(fences) < 2 or "".join(lines[: fences[0]]).strip():
        raise invalid(path, 1, "a brick starts with its frontmatter, between two lines of `---`")
    opening, closing = fences[:2]
    data = {}
    places: dict[Place, int] = {}
    for key, field in _fields(path, lines[opening + 1 : closing], first_line=opening + 2).items():
        places[(key,)] = field.number
        value = _value(path, key, field)
        if value:
            data[key] = value
    body = "\n".join(lines[closing + 1 :]).strip()
    return Document(path, data, lambda: places), body


def _fields(path: Path, lines: list[str], first_line: int) -> dict[str, _Field]:
    fields: dict[str, _Field] = {}
    current = None
    margin = ""
    for number, line in enumerate(lines, first_line):
        content = line.lstrip()
        if not content or content.startswith("#"):
            continue
        if current is None:  # the whole frontmatter may be indented
            margin = line.removesuffix(content)
        match = re.match(KEY_LINE, line.removeprefix(margin))
        if match:
            key, rest = match.groups()
            if key in fields:
                raise duplicate(path, key, number, fields[key].number)
            current = _Field(number, [rest.strip()])
            fields[key] = current
        elif current and line[0] in " \t-]":
            current.lines.append(line.expandtabs(2))
        else:
            raise invalid(path, number, "expected `key: value`; indent a line that goes on from the last")
    return fields


def _value(path: Path, key: str, field: _Field) -> Any:
    first = field.lines[0]
    flat = " ".join(line.strip() for line in field.lines).strip()
    is_yaml_string = first.startswith(("'", '"', "|", ">"))
    if key == "description":
        # Prose may start with anything, even a quoted word.
        if is_yaml_string:
            with suppress(Invalid):
                return _as_yaml(path, key, field)
        return flat
    is_yaml_list = first.startswith(("[", "*", "&", "#")) or flat.startswith("- ")
    if not is_yaml_string and not is_yaml_list:
        return re.sub(r"\s#.*", "", flat).strip()
    try:
        return _as_yaml(path, key, field)
    except Invalid:
        if re.fullmatch(QUOTED_WORDS, flat):
            return re.sub("[\"']", "", flat)
        raise


def _as_yaml(path: Path, key: str, field: _Field) -> Any:
    text = f"{key}: " + "\n".join(field.lines)
    value = parse_yaml(path, text, field.number).data.get(key)
    if isinstance(value, str):
        return " ".join(value.split())
    return value
