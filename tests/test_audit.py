"""`loop audit` and `loop score --range`."""

import pytest

from tests.support import Repo, plain_template


@pytest.fixture
def branch(repo):
    """A soft commit, an approved one and another soft one."""
    repo.init()
    repo.iterate({"long.txt": repo.read("long.txt") + "end\n"})
    repo.block()
    repo.decide("ok")
    repo.iterate({"new.txt": "new\n"})
    return repo


def problems(repo):
    """What a failing audit finds."""
    return repo.loop("audit", "--json", code=1)["problems"]


def complaints(repo):
    return "\n".join(problem["message"] for problem in problems(repo))


def reword(repo, old, new):
    message = repo.git("log", "-1", "--format=%B")
    assert old in message
    repo.git("commit", "-q", "--amend", "-m", message.replace(old, new))


def test_a_closed_honest_branch_passes_and_so_does_its_rebase(branch):
    branch.begin("mine.txt")
    branch.commit({"mine.txt": "by the agent\n"})
    branch.answer("pass")
    branch.answer("pass")
    branch.answer("done")
    branch.loop("close")
    assert "4 loop commits" in branch.loop("audit")
    branch.git("switch", "main")
    branch.commit({"long.txt": "start\n" + branch.read("long.txt")})
    branch.git("rebase", "main", "loop/task")
    assert branch.loop("audit", "main..HEAD", "--json")["ok"]


def test_a_changed_commit_is_named(branch):
    branch.write({"new.txt": "other words\n"})
    branch.git("commit", "-qa", "--amend", "--no-edit")
    [problem] = problems(branch)
    assert problem["commit"] == branch.head
    assert problem["message"] == "was changed outside the engine: its diff is not the one that was scored"


def test_trailers_that_understate_the_diff_are_named_with_the_file(branch):
    branch.git("rm", "-q", "long.txt")
    branch.git("commit", "-q", "--amend", "--no-edit")
    assert "understate the diff: 0.4, not 0.8" in complaints(branch)
    assert "::error file=long.txt,title=" in branch.loop("audit", "--format", "github", code=1)


def test_a_blocking_commit_needs_its_approval(branch):
    branch.git("reset", "-q", "--hard", "HEAD^")
    reword(branch, "Loop-Approved: Tester via script", "")
    assert "has no approval" in complaints(branch)


def test_a_loop_is_held_to_its_own_preset_where_that_is_stricter(repo):
    repo.init("--preset", "prudent", "--test", "true")
    repo.begin()
    repo.decide("ok")
    repo.write({"app.txt": "two\n"})
    repo.answer("pass")
    repo.answer("pass")
    repo.assert_audited()
    reword(repo, "Loop-Approved: Tester via script", "")
    assert "scores 0.4, which blocks under prudent, and has no approval" in complaints(repo)


def test_edited_trailers_are_a_change(branch):
    reword(branch, "Loop-Verified: test", "Loop-Verified: test,lint")
    assert "trailers are not the ones" in problems(branch)[0]["message"]


@pytest.mark.parametrize("borrows_trailers", [False, True])
def test_a_commit_from_outside_is_named(branch, borrows_trailers):
    message = "Mine"
    if borrows_trailers:
        message = branch.git("log", "-1", "--format=%B")
    added = branch.commit({"app.txt": "by hand\n"}, message)
    [problem] = problems(branch)
    assert problem["commit"] == added
    assert "added outside the engine" in problem["message"]


def test_a_dropped_iteration_is_missed(branch):
    branch.git("rebase", "-q", "-X", "theirs", "--onto", "HEAD~2", "HEAD~1")
    assert "iterations are missing before it: 2" in complaints(branch)


def test_a_merge_that_smuggles_a_change_is_named(branch):
    main = Repo(branch.path.parent / "main")
    branch.git("worktree", "add", main.path, "main")
    main.commit({"theirs.txt": "x\n"})
    branch.git("merge", "--no-commit", "main")
    branch.commit({"app.txt": "smuggled\n"})
    [problem] = problems(branch)
    assert problem["commit"] == branch.head


