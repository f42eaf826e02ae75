"""What a CI job relies on: `loop tasks`, `run --only`, annotations, and a checkout of another owner."""

import os

import pytest

from tests.backlogs import Backlog, states, task
from tests.support import Repo, cli, plain_template


@pytest.fixture
def backlog(repo):
    return Backlog(repo)


def stages(backlog, code=0):
    listing = backlog.repo.loop("tasks", backlog.file, "--json", code=code)
    return {task["name"]: task["stage"] for task in listing["tasks"]}


def move_to_a_clone(backlog, *done):
    """With the marks of these tasks, and no loop's branch."""
    repo = backlog.repo
    clone = Repo(backlog.folder / "clone")
    repo.git("clone", "-q", "--single-branch", repo.path, clone.path)
    for name in done:
        clone.git("fetch", "origin", f"loop/{name}:refs/loop-tasks/done/{name}")
    backlog.repo = clone
    return clone


def test_only_works_a_task_and_those_before_it(backlog):
    backlog.write(task("a"), task("b", "It blocks", after=["a"]), task("c", after=["b"]), task("d"))
    assert stages(backlog) == {"a": "ready", "b": "held", "c": "held", "d": "ready"}
    assert states(backlog.run("--only", "c", "--ahead", "0", code=3)) == {"a": "done", "b": "waiting", "c": "held"}
    assert stages(backlog) == {"a": "done", "b": "begun", "c": "held", "d": "ready"}
    # The budget is still that of the whole file.
    assert states(backlog.run("--only", "d", "--max-calls", "5", code=4)) == {"d": "budget"}
    assert "There is no task `e`" in backlog.run("--only", "e", code=1)["error"]
    assert "--only is for a backlog" in backlog.repo.loop("run", "--only", "a", code=2)


def test_marks_tell_what_other_machines_have_done(backlog):
    backlog.write(task("a"), task("b", after=["a"]), task("c"))
    backlog.run("--only", "a")
    clone = move_to_a_clone(backlog, "a")
    clone.git("update-ref", "refs/loop-tasks/begun/c", "HEAD")
    assert stages(backlog) == {"a": "done", "b": "ready", "c": "elsewhere"}

    clone.git("checkout", "refs/loop-tasks/done/a", "--", "a.txt")
    clone.git("commit", "-m", "Squash a")
    assert states(backlog.run(code=1)) == {"a": "done", "b": "done", "c": "error"}
    assert clone.git("rev-parse", "loop/b^") == clone.head

    backlog.write(task("a", "Something else"))
    assert stages(backlog, code=1) == {"a": "error"}


@pytest.mark.parametrize("files", [[], ["../.geneseed/bricks/mine.md"]])
def test_an_annotation_has_the_path_from_the_root(repo, files):
    repo.write({".geneseed/bricks/mine.md": "no brick", "sub/file": ""})
    said = cli("check", *files, "--format", "github", cwd=repo.path / "sub", code=1)
    assert said.startswith("::error file=.geneseed/bricks/mine.md,line=1::")


def test_with_no_repository_an_annotation_has_the_path_in_the_workspace(tmp_path):
    Repo(tmp_path).write({"sub/.geneseed/bricks/mine.md": "no brick"})
    os.environ["GITHUB_WORKSPACE"] = str(tmp_path)
    said = cli("check", "--format", "github", cwd=tmp_path / "sub", code=1)
    assert said.startswith("::error file=sub/.geneseed/bricks/mine.md,")


@pytest.mark.parametrize("words", ["audit", "audit main..HEAD", "score --range main..HEAD", "log"])
def test_a_checkout_of_another_owner_gets_gits_own_advice(repo, words):
    repo.init()
    repo.iterate()
    os.environ["GIT_TEST_ASSUME_DIFFERENT_OWNER"] = "1"
    assert f"git config --global --add safe.directory {repo.path}" in repo.error(*words.split())


def test_tasks_sees_the_templates_of_a_project_in_a_subfolder(backlog):
    backlog.repo.commit({"sub/.geneseed/loops/own.json": plain_template()})
    backlog.write(task("a", template="own"))
    listing = cli("tasks", backlog.file, "--json", cwd=backlog.repo.path / "sub")
    assert listing["ready"] == ["a"]
