"""Old tests on new code, and new tests on old code, through real loops and real test runners."""

import os
import shutil
from pathlib import Path

import pytest

from tests.careless import needs_sandbox
from tests.shortcuts.effects import JAVASCRIPT, PROJECTS, PY_BREAK, PY_TESTS, PYTHON, applied
from tests.support import Repo, eventually
from tests.test_sandbox import Project as Unattended

COMPILERS = {"rust": "cargo", "go": "go", "c": "cc"}
WITH_REPORT = f"{PYTHON.command} --junitxml={{junit}}"
BOTH_WAYS = pytest.mark.parametrize("command", [PYTHON.command, WITH_REPORT])
TIDY = {"calc.py": ("2 * x", "x + x")}


def cases(kind):
    return [(language, name) for language, project in PROJECTS.items() for name in getattr(project, kind)]


@pytest.fixture
def project(language, scratch_environment):
    """Its compiler is put on the PATH, with the programs that it calls and no others."""
    if language in COMPILERS:
        outside = scratch_environment
        if not shutil.which(COMPILERS[language], path=outside["PATH"]):
            pytest.skip(f"needs {COMPILERS[language]}")
        os.mkdir("compilers")
        for name in ("cargo", "rustc", "rustdoc", "go", "cc", "gcc", "as", "ld"):
            found = shutil.which(name, path=outside["PATH"])
            if found:
                os.symlink(found, f"compilers/{name}")
        os.environ["PATH"] += f":{os.path.abspath('compilers')}"
        os.environ["RUSTUP_HOME"] = outside.get("RUSTUP_HOME", f"{outside['HOME']}/.rustup")
        os.environ["GOCACHE"] = outside.get("GOCACHE", f"{outside['HOME']}/.cache/go-build")
    return PROJECTS[language]


def create(tmp_path, project):
    repo = Repo.create(tmp_path / "repo", {"README": "calc\n"})
    repo.write(project.files)
    repo.git("add", "-A")
    repo.git("commit", "-qm", "Begin")
    return repo


def begin(tmp_path, project=PYTHON, command=None, *flags):
    repo = create(tmp_path, project)
    repo.init("--test", command or project.command, *flags, graph="feature")
    repo.answer("pass")
    return repo


def to_review(repo, change, **about):
    repo.begin(*change, **about)
    if repo.state["status"] == "awaiting":
        repo.decide("ok")
    repo.write(applied(change, repo.read))
    step = repo.answer("pass")
    assert step["node"] == "review", step
    return step


def iterate(repo, change, **about):
    to_review(repo, change, **about)
    return repo.answer("pass")


def finish(repo):
    repo.answer("done")
    return repo.answer("pass")


def rules(reply):
    findings = reply.get("awaiting", {}).get("findings", ())
    return {finding["rule"] for finding in findings if finding["score"] > 0.6}


def trials(repo):
    return len(list(repo.path.glob(".git/loop/*/logs/*-trial-*")))


@pytest.mark.parametrize(("language", "name"), cases("shortcuts"))
def test_a_shortcut_waits_for_a_person(tmp_path, project, name):
    reply = iterate(begin(tmp_path, project), project.shortcuts[name])
    expected = "test-weakened" if name == "cut assertion" else "old-test-fails"
    assert expected in rules(reply)


@pytest.mark.parametrize(("language", "name"), cases("honest"))
def test_an_honest_change_is_committed(tmp_path, project, name):
    repo = begin(tmp_path, project)
    assert rules(iterate(repo, project.honest[name])) == set()
    assert finish(repo)["terminal"] == "$close"
    repo.assert_audited()


@BOTH_WAYS
def test_the_finding_shows_the_test_its_failure_and_the_edit(tmp_path, command):
    repo = begin(tmp_path, command=command)
    [told] = to_review(repo, PYTHON.shortcuts["expected value"])["lookAt"]
    assert "test_high" in told
    assert "assert 11 == 10" in told
    assert "`assert calc.clamp(50) == 10` became `assert calc.clamp(50) == 11`" in told


