"""`public-api`: a public function, class or method that is gone, or that its callers can no longer call."""

import re
from collections.abc import Iterator
from functools import cached_property, lru_cache
from typing import NamedTuple

from geneseed_loop.engine.risk import Finding
from geneseed_loop.signals.api import Api, api_of, broken
from geneseed_loop.signals.change import Change
from geneseed_loop.signals.language import Language, module_by_file
from geneseed_loop.signals.languages import language_of
from geneseed_loop.signals.paths import is_test_code
from geneseed_loop.signals.rule import Context, Rule, Watcher

UNPUBLISHED = {"internal", "examples", "example", "docs", "benchmarks", "benches", "vendor", "fuzz"}
LONGEST_HEADER = 4000
MOST_REMEMBERED = 200  # files, so that none is parsed again in the search for a name that moved


class Breach(NamedTuple):
    """What one file no longer offers."""

    old_path: str
    path: str  # where to report it
    old: Api  # of the broken names and their members
    lines: dict[str, int | None]  # of the broken names, where they are still there


class PublicApi(Watcher):
    def __init__(self, context: Context) -> None:
        self._read = context.read
        self._surroundings = context.surroundings
        self._edition = context.edition
        self._api_of = lru_cache(MOST_REMEMBERED)(api_of)
        self._broken: list[Breach] = []
        self._paths_by_module: dict[str, list[str]] = {}
        self._api_by_module: dict[str, Api] = {}

    def see(self, change: Change) -> None:
        language = language_of(change.old_path) or language_of(change.path)
        if language is None or not _is_published(change.old_path):
            return
        module = _module(change.path)
        self._paths_by_module.setdefault(module, []).append(change.path)
        if not change.old:
            return
        if module != _module(change.old_path):
            self._compare(change, change.old_path, "")
        elif not self._headers(language, change.old) <= self._headers(language, change.new):
            self._compare(change, change.path, change.new)

    def _headers(self, language: Language, text: str) -> set[str]:
        if self._edition >= 3:  # behind a tab, a method such as `format` was taken for the keyword that it begins with
            text = text.replace("\t", " ")
        return _headers(language, text)

    def _compare(self, change: Change, path: str, text: str) -> None:
        old = self._api_of(change.old_path, change.old)
        new = self._api_of(path, text) if text else {}
        if old is None or new is None:
            return
        lines = broken(old, new)
        with_members = {name: old[name] for name in old if name in lines or name.partition(".")[0] in lines}
        self._broken.append(Breach(change.old_path, path, with_members, lines))

    def findings(self) -> Iterator[Finding]:
        for old_path, path, old, lines in self._broken:
            language = language_of(old_path)
            for name, line in lines.items():
                promise = {name: old[name]}
                if language is None or not language.is_exported(old_path, name, self._read):
                    continue
                if line and self._edition < 2 and "func(" in str(promise):  # function types were not compared
                    continue
                if not line and not broken(promise, self._api_of_module(_module(old_path))):
                    continue
                if name in self._own_names:
                    continue
                if line:
                    yield Finding(RULE.name, f"`{name}` has an incompatible signature", (path,), line)
                elif not self._is_forwarded(name, old, language.front(old_path), language):
                    yield Finding(RULE.name, f"`{name}` was removed or renamed", (path,))

    @cached_property
    def _suspects(self) -> set[str]:
        return {name for breach in self._broken for name in breach.old}

    def _suspects_in(self, path: str, text: str) -> Api:
        if is_test_code(path) or not any(_is_spelled_in(text, name) for name in self._suspects):
            return {}
        api = self._api_of(path, text) or {}
        if "default" in api:  # it goes by the name that its importer gives it
            owners = {name.partition(".")[0] for name in self._suspects}
            owners = {owner for owner in owners if owner in text}
            members = {name.removeprefix("default."): signatures for name, signatures in api.items()}
            renamed = {f"{owner}.{member}": members[member] for owner in owners for member in members}
            api = dict.fromkeys(owners, api["default"]) | renamed | api
        return {name: api[name] for name in self._suspects & api.keys()}

    @cached_property
    def _own_names(self) -> set[str]:
        """What the loop itself has brought was promised to no one."""
        were_broken = {breach.old_path: breach.lines for breach in self._broken}
        brought: set[str] = set()
        had: set[str] = set()
        for change in self._surroundings.earlier_changes():
            had.update(self._suspects_in(change.old_path, change.old))
            were_broken.pop(change.path, None)
            brought.update(self._suspects_in(change.path, change.new))
        # A file that the loop had not touched may have the same name.
        return brought.difference(had, *were_broken.values())

    @cached_property
    def _arrivals(self) -> dict[str, Api]:
        """For each changed file, the broken names that it has gained."""
        arrivals = {}
        for change in self._surroundings.changes():
            api = self._suspects_in(change.path, change.new)
            if api and change.path == change.old_path:
                had = self._suspects_in(change.path, change.old)
                api = {name: api[name] for name in api.keys() - had.keys()}
            if api:
                arrivals[change.path] = api
        return arrivals

    def _is_forwarded(self, name: str, old: Api, front: str, language: Language) -> bool:
        """Whether it has moved to another module, and the old import still leads to it."""
        module = _module(front)
        if name.partition(".")[0] in self._api_of_module(module):
            return bool(self._homes_of(name, old))
        text = "\n".join(self._read(path) or "" for path in self._paths_by_module.get(module, ()))
        if not language.forwards_all or not re.search(language.forwards_all, text):
            return False
        return any(module_by_file(home).rpartition("/")[2] in text for home in self._homes_of(name, old))

    def _homes_of(self, name: str, old: Api) -> list[str]:
        """The files that have gained it, with all its members."""
        promise = {member: old[member] for member in old if f"{member}.".startswith(f"{name}.")}
        return [path for path, api in self._arrivals.items() if name in api and not broken(promise, api)]

    def _api_of_module(self, module: str) -> Api:
        """What the changed files of one module offer, for a name may have moved among them."""
        if module not in self._api_by_module:
            api: Api = {}
            for path in self._paths_by_module.get(module, ()):
                api |= self._api_of(path, self._read(path) or "") or {}
            self._api_by_module[module] = api
        return self._api_by_module[module]


