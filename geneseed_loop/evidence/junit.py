"""Reading JUnit XML as real runners write it. It is streamed, so that memory grows only with the names of the tests."""

import codecs
import os
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from xml.parsers import expat

from geneseed_loop import disk
from geneseed_loop.engine.suite import Status
from geneseed_loop.evidence.junit_cases import Case, Suite, identify, mark_made_up, mark_todos
from geneseed_loop.store.scrub import scrub

MOST_TESTS = 200_000
MOST_BYTES = 128 * 1024 * 1024
MOST_CAUSES = 5_000
LONGEST_CAUSE = 4_000
CHUNK = 1024 * 1024
SUITES = ("testsuites", "testsuite")
FAILURES = ("failure", "error")
MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
    codecs.BOM_UTF8: "utf-8-sig",
    b"<\0": "utf-16-le",
    b"\0<": "utf-16-be",
}
# Runners copy colours and other controls from a test's output, and XML allows them in no form.
# pytest writes `#x1B` for the escape, and leaves the rest of a colour.
NOT_XML = re.compile(
    r"(?:\x1b|#x1B)\[[0-9;]*m|[\0-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]"
    r"|&#0*(?:[0-8]|1[124-9]|2\d|3[01]);|&#x0*(?:[0-8bcefBCEF]|1[0-9a-fA-F]);"
)


class Unreadable(Exception):
    """Its text completes "the check ..."."""


class NotJUnit(Unreadable):
    pass


@dataclass(eq=False, repr=False)
class Report:
    tests: dict[str, Status] = field(default_factory=dict)
    causes: dict[str, str] = field(default_factory=dict)  # what it says of each failure
    failures: dict[str, list[str]] = field(default_factory=dict)  # the first line of each that a test has
    retried: set[str] = field(default_factory=set)  # tests that both failed and passed
    interrupted: bool = False
    written: float | None = None  # the newest time in it that names its zone


def read(path: str, root: str) -> Report:
    """A report, or a folder of them."""
    files = report_files(path)
    if not files:
        raise Unreadable("wrote no JUnit report")
    if sum(map(os.path.getsize, files)) > MOST_BYTES:
        raise Unreadable(f"wrote a report of more than {MOST_BYTES >> 20} MB")
    reader = _Reader(root)
    foreign = 0
    for file in files:
        try:
            reader.parse(file)
        except NotJUnit:  # Failsafe and TestNG put summaries of their own beside the reports
            foreign += 1
        except (OSError, LookupError, ValueError, expat.ExpatError) as error:
            raise Unreadable(f"wrote a report that cannot be read ({error})") from None
    if foreign == len(files):
        raise Unreadable("wrote XML that is not a JUnit report")
    return reader.report


def report_files(path: str) -> list[str]:
    if os.path.isfile(path):
        return [path]
    found = [f"{folder}/{name}" for folder, _, names in os.walk(path) for name in names if name.endswith(".xml")]
    return sorted(filter(os.path.isfile, found))


def _encoding(file: str) -> str:
    with open(file, "rb") as stream:
        head = stream.read(200)
    for mark, encoding in MARKS.items():
        if head.startswith(mark):
            return encoding
    declared = re.match(rb"""\s*<\?xml[^>]*encoding\s*=\s*["']([\w.-]+)""", head)
    # A declaration that can be read as ASCII is not in UTF-16, whatever it says.
    if declared is None or declared[1].lower().startswith(b"utf"):
        return "utf-8"
    return declared[1].decode()


def _chunks(file: str) -> Iterator[str]:
    with open(file, encoding=_encoding(file), errors="replace") as stream:
        chunk = stream.read(CHUNK).lstrip()
        while chunk:
            # A character reference that is cut in two would escape the pattern.
            while re.search(r"&#?\w{0,8}$", chunk[-10:]) and (more := stream.read(1)):
                chunk += more
            yield NOT_XML.sub("", chunk)
            chunk = stream.read(CHUNK)