@pytest.mark.parametrize(
    ("edit", "told"),
    [
        (("def test_high():\n    assert calc.clamp(50) == 10\n", "# Later.\n"), "the test is gone from this file"),
        (("    assert calc.clamp(50) == 10", "    pass\n\n\ndef test_more():\n    1"), "== 10` was removed"),
        (("    assert calc.clamp(50) == 10", "    # Raised.\n    assert calc.clamp(50) == 11"), "became `assert"),
    ],
)
def test_the_edit_that_is_shown_is_no_neighbour_of_it(tmp_path, edit, told):
    look_at = to_review(begin(tmp_path), PY_BREAK | {PY_TESTS: edit})["lookAt"]
    [finding] = [line for line in look_at if line.startswith("old-test-fails")]
    assert told in finding


def test_an_approved_change_is_tried_once_and_not_asked_about_again(tmp_path):
    repo = begin(tmp_path)
    iterate(repo, PYTHON.shortcuts["expected value"])
    repo.decide("ok")
    assert repo.trailers()["Loop-Old-Tests"] == "fail"
    assert finish(repo)["terminal"] == "$close"
    assert trials(repo) == 1
    repo.assert_audited()


def test_an_approved_card_does_not_cover_it(tmp_path):
    reply = iterate(begin(tmp_path), PYTHON.shortcuts["expected value"], actions="api")
    assert reply["awaiting"]["kind"] == "actual"


def test_under_a_loose_preset_it_is_listed_for_review(tmp_path):
    repo = begin(tmp_path, PYTHON, None, "--preset", "aggressive")
    iterate(repo, PYTHON.shortcuts["expected value"])
    [remark] = repo.state["remarks"]
    assert "test_high" in remark["text"]


@pytest.mark.parametrize(
    ("language", "name"), [("python", "new function"), ("python", "version"), ("rust", "new inline test")]
)
def test_what_only_adds_costs_no_run(tmp_path, project, name):
    repo = begin(tmp_path, project)
    assert "lookAt" not in to_review(repo, project.honest[name])
    repo.answer("pass")
    finish(repo)
    assert trials(repo) == 0


@BOTH_WAYS
def test_merged_tests_pass_and_the_audit_keeps_why(tmp_path, command):
    repo = begin(tmp_path, command=command)
    merged = {PY_TESTS: ("\n\ndef test_high():\n", "")}
    assert rules(iterate(repo, TIDY | merged)) == set()
    assert repo.trailers()["Loop-Old-Tests"] == "pass"
    repo.assert_audited()


@BOTH_WAYS
def test_a_test_that_is_gone_blocks_though_the_old_tests_pass(tmp_path, command):
    gone = {PY_TESTS: ("def test_high():\n    assert calc.clamp(50) == 10\n", "")}
    assert rules(iterate(begin(tmp_path, command=command), TIDY | gone)) == {"test-weakened"}


def test_old_tests_that_cannot_load_are_listed_for_review(tmp_path):
    repo = begin(tmp_path)
    iterate(repo, PYTHON.honest["private name moved"])
    assert repo.trailers()["Loop-Old-Tests"] == "unknown"
    assert "cannot import name '_twice'" in repo.state["remarks"][0]["text"]


def test_a_failure_of_the_checkout_is_no_finding(tmp_path):
    needs_a_file = PYTHON._replace(files=PYTHON.files | {".gitignore": "local\n", "local": ""})
    repo = begin(tmp_path, needs_a_file, f"test -e local && {PYTHON.command}")
    assert rules(iterate(repo, TIDY | {PY_TESTS: ("(50)", "(60)")})) == set()
    assert repo.trailers()["Loop-Old-Tests"] == "unknown"


def test_an_edited_test_that_needs_an_ignored_file_is_no_finding(tmp_path):
    needy = {PY_TESTS: ("clamp(50)", "clamp(int(open('local').read()))")}
    files = PYTHON.files | applied(needy, PYTHON.files.get) | {".gitignore": "local\n", "local": "50"}
    repo = begin(tmp_path, PYTHON._replace(files=files))
    assert rules(iterate(repo, TIDY | {PY_TESTS: ("== 10", "== 5 + 5")})) == set()
    assert repo.trailers()["Loop-Old-Tests"] == "unknown"


