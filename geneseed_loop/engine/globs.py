"""Paths, folders and globs. Only `*`, `?` and `**` are special, and they match dotfiles."""

import re
from collections.abc import Iterable
from itertools import takewhile


def normalize(entry: str) -> str:
    parts = entry.strip().split("/")
    return "/".join(part for part in parts if part not in ("", "."))


def has_literal_part(entry: str) -> bool:
    return any(part and not part.startswith(("*", "?")) for part in entry.split("/"))


def _is_literal(part: str) -> bool:
    return "*" not in part and "?" not in part


def _around_wildcards(pieces: list[str], wildcard: str) -> str:
    """A pattern of the pieces with a repeated wildcard between each two."""
    first, *rest = pieces
    if not rest:
        return first
    *middle, last = rest
    # Atomic groups keep `*a*a*a*b` linear.
    groups = "".join(f"(?>{wildcard}*?{piece})" for piece in middle)
    return f"{first}{groups}{wildcard}*{last}"


def _name_pattern(part: str) -> str:
    pieces = [re.escape(piece).replace(r"\?", "[^/]") for piece in part.split("*")]
    return _around_wildcards(pieces, "[^/]")


def _path_pattern(parts: list[str]) -> str:
    """Matches a path with a slash at its end."""
    pieces = [""]
    for part in parts:
        if part == "**":
            pieces.append("")
        else:
            pieces[-1] += _name_pattern(part) + "/"
    return _around_wildcards(pieces, "(?:[^/]+/)")


class PathSet:
    """`path in PathSet(entries)` costs a look-up for each folder of the path, however many entries."""

    def __init__(self, entries: Iterable[str]) -> None:
        self._literals: set[str] = set()
        self._names: set[str] = set()  # of the entries `**/name`
        self._globs: dict[str, list[re.Pattern[str]]] = {}  # by the folder before their first wildcard
        for entry in entries:
            self._add(normalize(entry))

    def _add(self, entry: str) -> None:
        parts = entry.split("/")
        if _is_literal(entry):
            self._literals.add(entry)
        elif len(parts) == 2 and parts[0] == "**" and _is_literal(parts[1]):
            self._names.add(parts[1])
        else:
            folder = "/".join(takewhile(_is_literal, parts))
            glob = re.compile(_path_pattern(parts))
            self._globs.setdefault(folder, []).append(glob)

    def __contains__(self, path: str) -> bool:
        if self._names and not self._names.isdisjoint(path.split("/")):
            return True
        folder = path
        while True:
            if folder in self._literals:
                return True
            for glob in self._globs.get(folder, ()):
                if glob.fullmatch(path + "/"):
                    return True
            if not folder:
                return False
            folder = folder.rpartition("/")[0]
