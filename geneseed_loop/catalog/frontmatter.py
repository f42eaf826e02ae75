"""A brick's frontmatter. Flat `key: value` lines mean what they say; lists and quotes are YAML."""

import re
from pathlib import Path
from typing import Any

from geneseed_loop.catalog.documents import Document, Invalid, invalid, parse_yaml, read_text
from geneseed_loop.engine.graph_rules import Place


def read(path: Path) -> tuple[Document, str]:
    """The frontmatter and the body."""
    lines = read_text(path).split("\n")
    fences = [at for at, line in enumerate(lines) if line.strip() == "---"][:2]
    if len(fences) < 2 or "".join(lines[: fences[0]]).strip():
        raise invalid(path, 1, "a brick starts with its frontmatter, between two lines of `---`")
    entries: dict[str, list[str]] = {}
    places: dict[Place, int] = {}
    key, margin = None, ""
    for number, line in enumerate(lines[fences[0] + 1 : fences[1]], fences[0] + 2):
        if not line.strip() or line.lstrip().startswith("#"):
            continue
        margin = line.removesuffix(line.lstrip()) if key is None else margin
        if entry := re.match(r"""["']?([\w$][\w -]*?)["']?\s*:(.*)""", line.removeprefix(margin)):
            key = entry[1]
            if key in entries:
                raise invalid(path, number, f"duplicate key `{key}`, also on line {places[key,]}; keep one")
            entries[key], places[key,] = [entry[2].strip()], number
        elif key is not None and line[0] in " \t-]":
            entries[key].append(line.expandtabs(2))
        else:
            raise invalid(path, number, "expected `key: value`; indent a line that goes on from the last")
    values = {key: _value(path, key, entry, places[key,]) for key, entry in entries.items()}
    data = {key: value for key, value in values.items() if value}
    return Document(path, data, lambda: places), "\n".join(lines[fences[1] + 1 :]).strip()


def _value(path: Path, key: str, lines: list[str], number: int) -> Any:
    first, flat = lines[0], " ".join(line.strip() for line in lines).strip()
    is_prose = key == "description"
    is_block_list = flat.startswith("- ") or first.startswith("#")
    if first.startswith(("'", '"', "|", ">")) or (
        not is_prose and (first.startswith(("[", "*", "&")) or is_block_list)
    ):
        try:
            value = parse_yaml(path, "\n".join([f"{key}: {first}", *lines[1:]]), number).data.get(key)
            return " ".join(value.split()) if isinstance(value, str) else value
        except Invalid:
            if not is_prose and not re.fullmatch(r"""(["']\S+["'],? *)+""", flat):
                raise
            return flat if is_prose else re.sub("[\"']", "", flat)
    return flat if is_prose else re.sub(r"\s#.*", "", flat).strip()