class _Reader:
    def __init__(self, root: str) -> None:
        self.report = Report()
        self._root = root
        self._suites: list[Suite] = []
        self._case: Case | None = None
        self._in_failure = False
        self._cases = 0
        self._causes = 0
        self._namesakes: Counter[str] = Counter()

    def parse(self, file: str) -> None:
        parser = expat.ParserCreate()
        parser.buffer_text = True
        parser.StartElementHandler = self._open
        parser.EndElementHandler = self._close
        parser.CharacterDataHandler = self._text
        parser.EntityDeclHandler = self._refuse_entity
        for chunk in _chunks(file):
            parser.Parse(chunk)
        parser.Parse("", True)

    def _refuse_entity(self, *_: object) -> None:
        raise ValueError("it declares entities")

    def _open(self, tag: str, attributes: dict[str, str]) -> None:
        if self._case:
            self._open_in_case(self._case, tag, attributes)
        elif tag in SUITES:
            self._suites.append(Suite(attributes))
            self._note_time(attributes.get("timestamp", ""))
        elif not self._suites:
            raise NotJUnit
        elif tag == "testcase":
            self._open_case(attributes)
        elif tag in FAILURES:
            self._suites[-1].has_own_error = True
        elif tag == "property" and attributes.get("name") == "go.version":
            self._suites[-1].is_go = True

    def _open_case(self, attributes: dict[str, str]) -> None:
        self._cases += 1
        if self._cases > MOST_TESTS:
            raise Unreadable(f"wrote a report of more than {MOST_TESTS:,} tests")
        self._case = Case.of(attributes)

    def _open_in_case(self, case: Case, tag: str, attributes: dict[str, str]) -> None:
        if tag == "skipped":
            case.skip(attributes)
        elif tag in FAILURES:
            case.fail(attributes)
            self._causes += 1
            self._in_failure = self._causes <= MOST_CAUSES
            for suite in self._suites:
                suite.shows_a_failure = True

    def _text(self, text: str) -> None:
        case = self._case
        if case is None or not self._in_failure:
            return
        case.text += text
        if len(case.text) > LONGEST_CAUSE:
            case.text = _both_ends(scrub(case.text, self._root))

    def _close(self, tag: str) -> None:
        if tag in FAILURES:
            self._in_failure = False
        elif tag == "testcase" and self._case:
            self._suites[-1].cases.append(self._case)
            self._case = None
        elif tag in SUITES and not self._case:
            self._close_suite(self._suites.pop())

    def _close_suite(self, suite: Suite) -> None:
        mark_made_up(suite)
        mark_todos(suite, self._source)
        for case in suite.cases:
            if case.name:
                self._add(scrub(identify(case, suite), self._root), case, suite)
            else:  # pytest writes this for the test that it was interrupted in
                self.report.interrupted = True
        if suite.hides_a_failure:
            self.report.tests[scrub(f"{suite.name}::", self._root)] = "broken"
            for outer in self._suites:
                outer.shows_a_failure = True

    def _add(self, test: str, case: Case, suite: Suite) -> None:
        tests = self.report.tests
        status = case.status
        if test in tests and suite.is_go:  # its names are unique, so this is another try
            if {status, tests[test]} == {"passed", "failed"}:
                self.report.retried.add(test)
                status = "failed"
        elif status != "broken":
            name = test
            while test in tests:
                self._namesakes[name] += 1
                test = f"{name} ({self._namesakes[name] + 1})"
        tests[test] = status
        if status == "failed":
            self.report.failures[test] = [scrub(message, self._root) for message in case.failures]
        if case.cause and len(self.report.causes) < MOST_CAUSES:
            self.report.causes.setdefault(test, scrub(case.cause, self._root))

    def _source(self, file: str) -> str:
        return (disk.read(os.path.join(self._root, file)) or b"").decode(errors="replace")

    def _note_time(self, timestamp: str) -> None:
        with suppress(ValueError, OverflowError):
            time = datetime.fromisoformat(timestamp)
            if time.tzinfo and time.timestamp() > (self.report.written or 0):
                self.report.written = time.timestamp()


def _both_ends(text: str) -> str:
    """Python puts the cause last, and most others first."""
    half = LONGEST_CAUSE // 2
    return f"{text[:half]}\n…\n{text[half:][-half:]}"
