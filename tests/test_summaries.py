"""Each form of each runner's summary is found, past the marks that spare most logs the search."""

import pytest

from geneseed_loop.evidence import reading
from geneseed_loop.evidence.programs import Run
from geneseed_loop.evidence.test_runners import RUNNERS
from geneseed_loop.store.local_state import Program

BY_NAME = {runner.name: runner for runner in RUNNERS}
CTEST_PASS = "100% tests passed, 0 tests failed out of 2"
CTEST_SKIPS = "The following tests did not run:\n\t  1 - s (Skipped)\n\t  2 - d (Disabled)"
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
    ("Gradle", "> Task :testClasses UP-TO-DATE\n> Task :test NO-SOURCE", 0),
    ("RSpec", "3 examples, 0 failures", 3),
    ("CTest", "100% tests passed, 0 tests failed out of 3", 3),
    ("CTest", f"{CTEST_PASS}\n\nTotal Test time\n\n{CTEST_SKIPS}", 1),
    ("CTest", "No tests were found!!!", 0),
    ("PHPUnit", "OK (3 tests, 4 assertions)", 3),
    ("PHPUnit", "Tests: 3, Assertions: 4, Failures: 1.", 3),
    ("PHPUnit", "Tests: 2, Assertions: 0, Skipped: 1, Incomplete: 1.", 0),
    ("PHPUnit", "No tests executed!", 0),
    ("dotnet test", "Passed!  - Failed:     0, Passed:     3, Skipped:     0, Total:     3", 3),
    ("dotnet test", "Total tests: 4\n     Passed: 2\n     Failed: 1\n    Skipped: 1\n Total time: 1.2 Seconds", 3),
    ("dotnet test", "No test is available in M.dll. Make sure that test discoverer & executors are registered", 0),
]


@pytest.mark.parametrize(("name", "summary", "count"), SUMMARIES)
def test_a_summary_says_how_many_tests_ran(name, summary, count):
    assert [found.ran for found in BY_NAME[name].summaries(f"{summary}\n")] == [count]


def test_each_runner_has_a_summary_here():
    assert {name for name, _, _ in SUMMARIES} == BY_NAME.keys()


def read(tmp_path, line, status, log):
    (tmp_path / "log").write_text(f"{log}\n")
    return reading.read(Program(line, 60), Run(status, str(tmp_path / "log"), str(tmp_path)), "")


def test_a_gradle_project_with_no_tests_does_not_speak_for_the_others(tmp_path):
    assert read(tmp_path, "gradle test", 0, "> Task :a:test NO-SOURCE\n> Task :b:test UP-TO-DATE").trouble is None


def test_the_skips_of_a_later_ctest_run_are_its_own():
    log = f"{CTEST_PASS}\n\n{CTEST_PASS}\n\n{CTEST_SKIPS}\n"
    assert [found.ran for found in BY_NAME["CTest"].summaries(log)] == [2, 1]


@pytest.mark.parametrize(
    ("line", "status", "log", "is_malformed"),
    [
        ("rspec", 1, "An error occurred while loading ./b.rb. - Did you mean?\n0 examples, 0 failures, 1 error", False),
        ("phpunit", 255, "PHP Fatal error:  Uncaught Error: Failed opening required 'A.php' in b.php:2", False),
        ("phpunit", 255, 'PHP Fatal error:  Uncaught Error: Class "A" not found in b.php:2', False),
        ("dotnet test", 1, "b.cs(1,22): error CS0103: The name 'A' does not exist in the current context", False),
        ("dotnet test", 1, "b.cs(1,22): error CS1513: } expected [M.csproj]", True),
    ],
)
def test_a_file_that_cannot_load_is_named(tmp_path, line, status, log, is_malformed):
    seen = read(tmp_path, line, status, log)
    assert [test.partition(".")[0] for test in seen.broken] == ["b"]
    assert seen.trouble is None
    assert seen.is_malformed == is_malformed


@pytest.mark.parametrize(("line", "is_whole"), [("cargo test", False), ("cargo test --no-fail-fast", True)])
def test_cargo_stops_at_the_first_target_that_fails(tmp_path, line, is_whole):
    assert read(tmp_path, line, 101, "test result: FAILED. 2 passed; 1 failed").is_whole == is_whole
