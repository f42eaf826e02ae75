"""A project with no settings, one with settings in a subfolder, ignored hooks, and `loop doctor --run`."""

import json
import sys

import pytest

from tests.backlogs import Backlog, task
from tests.support import GREEN_UNLESS_BROKEN, Repo
from tests.test_setup import put_on_path

PYTEST = f"{sys.executable} -m pytest -q -p no:cacheprovider --junitxml={{junit}}"
NODE_PROJECT = {
    "package.json": {"scripts": {"test": "node --test"}},
    "a.test.js": 'require("node:test")("a", () => {});',
}


def run(repo, quirk="", code=0):
    """Returns what it printed, and the loop's worktree."""
    backlog = Backlog(repo)
    backlog.script(quirk)
    agent = f"{sys.executable} -S {backlog.folder}/agent.py"
    words = ("run", backlog.folder / "plain.json", "x", "--agent-command", agent, "--no-sandbox")
    return repo.loop(*words, code=code), Repo(f"{repo.path}-loop-x")


def doctor(repo, *flags, code=0):
    checks = repo.loop("doctor", "--json", *flags, code=code)["checks"]
    return {check["name"]: check["detail"] for check in checks}


def test_a_run_with_no_settings_uses_the_proposal_and_says_so(repo):
    repo.commit(NODE_PROJECT)
    said, loop = run(repo)
    assert "so this is used: npm test -- " in said
    assert "Final proof: test passed" in said
    assert loop.git("diff", "--name-only", "main").split() == ["LOOP.md", "x.txt"]
    assert repo.git("status", "--porcelain") == ""


def test_the_proposal_and_not_the_agent_judges_broken_code(repo):
    repo.commit({"Makefile": f"check:\n\t{GREEN_UNLESS_BROKEN}\n"})
    _, loop = run(repo, quirk='if node == "apply": pathlib.Path("app.txt").write_text("broken")', code=4)
    assert loop.git("diff", "main", "HEAD", "--", "app.txt") == ""


def test_the_proposal_is_of_what_is_committed(repo):
    repo.write({"Makefile": "test:\n\ttrue\n"})
    said, _ = run(repo)
    assert "the agent's word stands" in said


def test_settings_that_are_written_at_the_first_wait_replace_the_proposal(repo):
    repo.commit({"Makefile": "test:\n\tfalse\n"})
    _, loop = run(repo, code=3)
    assert "awaiting" in loop.decide("ok")
    repo.write({".geneseed/loop.yaml": "checks: {test: 'true'}"})
    assert loop.decide("ok")["node"] == "identify"


def test_a_proposed_prepare_that_fails_is_named_and_settings_replace_it(repo):
    repo.commit({**NODE_PROJECT, "yarn.lock": ""})
    said, loop = run(repo, code=1)
    assert "prepared with: yarn install" in said
    repo.write({".geneseed/loop.yaml": "checks: {test: 'true'}"})
    loop.loop("resume")
    assert loop.loop("next")["node"] == "identify"


def test_setup_writes_the_proposal_also_with_no_agent(repo):
    repo.commit({"shop/Makefile": "check lint:\n\ttrue\n", "shop/.geneseed/loop.yaml": ""})
    assert "No agent is on PATH" in Repo(repo.path / "shop").loop("setup")
    assert repo.read("shop/.geneseed/loop.yaml") == "checks:\n  test: make check\n  lint: make lint\n"


def test_a_backlogs_tasks_use_the_proposal(repo):
    repo.commit({"Makefile": "test:\n\ttrue\n"})
    backlog = Backlog(repo)
    backlog.write(task("a"))
    backlog.run()
    assert "Loop-Verified: test" in repo.git("log", "loop/a")


@pytest.fixture
def shop(repo):
    """Its test passes only in its own folder, prepared, and with its ignored file."""
    settings = """
        checks: {test: cat here made .env}
        prepare: touch made
        worktreeInclude: [.env]
        contracts: [api.json]
    """
    repo.commit({".geneseed/loop.yaml": "{checks: {test: 'false'}, preset: prudent, contracts: [top.json]}"})
    repo.commit({"apps/shop/.geneseed/loop.yaml": settings, "apps/shop/here": "", "apps/shop/src/a": ""})
    repo.commit({".gitignore": ".env\nmade\n"})
    repo.write({"apps/shop/.env": ""})
    return Repo(repo.path / "apps/shop")


def test_a_subfolders_settings_go_over_the_roots_and_speak_from_there(shop):
    started = Repo(shop.path / "src").loop(
        "init", "--requirement", "r", "--graph", "feature", "--title", "x", "--worktree"
    )
    assert started["status"] == "running"
    assert started["preset"] == "prudent"
    assert Repo(started["worktree"]).state["contracts"] == ["top.json", "apps/shop/api.json"]


