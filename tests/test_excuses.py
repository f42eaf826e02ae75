"""When a red run is excused, and when a run is neither a pass nor a reproduction."""

import json
import os
import re
import subprocess
import sys

import pytest

from geneseed_loop.engine.suite import Past, compare
from geneseed_loop.evidence import check_line, junit, test_runners
from tests.support import Repo

PLAIN = f"{sys.executable} -m pytest -q -p no:cacheprovider"
PYTEST = PLAIN + " --junitxml={junit}"
GREEN = "def test_green():\n    assert 'broken' not in open('app.txt').read()\n"
KNOWN = "def test_known():\n    assert 'mended' in open('other.txt').read()\n"
RED = "def test_bug():\n    assert 'fixed' in open('app.txt').read()\n"


@pytest.fixture
def suite(repo):
    os.environ["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
    repo.commit({"test_a.py": GREEN + KNOWN})
    return repo


def apply(repo, files):
    repo.begin(*files)
    repo.write(files)
    return repo.answer("pass")


def reproduce(repo, files):
    repo.declare(*files)
    repo.write(files)
    return repo.record("pass")


@pytest.mark.parametrize(
    ("command", "reason", "output"),
    [
        (PYTEST + " && true", "fails", "End the command with the runner"),
        (PYTEST + " && " + PLAIN, "fails", "End the command with the runner"),
        (PYTEST + " -x", "fails", "stops at a failure"),
        (PYTEST + " -k known", "fails", "test_a::test_known"),
        (PYTEST + " -k nothing", "runs no test", "ran no test"),
        (PLAIN + " -k nothing", "runs no test", "ran no test"),
        (PLAIN + " --no-such-option", "breaks off", "unrecognized arguments"),
        (PYTEST + "; kill -9 $$", "breaks off", "broke off"),
        (f"{sys.executable} -m unittest", "runs no test", "ran no test"),
        (f"{sys.executable} -m nosuchrunner", "cannot start", "No module named"),
        ("make nosuchtarget", "cannot start", "No rule"),
    ],
)
def test_a_start_that_cannot_be_excused_waits_with_its_cause(suite, command, reason, output):
    suite.init("--test", command)
    wait = suite.loop("next")["awaiting"]
    assert reason in wait["reason"]
    assert output in wait["output"]


def test_a_failure_must_come_twice_to_be_known(suite, tmp_path):
    flake = (
        f"import os\ndef test_flake():\n    if not os.path.exists('{tmp_path}/once'):\n"
        f"        os.mkdir('{tmp_path}/once')\n        assert 0\n    assert 'flake' not in open('app.txt').read()\n"
    )
    suite.commit({"test_flake.py": flake})
    suite.init("--test", PYTEST)
    assert "failed in test_flake::test_flake" in apply(suite, {"app.txt": "flake\n"})["notes"][-1]


def test_a_known_failure_that_has_passed_is_no_longer_excused(suite):
    suite.init("--test", PYTEST)
    suite.iterate({"other.txt": "mended\n"})
    assert apply(suite, {"other.txt": "other\n"})["node"] == "apply"


def test_a_known_failure_whose_name_differs_at_each_run_stays_known(suite):
    suite.commit({"test_b.py": "import os, pytest\n@pytest.mark.parametrize('x', [os.getpid()])\ndef test_x(x): 1/0\n"})
    suite.init("--test", PYTEST)
    suite.iterate()
    assert suite.trailers()["Loop-Tests"] == "pass (2 known failures)"


def test_a_known_failure_does_not_hide_its_passing_subtests(suite):
    table = (
        "import unittest\nclass T(unittest.TestCase):\n    def test_rows(self):\n"
        "        for word in ('', 'broken'):\n            with self.subTest(word):\n"
        "                assert word not in open('app.txt').read()\n"
    )
    suite.commit({"test_a.py": "def test_fine(): pass\n", "test_b.py": table})
    suite.init("--test", PYTEST)
    suite.iterate()
    assert "failed in test_b.T::test_rows" in apply(suite, {"app.txt": "broken\n"})["notes"][-1]


ROWS = """import unittest
class T(unittest.TestCase):
    def test_rows(self):
        for word in ("one", "two"):
            with self.subTest({label}):
                self.assertFalse(word in open("app.txt").read(), {message})
"""
FIXTURE_ROWS = """def test_rows(subtests):
    for word in ("one", "two"):
        with subtests.test("row", word=word):
            if word in open("app.txt").read():
                raise ValueError
"""
TEARDOWN = """import pytest
@pytest.fixture
def tidy():
    yield
    assert "two" not in open("app.txt").read()
def test_rows(tidy):
    assert "one" not in open("app.txt").read()
"""


@pytest.mark.parametrize(
    ("rows", "options"),
    [
        (ROWS.format(label="word=word", message="'x'"), ""),
        (ROWS.format(label="word", message="'x'"), "--tb=no"),
        (ROWS.format(label="word", message="word"), "--tb=no -rN"),
        (ROWS.format(label="", message="word"), ""),
        (FIXTURE_ROWS, "-rs"),
        (TEARDOWN, ""),
    ],
    ids=["headings", "short summary", "silent log", "no label", "fixture", "teardown"],
)
def test_a_part_that_breaks_is_seen_while_another_is_mended(repo, rows, options):
    repo.commit({"test_a.py": GREEN, "test_b.py": rows})
    repo.init("--test", f"{PYTEST} {options}")
    assert repo.iterate({"app.txt": "one more\n"})["iteration"] == 2
    assert "::test_rows" in apply(repo, {"app.txt": "two\n"})["notes"][-1]


def test_a_subtest_may_be_mended_or_fail_in_other_words(repo):
    rows = ROWS.format(label="word", message="open('app.txt').read()")
    repo.commit({"test_a.py": GREEN, "test_b.py": rows, "app.txt": "one two\n"})
    repo.init("--test", PYTEST)
    repo.iterate({"app.txt": "two\n"})
    assert repo.trailers()["Loop-Tests"] == "pass (1 known failure)"


def test_a_start_that_was_stored_without_subtests_still_excuses(suite):
    suite.init("--test", PYTEST)
    (stored,) = suite.path.glob(".git/**/test * start.json")
    start = json.loads(stored.read_text())
    del start["parts"]
    stored.write_text(json.dumps(start))
    suite.iterate()
    assert suite.trailers()["Loop-Tests"] == "pass (1 known failure)"


def test_a_known_failure_stays_known_under_a_new_name(suite):
    suite.init("--test", PYTEST)
    suite.iterate({"test_a.py": GREEN + KNOWN.replace("test_known", "test_legacy")})
    assert suite.iterate()["iteration"] == 3
    assert suite.trailers()["Loop-Known-Failures"] == "test_a::test_legacy"


def test_a_known_failure_that_cannot_be_followed_is_pointed_out(suite):
    suite.init("--test", PYTEST)
    step = apply(suite, {"test_a.py": GREEN, "test_b.py": KNOWN.replace("test_known", "test_legacy")})
    assert "If that is test_a::test_known, which failed before" in step["notes"][-1]


def test_a_known_failure_does_not_excuse_a_suite_whose_report_was_replaced(suite):
    script = f"{PLAIN} b.py --junitxml=$1\n{PLAIN} --junitxml=$1\necho done\n"
    suite.commit({"b.py": GREEN.replace("broken", "bad"), "run.sh": script})
    suite.init("--test", "sh run.sh {junit}")
    assert "more failures than the report holds" in apply(suite, {"app.txt": "bad\n"})["notes"][-1]


@pytest.mark.parametrize("test_file", ["", "import pytest\n@pytest.mark.skip\n" + RED], ids=["deleted", "skipped"])
def test_a_reproduction_that_is_gone_comes_with_the_way_back(suite, test_file):
    suite.init("--test", PYTEST, graph="bugfix")
    suite.declare("test_b.py")
    suite.write({"test_b.py": RED})
    suite.answer("pass")
    suite.iterate({"test_b.py": test_file})
    suite.decide("ok")
    suite.record("done")
    advice = re.search(r"missing or skipped.*`git show (\w+):FILE`", suite.loop("next")["notes"][-1])
    assert suite.git("show", f"{advice[1]}:test_b.py") == RED.strip()


def test_a_known_failure_stays_known_in_the_units_after_its_id_changed(suite):
    rows = "import pytest\n@pytest.mark.parametrize('row', {})\ndef test_row(row): assert row[0]\n"
    suite.commit({"test_b.py": rows.format([[1], [0]])})
    suite.init("--test", PYTEST)
    suite.iterate({"test_b.py": rows.format([[2], [1], [0]])})
    suite.iterate({"app.txt": "later\n"})
    assert suite.git("show", "HEAD:app.txt").strip() == "later"
    assert suite.trailers()["Loop-Tests"] == "pass (2 known failures)"


def test_the_start_is_made_again_once_a_person_has_mended_the_worktree(suite, tmp_path):
    suite.commit({"conftest.py": f"open('{tmp_path}/needed').close()\n"})
    suite.init("--test", PYTEST)
    (tmp_path / "needed").touch()
    suite.decide("ok")
    suite.iterate()
    assert suite.trailers()["Loop-Tests"] == "pass (1 known failure)"


def test_a_new_command_and_a_clone_get_their_known_failures_from_the_start_commit(suite, tmp_path):
    suite.init("--test", PYTEST)
    suite.iterate({"other.txt": "mended\n"})
    suite.git("clone", "-q", ".", tmp_path / "clone")
    for repo in (suite, Repo(tmp_path / "clone")):
        repo.loop("resume", "--test", PYTEST + " -ra")
        assert apply(repo, {"other.txt": "other\n"})["node"] == "apply"


def test_a_check_runs_once_for_each_tree(repo, tmp_path):
    repo.commit({"test_a.py": GREEN})
    repo.init("--test", f"echo >> {tmp_path}/runs; {PYTEST}", graph="refactor")
    assert repo.loop("next", "--advance")["node"] == "identify"
    assert (tmp_path / "runs").read_text() == "\n"


@pytest.mark.parametrize("command", [PYTEST, PLAIN + " -k 'not known'"], ids=["report", "plain"])
@pytest.mark.parametrize(
    "files",
    [{"conftest.py": "import later\n"}, {"test_b.py": "def (\n"}, {"test_b.py": "import os\nos.abort()\n"}],
    ids=["conftest", "syntax", "signal"],
)
def test_a_crash_reproduces_nothing(suite, command, files):
    suite.init("--test", command, graph="bugfix")
    assert "reproduces nothing" in reproduce(suite, files)["refused"]


def test_a_reproduction_cannot_bring_a_regression_along(suite):
    suite.init("--test", PYTEST, graph="bugfix")
    refused = reproduce(suite, {"test_b.py": RED, "app.txt": "broken\n"})["refused"]
    assert "now fails in test_a::test_green" in refused


def test_taking_the_xfail_off_a_test_is_a_reproduction(suite):
    suite.commit({"test_b.py": f"import pytest\n@pytest.mark.xfail\n{RED}"})
    suite.init("--test", PYTEST, graph="bugfix")
    assert not reproduce(suite, {"test_b.py": RED}).get("refused")


def test_without_a_report_a_debt_is_not_paid_by_fewer_tests(repo):
    repo.commit({"test_a.py": GREEN})
    repo.init("--test", PLAIN, graph="bugfix")
    repo.declare("test_b.py")
    repo.write({"test_b.py": RED})
    repo.answer("pass")
    step = apply(repo, {"pytest.ini": "[pytest]\naddopts = --ignore test_b.py\n"})
    assert "ran 1 test, and 2 with the reproduction" in step["notes"][-1]


@pytest.mark.parametrize("command", [f"{PLAIN} | tail -20", f"{PLAIN} || true", f"{PLAIN}; {PLAIN} b.py", "sh run.sh"])
def test_exit_0_is_no_pass_if_the_summary_counts_failures(repo, command):
    repo.commit({"test_a.py": GREEN, "b.py": "def test_b(): pass\n", "run.sh": f"{PLAIN}\necho done\n"})
    repo.init("--test", command)
    assert "its summary counts failures (`1 failed in" in apply(repo, {"app.txt": "broken\n"})["notes"][-1]


@pytest.mark.parametrize("command", [f"{PLAIN} -s", f"{PLAIN} -s | cat"])
def test_the_summary_of_an_inner_run_fails_nothing(repo, command):
    quoting = "def test_quote():\n    print('\\n2 failed in 0.1s\\nRan 1 test in 0.1s\\n\\nFAILED (errors=1)')\n"
    repo.commit({"test_a.py": quoting})
    repo.init("--test", command)
    repo.iterate()
    assert repo.trailers()["Loop-Verified"] == "test"


@pytest.mark.parametrize(
    ("command", "files", "now"),
    [
        (PLAIN, {"extra.py": "import absent\n"}, 1),
        (f"{PLAIN} | cat", {"conftest.py": "import absent\n"}, 0),
    ],
    ids=["skipped", "no summary"],
)
def test_without_a_report_fewer_passes_are_a_finding(repo, command, files, now):
    optional = "import pytest\ndef test_extra(): pytest.importorskip('extra')\n"
    repo.commit({"test_a.py": GREEN + optional, "extra.py": ""})
    repo.init("--test", command)
    assert f"passed 2 tests before, and now counts {now}" in str(repo.iterate(files)["awaiting"])


@pytest.mark.parametrize(
    ("runner", "log", "ran", "failures"),
    [
        (test_runners.PYTEST, "1 failed, 2 passed, 3 xfailed, 1 error in 0.1s", 4, 2),
        (test_runners.UNITTEST, "Ran 3 tests in 0.1s\n\nFAILED (failures=1, errors=1)", 3, 2),
        (test_runners.UNITTEST, "Ran 3 tests in 0.1s\n\nOK (skipped=1, expected failures=1)", 2, 0),
        (test_runners.NODE, "# pass 2\n# fail 1\n# cancelled 0\n# skipped 4", 3, 1),
        (test_runners.MOCHA, "  2 passing (3ms)\n  4 pending\n  1 failing", 3, 1),
        (test_runners.GO, "DONE 3 tests, 1 failure in 0.1s", 3, 1),
        (test_runners.GO, "ok  \texample/errors\t0.1s", 1, 0),
        (test_runners.SUREFIRE, "[ERROR] Tests run: 4, Failures: 1, Errors: 1, Skipped: 1", 3, 2),
    ],
)
def test_what_a_summary_counts(runner, log, ran, failures):
    assert [(summary.ran, summary.failures) for summary in runner.summaries(log)] == [(ran, failures)]


def test_a_copy_of_an_old_report_is_no_evidence(repo):
    repo.commit({"test_a.py": GREEN, "old.xml": '<testsuite><testcase name="a"/></testsuite>'})
    repo.init("--test", PLAIN + "; cp old.xml {junit}")
    assert "older than the run" in repo.loop("next")["awaiting"]["output"]


def test_many_failures_with_one_cause_are_told_once(suite):
    suite.init("--test", PYTEST)
    many = "import pytest\n@pytest.mark.parametrize('x', range(166))\ndef test_x(x): open('absent.cfg')\n"
    note = apply(suite, {"test_b.py": many})["notes"][-1]
    assert "166 tests with one cause" in note
    assert "absent.cfg" in note


def test_the_command_for_an_agent_writes_its_report_to_a_new_folder(repo, tmp_path):
    repo.init("--test", "echo '<testsuite><testcase name=\"a\"/></testsuite>' > {junit}/a.xml && ls {junit}/")
    line = repo.begin()["checks"]["test"]
    assert subprocess.check_output(["sh", "-c", line], env={"TMPDIR": tmp_path}, text=True) == "a.xml\n"


@pytest.mark.parametrize(
    ("line", "runner"),
    [
        ("cd sub && A=1 uv run --with x python -W error -m pytest 2>&1", "pytest"),
        ('"$(git rev-parse --git-common-dir)/../.venv/bin/python" -m pytest', "pytest"),
        ("npm run lint && npx vitest run", "Vitest"),
        ("npm run unit -- --ci", "Jest"),
        ("npm test", None),
        ("pytest | tee log", None),
        ("true || pytest", None),
        ("make test", None),
    ],
)
def test_which_runner_decides_a_lines_status(tmp_path, line, runner):
    (tmp_path / "package.json").write_text('{"scripts": {"unit": "jest", "test": "jest", "posttest": "eslint ."}}')
    found = check_line.parse(line, str(tmp_path)).deciding_runner
    assert (found and found.name) == runner


def read(tmp_path, content):
    (tmp_path / "r.xml").write_bytes(content)
    return junit.read(str(tmp_path / "r.xml"), str(tmp_path)).tests


@pytest.mark.parametrize("encoding", ["Shift_JIS", "UTF-16", "EUC-KR", "UTF-32"])
def test_a_report_is_read_in_the_encoding_that_it_declares(tmp_path, encoding):
    text = f'<?xml version="1.0" encoding="{encoding}"?><testsuite><testcase classname="a" name="日"/></testsuite>'
    assert read(tmp_path, text.encode(encoding)) == {"a::日": "passed"}


@pytest.mark.parametrize(
    ("cases", "tests"),
    [
        ('<testcase classname="a" name="b"><skipped/><failure/></testcase>', {"a::b": "failed"}),
        ('<testcase classname="a" name="b"><failure>\x1b[31m&#27;</failure></testcase>', {"a::b": "failed"}),
        ('<testcase classname="a" name="x.js"><failure/></testcase>', {"a::x.js": "failed"}),
        ('<testcase classname="a" name="b"/>' * 2, {"a::b": "passed", "a::b (2)": "passed"}),
        (
            '<testcase classname="t" name="t"><skipped message="Unable to find executable"/></testcase>',
            {"s::t": "failed"},
        ),
        ('<testcase classname="a" name=" "/>', {"a::(no title)": "passed"}),
        ('<testcase classname="" name="TestMain"><failure/></testcase>', {"s::": "broken"}),
    ],
)
def test_what_a_case_stands_for(tmp_path, cases, tests):
    assert read(tmp_path, f'<testsuite name="s">{cases}</testsuite>'.encode()) == tests


@pytest.mark.parametrize(
    ("content", "fault"),
    [
        (b"<test-run/>", "not a JUnit report"),
        (b"<testsuite><testcase", "cannot be read"),
        (b'<!DOCTYPE a [<!ENTITY b "c">]><testsuite/>', "declares entities"),
        (b"<testsuite>" + b"<testcase/>" * (junit.MOST_TESTS + 1), "more than 200,000 tests"),
    ],
    ids=["foreign", "cut", "entities", "huge"],
)
def test_a_report_that_is_refused(tmp_path, content, fault):
    with pytest.raises(junit.Unreadable, match=fault):
        read(tmp_path, content)


def test_a_debt_that_is_named_as_earlier_versions_did_can_be_paid():
    start = {"a.test.js::works": "passed"}
    past = Past(
        start, base=start | {"b.test.js::S bug": "failed"}, known=(), mended=(), due=["S bug::S bug"], failures={}
    )
    red = compare(past, start | {"b.test.js::S bug": "failed"}, lambda file: "", {})
    assert red.unpaid == ("S bug::S bug",)
    assert red.known == ("b.test.js::S bug",)
    green = compare(past, start | {"b.test.js::S bug": "passed"}, lambda file: "", {})
    assert green.unpaid == ()
    assert green.weakened == ()
