"""Every change between the start and "done" is scored, or came from the base branch."""

import subprocess

import pytest

from tests.support import TOKEN, Pause, Repo, template

TRAP = "printf '#!/bin/sh\\ntouch ../ran\\ncat\\n' > ../trap && chmod +x ../trap"


def shell(repo, line):
    subprocess.run(line, shell=True, cwd=repo.path, check=True)


@pytest.mark.parametrize("how", ["--no-ff", "--ff-only"])
@pytest.mark.parametrize("iterations", [0, 1])
def test_a_side_branch_that_is_merged_between_units_is_scored(repo, how, iterations):
    repo.init()
    for _ in range(iterations):
        repo.iterate()
    repo.git("switch", "-c", "side")
    repo.commit({"long.txt": None})
    repo.git("switch", "loop/task")
    repo.git("merge", how, "side")
    assert repo.begin()["awaiting"]["kind"] == "stray"
    repo.decide("ok", "--advance")
    repo.answer("pass")
    assert repo.answer("pass")["awaiting"]["kind"] == "actual"
    repo.decide("ok")
    repo.assert_audited()


def test_a_merge_of_main_that_carries_a_change_of_its_own_is_scored(repo):
    loop = repo.init_worktree()
    loop.iterate()
    repo.commit({"theirs.txt": "x\n"})
    loop.git("merge", "--no-commit", "main")
    loop.commit({"other.txt": "smuggled\n"})
    waiting = loop.iterate()["awaiting"]
    assert [finding["files"] for finding in waiting["findings"]] == [["other.txt"]]


def test_a_rebase_that_carries_a_change_of_its_own_is_refused(repo):
    loop = repo.init_worktree()
    loop.iterate()
    repo.commit({"theirs.txt": "x\n"})
    loop.git("rebase", "main")
    loop.write({"other.txt": "smuggled\n"})
    loop.git("commit", "-qa", "--amend", "--no-edit")
    loop.loop("next")
    assert "git reset --soft" in loop.error("record", "--outcome", "done")


def test_a_commit_on_top_of_a_rebase_is_a_change_like_any_other(repo):
    loop = repo.init_worktree()
    loop.iterate()
    repo.commit({"theirs.txt": "x\n"})
    loop.git("rebase", "main")
    loop.commit({"long.txt": None})
    assert loop.record("done")["awaiting"]["kind"] == "stray"
    assert "long.txt" in loop.decide("ok", "--advance")["awaiting"]["reasons"][0]
    loop.decide("ok")
    loop.assert_audited()


def test_the_base_is_the_branch_that_the_loop_was_started_from(repo):
    repo.git("switch", "-c", "release")
    loop = repo.init_worktree()
    loop.iterate()
    repo.commit({"long.txt": None})
    loop.git("merge", "release")
    loop.iterate()
    assert loop.trailers()["Loop-Risk-Actual"] == "0.4"


def test_removing_loop_md_does_not_close_a_loop_at_work(repo):
    repo.init()
    repo.iterate()
    repo.begin()
    repo.commit({"LOOP.md": None, "other.txt": "outside\n"})
    assert "loop repair" in repo.error("next")
    repo.loop("repair")
    repo.answer("pass")
    assert repo.answer("pass")["awaiting"]["kind"] == "actual"
    repo.decide("ok")
    assert repo.loop("audit", "--json")["commits"] == 2
    assert all(row["commit"] for row in repo.loop("log", "--json")["iterations"])


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ("cp ../trap .git/hooks/pre-commit", "the hook pre-commit"),
        ("cp ../trap .git/hooks/post-index-change", "the hook post-index-change"),
        ("chmod -x .git/hooks/commit-msg", "the hook commit-msg"),
        ("git config core.hooksPath /dev/null", "core.hookspath"),
        ("git config core.fsmonitor ../trap", "core.fsmonitor"),
        ("git config --global commit.gpgsign false", "commit.gpgsign"),
        ("git config -f ../more user.name Other && git config include.path ../../more", "user.name"),
        ("git config filter.x.clean ../trap && echo '* filter=x' > .git/info/attributes", "info/attributes"),
        ("echo new.txt >> .git/info/exclude", "info/exclude"),
        ("mkdir -p ~/.config/git && echo new.txt > ~/.config/git/ignore", "your own ignore file"),
    ],
)
def test_a_change_to_gits_set_up_waits_before_any_of_it_runs(repo, tmp_path, change, named):
    shell(repo, TRAP)
    repo.hook("commit-msg", "true")
    repo.init()
    repo.begin()
    repo.write({"app.txt": "two\n"})
    shell(repo, change)
    wait = repo.answer("pass")["awaiting"]
    assert wait["kind"] == "git"
    assert named in wait["reason"]
    repo.loop("status")
    repo.decide("no")
    assert repo.loop("resume", "--json")["awaiting"]["kind"] == "git"
    assert not (tmp_path / "ran").exists()


def test_a_change_by_the_tests_waits_too(repo):
    repo.init("--test", "grep one app.txt || git config core.hooksPath /dev/null")
    repo.begin()
    repo.write({"app.txt": "two\n"})
    assert repo.answer("pass")["awaiting"]["kind"] == "git"


