"""The repository's commit hooks and signing."""

import os
import subprocess
import sys

import pytest

from tests.support import GREEN_UNLESS_BROKEN, Repo


def test_a_refusing_hook_goes_back_to_the_agent_once_then_waits_and_can_be_skipped(repo):
    repo.hook("pre-commit", "echo 'too long a line'; exit 1")
    repo.init()
    step = repo.iterate()
    assert step["node"] == "apply"
    assert "too long a line" in step["notes"][-1]
    repo.answer("pass")
    wait = repo.answer("pass")["awaiting"]
    assert wait["kind"] == "error"
    assert "too long" not in repo.read("LOOP.md")
    wait = repo.decide("ok")["awaiting"]
    assert wait["kind"] == "error"
    assert repo.decide("ok", "--no-verify")["committed"] == repo.head
    assert "without the repository's hooks" in repo.loop("log")
    repo.answer("done")
    assert "--no-verify" in repo.error("close")
    assert repo.state["status"] == "done"
    repo.loop("close", "--no-verify")


def test_no_verify_holds_only_for_the_tree_that_it_was_given_for(repo):
    repo.hook("pre-commit", "exit 1")
    repo.init("--test", GREEN_UNLESS_BROKEN)
    base = repo.head
    repo.iterate()
    repo.answer("pass")
    wait = repo.answer("pass")["awaiting"]
    assert wait["kind"] == "error"
    # A failing check sends the unit back to the agent, with the verdict already given.
    repo.write({"app.txt": "broken\n"})
    assert repo.decide("ok", "--no-verify")["node"] == "apply"
    repo.write({"app.txt": "other work\n"})
    repo.answer("pass")
    reply = repo.answer("pass")
    assert repo.head == base
    assert reply["awaiting"]["kind"] == "error"


def test_after_resume_a_refusing_hook_goes_back_to_the_agent_again(repo):
    repo.hook("pre-commit", "exit 1")
    repo.init()
    assert repo.iterate()["node"] == "apply"
    repo.loop("stop")
    repo.loop("resume")
    repo.answer("pass")
    step = repo.answer("pass")
    assert repo.state["status"] == "running"
    assert step["node"] == "apply"


def test_a_red_test_that_a_hook_refuses_waits_at_once(repo):
    repo.hook("pre-commit", GREEN_UNLESS_BROKEN)
    repo.init("--test", GREEN_UNLESS_BROKEN, graph="bugfix")
    repo.declare()
    repo.write({"app.txt": "broken\n"})
    wait = repo.answer("pass")["awaiting"]
    assert wait["kind"] == "error"


@pytest.mark.parametrize("ending", ["git add app.txt", "exit 1", "exit 0"])
def test_a_hook_that_reformats_is_scored_checked_and_committed(repo, ending):
    repo.hook("pre-commit", f"grep -q tidy app.txt && exit 0; echo tidy > app.txt; {ending}")
    repo.init()
    assert repo.iterate()["iteration"] == 2
    assert repo.git("show", "HEAD:app.txt") == "tidy"
    assert repo.git("rev-list", "--count", "HEAD") == "2"
    assert repo.trailers()["Loop-Verified"] == "test"
    assert repo.git("status", "--porcelain") == ""
    repo.assert_audited()


def test_what_a_hook_adds_outside_the_write_set_blocks(repo):
    repo.hook("pre-commit", "echo stamp > other.txt; git add other.txt")
    repo.init()
    base = repo.head
    wait = repo.iterate()["awaiting"]
    assert "other.txt" in wait["reasons"][0]
    assert repo.head == base


def test_a_hook_that_never_settles_waits(repo):
    repo.hook("pre-commit", "echo more >> app.txt; git add app.txt")
    repo.init()
    base = repo.head
    wait = repo.iterate()["awaiting"]
    assert wait["kind"] == "error"
    assert repo.head == base


def test_a_formatter_of_loop_md_does_not_hold_the_loop_up(repo):
    repo.hook(
        "pre-commit",
        "grep -q '^|---' LOOP.md || exit 0; sed 's/^|---.*/| --- | --- |/' LOOP.md > x; mv x LOOP.md; exit 1",
    )
    repo.init()
    repo.iterate()
    assert repo.iterate()["iteration"] == 3
    assert "Your notes" not in repo.read("LOOP.md")


def test_the_real_pre_commit_framework(repo):
    fixer = (
        "import sys, pathlib\nfor p in map(pathlib.Path, sys.argv[1:]):\n"
        "    p.write_text(p.read_text().replace(' \\n', '\\n'))\n"
    )
    hook = f"{{id: trim, name: trim, language: system, entry: {sys.executable} trim.py, types: [text]}}"
    repo.commit({"trim.py": fixer, ".pre-commit-config.yaml": f"repos:\n- repo: local\n  hooks:\n  - {hook}\n"})
    subprocess.run(["pre-commit", "install"], cwd=repo.path, check=True)
    repo.init()
    repo.iterate({"app.txt": "trailing \n"})
    assert repo.git("show", "HEAD:app.txt") == "trailing"
    assert repo.read("app.txt") == "trailing\n"
    repo.assert_audited()


def test_a_refused_message_waits_and_the_subject_setting_avoids_it(repo):
    conventional = 'grep -Eq "^(fix|Work)" "$1"'
    repo.hook("commit-msg", conventional)
    repo.init()
    wait = repo.iterate()["awaiting"]
    assert "message" in wait["reason"]
    other = Repo.create(repo.path.parent / "other")
    other.commit({".geneseed/loop.yaml": 'subject: "fix({slug}): {intent} [{n}]"'})
    other.hook("commit-msg", conventional)
    other.init()
    other.iterate()
    assert other.git("log", "-1", "--format=%s") == "fix(task): Change it [1]"


def test_signing_that_fails_waits_and_ok_tries_again(repo):
    repo.git("config", "commit.gpgsign", "true")
    repo.git("config", "gpg.program", "false")
    repo.init()
    wait = repo.iterate()["awaiting"]
    assert "sign" in wait["output"]
    repo.git("config", "commit.gpgsign", "false")
    assert repo.decide("ok")["committed"] == repo.head


def test_a_hook_that_strips_the_trailers_gets_no_commit(repo):
    repo.hook("commit-msg", 'subject=$(head -n 1 "$1"); echo "$subject" > "$1"')
    repo.init()
    base = repo.head
    wait = repo.iterate()["awaiting"]
    assert "trailers" in wait["reason"]
    assert repo.head == base


def test_a_hook_that_the_environment_names_is_run(repo, tmp_path):
    hook = tmp_path / "hooks/pre-commit"
    hook.parent.mkdir()
    hook.write_text("#!/bin/sh\nexit 1\n")
    hook.chmod(0o755)
    os.environ.update(GIT_CONFIG_COUNT="1", GIT_CONFIG_KEY_0="core.hooksPath", GIT_CONFIG_VALUE_0=str(hook.parent))
    start = repo.head
    repo.init()
    repo.iterate()
    assert repo.head == start