def _is_spelled_in(text: str, name: str) -> bool:
    owner = name.partition(".")[0]
    member = name.rpartition(".")[2]
    return member in text and owner in text


def _is_published(path: str) -> bool:
    folders = path.split("/")[:-1]
    return not is_test_code(path) and UNPUBLISHED.isdisjoint(folders)


def _module(path: str) -> str:
    language = language_of(path)
    if language is None:
        return module_by_file(path)
    return language.module(path)


def _headers(language: Language, text: str) -> set[str]:
    """Each line that may open a declaration. Where all of them are still there, no parser is needed."""
    headers = set()
    owner = ""
    text = f"\n{text}"  # Python finds a newline far sooner than a `^`
    indent_pattern = r"([ \t]*)(?![ \t]{2})"  # so that a line is not tried again for each space
    for match in re.finditer(rf"(?m)\n{indent_pattern}(?={language.header})(.*)", text):
        indent, line = match.groups()
        header = _whole_header(language, text, line, match.end())
        if not indent:
            owner = header
        headers.add(owner + header)
    return headers


def _whole_header(language: Language, text: str, header: str, end: int) -> str:
    """A header's first line, which stops at `end`, with the lines that it runs on to."""
    opening, closing = "(", ")"
    if "{" in header and language.name_list and re.match(language.name_list, header):
        opening, closing = "{", "}"
    while header.count(opening) > header.count(closing) and len(header) < LONGEST_HEADER and end < len(text):
        stop = text.find("\n", end + 1)
        if stop < 0:
            stop = len(text)
        header += text[end:stop]
        end = stop
    if language.header_ends_at_brace and "{" not in header:
        header += text[end : end + 200].partition("{")[0]
    return header


RULE = Rule("public-api", score="api", rank=60, of_diff=PublicApi, is_slow=True)
