"""The engine runs the checks, and its result is the outcome."""

import os
import signal
import subprocess
import sys

import pytest

from tests.support import GREEN_UNLESS_BROKEN, Repo, brick, card, eventually, is_running

PYTEST = f"{sys.executable} -m pytest -q -p no:cacheprovider --junitxml={{junit}}"
SUITE = "def test_one():\n    assert 1 + 1 == 2\n\n\ndef test_old_bug():\n    assert 1 + 1 == 3\n"


def test_a_pass_reported_over_a_red_suite_gets_no_commit(repo):
    repo.init("--test", GREEN_UNLESS_BROKEN)
    base = repo.head
    repo.begin()
    repo.write({"app.txt": "broken here\n"})
    repo.record("pass")
    assert repo.record("pass").items() >= {"outcome": "fail", "node": "apply"}.items()
    assert "broken here" in repo.loop("next")["notes"][-1] and repo.head == base
    assert "broken here" not in repo.read("LOOP.md") and "grep" not in repo.read("LOOP.md")


def test_a_tree_that_changed_after_its_check_is_checked_again(repo):
    repo.init("--test", GREEN_UNLESS_BROKEN)
    repo.to_verify({"app.txt": "two\n"})
    repo.write({"app.txt": "broken\n"})
    reply = repo.loop("score", "--diff")
    assert (reply["commit"], reply["node"]) == (False, "apply")


def test_a_reproduction_that_does_not_fail_is_asked_again_twice_then_waits(repo):
    repo.init("--test", "true", graph="bugfix")
    repo.loop("score", "--declared", "--card", card())
    for _ in range(2):
        step = repo.answer("pass")
        assert step["node"] == "reproduce" and "no new failure" in step["notes"][-1]
    assert repo.answer("pass")["awaiting"]["kind"] == "error"


def test_the_loop_cannot_close_while_its_reproduction_is_red(repo):
    repo.init("--test", GREEN_UNLESS_BROKEN, graph="bugfix")
    repo.loop("score", "--declared", "--card", card())
    repo.write({"app.txt": "broken\n"})
    repo.answer("pass")
    assert "still red" in repo.record("done")["refused"]
    repo.iterate({"app.txt": "mended\n"})
    assert repo.answer("done")["terminal"] == "$close"


def test_a_check_that_cannot_start_is_an_error_and_its_command_can_be_mended(repo):
    repo.init("--test", "no-such-runner")
    repo.begin()
    wait = repo.answer("pass")["awaiting"]
    assert wait["kind"] == "error" and "not found" in wait["output"]
    repo.loop("resume", "--test", "true")
    assert repo.decide("ok", "--advance")["node"] == "review"


def test_a_time_limit_ends_the_whole_process_group(repo, tmp_path):
    command = f"(trap '' TERM; sleep 60) & echo $! > {tmp_path}/pid; sleep 60"
    repo.commit({".geneseed/loop.yaml": f'checks:\n  test:\n    command: "{command}"\n    timeout: 0.3\n'})
    repo.init("--preset", "balanced")
    repo.begin()
    step = repo.answer("pass")
    assert step["node"] == "apply" and "ran over" in step["notes"][-1]
    eventually(lambda: not is_running(int((tmp_path / "pid").read_text())))


@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGINT, signal.SIGTERM])
def test_reads_answer_during_a_check_and_a_killed_call_leaves_no_orphan(repo, tmp_path, ending):
    pid = tmp_path / "pid"
    repo.init(
        "--test",
        f"test -e {pid} || {{ touch litter.out; sleep 60 & echo $! > {pid}.new; mv {pid}.new {pid}; wait; }}",
    )
    step = repo.begin()["step"]
    repo.write({"app.txt": "two\n"})
    call = ("record", "--step", step, "--outcome", "pass", "--advance")
    with repo.spawn(*call) as process:
        eventually(pid.exists)
        assert repo.loop("next")["node"] == "test" and repo.loop("status", "--json")["status"] == "running"
        process.send_signal(ending)
        assert "Traceback" not in process.communicate(timeout=20)[1]
    eventually(lambda: not is_running(int(pid.read_text())))
    assert repo.loop(*call)["node"] == "review"
    repo.answer("pass")
    assert repo.committed_files() == {"LOOP.md", "app.txt"}


def test_what_a_check_leaves_behind_is_left_out(repo):
    repo.init("--test", "echo $$ > report.out")
    repo.iterate(), repo.iterate()
    assert repo.trailers()["Loop-Iteration"] == "2" and "report.out" not in repo.git("ls-files")


