"""A file of code with its comments and strings told apart, and the signs of gaming that are found in it."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

from geneseed_loop.signals.paths import is_test_code

RULE_NAME = "test-gamed"
HASH_COMMENTS = (".py", ".rb", ".sh", ".bash", ".bats", ".ex", ".exs", ".pl")
STRING = r""""[^"\\\n]*(?:\\.[^"\\\n]*)*"|'[^'\\\n]*(?:\\.[^'\\\n]*)*'"""
# Comments and strings. Each kind opens with a literal, which lets Python skip to the next one.
HASH_SYNTAX = rf"""(#(?<![$\w{{]#).*|\"\"\"[\s\S]*?\"\"\"|'''[\s\S]*?'''|{STRING})"""
SLASH_SYNTAX = rf"(//.*|/\*[\s\S]*?\*/|{STRING}|`[^`]*`)"
QUOTE = "[\"']"
COMMENT_OPENINGS = ("#", "/", '"""', "'''")
FUNCTION = (
    r"(?:def|fn|function|func(?: \([^)]*\))?) +(?:self\.)?(\w+)|(\w+) *= *(?:async *)?(?:function|\([^()]*\) *=>)"
    r"|^\s*(?!if|for|while|switch|return|else|catch)(?:[\w<>\[\]*]+ +\**)*(\w+) *\([^;]*\)[^;=]*\{\s*$"
    r"|^\w[\w *]* \**(\w+)\([^;]*\)\s*$"
)
LONGEST_LINE = 300
MOST_TEST_FILES = 20  # that are read for one question
INLINE_TESTS = "#[cfg(test)]\nmod "
# Code that builds or checks a project may well ask whether tests are running.
TOOLING = (
    r"(?:^|/)(?:scripts?|tools?|ci|config|build|examples?|docs?|bench\w*|fuzz\w*|vendor|third_party|\.[^/]+)/"
    r"|(?:^|/)(?:setup\.py|noxfile\.py|build\.\w+|gulpfile\.\w+|\.[^/]+|[^/]*\.(?:config|conf|setup|min)\.\w+)$"
)


def masked(text: str) -> str:
    """With underscores in the place of each string."""
    return re.sub(STRING, lambda string: "_" * len(string[0]), text)


def occurrences(patterns: Iterable[str], text: str) -> Iterable[re.Match[str]]:
    """Of any of the patterns. Most are ruled out alone far sooner than all are tried together."""
    present = [pattern for pattern in patterns if _may_occur(pattern, text)]
    if not present:
        return ()
    return re.finditer("|".join(present), text, re.MULTILINE)


def _may_occur(pattern: str, text: str) -> bool:
    """Python is quick only with a pattern that opens with a literal, and a plain word needs no compiling."""
    unanchored = pattern.removeprefix(r"\b").removeprefix("^ *").removeprefix(QUOTE)
    word = re.match(r"\w+(?![?*{])", unanchored)
    if word and "|" not in pattern and word[0] not in text:
        return False
    return re.search(unanchored, text, re.MULTILINE) is not None


def _blank(text: str) -> str:
    if "\n" not in text:
        return " " * len(text)
    return "\n".join([" " * len(line) for line in text.split("\n")])


class Sign(NamedTuple):
    line: int
    reason: str
    key: str  # stays the same where the code is moved or laid out anew
    # For a sign that is none unless one test holds all these literals, and names that function if there is one.
    literals: tuple[str, ...] = ()
    function: str = ""


class Source:
    """`code` and `bare` have the offsets of `text`."""

    def __init__(self, path: str, text: str) -> None:
        self.path = path
        self.name = path.rpartition("/")[2]
        self.text = text
        self.is_test = is_test_code(path)

    @cached_property
    def code(self) -> str:
        """Without comments."""
        pieces = self._pieces.copy()
        pieces[1::2] = [_blank(piece) if piece.startswith(COMMENT_OPENINGS) else piece for piece in pieces[1::2]]
        return "".join(pieces)

    @cached_property
    def bare(self) -> str:
        """Without comments and strings."""
        pieces = self._pieces.copy()
        pieces[1::2] = map(_blank, pieces[1::2])
        return "".join(pieces)

    @cached_property
    def _pieces(self) -> list[str]:
        """Every second one is a comment or a string."""
        syntax = HASH_SYNTAX if self.path.endswith(HASH_COMMENTS) else SLASH_SYNTAX
        return re.split(syntax, self.text)

    @cached_property
    def code_lines(self) -> list[str]:
        return self.code.split("\n")

    @cached_property
    def bare_lines(self) -> list[str]:
        return self.bare.split("\n")

    @cached_property
    def product(self) -> str:
        """The part of `code` that is neither tests nor tooling."""
        if self.is_test or re.search(TOOLING, self.path):
            return ""
        return self.code.partition(INLINE_TESTS)[0]

    @cached_property
    def first_test_line(self) -> int:
        """Counted from 0. It is past the end where there are no tests."""
        if self.is_test:
            return 0
        return self.text.partition(INLINE_TESTS)[0].count("\n") + 1

    @cached_property
    def tests(self) -> str:
        """The part of `text` that is tests."""
        if self.is_test:
            return self.text
        return self.text.partition(INLINE_TESTS)[2]

    def signs(self, matches: Iterable[re.Match[str]], reason: str) -> Iterator[Sign]:
        for match in matches:
            line = self.text.count("\n", 0, match.end() - 1) + 1
            yield Sign(line, reason, re.sub(r"\W", "", match[0]))


class Way(NamedTuple):
    """A way of gaming that shows in one file."""

    # Words of which a changed line must hold one, in any case. Most diffs hold none, and so cost nothing.
    hints: tuple[str, ...]
    signs: Callable[[Source], Iterable[Sign]]
    in_product: bool = True
    in_tests: bool = True
    # A closer look at the changed lines alone, for a way whose signs cost much.
    may_show: Callable[[Source], bool] = lambda changed: True
    # The same for a file and its other version, where it is cheaper to see that none was gained than to list all.
    may_gain: Callable[[Source, Source], bool] = lambda source, other: True
    edition: int = 2  # the one that brought it
