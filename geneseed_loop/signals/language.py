"""The record that each file of `languages/` gives as `LANGUAGE`, and the conventions that most languages share."""

import re
from collections.abc import Callable, Iterable
from typing import NamedTuple

from geneseed_loop.signals.change import Read
from geneseed_loop.signals.signature import Declaration
from geneseed_loop.signals.syntax import Node

TEST_NAME = (
    r"test_.*\.\w+|tests?\.\w+|.*[._-](test|spec|tests)\.\w+|Test[A-Z].*\.\w+|.*[a-z\d](Tests?|TestCase|IT)\.\w+"
)
ASSERTS = (
    r"(?i:_?assert|expect|verify|check|ensure|must|should|require\.|refute)\w*|.*\.(?:should|assert)\w*\b.*"
    r"|(?:\w+\.)*(?:raises|warns|fail)$|[tb]\.(?:Error|Fatal|Fail)\w*|t\.(?:is|ok|true|equal|deepEqual|throws)\w*"
    r"|(?:s|suite)\.(?:Require|Assert|(?:Not?)?(?:Equal|Error|Nil|True|False|Len|Empty|Contains|Panics))"
    r"|raise AssertionError|eq\w*!|panic!|debug_assert"
)
SKIP_MARKS = (
    r"\b(?:skip|importorskip|skipif|skipIf|skipUnless|xfail|expectedFailure|todo|failing|fails|fixme|xit|xtest|xdescribe"
    r"|Ignore|Disabled\w*|EnabledIf\w*|go:build|__test__|private|static)\b|enabled ?= ?false"
    r"|#\[(?:ignore|should_panic|cfg\((?!test\))|cfg_attr\([^\]]*\bignore)"
)
SKIP_CALLS = (
    r"(?:pytest\.(?:skip|xfail|importorskip)|self\.skipTest|raise .*SkipTest|(?:this|t|ctx|test)\.(?:skip|fixme)"
    r"|(?:[tb]\.)?Skip\w*|(?:\w+\.)?assume\w+)\b"
)


class Case(NamedTuple):
    """A test as its language finds it."""

    group: str
    title: str
    node: Node
    body: Node
    marks: str = ""  # its decorators, and those of its groups
    rows_on: int = 0  # in its tables of parameters
    rows_off: int = 0
    assertions: tuple[str, ...] | None = None  # for a body in which the parser sees no calls


def is_usual_test_name(name: str) -> bool:
    # Few names get as far as the pattern, which takes time to compile.
    is_hinted = "est" in name or "spec" in name or "IT." in name
    return is_hinted and re.fullmatch(TEST_NAME, name) is not None


def module_by_file(path: str) -> str:
    """Each file is a module, except the one that stands for its folder."""
    folder, _, name = path.rpartition("/")
    stem = name.rpartition(".")[0]
    if stem in ("__init__", "index"):
        return folder
    return f"{folder}/{stem}".lstrip("/")


class Language(NamedTuple):
    """Patterns are regular expressions."""

    grammars: dict[str, str]  # from a file's ending to ast-grep's name for its grammar

    # Its tests, from the root of a syntax tree.
    cases: Callable[[Node], Iterable[Case]]
    # The kinds of node that may assert or skip.
    call_kinds: tuple[str, ...]
    # Its public declarations, from the root and the file's path.
    declarations: Callable[[Node, str], Iterable[Declaration]]
    # The pattern of a line that may open a declaration, after its indent.
    header: str

    is_test_name: Callable[[str], bool] = is_usual_test_name
    test_helpers: tuple[str, ...] = ()  # the names of files that are test code and hold no tests
    # Whether the usual runner may find tests at this path, in this text. By default, in all test code.
    may_hold_tests: Callable[[str, str], bool] | None = None
    tests_anywhere: bool = False  # whether tests run whatever their file is called
    # The lines, from 0, of the tests that stand inside a file of source, from the root of its syntax tree.
    inline_tests: Callable[[Node], Iterable[range]] | None = None
    test_module: str = ""  # the pattern of a line without which a file of tests is not compiled

    asserts: str = ASSERTS  # the pattern of a callee that asserts
    skip_calls: str = SKIP_CALLS  # of a callee that skips
    skip_marks: str = SKIP_MARKS  # of what, in `Case.marks`, switches a test off

    name_list: str = ""  # the pattern of a header that lists names in braces
    header_ends_at_brace: bool = False  # whether a header may go on after its parameters, on the next line
    # What callers name to reach a file's declarations. Within it, they move freely.
    module: Callable[[str], str] = module_by_file
    # The file through which callers reach the declarations of the one at this path.
    front: Callable[[str], str] = lambda path: path
    forwards_all: str = ""  # the pattern of code that offers every name of another module
    # Whether a name that is public in the file at this path can be reached from outside the package.
    is_exported: Callable[[str, str, Read], bool] = lambda path, name, read: True
