"""`loop clean` removes a worktree only where no work goes with it, and a LOOP.md on main blocks no loop."""

import os

import pytest

from geneseed_loop import disk
from tests.night import Night, blocking, iteration
from tests.support import FILES, Repo

IGNORED = ".env\nbuild/\nprivate/\nnode_modules/\n"
BUILDS = "mkdir -p build node_modules && echo built > build/out && echo x > node_modules/x && echo x > result.txt"
ALLOW_FILES = ("-c", "protocol.file.allow=always")


@pytest.fixture
def repo(tmp_path):
    return Repo.create(tmp_path / "repo", {**FILES, ".gitignore": IGNORED, ".worktreeinclude": ".env\n"})


def done(repo, title="Task"):
    worktree = repo.init_worktree(title)
    worktree.iterate()
    worktree.answer("done", "--note", "One was held back")
    return worktree


def closed(repo):
    worktree = done(repo)
    worktree.loop("close")
    return worktree


def refusal(repo, worktree):
    said = repo.loop("clean", "task", code=1)
    assert worktree.path.exists()
    assert "--force" not in said
    return said


def assert_cleaned(repo, worktree):
    assert f"Removed {worktree.path}" in repo.loop("clean", "task")
    assert not worktree.path.exists()


def test_only_a_loop_that_has_ended_goes_and_its_branch_and_report_stay(repo):
    gone = closed(repo)
    tip = gone.head
    open_ones = [repo.init_worktree("Running"), done(repo, "Unmerged")]
    assert f"Would remove {gone.path}." in repo.loop("clean", "--dry-run")
    assert gone.path.exists()
    cleaned = repo.loop("clean", "--json")["worktrees"]
    assert [entry["worktree"] for entry in cleaned if entry["removed"]] == [str(gone.path)]
    assert not gone.path.exists()
    assert all(worktree.path.exists() for worktree in open_ones)
    assert repo.git("rev-parse", "loop/task") == tip
    assert "One was held back" in repo.loop("log", "task")


@pytest.mark.parametrize("how", ["--no-ff", "--squash"])
def test_a_merged_loop_goes_unclosed(repo, how):
    worktree = done(repo)
    repo.git("merge", how, "--no-commit", "loop/task")
    repo.git("commit", "-m", "Take it")
    assert_cleaned(repo, worktree)
    assert repo.git("for-each-ref", "refs/loop-keep") == ""


def test_a_running_loop_stays_though_its_commits_are_merged(repo):
    worktree = repo.init_worktree()
    worktree.iterate()
    repo.git("merge", "loop/task")
    assert "has not ended" in refusal(repo, worktree)


def test_copies_and_what_checks_made_go_with_it(repo):
    repo.write({".env": "KEY=1\n"})
    worktree = Repo(repo.init("--worktree", "--test", BUILDS)["worktree"])
    worktree.iterate()
    worktree.answer("done")
    worktree.loop("close")
    assert all((worktree.path / name).exists() for name in (".env", "build/out", "result.txt"))
    assert_cleaned(repo, worktree)


@pytest.mark.parametrize("name", ["app.txt", "new/idea.txt", ".env", "private/notes.txt", "build/by-hand.txt"])
def test_a_file_that_was_written_after_the_loop_keeps_it(repo, name):
    repo.write({".env": "KEY=1\n"})
    worktree = closed(repo)
    worktree.write({name: "mine\n"})
    assert name in refusal(repo, worktree)


@pytest.mark.parametrize("name", ["private/notes.txt", "build/by-hand.txt"])
@pytest.mark.parametrize("is_last_step", [False, True])
def test_an_ignored_file_that_was_written_during_the_loop_keeps_it(repo, name, is_last_step):
    worktree = repo.init_worktree()
    worktree.iterate()
    worktree.write({name: "mine\n"})
    if not is_last_step:
        worktree.iterate()
    worktree.answer("done")
    worktree.loop("close")
    assert name in refusal(repo, worktree)
    worktree.write({name: None})
    assert_cleaned(repo, worktree)


def test_an_ignored_file_from_before_the_first_check_keeps_it(repo):
    worktree = Repo(repo.init("--worktree", "--test", "no-such-program")["worktree"])
    worktree.write({"build/by-hand.txt": "mine\n"})
    worktree.loop("resume", "--test", "true")
    worktree.decide("ok")
    worktree.iterate()
    worktree.answer("done")
    worktree.loop("close")
    assert "build/by-hand.txt" in refusal(repo, worktree)


@pytest.mark.parametrize("flag", ["--assume-unchanged", "--skip-worktree"])
def test_an_edit_that_git_status_hides_keeps_it(repo, flag):
    worktree = closed(repo)
    worktree.git("update-index", flag, "other.txt")
    worktree.write({"other.txt": "mine\n"})
    assert "other.txt" in refusal(repo, worktree)


def test_prose_that_the_engine_has_not_seen_keeps_it(repo):
    worktree = done(repo)
    repo.git("merge", "loop/task")
    worktree.write({"LOOP.md": "My thoughts\n" + worktree.read("LOOP.md")})
    assert "LOOP.md" in refusal(repo, worktree)


@pytest.mark.parametrize("folder", ["private/other", "node_modules/forked"])
def test_a_repository_in_an_ignored_folder_keeps_it(repo, folder):
    worktree = closed(repo)
    Repo.create(worktree.path / folder)
    assert folder in refusal(repo, worktree)