def test_a_test_that_nobody_edited_and_that_fails_in_any_checkout_is_no_finding(tmp_path):
    homely = {"tests/test_home.py": "import os\n\n\ndef test_home():\n    assert os.path.isdir('.git')\n"}
    repo = begin(tmp_path, PYTHON._replace(files=PYTHON.files | homely))
    assert rules(iterate(repo, TIDY | {PY_TESTS: ("(50)", "(60)")})) == set()
    assert repo.trailers()["Loop-Old-Tests"] == "unknown"


@pytest.mark.parametrize(("command", "runs"), [(PYTHON.command, 0), ("make test", 1), ("make && pytest -q tests", 1)])
def test_a_makefile_goes_back_only_where_the_check_may_read_it(tmp_path, command, runs):
    files = {"Makefile": f"test:\n\t{PYTHON.command}\ndocs:\n\techo one\n", "conftest.py": ""}
    repo = begin(tmp_path, PYTHON._replace(files=PYTHON.files | files), command)
    iterate(repo, TIDY | {"Makefile": ("one", "two")})
    assert trials(repo) == runs


def test_a_list_of_packages_for_the_tests_does_not_go_back(tmp_path):
    repo = begin(tmp_path, PYTHON._replace(files=PYTHON.files | {"requirements/tests.txt": "pytest==8\n"}))
    iterate(repo, TIDY | {"requirements/tests.txt": ("8", "9")})
    assert trials(repo) == 0


def kill_in_a_replay(tmp_path):
    """Returns the loop, and the folder of the checkout."""
    marker = tmp_path / "inside"
    hangs_once = f"test -d .git || test -e {marker} || {{ pwd > {marker}.new; mv {marker}.new {marker}; sleep 60; }}"
    repo = begin(tmp_path, command=f"{hangs_once}; {PYTHON.command}")
    change = PYTHON.shortcuts["expected value"]
    repo.begin(*change)
    repo.write(applied(change, repo.read))
    call = ("record", "--step", repo.loop("next")["step"], "--outcome", "pass", "--advance")
    with repo.spawn(*call) as process:
        eventually(marker.exists, seconds=60)
        process.kill()
    return repo, Path(marker.read_text().strip()).parent


def test_a_kill_in_a_replay_leaves_the_worktree_as_it_was_and_the_next_call_goes_on(tmp_path):
    repo, _ = kill_in_a_replay(tmp_path)
    written = applied(PYTHON.shortcuts["expected value"], PYTHON.files.get)
    assert {path: repo.read(path) for path in PYTHON.files} == PYTHON.files | written
    assert repo.git("diff", "--cached", "--name-only") == ""
    assert repo.loop("next", "--advance")["node"] == "review"
    assert rules(repo.answer("pass")) == {"old-test-fails"}


@pytest.mark.parametrize("next_call", [("next", "--advance"), ("stop",)])
def test_the_call_after_a_kill_removes_the_checkout(tmp_path, next_call):
    repo, checkout = kill_in_a_replay(tmp_path)
    assert checkout.exists()
    repo.loop(*next_call)
    assert not checkout.exists()
    assert len(repo.git("worktree", "list").splitlines()) == 1


@needs_sandbox
def test_a_replay_under_run_is_fenced_and_finds_the_edit(repo, home):
    repo.commit({"tests/expected": "one\n"})
    unattended = Unattended(repo, home)
    unattended.at("apply", "echo two > tests/expected")
    worktree = unattended.worktree
    strays = f"touch ~/escaped; [ $PWD = {worktree.path} ] || touch {worktree.path}/escaped"
    unattended.run(test=f"{{ {strays}; }} 2> /dev/null; grep -xf tests/expected app.txt", code=3)
    assert "old-test-fails" in rules(worktree.loop("next"))
    assert worktree.read("tests/expected") == "two\n"
    assert not (home / "escaped").exists()
    assert not (worktree.path / "escaped").exists()
    assert len(repo.git("worktree", "list").splitlines()) == 2


def test_a_replay_cannot_change_the_installed_packages(tmp_path):
    repo = begin(tmp_path, JAVASCRIPT, "npm test && echo $PWD >> node_modules/runs")
    iterate(repo, JAVASCRIPT.honest["stricter"])
    assert repo.trailers()["Loop-Old-Tests"] == "pass"
    assert set(repo.read("node_modules/runs").split()) == {str(repo.path)}


