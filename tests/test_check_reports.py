"""Checks that report test by test: known failures, reproductions and tests that vanish."""

import os
import sys

import pytest

from tests.support import TOKEN, Repo

PYTEST = f"{sys.executable} -m pytest -q -p no:cacheprovider --junitxml={{junit}}"
SUITE = "def test_one():\n    assert 1 + 1 == 2\n\n\ndef test_old_bug():\n    assert 1 + 1 == 3\n"


@pytest.fixture
def suite(repo):
    os.environ["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
    repo.commit({"test_a.py": SUITE, "conftest.py": ""})
    return repo


def test_a_known_failure_does_not_block_but_a_new_one_does(suite):
    suite.init("--test", PYTEST)
    suite.iterate()
    assert suite.trailers()["Loop-Tests"] == "pass (1 known failure)"
    suite.begin("test_b.py")
    suite.write({"test_b.py": "def test_new():\n    assert 0\n"})
    step = suite.answer("pass")
    assert step["node"] == "apply"
    assert "failed in test_b::test_new" in step["notes"][-1]


def test_a_test_that_vanishes_from_the_run_is_weakened_unless_renamed(suite):
    suite.init("--test", PYTEST)
    assert suite.iterate({"test_a.py": SUITE.replace("test_one", "test_sum")})["iteration"] == 2
    hidden = suite.iterate({"test_a.py": suite.read("test_a.py") + "\n\ndel test_old_bug\n"})
    assert "`test_a::test_old_bug` ran before and is now missing" in hidden["awaiting"]["reasons"][0]


def test_a_reproduction_must_add_a_failing_test_and_that_same_test_must_pass(suite):
    suite.init("--test", PYTEST, graph="bugfix")
    suite.declare("test_b.py")
    assert suite.answer("pass")["node"] == "reproduce"
    suite.write({"test_b.py": "def test_bug():\n    assert 'fixed' in open('app.txt').read()\n"})
    suite.answer("pass")
    suite.iterate({"app.txt": "half way\n"})
    assert suite.trailers()["Loop-Tests"] == "pass (2 known failures)"
    assert "still red" in suite.record("done")["refused"]
    suite.iterate({"app.txt": "fixed\n"})
    assert suite.answer("done")["terminal"] == "$close"


def test_a_run_that_breaks_at_collection_is_red_until_that_files_tests_pass(suite):
    suite.init("--test", PYTEST, graph="bugfix")
    suite.declare("test_b.py")
    suite.write({"test_b.py": "from later import X\n\n\ndef test_x():\n    assert X == 2\n"})
    assert suite.answer("pass")["node"] == "identify"
    assert suite.trailers()["Loop-Decision"] == "soft"
    suite.begin("later.py")
    suite.write({"later.py": "X = 1\n"})
    assert suite.answer("pass")["node"] == "apply"
    suite.write({"later.py": "X = 2\n"})
    suite.answer("pass")
    suite.answer("pass")
    assert suite.answer("done")["terminal"] == "$close"


@pytest.mark.parametrize(
    ("command", "said"),
    [
        ("echo '<testsuite><testcase name=\"a\"/></testsuite>' > {junit}; false", "holds no failure"),
        ("true {junit}", "wrote no JUnit report"),
    ],
)
def test_a_report_does_not_excuse_a_failed_run_and_a_missing_one_is_an_error(repo, command, said):
    repo.init("--test", command)
    assert said in repo.loop("next")["awaiting"]["output"]


def test_a_reworked_reproduction_replaces_the_first_and_its_name_leaks_nothing(suite):
    red = (
        "import os, pytest\n"
        # The secret is in the test's name and not in its source.
        f"@pytest.mark.parametrize('x', [os.getcwd() + '/f', {TOKEN[:4]!r} + {TOKEN[4:]!r}])\n"
        "def test_{}(x):\n"
        "    assert 'fixed' in open('app.txt').read()\n"
    )
    suite.init("--test", PYTEST, graph="bugfix")
    suite.declare("test_b.py")
    suite.write({"test_b.py": red.format("first"), "other.txt": "outside\n"})
    suite.answer("pass")
    suite.decide("amend", "--note", "Stay inside")
    suite.write({"test_b.py": red.format("second"), "other.txt": "other\n"})
    suite.answer("pass")
    assert str(suite.path) not in suite.read("LOOP.md")
    assert "ghp_" not in suite.read("LOOP.md")
    suite.iterate({"app.txt": "fixed\n"})
    assert suite.answer("done")["terminal"] == "$close"


@pytest.mark.parametrize("red", ["def test_new():\n    assert 0\n", "from later import X\n"])
def test_a_red_test_that_vanishes_within_its_unit_is_weakened(suite, red):
    suite.init("--test", PYTEST, graph="tdd")
    suite.answer("pass")
    suite.begin("test_b.py", "app.txt")
    suite.write({"test_b.py": red})
    suite.answer("red")
    suite.write({"test_b.py": None, "app.txt": "two\n"})
    suite.answer("pass")
    wait = suite.answer("pass")["awaiting"]
    assert "`test_b::" in wait["reasons"][0]


def test_no_work_begins_before_a_check_with_a_report_has_run_on_the_base(suite):
    flags = ("--title", "T", "--requirement", "R", "--graph", "bugfix", "--test", "pytset --junitxml={junit}")
    assert suite.loop("init", *flags)["status"] == "awaiting"
    assert "loop resume --test CMD" in suite.loop("next")["awaiting"]["reason"]
    suite.loop("resume", "--test", PYTEST)
    suite.decide("ok")
    suite.declare()
    assert "no new failure" in suite.record("pass")["refused"]


def test_an_agent_is_shown_its_own_failure_and_not_the_known_ones(suite):
    suite.init("--test", PYTEST, graph="bugfix")
    suite.declare("test_b.py")
    suite.write({"test_b.py": "def test_bug():\n    assert 'fixed' in open('app.txt').read()\n"})
    note = suite.answer("pass")["notes"][-1]
    assert "assert 'fixed'" in note
    assert "test_old_bug" not in note
    suite.begin()
    events = suite.answer("pass")["events"]
    assert events[-1]["stillRed"] == ["test_b::test_bug"]
    assert "reproduction still fails" in suite.loop("status")


@pytest.mark.parametrize("folder", ["plain", "with space $(touch pwned)"])
def test_the_reports_path_reaches_the_command_as_a_path(tmp_path, folder):
    repo = Repo.create(tmp_path / folder)
    repo.init("--test", "echo '<testsuite><testcase name=\"a\"/></testsuite>' > '{junit}'")
    assert repo.iterate()["iteration"] == 2
    assert not list(tmp_path.rglob("pwned"))


def test_a_doctest_may_move_with_its_function(repo):
    function = 'def double(n):\n    """\n    >>> double(2)\n    4\n    """\n    return 2 * n\n'
    repo.commit({"shop/__init__.py": function, ".gitignore": "__pycache__\n"})
    repo.init("--test", f"{PYTEST} --doctest-modules")
    moved = {"shop/__init__.py": "from shop.sums import double\n", "shop/sums.py": function}
    assert "committed" in repo.iterate(moved, actions="rename")["events"][-1]
