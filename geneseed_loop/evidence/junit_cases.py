"""What a report's cases stand for. Runners name tests in different ways, and some cases are no tests at all."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from geneseed_loop.engine.suite import Status

NODE_CLASS = "test"  # Node.js calls every class so
JEST_LOAD_FAILURE = "Test suite failed to run"
GO_LOAD_FAILURES = ("[build failed]", "[setup failed]", "[no test files]")  # go-junit-report's
MOCHA_HOOK = re.compile(r'"(before|after) (all|each)" hook')
LONGEST_MESSAGE = 1_000


@dataclass(eq=False, repr=False, slots=True)
class Case:
    name: str
    group: str
    file: str
    took_no_time: bool
    failures: list[str] = field(default_factory=list)  # the first line of each; pytest writes one for each subtest
    skipped: bool = False
    is_todo: bool = False
    is_hook: bool = False
    unloaded: str | None = None  # the file or package, if the case says that this could not load
    message: str = ""
    text: str = ""

    @classmethod
    def of(cls, attributes: Mapping[str, str]) -> "Case":
        case = cls(
            name=attributes.get("name", "").strip(),
            group=attributes.get("classname", "").strip(),
            file=attributes.get("file", ""),
            took_no_time=attributes.get("time") == "0",
        )
        if "name" in attributes and not case.name:  # Jest allows an empty title
            case.name = "(no title)"
        case.skipped = attributes.get("status") in ("disabled", "notrun", "skipped")
        return case

    def fail(self, attributes: Mapping[str, str]) -> None:
        message = attributes.get("message", "")
        if len(message) > LONGEST_MESSAGE:
            message = message[:LONGEST_MESSAGE].rpartition(" ")[0]  # half a secret would escape the mask
        self.message = self.message or message
        self.failures.append(message.partition("\n")[0])

    def skip(self, attributes: Mapping[str, str]) -> None:
        self.skipped = True
        self.is_todo = attributes.get("type") == "todo"
        # CTest fails the run for these, and still calls them skipped.
        if attributes.get("message", "").startswith(("Unable to find", "Required Files Missing", "Fixture dependency")):
            self.fail(attributes)

    @property
    def status(self) -> Status:
        if self.is_todo:
            return "skipped"
        if self.is_hook or self.unloaded is not None:
            return "broken"
        if self.failures:
            return "failed"
        if self.skipped:
            return "skipped"
        return "passed"

    @property
    def cause(self) -> str:
        """Its first line is the gist."""
        text = self.text.strip()
        gist = self.message.strip().partition("\n")[0]
        if gist in ("Failed", "collection failure") and text:  # Go's and pytest's, for any cause
            telling = re.findall(r"(?m)^E +(.+)|^ +\S+\.go:\d+: (.+)", text)
            gist = "".join(telling[-1]) if telling else ""
        if gist in text.partition("\n")[0]:
            return text
        return f"{gist}\n{text}"


@dataclass(eq=False, repr=False)
class Suite:
    attributes: Mapping[str, str]
    cases: list[Case] = field(default_factory=list)
    is_go: bool = False
    has_own_error: bool = False
    shows_a_failure: bool = False  # in a case of its own, or of a suite within

    @property
    def name(self) -> str:
        return self.attributes.get("name", "")

    def count(self, what: str) -> int:
        declared = self.attributes.get(what, "")
        return int(declared) if declared.isdecimal() else 0

    @property
    def hides_a_failure(self) -> bool:
        declares_one = self.count("failures") + self.count("errors") > 0
        return self.has_own_error or (declares_one and not self.shows_a_failure)


def identify(case: Case, suite: Suite) -> str:
    if case.unloaded is not None:
        return f"{case.unloaded}::"
    test = f"{_group(case, suite)}::{case.name}"
    return f"{test}::" if case.is_hook else test


def _group(case: Case, suite: Suite) -> str:
    """What a test has in common with its neighbours, and keeps when it is renamed."""
    if case.group == NODE_CLASS:
        return case.file or suite.attributes.get("name", NODE_CLASS)
    # Jest, Mocha and CTest put the title in the class's place too.
    repeats_title = case.name == case.group or case.name.endswith(f" {case.group}")
    if repeats_title and suite.name != "pytest":
        return case.file or suite.attributes.get("file") or suite.name
    return case.group


def mark_made_up(suite: Suite) -> None:
    """Find the cases that stand for a file or a hook."""
    blocks = {block for case in suite.cases for block in _blocks_around(case)}
    for case in suite.cases:
        if case.failures:
            case.unloaded = _unloaded(case, suite)
            # Vitest names the case of a failed hook after the block that holds it.
            case.is_hook = case.name in blocks or bool(MOCHA_HOOK.search(case.name))
        elif case.group == NODE_CLASS and re.fullmatch(r"/.+\.[cm]?[jt]s", case.name):
            case.skipped = True  # Node.js passes a file that holds no test
        elif case.group == NODE_CLASS and case.file.endswith(f"/{case.name}"):
            case.skipped = True


def _blocks_around(case: Case) -> list[str]:
    return [case.name[: arrow.start()] for arrow in re.finditer(" > ", case.name)]


def _unloaded(case: Case, suite: Suite) -> str | None:
    by_pytest = case.message == "collection failure"
    by_node = case.group == NODE_CLASS and case.message == "test failed"
    by_vitest = case.name == case.group == suite.name and bool(re.search(r"\.[cm]?[jt]sx?$", case.name))
    if by_pytest:
        return ".".join(filter(None, (case.group, case.name)))
    if by_node or by_vitest or case.group == JEST_LOAD_FAILURE:
        return case.name
    if case.name == "TestMain" or case.name in GO_LOAD_FAILURES:
        return suite.name or case.group
    return None


def mark_todos(suite: Suite, source: Callable[[str], str]) -> None:
    """jest-junit writes `test.todo` as a pass that took no time, and leaves it out of the suite's count."""
    if "tests" not in suite.attributes:
        return
    uncounted = len(suite.cases) - suite.count("tests")
    instant = [case for case in suite.cases if case.took_no_time and case.status == "passed"]
    if uncounted <= 0 or not instant:
        return
    if len(instant) > uncounted and instant[0].file:
        titles = re.findall(r"""\.todo\(\s*(["'`])(.+?)\1""", source(instant[0].file))
        named = [case for case in instant if case.name.endswith(tuple(title for _, title in titles))]
        if len(named) >= uncounted:
            instant = named
    for case in instant:
        case.is_todo = True
