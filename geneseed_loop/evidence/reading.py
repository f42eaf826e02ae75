"""What one finished run shows by its status, its log and its report, before it is compared with any other."""

import os
import re
from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property

from geneseed_loop import disk
from geneseed_loop.engine.facts import Trouble
from geneseed_loop.engine.suite import RED, Failure, Status
from geneseed_loop.engine.text import one_line, plural
from geneseed_loop.evidence import check_line, subtests
from geneseed_loop.evidence.check_line import ANOTHER_WAY, Line
from geneseed_loop.evidence.programs import CANNOT_START, Run
from geneseed_loop.evidence.test_runners import PYTEST, RUNNERS, Runner, Summary
from geneseed_loop.execute.logs import COLOURS
from geneseed_loop.store.local_state import JUNIT, Program
from geneseed_loop.store.scrub import scrub

LONGEST_LOG = 8 * 1024 * 1024
CLOCK_SLACK = 2  # seconds; reports round their times
FILE_CLOCK_SLACK = 0.02  # files are stamped by a coarser clock
SIGNALLED = (124, *range(129, 160))  # `timeout`'s status, and the shell's for a signal
NOTHING_TO_RUN = (
    r"^\S*python[\d.]*: (?:No module named|can't open file|Error while finding module)"
    r"|^npm (?:error|ERR!) (?:Missing script|could not determine executable|enoent|code E404|npx canceled)"
    r"|ERR_PNPM_NO_SCRIPT|Command \"\S+\" not found|Couldn't find a script named"
    r"|^\S*make\S*: \*\*\* (?:No rule to make target \S+\.  Stop|No targets|.* Error 12[67]$)"
    r"|^error: (?:no such command|Failed to spawn|Justfile does not contain)"
)
LOAD_ERROR = r"^(?:# )?\w*Error\b.*|^\S+\.go:\d+:\d+: .*|^\[ERROR\] \S+:\[\d+.*"
MOST_LOAD_ERRORS = 3
# A file with such a fault would not load even if the code were there.
MALFORMED = (
    r"\b(?:Syntax|Indentation|Tab)Error\b(?!.*(?:requested module|Named export))|syntax error|invalid JS syntax"
    r"|Parse failure|Transform failed|' expected$|\.go:\d+:\d+: expected |reached end of file|illegal start of"
    r"|: error CS1\d+: .*\bexpected\b"
)


@dataclass(eq=False, repr=False)
class Reading:
    """What one run shows."""

    log: str
    exited_clean: bool  # with 0, and no failure in the runner's summary
    fault: str = ""  # completes "the check ..."
    cannot_start: bool = False
    trouble: Trouble | None = None
    wants_report: bool = False
    has_report: bool = False
    tests: dict[str, Status] = field(default_factory=dict)  # without a report, only the files that could not load
    causes: dict[str, str] = field(default_factory=dict)
    failures: dict[str, int] = field(default_factory=dict)
    parts: dict[str, list[str]] = field(default_factory=dict)  # the subtests that those failures are of
    count: int | None = None  # of the tests that ran, by the runner's summary
    passes: int = 0  # how many of those passed
    fails: int = 0
    counts_tests: bool = False  # and not only packages
    is_whole: bool = True  # nothing kept a test from running
    load_errors: list[str] = field(default_factory=list)  # from the log, whose tail may lack them
    is_malformed: bool = False  # something failed for its syntax
    doubt: str = ""  # why failed tests may not be all that is wrong

    @property
    def some_passed(self) -> bool:
        return "passed" in self.tests.values()

    @property
    def counted(self) -> str:
        """How many tests passed, as far as the run tells."""
        statuses = Counter(self.tests.values())
        if not self.has_report:
            unit = "test" if self.counts_tests else "package"
            return f"{plural(self.passes, unit)} passed, with no report test by test" if self.passes else ""
        passed = f"{plural(statuses['passed'], 'test')} passed"
        if statuses["skipped"]:
            return f"{passed}, {statuses['skipped']} skipped"
        return passed

    @property
    def failing(self) -> list[str]:
        return [test for test, status in self.tests.items() if status in RED]

    @property
    def broken(self) -> list[str]:
        return [test for test, status in self.tests.items() if status == "broken"]

    def how_they_fail(self) -> dict[str, Failure]:
        return {test: Failure(self._gist(test), times, self.parts.get(test)) for test, times in self.failures.items()}

    def _gist(self, test: str) -> str:
        first_line = self.causes.get(test, "").partition("\n")[0]
        return _without_addresses(first_line)

    def plain_log(self) -> str:
        return re.sub(COLOURS, "", disk.tail(self.log, LONGEST_LOG))

    def troubled(self, trouble: Trouble, fault: str) -> "Reading":
        self.trouble = trouble
        self.fault = fault
        self.is_whole = False
        return self


def _without_addresses(text: str) -> str:
    """They differ at each run."""
    return re.sub(r"\b0x[0-9a-f]{8,}", "0x", text)


