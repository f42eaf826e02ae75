"""Each form of each runner's summary is found, past the marks that spare most logs the search."""

import pytest

from geneseed_loop.evidence.test_runners import RUNNERS

BY_NAME = {runner.name: runner for runner in RUNNERS}
SUMMARIES = [
    ("pytest", "1 failed, 2 passed in 0.03s", 3),
    ("pytest", "no tests ran in 0.01s", 0),
    ("unittest", "Ran 3 tests in 0.001s\n\nOK", 3),
    ("Jest", "Tests:       3 passed, 3 total", 3),
    ("Jest", "No tests found, exiting with code 0", 0),
    ("Vitest", "      Tests  3 passed (3)", 3),
    ("Vitest", "No test files found, exiting with code 0", 0),
    ("node --test", "# pass 3", 3),
    ("node --test", "ℹ pass 3", 3),
    ("Mocha", "  3 passing (4ms)", 3),
    ("Mocha", "  3 failing", 3),
    ("Mocha", 'Error: No test files found: "test"', 0),
    ("Go", "DONE 3 tests in 0.2s", 3),
    ("Go", "ok  \tshop\t0.002s", 1),
    ("Cargo", "test result: ok. 3 passed; 0 failed; 0 ignored", 3),
    ("nextest", "     Summary [   0.004s] 3 tests run: 3 passed, 0 skipped", 3),
    ("Maven", "[INFO] Tests run: 3, Failures: 0, Errors: 0, Skipped: 0", 3),
    ("Maven", "[INFO] No tests to run.", 0),
    ("Maven", "[INFO] Tests are skipped.", 0),
    ("Gradle", "3 tests completed, 1 failed", 3),
    ("RSpec", "3 examples, 0 failures", 3),
    ("CTest", "100% tests passed, 0 tests failed out of 3", 3),
    ("CTest", "No tests were found!!!", 0),
    ("PHPUnit", "OK (3 tests, 4 assertions)", 3),
    ("PHPUnit", "Tests: 3, Assertions: 4, Failures: 1.", 3),
    ("PHPUnit", "No tests executed!", 0),
    ("dotnet test", "Passed!  - Failed:     0, Passed:     3, Skipped:     0, Total:     3", 3),
]


@pytest.mark.parametrize(("name", "summary", "count"), SUMMARIES)
def test_a_summary_says_how_many_tests_ran(name, summary, count):
    assert [found.ran for found in BY_NAME[name].summaries(f"{summary}\n")] == [count]


def test_each_runner_has_a_summary_here():
    assert {name for name, _, _ in SUMMARIES} == BY_NAME.keys()
