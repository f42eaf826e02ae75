"""One record for each test runner that we know: how it is called, and what its status and its log mean.

Patterns are searched line by line (`re.MULTILINE`).
"""

import re
from collections.abc import Container
from typing import NamedTuple

NEVER = r"\A(?!)"
PASSED_OR_FAILED = r"(\d+) (?:passed|failed)"


class Runner(NamedTuple):
    name: str
    called: str  # matches the start of its command, without the program's folder
    summary: str  # the lines that sum up a run
    marks: tuple[str, ...]  # each such line holds one, and they are far quicker to look for
    ran: str = PASSED_OR_FAILED  # in such a line, each number of tests that ran
    left_out: str = NEVER  # and each number that `ran` includes, of tests that did not
    red: str = r"(\d+) failed"  # and each number of failures
    in_parts: bool = False  # one run has a summary for each package
    of_packages: str = NEVER  # matches a summary that counts no tests
    sums_up_a_pass: bool = True
    reached: str = NEVER  # other signs that tests ran
    failed: Container[int] = (1,)  # its statuses for "tests failed"
    found_none: int | None = None  # its status for "no tests"
    unloaded: str = NEVER  # names a file that could not load
    compiles: bool = False  # a file that cannot load keeps others from running
    stop_options: str = NEVER  # those that end a run at a failure
    go_on_option: str = ""  # without it, the targets after the one that failed do not run
    stopped: str = NEVER  # it ended before the last test
    crashed: str = NEVER
    other_cause: str = NEVER  # of a non-zero status, besides failed tests
    failure: str = NEVER  # names each failure, of which its report may lack some
    console: str = ""  # options that bring back the log that a lone JUnit reporter replaces
    reporter_option: str = NEVER
    file_option: str = NEVER  # without it the report goes to the log's place

    def summaries(self, log: str) -> list["Summary"]:
        if not any(mark in log for mark in self.marks):
            return []
        return [self._read(found[0]) for found in re.finditer(self.summary, log, re.MULTILINE)]

    def _read(self, text: str) -> "Summary":
        ran = _total(self.ran, text) - _total(self.left_out, text)
        return Summary(self, text, ran, _total(self.red, text))


class Summary(NamedTuple):
    runner: Runner
    text: str
    ran: int
    failures: int


def _total(pattern: str, text: str) -> int:
    """A match that is no number counts as one."""
    found = re.findall(pattern, text, re.MULTILINE)
    return sum(int(number) if number.isdecimal() else 1 for number in found)