def read(program: Program, run: Run, report_path: str) -> Reading:
    reading = Reading(run.log, exited_clean=run.ending == 0, wants_report=JUNIT in program.line)
    if run.ending == "timeout":
        return reading.troubled("crashed", f"ran over its {program.timeout:g} s")
    if run.ending == "flood":
        return reading.troubled("crashed", "printed without end")
    if run.ending == "cancelled":
        return reading.troubled("crashed", "was cancelled")
    return _Reader(program, run, run.ending, reading).read(report_path)


class _Reader:
    def __init__(self, program: Program, run: Run, status: int, reading: Reading) -> None:
        self._program = program
        self._run = run
        self._status = status
        self._reading = reading
        self._log = reading.plain_log()
        self._summaries = {runner.name: runner.summaries(self._log) for runner in RUNNERS}

    @cached_property
    def _line(self) -> Line:
        return check_line.parse(self._program.line, self._run.root)

    @cached_property
    def _runners(self) -> list[Runner]:
        """Behind `make` or a script, a runner is known by its log."""
        return self._line.runners or [runner for runner in RUNNERS if self._is_in_log(runner)]

    def _is_in_log(self, runner: Runner) -> bool:
        return bool(self._summaries[runner.name] or (runner.compiles and self._find(runner.unloaded)))

    def _find(self, pattern: str) -> str:
        found = re.search(pattern, self._log, re.MULTILINE)
        return one_line(scrub(found[0], self._run.root)) if found else ""

    def _first(self, patterns: list[str]) -> str:
        return next(filter(None, map(self._find, patterns)), "")

    def read(self, report_path: str) -> Reading:
        reading = self._reading
        self._take_counts()
        if self._status:
            reading.fault = f"failed (exit {self._status})"
        else:
            self._take_hidden_failure()
        if self._status in CANNOT_START or (self._status and reading.count is None and self._find(NOTHING_TO_RUN)):
            reading.cannot_start = True
            return reading.troubled("crashed", "could not start; see its output in `loop status`")
        report_fault = self._take_report(report_path) if reading.wants_report else ""
        if not reading.exited_clean or report_fault or reading.failing or self._hides_a_crash():
            self._take_load_failures()
            crash = self._crash()
            if crash:
                return reading.troubled("crashed", f"broke off ({crash})")
            reading.doubt = self._early_stop() or self._other_cause() or self._unexplained_status()
        if reading.broken:
            return reading
        return self._with_trouble(report_fault)

    def _take_counts(self) -> None:
        summaries = [summary for found in self._summaries.values() for summary in found]
        if not summaries:
            return
        runner = self._line.deciding_runner
        if runner and not runner.in_parts:
            summaries = self._last_summaries() or summaries
        self._reading.count = sum(summary.ran for summary in summaries)
        self._reading.fails = sum(summary.failures for summary in summaries)
        self._reading.counts_tests = not all(
            re.match(summary.runner.of_packages, summary.text) for summary in summaries
        )
        for summary in summaries:
            if summary.runner.sums_up_a_pass:
                self._reading.passes += max(summary.ran - summary.failures, 0)

    def _last_summaries(self) -> list[Summary]:
        """One for each call of a runner. A test may print the summary of an inner run, but that comes earlier."""
        summaries = []
        for runner, calls in Counter(self._line.runners).items():
            found = self._summaries[runner.name]
            summaries += found if runner.in_parts else found[-calls:]
        return summaries

    def _red_summaries(self) -> list[Summary]:
        """Behind `make` or a script, nothing tells an inner run from a suite whose status was dropped."""
        summaries = [summary for found in self._summaries.values() for summary in found]
        red = [summary for summary in summaries if summary.failures]
        if red and self._line.shows_every_runner:
            return [summary for summary in self._last_summaries() if summary.failures]
        return red

    def _take_hidden_failure(self) -> None:
        """A pipe, `|| true` or a script may lose the runner's status."""
        red = self._red_summaries()
        if not red or ("--rerun-fails" in self._program.line and self._line.deciding_runner):
            return
        said = one_line(scrub(red[0].text, self._run.root)).strip("= ")
        self._reading.exited_clean = False
        self._reading.fault = f"ended with exit 0, but its summary counts failures (`{said}`)"
        if not self._line.shows_every_runner:
            self._reading.fault += "; if a test only prints that, name the runner itself in the command"

    def _hides_a_crash(self) -> bool:
        """A script may go on after a runner that never came to its summary."""
        if not any(self._summaries.values()) or self._line.deciding_runner:
            return False
        return bool(self._crash())

    def _with_trouble(self, report_fault: str) -> Reading:
        reading = self._reading
        runner = self._line.deciding_runner if self._status else None
        if runner and self._status == runner.found_none:
            return reading.troubled("empty", "ran no test")
        if runner and self._status not in runner.failed:
            return reading.troubled("crashed", f"broke off (exit {self._status})")
        if report_fault and not self._status:
            reading.cannot_start = True
            return reading.troubled("crashed", f"{report_fault}; mend its command")
        if report_fault:
            return reading.troubled("crashed", f"{reading.fault}, and {report_fault}")
        if reading.has_report:
            ran_none = not reading.some_passed and not reading.failing
        else:
            ran_none = reading.count is not None and reading.count <= 0
        if ran_none:
            return reading.troubled("empty", "ran no test")
        if self._status and not reading.has_report and self._never_reached_tests():
            return reading.troubled("crashed", f"{reading.fault} before it reached the tests")
        return reading

    def _never_reached_tests(self) -> bool:
        runner = self._line.deciding_runner
        if runner is None or self._reading.count is not None or self._find(runner.reached):
            return False
        has_another_log = re.search(r"reporter|>| -R | -json\b| --format", self._line.commands[-1].text)
        return not has_another_log

    def _take_report(self, path: str) -> str:
        """Returns what is wrong with it."""
        from geneseed_loop.evidence import junit

        try:
            report = junit.read(path, self._run.root)
        except junit.Unreadable as error:
            return str(error)
        if self._is_stale(report.written):
            return "left a report that is older than the run"
        if report.interrupted:
            return "was interrupted"
        reading = self._reading
        reading.has_report = True
        reading.tests = report.tests
        reading.causes = report.causes
        reading.failures = {test: max(len(messages), 1) for test, messages in report.failures.items()}
        if report.failures and PYTEST in self._runners:
            for test, parts in subtests.failed_parts(self._log, report.failures).items():
                reading.parts[test] = sorted(_without_addresses(scrub(part, self._run.root)) for part in parts)
        if not self._status or "--rerun-fails" in self._program.line:
            reading.tests.update(dict.fromkeys(report.retried, "passed"))
        return ""

    def _is_stale(self, written: float | None) -> bool:
        import glob

        from geneseed_loop.evidence import junit

        if written and written < self._run.began - CLOCK_SLACK:
            return True
        sources = [path for pattern in self._line.copied_reports for path in glob.glob(pattern)]
        files = [file for source in sources for file in junit.report_files(source)]
        return any(os.path.getmtime(file) < self._run.began - FILE_CLOCK_SLACK for file in files)

    def _take_load_failures(self) -> None:
        reading = self._reading
        for runner in self._runners:
            files = re.findall(runner.unloaded, self._log, re.MULTILINE)
            if files and runner.compiles:
                # The report has at most a made-up case for the package. The compiler names the files.
                reading.tests = {test: status for test, status in reading.tests.items() if status != "broken"}
                reading.is_whole = False
            if not reading.broken:
                names = [scrub(file, self._run.root).removeprefix("./") for file in files]
                reading.tests.update((f"{name}::", "broken") for name in names)
        said = [reading.causes.get(test, "") for test in reading.broken]
        if said:
            errors = re.findall(LOAD_ERROR, self._log, re.MULTILINE)[:MOST_LOAD_ERRORS]
            reading.load_errors = [one_line(scrub(error, self._run.root), 300) for error in errors]
            reading.is_malformed = bool(re.search(MALFORMED, "\n".join((*said, self._log)), re.MULTILINE))

    def _crash(self) -> str:
        runner = self._line.deciding_runner
        counts_failures = runner and self._status in runner.failed and self._reading.count
        if self._status < 0 or (self._status in SIGNALLED and not counts_failures):
            return f"exit {self._status}"
        return self._first([runner.crashed for runner in self._runners])

    def _early_stop(self) -> str:
        logged = self._first([runner.stopped for runner in self._runners]).strip("! ")
        sign = f"`{logged}`" if logged else ""
        for command in self._line.commands:
            sign = command.stops_early() or sign
        if not sign:
            return ""
        self._reading.is_whole = False
        return f"the run stops at a failure ({sign}), so other tests may not have run. Let it run them all"

    def _other_cause(self) -> str:
        cause = self._first([runner.other_cause for runner in self._runners])
        if cause:
            return f"the log shows another fault (`{cause}`). Mend that, or give it a check of its own"
        names = {test.removesuffix("::") for test, status in self._reading.tests.items() if status != "passed"}
        for runner in self._runners:
            for title in re.findall(runner.failure, self._log, re.MULTILINE):
                failure = scrub(title, self._run.root)
                if not any(name == failure or f"::{failure}" in name for name in names):
                    return f"`{one_line(failure)}` fails too, which only the log shows"
        if os.path.getsize(self._run.log) > LONGEST_LOG:
            return f"its log is over {LONGEST_LOG >> 20} MB, too long to search for other faults. Make it print less"
        return ""

    def _unexplained_status(self) -> str:
        if not self._status:
            return self._unreported_failures()
        runner = self._line.deciding_runner
        if runner is None:
            return f"its status may come from something other than a test runner that loop knows. {ANOTHER_WAY}"
        if self._status not in runner.failed:
            self._reading.is_whole = False
            return f"exit {self._status} is not how {runner.name} says that tests failed"
        if runner.console and not self._summaries[runner.name]:
            return f"{runner.name} tells some faults only to its console reporter. Add `{runner.console}`"
        return ""

    def _unreported_failures(self) -> str:
        """Another suite may have written no report, or one that the next replaced."""
        reading = self._reading
        counted = sum(summary.failures for summary in self._red_summaries())
        reported = sum(reading.failures.values()) + len(reading.broken)
        if counted <= reported or self._line.deciding_runner:
            return ""
        return f"the log counts more failures than the report holds. {ANOTHER_WAY}"