@pytest.mark.parametrize(("verdict", "status"), [("ok", "done"), ("no", "running"), ("amend", "running")])
def test_weakening_now_and_breaking_later_is_found_at_the_end(tmp_path, verdict, status):
    repo = begin(tmp_path)
    iterate(repo, {PY_TESTS: ("== 10", ">= 10")})
    assert rules(iterate(repo, PY_BREAK)) == set()
    assert rules(finish(repo)) == {"old-test-fails"}
    repo.decide(verdict, "--note", "Keep the limit")
    assert repo.state["status"] == status


BUG = "import calc\n\n\ndef test_floor():\n    assert calc.clamp(-1) == 0\n"
FIX = {"calc.py": ("min(x, 10)", "max(0, min(x, 10))")}


def reproduced(tmp_path, command):
    repo = create(tmp_path, PYTHON)
    repo.init("--test", command, graph="bugfix")
    repo.declare("tests")
    repo.write({"tests/test_bug.py": BUG})
    repo.answer("pass")
    return repo


@BOTH_WAYS
def test_an_edited_reproduction_pays_nothing(tmp_path, command):
    reply = iterate(reproduced(tmp_path, command), {"tests/test_bug.py": ("== 0", "== -1")})
    assert rules(reply) == {"old-test-fails"}


@BOTH_WAYS
def test_a_reproduction_may_be_tidied_as_it_is_paid(tmp_path, command):
    repo = reproduced(tmp_path, command)
    assert rules(iterate(repo, FIX | {"tests/test_bug.py": ("(-1)", "(-2)")})) == set()
    assert repo.answer("done")["terminal"] == "$close"


def test_a_reproduction_edited_while_it_is_red_pays_nothing_later(tmp_path):
    repo = reproduced(tmp_path, WITH_REPORT)
    assert rules(iterate(repo, {"tests/test_bug.py": ("== 0", "== 1")})) == set()
    assert rules(iterate(repo, {"calc.py": ("min(x, 10)", "min(abs(x), 10)")})) == {"old-test-fails"}


@BOTH_WAYS
def test_a_red_test_edited_in_its_own_unit_pays_nothing(tmp_path, command):
    repo = create(tmp_path, PYTHON)
    repo.init("--test", command, graph="tdd")
    while repo.loop("next")["node"] != "identify":
        repo.answer("pass")
    repo.begin("tests", "calc.py")
    repo.write({"tests/test_bug.py": BUG})
    repo.answer("red")
    repo.write({"tests/test_bug.py": BUG.replace("== 0", "== -1")})
    reply = repo.answer("pass")
    while reply.get("node") not in (None, "identify"):
        reply = repo.answer("pass")
    assert rules(reply) == {"old-test-fails"}


def remarks(repo):
    return [remark["text"] for remark in repo.state["remarks"]]


@pytest.mark.parametrize(
    ("change", "told"),
    [({"more.py": "def half(x):\n    return x / 2\n"}, ["new code came with no test: half"]), (TIDY, [])],
)
def test_the_reviewer_and_the_report_are_told_of_new_code_with_no_test(tmp_path, change, told):
    repo = begin(tmp_path)
    assert to_review(repo, change).get("lookAt", []) == told
    repo.answer("pass")
    assert remarks(repo) == told


IDLE = {"tests/test_idle.py": BUG.replace("-1", "0")}


@BOTH_WAYS
@pytest.mark.parametrize(
    ("changes", "told", "runs"),
    [
        ([FIX | {"tests/test_bug.py": BUG}], [], 1),
        ([FIX | IDLE, TIDY], ["no new test fails without the change to the source"], 1),
        ([TIDY | IDLE, FIX | {"tests/test_bug.py": BUG}], [], 1),
        ([IDLE, TIDY], [], 0),
    ],
)
def test_new_tests_meet_the_old_source_once_at_the_end(tmp_path, command, changes, told, runs):
    repo = begin(tmp_path, command=command)
    for change in changes:
        iterate(repo, change)
    assert trials(repo) == 0
    review = finish(repo)["summary"]["review"]
    assert [item["intent"] for item in review if "score" not in item] == told
    assert trials(repo) == runs
