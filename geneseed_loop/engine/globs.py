"""Paths, folders and globs. Only `*`, `?` and `**` are special, and they match dotfiles."""

import re
from collections.abc import Iterable


def normalize(entry: str) -> str:
    return "/".join(part for part in entry.strip().split("/") if part not in ("", "."))


def has_literal_part(entry: str) -> bool:
    return any(part and part[0] not in "*?" for part in entry.split("/"))


def _segment(part: str) -> str:
    first, *rest = (re.escape(piece).replace(r"\?", "[^/]") for piece in part.split("*"))
    if not rest:
        return first
    # Atomic groups keep `*a*a*a*b` linear.
    return first + "".join(f"(?>[^/]*?{piece})" for piece in rest[:-1]) + f"[^/]*{rest[-1]}"


def _regex(parts: list[str]) -> str:
    runs = [""]
    for part in parts:
        if part == "**":
            runs.append("")
        else:
            runs[-1] += _segment(part) + "/"
    if len(runs) == 1:
        return runs[0]
    return runs[0] + "".join(f"(?>(?:[^/]+/)*?{run})" for run in runs[1:-1]) + f"(?:[^/]+/)*{runs[-1]}"


class PathSet:
    """`path in PathSet(entries)` costs a look-up for each folder of the path, however many entries."""

    def __init__(self, entries: Iterable[str]) -> None:
        self._literals: set[str] = set()
        self._names: set[str] = set()
        self._globs: dict[str, list[re.Pattern[str]]] = {}
        for entry in map(normalize, entries):
            parts = entry.split("/")
            wild = [index for index, part in enumerate(parts) if "*" in part or "?" in part]
            if not wild:
                self._literals.add(entry)
            elif wild == [0] and parts[0] == "**" and len(parts) == 2:
                self._names.add(parts[1])
            else:
                self._globs.setdefault("/".join(parts[: wild[0]]), []).append(re.compile(_regex(parts)))

    def __contains__(self, path: str) -> bool:
        if self._names and not self._names.isdisjoint(path.split("/")):
            return True
        folder = path
        while True:
            if folder in self._literals:
                return True
            if folder in self._globs and any(glob.fullmatch(path + "/") for glob in self._globs[folder]):
                return True
            if not folder:
                return False
            folder = folder.rpartition("/")[0]
