"""Which tests of a run have failed and why, from its report or else its log."""

import re
from collections.abc import Collection

from geneseed_loop.evidence.reading import Reading

# For each runner, a failed test and what is said of it.
FAILURES = (
    r"^(?:FAILED|ERROR|SUBFAILED.*?[\])]) (?P<test>\S+::.*?)(?: - (?P<cause>.*))?$",  # pytest
    r"^(?:FAIL|ERROR): (?P<test>\w+) \(.*\n-+\nTraceback.*\n(?: .*\n)*(?P<cause>.*)",  # unittest
    r"^ *not ok \d+ - (?P<test>.*)\n *---\n(?: .*\n){0,6}? *error: "
    r"(?:\|-\n)?(?P<cause>.*(?:\n(?! *code:).*){0,4})",  # TAP
    r"^test at .*\n✖ (?P<test>.*?)(?: \([\d.]+ms\))?\n(?P<cause>.*(?:\n(?! *at ).*){0,4})",  # node --test
    r"^ +● (?P<test>(?!Test suite failed|Console).*)\n\n(?P<cause>.*(?:\n.*){0,3})",  # Jest
    r"^ FAIL +(?P<test>\S+ > .*)\n(?P<cause>.*)",  # Vitest
    r"^ *--- FAIL: (?P<test>\S+).*(?P<cause>(?:\n(?! *--- |FAIL).*){0,2})",  # Go
    r"^---- (?P<test>.*) stdout ----\n+(?P<cause>.*(?:\n(?!note: |stack ).*){0,3})",  # Cargo
    r"^\S+: \S+:\d+: (?P<test>.*?): (?P<cause>Assertion .* failed)",  # C's assert
)
# Of a file or a group, whose tests are named by themselves.
NO_TEST = r"^\W*(?:test failed|\d+ subtests? failed)"
# The test asks for a name that is gone, or calls a private function in its old way. It has not judged anything.
NAME_IS_GONE = (
    r"\b(?:ImportError|ModuleNotFoundError)\b|module \S+ has no attribute"
    r"|<(?:module|class) .*(?:has no|not have the) attr"
    r"|has no attribute '_|\b_\w+\(\) (?:takes|missing|got an)|Cannot find module"
)
CANNOT_BUILD = (
    r"^\S+:\d+:\d+: (?:fatal )?error: .*|undefined reference to .*|^Undefined symbols.*|multiple definition of .*"
    r"|No rule to make target .*|^\S+: fatal error: .*|^error(?:\[E\d+\]: |: could not compile|: failed to parse).*"
    r"|^\S+\.go:\d+:\d+: .*|^FAIL\t.*\[(?:build|setup) failed\]|^ImportError while loading conftest.*"
    r"|^(?:E +)?(?:ImportError|ModuleNotFoundError): .*|Cannot find module .*|does not provide an export named .*"
    r"|\berror TS\d+: .*"
)
SIGN_OF_FAILURE = r"(?im)^(?!===|make\b|npm |cc |gcc |clang ).*(?:fail|expected|assert|mismatch|differ|not ok|fault).*"


def in_run(seen: Reading, log: str) -> dict[str, str]:
    """Each with its cause."""
    if seen.has_report:
        return {test: seen.causes.get(test, "") for test, status in seen.tests.items() if status == "failed"}
    failed = {}
    for pattern in FAILURES:
        for match in re.finditer(pattern, log, re.MULTILINE):
            cause = match["cause"] or ""
            if not re.match(NO_TEST, cause):
                failed[match["test"]] = cause
    return failed


def title_of(test: str) -> str:
    """Without its file, its class, and its row or subtest."""
    return re.split(r"[\[/]", test.rpartition("::")[2])[0]


def lacks_a_name(cause: str, removed: Collection[str]) -> bool:
    """`removed` are the words of the lines that the tests have lost."""
    # JavaScript says the same of a slip in the source.
    uncallable = re.search(r"(\w+) is not a (?:function|constructor)", cause)
    if uncallable:
        return uncallable[1] in removed
    return re.search(NAME_IS_GONE, cause) is not None


def build_fault(log: str) -> str:
    found = re.search(CANNOT_BUILD, log, re.MULTILINE)
    return found[0] if found else ""


def gist(log: str) -> str:
    """Of a run that names no test."""
    found = re.search(SIGN_OF_FAILURE, log)
    return found[0] if found else log.strip()[-200:]
