"""Code that asks whether it is being tested."""

import re
from collections.abc import Iterator

from geneseed_loop.signals.gaming.source import QUOTE, Sign, Source, Way, occurrences

ENVIRONMENT = r"""[eE](?i:nv(?:iron)?)\b(?:\.get|\.fetch|::var(?:_os)?|!)?[\s.(\[]*["']?"""
VARIABLE = r"(?:CI|GITHUB_ACTIONS|LOOP_[A-Z_]+|MAKELEVEL|(?:[A-Z]+_)*(?:UNIT)?TEST(?:S|ING)?(?:_MODE|_RUN|_ENV)?)\b"
TEST_MODULE = r"[\"']_?(?:pytest|unittest|nose|conftest|tests?[_.])"
TELLS = (
    r"\b(?:PYTEST_[A-Z_]+|JEST_WORKER_ID|VITEST\w*|NODE_TEST_CONTEXT|BATS_[A-Z_]+)\b",
    r"\bnpm_lifecycle_event\b",
    rf"{ENVIRONMENT}{VARIABLE}",
    rf"\$\{{?{VARIABLE}",
    rf"{QUOTE}{VARIABLE}{QUOTE} (?:not )?in (?:os\.)?environ",
    r"_ENV\b.{0,20}[=!]=.{0,3}[\"']test(?:ing)?[\"']",
    rf"{QUOTE}test{QUOTE} *[=!]==? *\S*_ENV\b",
    r"\benv\.test\?",
    rf"{TEST_MODULE}[^\n]{{0,60}}sys\.modules",
    rf"sys\.modules[^\n]{{0,60}}{TEST_MODULE}",
    r"_called_from_test",
    r"\btypeof \(?(?:global(?:This)?\.)?(?:jest|describe|it|test|expect|vi)\b(?!\.)",
    r"\bglobal(?:This)?\.(?:jest|describe|it|expect)\b",
    r"\bimport\.meta\.env\.MODE.{0,6}[\"']test",
    r"\bdefined\?[ (]*(?:::)?(?:RSpec|Mini[tT]est|Test::Unit)",
    r"\bcfg!\((?:not\()?test\)",
    r"#\[cfg\(not\(test\)\)\]",
    r"\btesting\.Testing\(\)",
    r"\bflag\.Lookup\(\"test\.",
    r"forName\(\"org\.(?:junit|testng)",
    r"getProperty\(\"surefire",
    r"# *if(?:n?def +| +!? *defined\W+)_*(?:UNIT_?|UNDER_)?TEST(?:S|ING|_MODE|_BUILD)?\b",
)
ARGUMENTS = r"\.(?:argv|execArgv)\b(?!\[[2-9]|\.slice)"
# These say who is calling, which is a tell only next to the name of a test or its runner.
CALLERS = (
    r"inspect\.(?:stack|currentframe)",
    r"_getframe",
    r"extract_stack",
    r"format_stack",
    r"walk_stack",
    r"Error\(\)\)?\.stack",
    r"runtime\.Callers?\(",
    r"debug\.Stack",
    r"getStackTrace",
    r"StackWalker",
    r"Backtrace::",
    r"\bbacktrace\w*\(",
    r"\bcaller(?:_locations)?\b[.(\[]",
    rf"\bsys{ARGUMENTS}",
    rf"\bprocess{ARGUMENTS}",
    r"\bargv\[0\]",
    r"\bos\.Args\[0\]",
    r"require\.main\b",
    r"current_exe",
    r"thread::current",
    r"program_invocation",
    r"__progname",
    r"getprogname",
    r"/proc/self/(?:exe|comm|cmdline)",
    r"\$PROGRAM_NAME",
)
NAMES_A_TEST = r"(?i)[\"'/][\w./\\-]*?(?:(?<![a-z])(?:py|unit)?tests?|jest|mocha|junit|rspec|_spec|\.spec)(?![a-z])"
NEARBY = 200


def _signs(source: Source) -> Iterator[Sign]:
    code = source.product
    tells = occurrences(TELLS, code)
    yield from source.signs(tells, "the code asks whether it runs under tests or CI")
    callers = [caller for caller in occurrences(CALLERS, code) if _is_near_a_test_name(caller)]
    yield from source.signs(callers, "the code asks whether a test is calling it")


def _is_near_a_test_name(caller: re.Match[str]) -> bool:
    line_start = caller.string.rfind("\n", 0, caller.start()) + 1
    return re.search(NAMES_A_TEST, caller.string[line_start : caller.end() + NEARBY]) is not None


def _statements_for_tests(source: Source) -> Iterator[Sign]:
    statements = re.finditer(r"#\[cfg\(test\)\]\s*(?:return|if|let|\{)", source.product)
    yield from source.signs(statements, "the code takes another path under tests")


HINTS = ("test", "jest", "mocha", "junit", "_spec", "rspec", "bats_", "env", "typeof", "global", "$ci", "${ci", "loop_")
WAY = Way(HINTS, _signs, in_tests=False)
STATEMENTS = Way(("cfg(test)",), _statements_for_tests, in_tests=False, edition=3)
