"""A worktree where the tests can work, and a wait before the first step where they cannot."""

import json
import os
import subprocess
import sys

import pytest

from tests.support import GREEN_UNLESS_BROKEN, Repo


@pytest.mark.parametrize(
    ("command", "cause", "output"),
    [("no-such-runner", "cannot start", "not found"), ("echo no database; false", "fails", "no database")],
)
@pytest.mark.parametrize("graph", ["feature", "refactor", "tdd"])
def test_tests_that_cannot_pass_wait_before_any_step(repo, graph, command, cause, output):
    started = repo.init("--test", command, graph=graph)
    assert started["status"] == "awaiting"
    wait = repo.loop("next")["awaiting"]
    assert f"{cause} before any work" in wait["reason"]
    assert "loop resume --test CMD" in wait["reason"]
    assert output in wait["output"]


def test_ok_tries_again_until_the_cause_is_mended(repo, tmp_path):
    repo.init("--test", f"test -e {tmp_path}/database")
    assert "awaiting" in repo.decide("ok")
    (tmp_path / "database").touch()
    assert repo.decide("ok")["node"] == "identify"


def test_another_command_mends_it(repo):
    repo.init("--test", "false")
    repo.loop("resume", "--test", "true")
    assert repo.decide("ok", "--advance")["node"] == "identify"


def test_a_prepare_that_is_added_mends_it(repo):
    repo.commit({".gitignore": "installed\n"})
    loop = Repo(repo.init("--worktree", "--test", "test -e installed")["worktree"])
    repo.write({".geneseed/loop.yaml": "prepare: touch installed"})
    assert loop.decide("ok")["node"] == "identify"


def test_a_file_that_is_then_included_mends_it(repo):
    repo.commit({".gitignore": ".env\n"})
    repo.write({".env": "A=1\n"})
    loop = Repo(repo.init("--worktree", "--test", "cat .env")["worktree"])
    repo.write({".worktreeinclude": ".env\n"})
    assert loop.decide("ok")["node"] == "identify"


