"""Commits that the loop did not make, branches that move, and pushing."""

import pytest


def test_commits_by_others_during_a_unit_are_scored_with_it(repo):
    repo.init()
    base = repo.begin()["base"]
    repo.commit({"other.txt": "by the agent\n"})
    repo.answer("pass")
    wait = repo.answer("pass")["awaiting"]
    assert "other.txt" in wait["reasons"][0]
    repo.decide("ok")
    assert repo.trailers()["Loop-Base"] == base
    repo.assert_audited()


def test_setting_aside_reverts_the_commits_of_others_and_keeps_them_in_history(repo):
    repo.init()
    repo.iterate()
    repo.begin()
    theirs = repo.commit({"other.txt": "by the agent\n"})
    repo.answer("pass")
    repo.answer("pass")
    repo.decide("no")
    assert repo.git("rev-parse", "HEAD^") == theirs
    assert repo.git("show", "HEAD:other.txt") == "other"
    repo.iterate()
    assert "Loop-Base" not in repo.trailers()
    repo.assert_audited()


def test_a_commit_that_is_undone_only_in_the_worktree_does_not_stay_on_the_branch(repo):
    repo.init()
    repo.begin()
    repo.commit({"other.txt": "unscored\n"})
    repo.write({"other.txt": "other\n"})
    repo.answer("pass")
    repo.answer("pass")
    assert repo.git("show", "HEAD:other.txt") == "other"


def test_a_secret_that_was_committed_and_removed_still_asks_and_is_never_pushed(repo):
    remote = repo.add_remote()
    repo.commit({".geneseed/loop.yaml": "push: true"})
    repo.init()
    repo.begin()
    repo.commit({".env": "KEY=1\n"})
    repo.commit({".env": None, "app.txt": "two\n"})
    repo.answer("pass")
    wait = repo.answer("pass")["awaiting"]
    assert wait["findings"][0]["rule"] == "secret"
    repo.decide("no")
    repo.iterate()
    assert remote.git("branch") == ""
    assert "no longer pushes" in repo.loop("log")


def test_a_secret_in_the_history_of_a_merged_side_branch_asks(repo):
    repo.init()
    repo.begin()
    repo.git("switch", "-c", "side")
    repo.commit({".env": "KEY=1\n"})
    repo.commit({".env": None, "app.txt": "two\n"})
    repo.git("switch", "-")
    repo.git("merge", "--no-ff", "--no-edit", "side")
    repo.answer("pass")
    assert repo.answer("pass")["awaiting"]["findings"][0]["rule"] == "secret"


def test_a_secret_in_the_message_of_a_commit_asks(repo):
    repo.init()
    repo.begin()
    repo.write({"app.txt": "two\n"})
    repo.git("commit", "-m", "Use ghp_" + "aB3dE6gH9" * 4, "app.txt")
    repo.answer("pass")
    assert "its message holds a GitHub token" in repo.answer("pass")["awaiting"]["reasons"][0]


@pytest.mark.parametrize("how", ["merge", "rebase"])
def test_bringing_main_in_between_units_moves_the_base(repo, how):
    loop = repo.init_worktree()
    loop.iterate()
    repo.commit({"long.txt": None})
    loop.git(how, "main")
    loop.iterate()
    assert loop.trailers()["Loop-Risk-Actual"] == "0.4"
    loop.assert_audited()
    summary = loop.answer("done")["summary"]
    assert "was not scored" in summary["review"][0]["intent"]


def test_an_amended_base_is_refused_with_the_way_back(repo):
    repo.init()
    repo.iterate()
    base = repo.head
    repo.write({"other.txt": "slipped in\n"})
    repo.git("commit", "-qa", "--amend", "--no-edit")
    step = repo.loop("next")["step"]
    refusal = repo.error("record", "--step", step, "--outcome", "done")
    assert f"git reset --soft {base[:12]}" in refusal
    repo.git("reset", "--soft", base)
    wait = repo.record("done")["awaiting"]
    assert wait["kind"] == "stray"


def test_a_switched_branch_is_named_and_the_loop_goes_on_afterwards(repo):
    repo.init()
    repo.iterate()
    for elsewhere in ("main", "--detach"):
        repo.git("switch", elsewhere)
        assert "git switch loop/task" in repo.error("next")
    repo.git("switch", "loop/task")
    assert repo.iterate()["iteration"] == 3


@pytest.mark.parametrize("operation", ["merge", "rebase"])
def test_a_merge_or_rebase_in_progress_is_refused(repo, operation):
    loop = repo.init_worktree()
    loop.iterate()
    repo.commit({"app.txt": "conflict\n"})
    loop.git(operation, "main", check=False)
    assert f"git {operation} --abort" in loop.error("record", "--outcome", "done")
    loop.git(operation, "--abort")
    assert loop.record("done")["done"]


def test_a_push_that_fails_keeps_the_commit_and_the_next_one_pushes_only_the_loops_branch(repo):
    repo.commit({".geneseed/loop.yaml": "push: true"})
    repo.init()
    events = repo.iterate()["events"]
    assert events[-1]["pushed"] is False
    remote = repo.add_remote()
    repo.git("config", "push.followTags", "true")
    repo.git("tag", "-a", "v1", "-m", "v1")
    events = repo.iterate()["events"]
    assert events[-1]["pushed"]
    refs = remote.git("for-each-ref", "--format=%(refname) %(objectname)")
    assert refs == f"refs/heads/loop/task {repo.head}"


def test_nothing_is_pushed_by_default(repo):
    remote = repo.add_remote()
    repo.init()
    repo.iterate()
    assert remote.git("for-each-ref") == ""


@pytest.mark.parametrize("during", ["apply", "review"])
def test_setting_aside_a_unit_that_merged_main_never_undoes_mains_work(repo, during):
    loop = repo.init_worktree()
    loop.iterate()
    loop.begin()
    repo.commit({"colleague.txt": "theirs\n"})
    loop.write({"app.txt": "two\n", "other.txt": "outside\n"})
    for node in ("apply", "review"):
        if node == during:
            loop.git("merge", "main")
        loop.answer("pass")
    loop.decide("no")
    loop.iterate()
    loop.answer("done")
    loop.loop("close")
    loop.assert_audited()
    repo.git("merge", "loop/task")
    assert repo.read("colleague.txt") == "theirs\n"


def test_closing_pushes_no_commit_that_was_never_scored(repo):
    remote = repo.add_remote()
    repo.commit({".geneseed/loop.yaml": "push: true"})
    repo.init()
    repo.begin()
    repo.commit({".env": "KEY=1\n"})
    repo.loop("stop")
    assert "never scored" in repo.loop("close")
    assert remote.git("branch") == ""


def test_another_branch_on_a_commit_does_not_exempt_it(repo):
    repo.init()
    repo.iterate()
    repo.commit({"other.txt": None})
    repo.git("branch", "backup")
    wait = repo.begin()["awaiting"]
    assert wait["kind"] == "stray"
    repo.decide("ok", "--advance")
    repo.answer("pass")
    repo.answer("pass")
    repo.decide("ok")
    assert repo.loop("audit", "--json")["commits"] == 2
