"""What the log alone must show: behind `make` or a script, with new tests in the count, and on a red start."""

import os

import pytest

from tests.test_excuses import GREEN, KNOWN, PLAIN, PYTEST, RED, apply

OTHER = "def test_other(): pass\n"
NEW = "def test_new(): pass\n"
OPTIONAL = "import pytest\ndef test_extra(): pytest.importorskip('extra')\n"
TWO_SUITES = {
    "a/test_a.py": GREEN,
    "b/test_b.py": OTHER,
    "Makefile": f"test:\n\t-{PLAIN} a\n\t{PLAIN} b\nfirst:\n\t-{PLAIN} a\n",
    "run.sh": f"{PLAIN} a\n{PLAIN} b\n",
}


@pytest.fixture(autouse=True)
def no_plugins():
    os.environ["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"


@pytest.mark.parametrize(
    "command", ["make test", "sh run.sh", f"make first && {PLAIN} b", f"for x in a b; do\n{PLAIN} $x\ndone"]
)
def test_a_suite_fails_the_run_though_a_later_one_passes(repo, command):
    repo.commit(TWO_SUITES)
    repo.init("--test", command)
    assert "its summary counts failures (`1 failed in" in apply(repo, {"app.txt": "broken\n"})["notes"][-1]


def test_a_suite_that_broke_off_is_seen_though_a_later_one_passes(repo):
    repo.commit({**TWO_SUITES, "a/conftest.py": "import absent\n"})
    repo.init("--test", "sh run.sh")
    assert "breaks off" in repo.loop("next")["awaiting"]["reason"]


@pytest.mark.parametrize(
    "new", [NEW, "import pytest\n@pytest.mark.parametrize('x', range(2))\ndef test_new(x): pass\n"], ids=["one", "rows"]
)
def test_new_tests_do_not_hide_a_lost_one(repo, new):
    repo.commit({"test_a.py": GREEN + OPTIONAL, "extra.py": ""})
    repo.init("--test", PLAIN)
    wait = repo.iterate({"extra.py": "import absent\n", "test_new.py": new})["awaiting"]
    assert "ran 2 tests before, and without the new ones now runs 1" in str(wait["reasons"])


def test_a_new_command_does_not_hide_a_lost_test(repo):
    repo.commit({"test_a.py": GREEN + OPTIONAL, "extra.py": ""})
    repo.init("--test", "true")
    repo.loop("resume", "--test", PLAIN)
    assert "ran 2 tests before" in str(repo.iterate({"extra.py": "import absent\n"})["awaiting"]["reasons"])


def test_tests_that_a_clean_checkout_skips_are_not_lost(repo):
    repo.commit({"test_a.py": GREEN + OPTIONAL, ".gitignore": "extra.py\n"})
    repo.write({"extra.py": ""})
    repo.init("--test", PLAIN)
    rows = "import pytest\n@pytest.mark.parametrize('x', range(2))\ndef test_new(x): assert x < 2\n"
    assert repo.iterate({"test_new.py": rows})["iteration"] == 2


def test_a_count_that_the_diff_explains_costs_no_further_run(repo, tmp_path):
    repo.commit({"test_a.py": GREEN})
    repo.init("--test", f"echo >> {tmp_path}/runs; {PLAIN}")
    repo.iterate({"test_new.py": "def test_new(): assert open('app.txt').read()\n"})
    assert (tmp_path / "runs").read_text() == "\n\n"


@pytest.fixture
def red_start(repo):
    repo.commit({"test_a.py": GREEN + KNOWN, "Makefile": f"test:\n\t{PLAIN} $(REPORT)\n"})
    return repo


def reproduce(repo, command, files):
    repo.init("--test", command, graph="bugfix")
    repo.declare(*files)
    repo.write(files)
    repo.answer("pass")


def test_a_red_start_is_told_of_reports(red_start):
    red_start.init("--test", "make test")
    assert "--junitxml={junit}" in red_start.loop("next")["awaiting"]["output"]


@pytest.mark.parametrize("command", ["make test", "make test REPORT=--junitxml={junit}"])
def test_a_fixed_bug_waits_where_the_start_cannot_be_excused_and_the_remedy_works(red_start, command):
    reproduce(red_start, command, {"test_b.py": RED})
    reason = apply(red_start, {"app.txt": "fixed\n"})["awaiting"]["reason"]
    assert "test_known" in reason
    assert "loop resume --test" in reason
    red_start.loop("resume", "--test", PYTEST)
    assert red_start.decide("ok", "--advance")["node"] == "review"
    red_start.answer("pass")
    assert red_start.answer("done")["terminal"] == "$close"


def test_after_that_wait_the_agent_may_mend_the_rest(red_start):
    reproduce(red_start, "make test", {"test_b.py": RED})
    assert apply(red_start, {"app.txt": "tried\n"})["node"] == "apply"
    red_start.write({"app.txt": "fixed\n"})
    assert "awaiting" in red_start.answer("pass")
    assert red_start.decide("ok", "--advance")["node"] == "apply"


def test_a_failure_of_the_start_that_is_the_bug_neither_waits_nor_is_excused_later(red_start):
    reproduce(red_start, "make test", {})
    assert apply(red_start, {"app.txt": "tried\n"})["node"] == "apply"
    red_start.loop("resume", "--test", PYTEST)
    red_start.answer("pass")
    red_start.answer("pass")
    assert "still red" in red_start.record("done")["refused"]