def test_a_branch_cannot_lower_its_own_bar(repo):
    repo.init("--preset", "aggressive", "--test", "true")
    repo.iterate({"long.txt": None})
    assert "blocks under balanced" in problems(repo)[0]["message"]
    assert "preset loosened from balanced to aggressive" in repo.loop("audit", code=1)
    assert repo.loop("audit", "--preset", "aggressive", "--json")["ok"]


def test_settings_come_from_the_base_and_loosened_weights_are_reported(repo):
    repo.commit({".geneseed/loop.yaml": "contracts: [app.txt]"})
    repo.git("switch", "-c", "loop/task")
    repo.commit({".geneseed/loop.yaml": ""})
    repo.init(graph=plain_template(weights={"api": 0.1}))
    repo.iterate()
    report = repo.loop("audit", code=1)
    assert "understate" in report
    assert "dropped app.txt" in report
    assert "weights or findings loosened" in report


def test_a_range_with_no_loop_passes_and_says_so(repo):
    repo.commit({"app.txt": "two\n"})
    assert "no loop commits" in repo.loop("audit", "HEAD~1..HEAD")
    assert "Name a range" in repo.error("audit")


def test_a_range_is_scored_with_no_loop_from_where_it_forked(repo):
    repo.git("switch", "-c", "topic")
    repo.commit({"other.txt": None})
    repo.git("switch", "main")
    repo.commit({"only-on-main.txt": "x\n"})
    reply = repo.loop("score", "--range", "main..topic")
    assert reply["score"] == 0.8
    assert reply["decision"] == "blocking"
    assert len(reply["reasons"]) == 1
    assert repo.loop("score", "--range", "main..topic", "--preset", "aggressive")["decision"] == "soft"
    assert "no commit" in repo.error("score", "--range", "--output=x..main")


@pytest.mark.parametrize(("lines", "ok", "code"), [("first\nsecond\n", True, 0), ("second\nfirst\n", False, 1)])
def test_a_rebase_may_rename_a_file_but_hides_no_change(repo, lines, ok, code):
    original = repo.read("long.txt")
    repo.init()
    repo.iterate({"long.txt": original + "first\nsecond\n"})
    repo.write({"long.txt": original + lines})
    repo.git("commit", "-qa", "--amend", "--no-edit")
    repo.git("switch", "main")
    repo.commit({"long.txt": None, "renamed.txt": original})
    repo.git("rebase", "main", "loop/task")
    assert repo.loop("audit", "--json", code=code)["ok"] == ok


@pytest.mark.parametrize("how", ["replace", "grafts"])
def test_a_graft_hides_no_commit(branch, how):
    last_iteration = branch.head
    smuggled = branch.commit({"app.txt": "by hand\n"})
    branch.commit({"app.txt": "and more\n"})
    if how == "replace":
        branch.git("replace", "--graft", "HEAD", last_iteration)
    else:
        branch.write({".git/info/grafts": f"{branch.head} {last_iteration}\n"})
    assert smuggled in [problem["commit"] for problem in problems(branch)]


@pytest.mark.parametrize("how", ["merge", "rebase"])
def test_a_tree_that_came_of_taking_in_main_is_called_untested(repo, how):
    loop = repo.init_worktree()
    loop.iterate()
    assert "untested" not in loop.loop("audit")
    repo.commit({"theirs.txt": "x\n"})
    loop.git(how, "main")
    assert "untested" in loop.loop("audit")


def test_a_shallow_clone_that_cuts_the_loop_short_does_not_pass(repo, tmp_path):
    loop = repo.init_worktree()
    loop.iterate()
    loop.commit({"mine.txt": "by hand\n"})
    loop.commit({"mine.txt": "and more\n"})
    repo.commit({"theirs.txt": "x\n"})
    loop.git("merge", "main")
    clone = Repo(tmp_path / "clone")
    repo.git("clone", "--depth=2", "--no-single-branch", f"file://{repo.path}", clone.path)
    assert "git fetch --unshallow" in clone.error("audit", "origin/main..origin/loop/task")
    clone.git("fetch", "--unshallow")
    assert "added outside the engine" in clone.error("audit", "origin/main..origin/loop/task")
