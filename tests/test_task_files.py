"""What a run is given: a task file, a base, and a requirement from a file or stdin."""

import json
import subprocess
import sys

import jsonschema
import pytest

from tests.support import WAYS_TO_SAVE, Repo, cli

FILE = """tasks:
  - {name: rounding, template: bugfix, requirement: Totals are off by a cent}
  - {name: export, template: feature, requirement: Export orders as CSV, after: [rounding]}
"""


@pytest.mark.parametrize("save", WAYS_TO_SAVE)
def test_a_task_file_is_read_as_people_save_it(repo, save):
    repo.write({"backlog.yml": save(FILE)})
    assert repo.loop("check", "backlog.yml")["ok"]


@pytest.mark.parametrize(
    ("old", "new", "problem"),
    [
        ("name: export", "name: Rounding", ":3: tasks[1].name: an earlier task is named `Rounding` too"),
        ("[rounding]", "[roundin]", ":3: tasks[1].after[0]: there is no task `roundin`; did you mean `rounding`?"),
        (
            "cent}",
            "cent, after: export}",
            ":2: tasks[0].after: a circle, in which none can start: rounding after export",
        ),
        ("[rounding]", "[export]", ":3: tasks[1].after: a circle"),
        ("bugfix", "bugfx", ":2: tasks[0]: there is no template `bugfx`"),
        ("name: export", "name: ../up", ":3: tasks[1].name: `../up` names a branch"),
        ("cent}", "cent, max-calls: 3}", "unknown key `max-calls`: did you mean `maxCalls`?"),
        ("cent}", "cent, checks: {tset: make}}", ":2: tasks[0]: `bugfix` has no check `tset`"),
        (", requirement: Totals are off by a cent", "", ":2: tasks[0]: give one of `requirement` and"),
        ("requirement: Totals are off by a cent", "requirementFile: no.md", "no.md:1: there is no such file"),
        (FILE, "tasks:\n", ":1: tasks: is required"),
    ],
)
def test_a_fault_is_named_with_its_line_before_any_work(repo, old, new, problem):
    repo.write({"tasks.yaml": FILE.replace(old, new)})
    assert problem in "\n".join(repo.loop("check", "tasks.yaml", code=1)["problems"])
    assert problem in repo.error("run", "--tasks", "tasks.yaml", "--agent-command", "true")
    assert not repo.git("branch", "--list", "loop/*")


def test_an_unknown_agent_is_named_with_its_line(repo):
    repo.write({"tasks.yaml": FILE.replace("cent}", "cent, agent: nobody}")})
    error = repo.error("run", "--tasks", "tasks.yaml", "--agent-command", "true")
    assert "tasks.yaml:2: tasks[0]: There is no agent profile `nobody`" in error


def test_the_schema_knows_the_file():
    schema = cli("schema", "tasks")
    task = {"name": "a", "template": "bugfix", "requirement": "Mend it", "after": ["b"], "maxCalls": 3}
    jsonschema.validate({"tasks": [task]}, schema)
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate({"tasks": [{**task, "afer": []}]}, schema)


@pytest.mark.parametrize(
    "words",
    [
        ("bugfix", "Mend it", "--tasks", "tasks.yaml"),
        ("--jobs", "2"),
        ("--base", "main"),
        ("--requirement-file", "app.txt"),
        ("bugfix", "Mend it", "--requirement-file", "app.txt"),
    ],
)
def test_flags_that_do_not_go_together_are_refused(repo, words):
    repo.loop("run", *words, code=2)


@pytest.mark.parametrize("place", [(), ("--worktree",)])
def test_a_loop_starts_from_its_base_and_follows_that_branch(repo, place):
    repo.git("switch", "-c", "release")
    released = repo.commit({"released.txt": "yes\n"})
    repo.git("switch", "main")
    started = repo.init("--base", "release", "--test", "true", *place)
    loop = Repo(started.get("worktree", repo.path))
    assert loop.head == released
    assert '"release"' in loop.read("LOOP.md")


def test_the_branch_of_an_open_loop_can_be_the_base(repo):
    first = repo.init_worktree("First")
    first.iterate()
    second = Repo(repo.init("--base", "loop/first", "--worktree", "--test", "true", title="Second")["worktree"])
    second.iterate()
    assert second.read("app.txt") == "one\nmore\nmore\n"
    assert len(second.loop("log", "--json")["iterations"]) == 1
    assert second.loop("audit", "--json")["commits"] == 2
    assert first.git("ls-tree", "HEAD", "LOOP.md")


def test_a_base_that_is_no_commit_leaves_nothing(repo):
    error = repo.error("run", "bugfix", "Mend it", "--base", "nowhere", "--agent-command", "true", "--no-sandbox")
    assert "The base `nowhere` is no commit here" in error
    assert not repo.git("branch", "--list", "loop/*")


@pytest.mark.parametrize("words", [("-",), ("--requirement-file", "-"), ("--requirement-file", "asked.md")])
def test_the_requirement_comes_from_a_file_or_stdin(repo, words):
    text = "\ufeffRound the café's totals\r\n\r\nThey are off.\r\n"
    repo.write({"asked.md": text})
    flags = ("--agent-command", "true", "--no-sandbox", "--json")
    command = [sys.executable, "-m", "geneseed_loop", "run", "bugfix", *words, *flags]
    done = subprocess.run(command, cwd=repo.path, input=text.encode(), capture_output=True)
    state = Repo(json.loads(done.stdout)["worktree"]).state
    assert state["title"] == "Round the café's totals"
    assert state["requirement"] == "Round the café's totals\n\nThey are off."


@pytest.mark.parametrize(
    ("content", "cause"),
    [("Mend it".encode("utf-16"), "is not UTF-8"), (" \n", "is empty"), ("é" * 200_000, "is over 256 KiB")],
    ids=["utf-16", "empty", "long"],
)
def test_a_requirement_file_that_cannot_serve_is_refused(repo, content, cause):
    repo.write({"asked.md": content})
    assert cause in repo.error("init", "--title", "T", "--graph", "bugfix", "--requirement-file", "asked.md")