def test_a_file_is_included_by_its_accented_name_under_an_ascii_locale(repo):
    repo.commit({".gitignore": "*.db\n", ".geneseed/loop.yaml": "worktreeInclude: [données.db]\n"})
    repo.write({"données.db": ""})
    env = {**os.environ, "LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    call = ("init", "--title", "x", "--requirement", "r", "--graph", "feature", "--test", "true", "--worktree")
    output, _ = repo.spawn(*call, env=env).communicate()
    assert os.path.exists(f"{json.loads(output)['worktree']}/données.db")


def test_amend_begins_where_the_red_tests_are_the_task(repo):
    repo.init("--test", "grep mended app.txt")
    assert repo.decide("amend", "--note", "Make them pass")["node"] == "identify"
    repo.iterate({"app.txt": "mended\n"})
    assert repo.answer("done")["terminal"] == "$close"


@pytest.mark.parametrize("graph", ["bugfix", "ci-repair", "until-green", "fix-flaky-tests"])
def test_a_template_about_a_failure_starts_on_red_tests(repo, graph):
    assert repo.init("--test", "false", graph=graph)["status"] == "running"


def test_a_bugfix_on_a_test_that_already_fails(repo):
    repo.commit({"app.txt": "broken\n"})
    repo.init("--test", GREEN_UNLESS_BROKEN, graph="bugfix")
    repo.declare()
    repo.answer("pass")
    assert "still red" in repo.record("done")["refused"]
    repo.iterate({"app.txt": "mended\n"})
    assert repo.answer("done")["terminal"] == "$close"


@pytest.mark.parametrize(("given", "seen"), [(None, "true"), ("0", "0")])
def test_checks_get_ci_unless_it_is_set_and_the_loops_name(repo, tmp_path, given, seen):
    if given:
        os.environ["CI"] = given
    repo.init("--test", f'echo "$CI $LOOP_NAME" > {tmp_path}/seen')
    assert (tmp_path / "seen").read_text() == f"{seen} task\n"


@pytest.mark.parametrize(
    "naming", [{".worktreeinclude": ".env\nconf/\n"}, {".geneseed/loop.yaml": "worktreeInclude: .env, conf/"}]
)
def test_a_new_worktree_gets_the_ignored_files_that_are_named_and_never_commits_them(repo, naming):
    repo.commit({".gitignore": ".env\n*.local\n", **naming})
    repo.write({".env": "A=1\n", "conf/db.local": "x\n", "conf/draft.txt": "x\n", "other.local": "x\n"})
    loop = Repo(repo.init("--worktree", "--test", "cat .env conf/db.local")["worktree"])
    assert not (loop.path / "other.local").exists()
    assert not (loop.path / "conf/draft.txt").exists()
    wait = loop.iterate({".gitignore": "", ".env": "A=2\n", "conf/db.local": "y\n"})["awaiting"]
    assert "it will not be committed" in wait["reasons"][0]
    loop.decide("ok")
    assert loop.committed_files() == {"LOOP.md", ".gitignore"}
    assert loop.answer("done")["summary"]["finalProof"]["passed"] == ["test"]


def test_a_new_worktree_gets_its_submodules_with_no_network(repo, tmp_path):
    library = Repo.create(tmp_path / "library")
    repo.git("-c", "protocol.file.allow=always", "submodule", "add", library.path, "lib")
    repo.git("commit", "-m", "Add lib")
    library.path.rename(tmp_path / "unreachable")
    loop = Repo(repo.init("--worktree", "--test", "cat lib/app.txt")["worktree"])
    assert Repo(loop.path / "lib").git("remote", "get-url", "origin") == str(library.path)
    loop.iterate()
    assert loop.answer("done")["summary"]["finalProof"]["passed"] == ["test"]
    assert repo.git("status", "--porcelain") == ""
    assert repo.read("lib/app.txt") == "one\n"


BY_PATH = "{root}/unusual/place\n"
BY_FINDER = "import finder\n"
FINDER = """
import sys
from importlib.util import spec_from_file_location

class Finder:
    @staticmethod
    def find_spec(name, path=None, target=None):
        if name == "pkg":
            return spec_from_file_location(name, "{root}/unusual/place/pkg/__init__.py")

sys.meta_path.append(Finder)
"""


@pytest.mark.parametrize("pth", [BY_PATH, BY_FINDER])
def test_an_editable_install_tests_the_worktrees_code(repo, pth):
    """In the two ways that installers use, from a virtual environment inside the first checkout."""
    repo.commit({"unusual/place/pkg/__init__.py": "X = 1\n", ".gitignore": ".venv\n"})
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", repo.path / ".venv"], check=True)
    packages = Repo(next(repo.path.glob(".venv/lib/*/site-packages")))
    packages.write({"pkg.pth": pth.format(root=repo.path), "finder.py": FINDER.format(root=repo.path)})
    command = f"{repo.path}/.venv/bin/python -c 'import pkg; assert pkg.X != 2'"
    loop = Repo(repo.init("--worktree", "--test", command)["worktree"])
    by_hand = loop.begin("unusual")["checks"]["test"]
    loop.write({"unusual/place/pkg/__init__.py": "X = 1 + 1\n"})
    assert b"AssertionError" in subprocess.run(by_hand, shell=True, cwd=loop.path, capture_output=True).stderr
    assert loop.answer("pass")["node"] == "apply"
    loop.write({"unusual/place/pkg/__init__.py": "X = 3\n"})
    assert loop.answer("pass")["node"] == "review"


def test_a_projects_module_does_not_hide_pythons_own_nor_we_its_sitecustomize(repo, tmp_path):
    repo.commit({"pyproject.toml": "", "src/types.py": "raise SystemExit(1)\n"})
    Repo(tmp_path).write({"theirs/sitecustomize.py": "import os\nos.environ['THEIRS'] = 'ran'\n"})
    os.environ["PYTHONPATH"] = str(tmp_path / "theirs")
    command = f"""{sys.executable} -c 'import os, types, unittest; os.environ["THEIRS"]'"""
    assert repo.init("--worktree", "--test", command)["status"] == "running"