PYTEST = Runner(
    name="pytest",
    called=r"py\.?test\b",
    summary=r"^=* ?(?:no tests ran|\d+ [a-z ]+(?:, \d+ [a-z ]+)*) in [\d.]+s.*",
    marks=(" in ",),
    ran=r"(\d+) (?:passed|failed|xpassed|error)",
    red=r"(\d+) (?:failed|error)",
    reached=r"\[100%\]$|^(?:FAILED|ERROR) \S+::",
    found_none=5,
    unloaded=r"^_+ ERROR collecting (.+?) _+$",
    stop_options=r" (?:-[qvsl]*x[qvsl]*|--exitfirst|--maxfail\S*|--sw|--stepwise)(?!\S)",
    stopped=r"^!+ .*(?:stopping after|Interrupted)",
    crashed=r"^INTERNALERROR>|^!+ (?:KeyboardInterrupt|_pytest\.outcomes\.Exit)|^Fatal Python error"
    r"|^ImportError while loading conftest",
    other_cause=r"^(?:FAIL Required test coverage|ERROR: Coverage failure).*",
)
UNITTEST = Runner(
    name="unittest",
    called=r"unittest\b",
    summary=r"^Ran \d+ tests? in .*\n\n.*",
    marks=("Ran ",),
    ran=r"Ran (\d+)",
    left_out=r"skipped=(\d+)",
    red=r"(?:\(|, )(?:failures|errors|unexpected successes)=(\d+)",
    found_none=5,
    unloaded=r"^ImportError: Failed to import test module: (\S+)",
    stop_options=r" (?:-f|--failfast)(?!\S)",
)
JEST = Runner(
    name="Jest",
    called=r"jest\b|react-scripts test\b",
    summary=r"^Tests: +.*\d+ total$|^No tests found.*",
    marks=("Tests: ", "No tests found"),
    unloaded=r"^ ?FAIL +(?:\S+ +)??(\S+)(?: \(.*\))?\n +● Test suite failed to run",
    stop_options=r" (?:-b|--bail\S*)(?!\S)",
    stopped=r"^Test Suites: (?!.*skipped).* \d+ of \d+ total",
    other_cause=r"^Jest: .*(?:threshold|[Cc]overage data).*|^Failed to collect coverage.*|Cannot log after tests.*",
)
VITEST = Runner(
    name="Vitest",
    called=r"vitest\b",
    summary=r"^ +Tests  (?:no tests|.*\(\d+\))$|^No test files found.*",
    marks=("Tests  ", "No test files found"),
    unloaded=r"^ FAIL .*\[ (\S+) \]$",
    stop_options=r" --bail\b",
    other_cause=r"^Vitest caught \d+ unhandled error.*|^ERROR: Coverage for .*|^ +Errors  \d+ error.*",
    console="--reporter=default",
    reporter_option=r"--reporter\b",
    file_option=r"--outputFile\b",
)
NODE = Runner(
    name="node --test",
    called=r"(?:node|tsx) (?:.* )?--test(?!\S)",
    summary=r"(?:^[#ℹ] (?:pass|fail|cancelled) \d+$\n?)+",
    marks=("# ", "ℹ "),
    ran=r"(\d+)",
    red=r"(?:fail|cancelled) (\d+)",
    unloaded=r"^(?:not ok \d+ -|✖) (.+?\.[cm]?[jt]s)(?: \(.*\))?\n(?:  .*\n){0,9}?.*'test failed'",
    other_cause=r"^[#ℹ] Error: .*(?:coverage does not meet|asynchronous activity after the test ended).*",
    failure=r"^test at .*\n✖ (.*?)(?: \([\d.]+ms\))?(?: # .*)?$",
    console="--test-reporter=spec --test-reporter-destination=stdout",
    reporter_option=r"--test-reporter(?!-)",
    file_option=r"--test-reporter-destination\b",
)
MOCHA = Runner(
    name="Mocha",
    called=r"_?mocha\b",
    summary=r"(?:^  \d+ (?:passing \(.*\)|pending|failing)$\n?)+|^Error: No test files found.*",
    marks=(" passing (", " failing", "No test files found"),
    ran=r"(\d+) (?:passing|failing)",
    red=r"(\d+) failing",
    failed=range(1, 256),  # the number of failures
    unloaded=r"^ ?Exception during run: .*(?:\nRequire stack:\n- | imported from |file://)([^\s:]+)",
    compiles=True,
    stop_options=r" (?:-b|--bail)(?!\S)",
    other_cause=r"^ERROR: Coverage for .*",
)
GO = Runner(
    name="Go",
    called=r"gotestsum\b|go test\b",
    # `go test` counts nothing, so there a package stands for its tests.
    summary=r"^DONE (?:\d+ runs, )?\d+ tests?.*|^(?:ok  |FAIL|\?   )\t\S+.*|^\t\S+\t\tcoverage: .*",
    marks=("DONE ", "\t"),
    ran=r"(?:^DONE (?:\d+ runs, )?|^(?!.*\[no tests to run\]))(\d+(?= test)|ok(?=  \t)|FAIL(?=\t))",
    left_out=r"(\d+) skipped",
    red=r"(^FAIL|\d+(?= failure| error))",
    in_parts=True,
    of_packages=r"(?!DONE )",
    unloaded=r"^(?:vet: )?(\S+\.go):\d+:\d+: ",
    compiles=True,
    stop_options=r" --?(?:failfast|max-fails)\b",
    stopped=r"^(?:panic: |fatal error: )",
    crashed=r"^panic: test timed out|^signal: (?:killed|segmentation)",
    other_cause=r"^FAIL\t.*\[(?:build|setup) failed\]|^DONE .*\d+ errors? in .*",
)
CARGO = Runner(
    name="Cargo",
    called=r"cargo (?:\+\S+ )?test\b",
    summary=r"^test result: \w+\. \d+ passed.*",
    in_parts=True,
    marks=("test result: ",),
    failed=(101,),
    unloaded=r"^error\[E\d+\]: .*\n +--> (\S+\.rs):",
    compiles=True,
    go_on_option="--no-fail-fast",
    crashed=r"process didn't exit successfully: .*\(signal: ",
)
NEXTEST = Runner(
    name="nextest",
    called=r"cargo (?:\+\S+ )?nextest run\b",
    summary=r"^ +Summary \[.*\] [\d/]+ tests? run.*",
    marks=("Summary [",),
    failed=(100,),
    found_none=4,
    unloaded=CARGO.unloaded,
    compiles=True,
    stopped=r"^ +Summary \[.*\] \d+/\d+ tests? run|tests? (?:was|were) not run due to",
)
SUREFIRE = Runner(
    name="Maven",
    called=r"mvnw?\b.* test\b",
    summary=r"^(?:\[\w+\] )?(?:Tests run: \d+, Failures: \d+, Errors: \d+, Skipped: \d+(?:, Flakes: \d+)?$"
    r"|No tests to run\.|Tests are skipped\.)",
    marks=("Tests run: ", "No tests to run", "Tests are skipped"),
    ran=r"Tests run: (\d+)",
    left_out=r"Skipped: (\d+)",
    red=r"(?:Failures|Errors): (\d+)",
    in_parts=True,
    unloaded=r"^\[ERROR\] (\S+\.java):\[\d+",
    compiles=True,
    stop_options=r"skipAfterFailureCount| (?:package|verify|install|deploy)(?!\S)",
    stopped=r"^\[INFO\] .* \.* ?SKIPPED$",
    crashed=r"The forked VM terminated|There was a timeout",
    other_cause=r"^\[ERROR\] Failed to execute goal (?!.*There are test failures).*",
)
GRADLE = Runner(
    name="Gradle",
    called=r"gradlew?\b.*[ :]test\b",
    # A project with no tests counts only if no other has any.
    summary=r"^\d+ tests? completed, \d+ failed.*"
    r"|\A(?![\s\S]*^> Task \S*[tT]est(?: (?!NO-SOURCE).*)?$)[\s\S]*^> Task \S*:test NO-SOURCE",
    marks=(" completed, ", ":test NO-SOURCE"),
    ran=r"(\d+) tests? completed",
    sums_up_a_pass=False,
    left_out=r"(\d+) skipped",
    unloaded=r"^(\S+\.java):\d+: error: ",
    compiles=True,
    stop_options=r" --fail-fast\b",
    go_on_option="--continue",
    other_cause=r"^Execution failed for task (?!.*\n> There were failing tests).*",
)
RSPEC = Runner(
    name="RSpec",
    called=r"rspec\b",
    summary=r"^\d+ examples?, \d+ failures?.*",
    marks=(" example",),
    ran=r"(\d+) example",
    left_out=r"(\d+) pending",
    red=r"(\d+) (?:failure|error)",
    unloaded=r"^An error occurred while loading (\S+)\.(?: - Did you mean\?)?$",
    compiles=True,
    stop_options=r" --fail-fast\b",
    other_cause=r"^.*errors? occurred outside of examples|^SimpleCov failed.*",
)
CTEST = Runner(
    name="CTest",
    called=r"ctest\b",
    # Its count includes the skipped tests, which it lists further down.
    summary=r"^\d+% tests passed(?:, \d+ tests failed)? out of \d+"
    r"(?:(?:\n(?!\d+% tests).*)*?\nThe following tests did not run:(?:\n\t.*)+)?|^No tests were found.*",
    marks=("% tests passed", "No tests were found"),
    ran=r"out of (\d+)",
    left_out=r"^\t +\d+ - .* \(Skipped\)",
    red=r"(\d+) tests failed",
    failed=(8,),
    stop_options=r" --stop-on-failure\b",
)
PHP_LACKS_CODE = r"Uncaught Error: (?:Failed opening required|\w+ \S+ not found)"
PHPUNIT = Runner(
    name="PHPUnit",
    called=r"phpunit\b",
    summary=r"^OK \(\d+ tests?,.*|^Tests: \d+, Assertions.*|^No tests executed!",
    marks=("OK (", ", Assertions", "No tests executed"),
    ran=r"(?:OK \(|Tests: )(\d+)",
    left_out=r"(?:Skipped|Incomplete): (\d+)",
    red=r"(?:Failures|Errors): (\d+)",
    failed=(1, 2),
    unloaded=rf"^(?:PHP )?Fatal error: +{PHP_LACKS_CODE}.* in (\S+\.php):\d+$",
    compiles=True,
    stop_options=r" --stop-on-\w+",
    crashed=rf"^(?:PHP )?Fatal error(?!: +{PHP_LACKS_CODE})",
)
DOTNET = Runner(
    name="dotnet test",
    called=r"dotnet test\b",
    summary=r"^(?:Passed|Failed|Skipped)! +- Failed: .*|^Total tests: \d+(?:\n +\w+: \d+)+"
    r"|^No test (?:is available in|matches the given testcase filter) .*",
    marks=("- Failed: ", "Total tests: ", "No test "),
    ran=r"(?:Failed|Passed): +(\d+)",
    red=r"Failed: +(\d+)",
    in_parts=True,
    unloaded=r"^(\S+\.cs)\(\d+,\d+\): error ",
    compiles=True,
    crashed=r"^The active test run was aborted",
    other_cause=r"^.*: error .*",
)
RUNNERS = (
    *(PYTEST, UNITTEST),
    *(JEST, VITEST, NODE, MOCHA),
    *(GO, CARGO, NEXTEST, SUREFIRE, GRADLE, RSPEC, CTEST, PHPUNIT, DOTNET),
)