def test_a_check_that_rewrites_tracked_files_is_run_again_on_what_it_made(repo):
    repo.init("--test", "echo formatted > app.txt")
    repo.iterate()
    assert (repo.git("show", "HEAD:app.txt"), repo.trailers()["Loop-Verified"]) == ("formatted", "test")
    repo.loop("resume", "--test", "echo again >> app.txt")
    repo.begin()
    assert "app.txt changed again" in repo.answer("pass")["awaiting"]["reason"]


def test_an_edit_in_the_same_second_is_not_tested_from_stale_bytecode(repo):
    repo.commit({"value.py": "X = 0\n"})
    repo.init("--test", f"{sys.executable} -c 'import value; assert value.X == 1'")
    repo.begin("value.py")
    for value, outcome, node in ((1, "pass", "review"), (2, "fail", "apply")):
        repo.write({"value.py": f"X = {value}\n"})
        os.utime(repo.path / "value.py", (2e9, 2e9))
        assert repo.answer("pass")["events"][-1]["result"] == outcome
        if node == "review":
            repo.answer("fail")


def test_a_worktree_is_prepared_once_and_tests_its_own_code(repo, tmp_path):
    settings = f"prepare: echo ran >> {tmp_path}/prepared; touch built.out\n"
    repo.commit({"pyproject.toml": "", "src/pkg/__init__.py": "X = 1\n", ".geneseed/loop.yaml": settings})
    repo.commit({"examples/demo/pyproject.toml": ""})
    editable = f"import sys; sys.path.append('{repo.path}/src'); import pkg; assert pkg.X == 2"
    loop = Repo(repo.init("--worktree", "--test", f'{sys.executable} -c "{editable}"')["worktree"])
    by_hand = loop.begin("src")["checks"]["test"]
    assert "examples" not in by_hand
    loop.write({"src/pkg/__init__.py": "X = 2\n"})
    assert subprocess.run(by_hand, shell=True, cwd=loop.path).returncode == 0
    assert (loop.answer("pass")["node"], loop.answer("pass")["iteration"]) == ("review", 2)
    assert (tmp_path / "prepared").read_text() == "ran\n" and "built.out" not in loop.git("ls-files")


def test_a_failed_prepare_can_be_mended_in_the_settings(repo):
    repo.write({".geneseed/loop.yaml": "prepare: echo no network; false\n"})
    assert "no network" in repo.error("init", "--worktree", "--title", "T", "--requirement", "R", "--graph", "feature")
    repo.write({".geneseed/loop.yaml": "prepare: true\n"})
    loop = Repo(f"{repo.path}-loop-t")
    loop.loop("resume")
    assert loop.answer("pass")["node"] == "identify"


def test_context_commands_join_the_prompt_cut_to_size_and_may_fail(repo):
    settings = f"context:\n  big: {sys.executable} -c \"print('x' * 50000, 'END')\"\n  bad: echo sorry; exit 3\n"
    head = brick("identify", outcomes="more, done", context="big, bad, absent")
    repo.commit({".geneseed/loop.yaml": settings, ".geneseed/bricks/identify.md": head})
    repo.init()
    prompt = repo.loop("next")["prompt"]
    assert len(prompt) < 5000 and all(part in prompt for part in ("END", "exit 3", "sorry", "no such command"))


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
    assert step["node"] == "apply" and "failed in test_b::test_new" in step["notes"][-1]


def test_a_test_that_vanishes_from_the_run_is_weakened_unless_renamed(suite):
    suite.init("--test", PYTEST)
    assert suite.iterate({"test_a.py": SUITE.replace("test_one", "test_sum")})["iteration"] == 2
    hidden = suite.iterate({"test_a.py": suite.read("test_a.py") + "\n\ndel test_old_bug\n"})
    assert "`test_a::test_old_bug` ran before and is now missing" in hidden["awaiting"]["reasons"][0]


def test_a_reproduction_must_add_a_failing_test_and_that_same_test_must_pass(suite):
    suite.init("--test", PYTEST, graph="bugfix")
    suite.loop("score", "--declared", "--card", card("test_b.py"))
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
    suite.loop("score", "--declared", "--card", card("test_b.py"))
    suite.write({"test_b.py": "from later import X\n\n\ndef test_x():\n    assert X == 2\n"})
    assert suite.answer("pass")["node"] == "identify" and suite.trailers()["Loop-Decision"] == "soft"
    suite.begin("later.py")
    suite.write({"later.py": "X = 1\n"})
    assert suite.answer("pass")["node"] == "apply"
    suite.write({"later.py": "X = 2\n"})
    suite.answer("pass"), suite.answer("pass")
    assert suite.answer("done")["terminal"] == "$close"