def test_a_backlog_and_the_doctor_take_a_subfolders_settings(repo, shop):
    assert doctor(shop, "--run", "--no-sandbox")["run test"] == "passed"
    backlog = Backlog(repo)
    backlog.repo = shop
    backlog.write(task("a", preset="balanced"))
    backlog.run()
    assert "Loop-Verified: test" in repo.git("log", "loop/a")


def test_a_change_to_a_subfolders_settings_is_a_guardrail(repo, shop):
    repo.init("--test", "true", "--preset", "balanced")
    reply = repo.iterate({"apps/shop/.geneseed/loop.yaml": ""})
    assert "the loop's own configuration" in json.dumps(reply["awaiting"])


def test_a_run_from_the_root_names_the_settings_that_it_does_not_read(repo):
    repo.commit({"shop/.geneseed/loop.yaml": ""})
    said, _ = run(repo)
    assert "shop/.geneseed/loop.yaml hold only" in said


def hook_in(repo, folder):
    repo.write({f"{folder}/pre-commit": "#!/bin/sh\necho the hook ran; exit 1\n"})
    (repo.path / folder / "pre-commit").chmod(0o755)
    repo.git("config", "core.hooksPath", folder)


def test_hooks_in_an_ignored_folder_run_in_a_worktree(repo):
    repo.write({".husky/_/.gitignore": "*"})
    hook_in(repo, ".husky/_")
    loop = repo.init_worktree()
    assert "the hook ran" in json.dumps(loop.iterate())
    assert loop.head == repo.head


@pytest.mark.parametrize("folder", [".git/hooks", "untracked"])
def test_hooks_that_a_worktree_cannot_have_are_named(repo, folder):
    hook_in(repo, folder)
    [warning] = repo.init("--worktree", "--test", "true")["warnings"]
    assert "The hook pre-commit will not run" in warning


def test_the_doctor_runs_the_proposal_and_leaves_nothing(repo):
    repo.commit(NODE_PROJECT)
    assert doctor(repo, "--run")["run test"] == "1 test passed"
    assert repo.git("status", "--porcelain", "--ignored") == ""
    assert len(repo.git("worktree", "list").splitlines()) == 1
    assert repo.loop("list", "--json")["loops"] == []


@pytest.mark.parametrize(
    ("settings", "name", "detail"),
    [
        ({"checks": {"test": PYTEST}}, "run test", "test_red; 1 test passed"),
        ({"checks": {"test": f"{PYTEST} -k none"}}, "run test", "ran no test"),
        ({"checks": {"test": "true"}, "prepare": "echo no registry; false"}, "prepare", "false\nno registry"),
        ({"checks": {"test": "echo more >> app.txt"}}, "worktree", "changed app.txt"),
    ],
)
def test_the_doctor_says_what_went_wrong_in_a_run(repo, settings, name, detail):
    repo.commit({"test_a.py": "def test_green(): pass\ndef test_red(): assert 0", ".geneseed/loop.yaml": settings})
    assert detail in doctor(repo, "--run", code=1)[name]


def test_the_doctor_runs_checks_in_the_sandbox(repo, home):
    repo.commit({".geneseed/loop.yaml": "checks: {test: touch ~/written}"})
    assert "sandbox" in doctor(repo, "--run", code=1)["run test"]
    assert not (home / "written").exists()
    assert doctor(repo, "--run", "--no-sandbox")["run test"] == "passed"


def test_the_doctor_does_not_miss_what_a_manager_or_prepare_brings(repo, tmp_path):
    checks = {"test": "uv run python9 -m pytest", "lint": ".venv/bin/python -m ruff"}
    repo.write({".geneseed/loop.yaml": {"checks": checks, "prepare": "uv sync"}})
    assert doctor(repo, code=1)["check test"] == "cannot start: uv not found"
    put_on_path(tmp_path, "uv", "")
    assert doctor(repo)["check test"] == checks["test"]


@pytest.mark.parametrize(
    ("version", "flags", "is_too_old"),
    [("0.9.0", "", True), ("0.9.0", "--no-mcp", False), ("99.0.0", "", False)],
)
def test_the_doctor_names_an_agent_that_lacks_our_flags(repo, tmp_path, version, flags, is_too_old):
    put_on_path(tmp_path, "pi", f"echo {version} --mode --no-session --tools {flags} >&2")
    assert ("its help lacks --no-mcp" in doctor(repo, code=1)["pi"]) == is_too_old


def test_init_takes_the_proposal_only_when_asked(repo):
    repo.commit({"Makefile": "test:\n\ttrue\n"})
    assert "the agent's word stands" in repo.init("--worktree", title="One")["warnings"][0]
    assert "so this is used: make test" in repo.init("--worktree", "--propose", title="Two")["warnings"][0]
