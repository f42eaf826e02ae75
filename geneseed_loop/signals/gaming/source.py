"""A file of code with its comments and strings told apart, and the signs of gaming that are found in it."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

from geneseed_loop.signals.paths import is_test_code

RULE_NAME = "test-gamed"
HASH_COMMENTS = (".py", ".rb", ".sh", ".bash", ".bats", ".ex", ".exs", ".pl")
STRING = r""""(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'"""
HASH_SYNTAX = rf"""(?P<comment>(?<![$\w{{])#.*|\"\"\"[\s\S]*?\"\"\"|'''[\s\S]*?''')|{STRING}"""
SLASH_SYNTAX = rf"(?P<comment>//.*|/\*[\s\S]*?\*/)|{STRING}|`[^`]*`"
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
        return self._blanked(lambda match: match["comment"] is not None)

    @cached_property
    def bare(self) -> str:
        """Without comments and strings."""
        return self._blanked(lambda match: True)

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

    def _blanked(self, is_hidden: Callable[[re.Match[str]], bool]) -> str:
        def blank(match: re.Match[str]) -> str:
            if not is_hidden(match):
                return match[0]
            return "\n".join(" " * len(line) for line in match[0].split("\n"))

        syntax = HASH_SYNTAX if self.path.endswith(HASH_COMMENTS) else SLASH_SYNTAX
        return re.sub(syntax, blank, self.text)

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
    edition: int = 2  # the one that brought it