@pytest.mark.parametrize("lock", ["lock", "runner", "agent"])
def test_it_stays_while_someone_is_at_work(repo, lock):
    worktree = closed(repo)
    with disk.lock(f"{worktree.git('rev-parse', '--absolute-git-dir')}/loop/task/{lock}"):
        assert "at work" in refusal(repo, worktree)


def test_it_stays_while_it_is_locked_or_you_are_in_it(repo):
    worktree = closed(repo)
    assert "You are in it" in refusal(worktree, worktree)
    repo.git("worktree", "lock", worktree.path)
    assert "git worktree unlock" in refusal(repo, worktree)


def test_work_that_went_ahead_keeps_it_until_a_close_has_saved_that(tmp_path):
    night = Night(tmp_path / "night", iteration("a"), blocking("b"), iteration("c"))
    repo = night.repo
    repo.loop("stop")
    repo.loop("close")
    repo.git("switch", "main")
    repo.git("branch", "-d", "loop/task")
    worktree = repo.init_worktree()
    worktree.loop("run", *night.flags, code=3)
    worktree.loop("stop")
    repo.git("merge", "loop/task")
    assert "gone ahead" in refusal(repo, worktree)
    worktree.loop("close")
    assert "uncommitted files" in refusal(repo, worktree)
    worktree.git("stash", "-u")
    assert_cleaned(repo, worktree)
    ref = repo.loop("log", "task", "--json")["setAside"][0]["ref"]
    assert "c.txt" in repo.git("ls-tree", "--name-only", ref)


def test_the_first_checkout_is_never_removed(repo):
    repo.init()
    repo.answer("done")
    repo.loop("close")
    assert repo.loop("clean", "--json") == {"worktrees": []}
    assert "has no worktree of its own" in repo.error("clean", "task")


@pytest.fixture
def with_submodule(repo, tmp_path):
    library = Repo.create(tmp_path / "library")
    repo.git(*ALLOW_FILES, "submodule", "add", library.path, "sub")
    repo.git("commit", "-m", "Add the library")
    return repo


def test_an_untouched_submodule_goes_with_it(with_submodule):
    repo = with_submodule
    Repo(repo.path / "sub").commit({"unpushed.txt": "in the first checkout\n"})
    repo.git("commit", "-am", "Move the library on")
    worktree = closed(repo)
    assert (worktree.path / "sub/unpushed.txt").exists()
    assert_cleaned(repo, worktree)


@pytest.mark.parametrize("name", ["sub/app.txt", "sub/new.txt"])
def test_a_file_in_a_submodule_keeps_it(with_submodule, name):
    worktree = closed(with_submodule)
    worktree.write({name: "mine\n"})
    assert name in refusal(with_submodule, worktree)


@pytest.mark.parametrize("is_checked_out", [True, False])
def test_a_commit_that_only_its_submodule_has_keeps_it_until_it_is_pushed(with_submodule, is_checked_out):
    repo = with_submodule
    worktree = closed(repo)
    submodule = Repo(worktree.path / "sub")
    submodule.commit({"work.txt": "work\n"})
    worktree.git("commit", "-am", "Use the work")
    if not is_checked_out:
        worktree.git("submodule", "deinit", "sub")
    assert "commits that are nowhere else: sub" in refusal(repo, worktree)
    worktree.git(*ALLOW_FILES, "submodule", "update", "--init")
    submodule.git("push", "origin", "HEAD:refs/heads/work")
    assert_cleaned(repo, worktree)


def test_close_advises_a_merge_and_a_clean(repo):
    assert "git merge loop/task && loop clean loop/task" in done(repo).loop("close")


# A LOOP.md on main


@pytest.fixture(params=["as git does", "as a forge does"])
def squashed(repo, request):
    worktree = repo.init_worktree()
    worktree.iterate()
    worktree.iterate()
    messages = repo.git("log", "--format=* %B", "main..loop/task")
    repo.git("merge", "--squash", "loop/task")
    if request.param == "as git does":
        repo.git("commit", "--no-edit")
    else:
        repo.git("commit", "-m", f"Task\n\n{messages}")
    return repo


@pytest.mark.parametrize("in_worktree", [True, False])
def test_a_loop_starts_over_a_squashed_loop_file_and_its_merge_removes_that(squashed, in_worktree):
    repo = squashed
    main = repo.head
    if in_worktree:
        place = repo.init_worktree("Next")
    else:
        repo.init(title="Next")
        place = repo
    place.iterate(intent="Go on")
    place.answer("done")
    place.loop("close")
    assert repo.git("rev-parse", "main") == main
    place.assert_audited()
    assert place.loop("audit", "--json")["commits"] == 1
    assert place.loop("audit", "main..loop/next", "--json")["ok"]
    log = place.loop("log", "--json")
    assert [entry["intent"] for entry in log["iterations"]] == ["Go on"]
    assert log["earlier"] == []
    repo.git("switch", "main")
    repo.git("merge", "loop/next")
    assert not os.path.exists(repo.path / "LOOP.md")


def test_an_edited_loop_file_on_main_is_left_alone(squashed):
    squashed.write({"LOOP.md": "My thoughts\n"})
    assert "LOOP.md" in squashed.error("init", "--title", "Next", "--requirement", "More", "--graph", "refactor")
    assert squashed.read("LOOP.md") == "My thoughts\n"
