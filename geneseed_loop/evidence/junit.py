"""Reading a JUnit XML report as pytest, Vitest, Jest, `node --test` and others write it."""

import re
from collections.abc import Container, Iterator
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from geneseed_loop.engine.suite import Status, worst
from geneseed_loop.store.scrub import scrub

FAILURES = {"failure", "error"}
SOURCE_FILE = r"\S+\.[cm]?[jt]sx?"


def _cases(path: str, root: str) -> Iterator[tuple[str, Status, Element]]:
    for suite in ElementTree.parse(path).iter():
        for case in suite.findall("testcase"):
            group = scrub(case.get("classname", ""), root)
            name = scrub(case.get("name", ""), root)
            if group == "test":  # Node.js calls every class so, and names the suite instead
                group = suite.get("name", "test")
            kinds = {child.tag for child in case}
            status = _status(kinds)
            # A file that could not be loaded is reported as one test, under the file's name.
            names_a_file = (not group and "error" in kinds) or re.fullmatch(SOURCE_FILE, name)
            if status == "failed" and names_a_file:
                yield f"{name}::", "broken", case
            else:
                yield f"{group}::{name}", status, case


def _status(kinds: set[str]) -> Status:
    if "skipped" in kinds:
        return "skipped"
    if kinds & FAILURES:
        return "failed"
    return "passed"


def read(path: str, root: str) -> dict[str, Status] | None:
    found: dict[str, list[Status]] = {}
    try:
        for test, status, _ in _cases(path, root):
            found.setdefault(test, []).append(status)
    except (OSError, ElementTree.ParseError):
        return None
    return {test: worst(statuses) for test, statuses in found.items()}


def messages(path: str, root: str, tests: Container[str]) -> str:
    """What the report says about the failures of these tests."""
    lines: list[str] = []
    for test, _, case in _cases(path, root):
        for child in case:
            if test in tests and child.tag in FAILURES:
                lines += (test, child.text or child.get("message", ""))
    return "\n".join(lines)