@pytest.mark.parametrize(
    ("command", "result"),
    [
        ("echo '<testsuite><testcase name=\"a\"/></testsuite>' > {junit}; false", "fail"),
        ("true {junit}", "error"),
    ],
)
def test_a_report_does_not_excuse_a_failed_run_and_a_missing_one_is_an_error(repo, command, result):
    repo.init("--test", command)
    repo.begin()
    assert repo.answer("pass")["events"][-1]["result"] == result


def test_a_file_that_a_check_made_is_work_once_the_agent_edits_it(repo):
    repo.init("--test", "mkdir -p snaps; test -e snaps/a || echo new > snaps/a; grep right snaps/a")
    repo.begin("snaps")
    assert repo.answer("pass")["node"] == "apply"
    repo.write({"snaps/a": "right\n"})
    repo.answer("pass"), repo.answer("pass")
    assert repo.git("show", "HEAD:snaps/a") == "right"


def test_a_reworked_reproduction_replaces_the_first_and_its_name_leaks_nothing(suite):
    red = "import os, pytest\n@pytest.mark.parametrize('x', [os.getcwd() + '/f', 'ghp_' + 'a1B2' * 9])\n"
    red += "def test_{}(x):\n    assert 'fixed' in open('app.txt').read()\n"
    suite.init("--test", PYTEST, graph="bugfix")
    suite.loop("score", "--declared", "--card", card("test_b.py"))
    suite.write({"test_b.py": red.format("first"), "other.txt": "outside\n"})
    suite.answer("pass"), suite.decide("amend", "--note", "Stay inside")
    suite.write({"test_b.py": red.format("second"), "other.txt": "other\n"})
    suite.answer("pass")
    assert str(suite.path) not in suite.read("LOOP.md") and "ghp_" not in suite.read("LOOP.md")
    suite.iterate({"app.txt": "fixed\n"})
    assert suite.answer("done")["terminal"] == "$close"


@pytest.mark.parametrize("red", ["def test_new():\n    assert 0\n", "from later import X\n"])
def test_a_red_test_that_vanishes_within_its_unit_is_weakened(suite, red):
    suite.init("--test", PYTEST, graph="tdd")
    suite.answer("pass"), suite.begin("test_b.py", "app.txt")
    suite.write({"test_b.py": red})
    suite.answer("red")
    suite.write({"test_b.py": None, "app.txt": "two\n"})
    suite.answer("pass")
    assert "`test_b::" in suite.answer("pass")["awaiting"]["reasons"][0]


def test_no_work_begins_before_a_check_with_a_report_has_run_on_the_base(suite):
    flags = ("--title", "T", "--requirement", "R", "--graph", "bugfix", "--test", "pytset --junitxml={junit}")
    assert "loop resume --test CMD" in suite.error("init", *flags)
    assert "cannot start" in suite.error("score", "--declared", "--card", card())
    suite.loop("resume", "--test", PYTEST)
    suite.loop("score", "--declared", "--card", card())
    assert "no new failure" in suite.record("pass")["refused"]


def test_an_agent_is_shown_its_own_failure_and_not_the_known_ones(suite):
    suite.init("--test", PYTEST, graph="bugfix")
    suite.loop("score", "--declared", "--card", card("test_b.py"))
    suite.write({"test_b.py": "def test_bug():\n    assert 'fixed' in open('app.txt').read()\n"})
    note = suite.answer("pass")["notes"][-1]
    assert "assert 'fixed'" in note and "test_old_bug" not in note
    suite.begin()
    assert suite.answer("pass")["events"][-1]["stillRed"] == ["test_b::test_bug"]
    assert "reproduction still fails" in suite.loop("status")


@pytest.mark.parametrize("folder", ["plain", "with space $(touch pwned)"])
def test_the_reports_path_reaches_the_command_as_a_path(tmp_path, folder):
    repo = Repo.create(tmp_path / folder)
    repo.init("--test", "echo '<testsuite><testcase name=\"a\"/></testsuite>' > '{junit}'")
    assert repo.iterate()["iteration"] == 2 and not list(tmp_path.rglob("pwned"))