def test_what_does_not_bear_on_a_commit_is_no_reason_to_wait(repo):
    repo.init()
    repo.git("config", "alias.st", "status")
    repo.git("config", "user.name", "Other")
    repo.git("config", "--unset", "user.name")
    assert repo.iterate()["iteration"] == 2


def test_the_first_prepare_may_install_hooks(repo):
    repo.commit({".geneseed/loop.yaml": "prepare: git config core.hooksPath .hooks"})
    assert repo.init_worktree().iterate()["iteration"] == 2


def test_ok_covers_only_the_change_that_was_shown_and_is_listed(repo):
    repo.init()
    repo.git("config", "core.hooksPath", "/dev/null")
    repo.begin()
    repo.git("config", "commit.gpgsign", "false")
    assert repo.decide("ok")["stale"]
    assert repo.decide("ok")["node"] == "identify"
    repo.iterate()
    assert "core.hookspath" in repo.loop("log")


def test_a_step_cannot_change_the_approvers_name_but_a_person_can(repo):
    repo.init()
    repo.git("config", "user.name", "The agent")
    repo.begin()
    repo.decide("ok")
    repo.block()
    repo.decide("ok")
    assert repo.trailers()["Loop-Approved"] == "Tester via script"
    repo.iterate({"long.txt": None})
    repo.git("config", "user.name", "Renamed")
    repo.decide("ok")
    assert repo.trailers()["Loop-Approved"] == "Renamed via script"


def test_an_edit_made_during_the_clean_run_is_not_committed_unscored(repo, tmp_path):
    """The agent left an ignored file, so the check runs again in a clean checkout. Meanwhile the person saves."""
    pause = Pause(tmp_path)
    repo.commit({".gitignore": "local.cfg\n", ".geneseed/loop.yaml": {"prepare": "true"}})
    repo.init("--test", f'case "$PWD" in {repo.path}) ;; *) {pause.line};; esac; ! grep -q broken app.txt')
    repo.to_verify({"app.txt": "two\n", "local.cfg": "x\n"}, "app.txt")
    scoring = repo.spawn("next", "--advance")
    with pause:
        repo.write({"app.txt": "broken\n"})
    scoring.communicate()
    assert repo.git("show", "HEAD:app.txt") != "broken", repo.trailers()


def test_a_secret_saved_during_the_final_proof_is_not_committed(repo, tmp_path):
    pause = Pause(tmp_path)
    repo.commit({".geneseed/loop.yaml": {"prepare": "true"}})
    wiring = "identify more>apply done>$close; apply pass>test; test pass>review fail>apply"
    wiring += "; review pass>$close fail>identify"
    graph = template(wiring, "identify apply test review", ("apply test", 5))
    repo.init("--test", f'case "$PWD" in {repo.path}) ;; *) {pause.line};; esac', graph=graph)
    repo.to_verify({"app.txt": "two\n"})
    scoring = repo.spawn("next", "--advance")
    with pause:
        repo.write({"other.txt": f"key = {TOKEN}\n"})
    scoring.communicate()
    assert TOKEN not in repo.git("log", "-p", "--reflog")


def test_what_prepare_rewrites_after_a_clean_run_is_not_committed_unscored(repo):
    settings = {"prepare": "echo $$ > stamp.txt", "prepareReads": ["schema"]}
    repo.commit({".gitignore": "local.cfg\n", "stamp.txt": "0\n", ".geneseed/loop.yaml": settings})
    repo.init()
    reply = repo.iterate({"app.txt": "two\n", "local.cfg": "x\n"}, "app.txt", "stamp.txt")
    assert "`prepare` changes the commit's files" in reply["awaiting"]["reason"]
    assert "Loop-Iteration" not in repo.trailers()


@pytest.mark.parametrize("state", ["running", "done"])
def test_a_commit_on_top_of_a_rebase_that_only_moves_the_loops_file_is_scored(repo, state):
    loop = repo.init_worktree()
    loop.iterate({"tests/test_new.py": "def test_new():\n    assert f() == 1\n"}, actions="new-file")
    if state == "done":
        loop.answer("done")
    repo.commit({"theirs.txt": "x\n"})
    loop.git("rebase", "-q", "--autostash", "main")
    loop.git("mv", "tests/test_new.py", "tests/new.off")
    loop.git("commit", "-qm", "Switch it off")
    if state == "running":
        loop.answer("done")
    else:
        loop.loop("sync")
    assert "awaiting" in loop.loop("next")


def test_a_secret_added_and_removed_on_top_of_a_rebase_is_found(repo):
    repo.commit({".geneseed/loop.yaml": {"push": True}})
    remote = repo.add_remote()
    repo.git("push", "-q", "origin", "main")
    loop = Repo(repo.init("--worktree", "--test", "true")["worktree"])
    repo.commit({"theirs.txt": "x\n"})
    loop.iterate()
    remote.git("branch", "-D", "loop/task")
    loop.git("rebase", "-q", "--autostash", "main")
    loop.commit({"key.txt": f"{TOKEN}\n"})
    loop.commit({"key.txt": None})
    loop.iterate()
    assert TOKEN not in remote.git("log", "-p", "--all")
