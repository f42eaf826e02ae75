"""`loop ship`, and the audit of what it writes."""

import os
import subprocess
import sys

import pytest

from geneseed_loop import Loop
from tests.shipping import REVIEW, another_round, clone_of, finish, ship
from tests.support import GREEN_UNLESS_BROKEN, NO_CHECKS, Repo, plain_template

SPAN = f"main..{REVIEW}"


def subjects(repo, span=SPAN):
    return repo.git("log", "--reverse", "--first-parent", "--format=%s", span).split("\n")


def tip(repo, name=REVIEW):
    return repo.git("rev-parse", name)


def on_branch(repo, name, files, message="Work"):
    """Commit on a branch, and come back."""
    repo.git("switch", "-q", name)
    commit = repo.commit(files, message)
    repo.git("switch", "-q", "-")
    return commit


def assert_proven(repo, commits, span=SPAN):
    assert repo.loop("audit", span, "--json")["shipped"] == commits


@pytest.fixture
def done(repo):
    """A red reproduction, its fix, and an approved change."""
    repo.init("--test", GREEN_UNLESS_BROKEN, graph="bugfix")
    repo.declare()
    repo.write({"app.txt": "broken\n"})
    repo.answer("pass")
    repo.iterate({"app.txt": "mended\n"}, intent="Mend it")
    repo.block()
    repo.decide("ok")
    finish(repo)
    return repo


@pytest.fixture
def shipped(done):
    ship(done)
    return done


def test_a_reproduction_is_folded_into_its_fix_and_no_commit_has_the_loop_file(done):
    main = tip(done, "main")
    assert f"{REVIEW} has 2 commits" in done.loop("ship")
    assert subjects(done) == ["Mend it", "Change it"]
    assert done.git("show", f"{REVIEW}^:app.txt") == "mended"
    assert done.git("log", "--format=%H", REVIEW, "--", "LOOP.md") == ""
    assert done.git("diff", "HEAD", REVIEW) == ""
    assert done.loop("status", "--json")["status"] == "closed"
    assert tip(done, "main") == main
    assert "2 shipped commits for 3 loop commits" in done.loop("audit", SPAN)


def test_a_squash_sums_up_risk_and_approvals(done):
    last = done.trailers()
    source = done.head
    ship(done, "--squash")
    assert subjects(done) == ["Task"]
    assert "* Mend it" in done.git("log", "-1", "--format=%b", REVIEW)
    assert done.trailers(REVIEW) == {
        "Loop-Source": source,
        "Loop-Branch": "loop/task",
        "Loop-Iterations": "0,1,2",
        "Loop-Risk-Declared": last["Loop-Risk-Declared"],
        "Loop-Risk-Actual": last["Loop-Risk-Actual"],
        "Loop-Threshold": last["Loop-Threshold"],
        "Loop-Decision": "blocking",
        "Loop-Approved": "Tester via script",
        "Loop-Reproduced": "test",
        "Loop-Verified": "test",
    }
    assert_proven(done, 1)


def test_an_iteration_that_passes_while_the_reproduction_is_red_is_folded_too(repo):
    repo.commit(
        {".gitignore": "__pycache__\n.pytest_cache\n", "test_old.py": "def test_old():\n    assert 1 + 1 == 2\n"}
    )
    repo.init("--test", f"{sys.executable} -m pytest -q --junitxml={{junit}}", graph="bugfix")
    repo.declare("test_new.py")
    repo.write({"test_new.py": "def test_new():\n    assert 'mended' in open('app.txt').read()\n"})
    repo.answer("pass")
    repo.iterate({"other.txt": "prepared\n"}, intent="Prepare")
    assert repo.trailers()["Loop-Verified"] == "test"
    repo.iterate({"app.txt": "mended\n"}, intent="Mend it")
    finish(repo)
    ship(repo)
    assert subjects(repo) == ["Task"]
    assert repo.trailers(REVIEW)["Loop-Iterations"] == "0,1,2"


def test_an_iteration_that_failed_in_a_clean_checkout_is_folded_too(repo):
    repo.commit({".gitignore": "cache\n"})
    repo.write({"cache": "only here\n"})
    repo.init("--test", "! grep cached app.txt || test -e cache")
    repo.iterate({"app.txt": "cached\n"}, intent="Lean on the cache")
    assert repo.answer("done")["node"] == "identify"
    repo.iterate({"app.txt": "alone\n"}, intent="Stand alone")
    finish(repo)
    ship(repo)
    assert subjects(repo) == ["Task"]


def test_what_no_check_ran_on_claims_none(repo):
    repo.init(*NO_CHECKS)
    repo.begin()
    repo.write({"app.txt": "untested\n"})
    for _ in ("apply", "test", "review"):
        repo.answer("pass")
    finish(repo)
    assert "has not seen the tests pass" in ship(repo)["warnings"][0]
    assert "Loop-Verified" not in repo.trailers(REVIEW)
    assert "has not seen the tests pass" in repo.loop("audit", SPAN)


@pytest.fixture
def merged(repo):
    """An iteration, a merge of the base, and another iteration. Then the base moves on."""
    repo.init()
    repo.iterate(intent="Before")
    taken_in = on_branch(repo, "main", {"base.txt": "new\n"})
    repo.git("merge", "-q", "main")
    repo.iterate(intent="After")
    finish(repo)
    repo.loop("close")
    on_branch(repo, "main", {"base.txt": "newer\n"})
    return taken_in


def test_a_merged_base_stays_a_second_parent(repo, merged):
    reply = ship(repo)
    assert subjects(repo) == ["Before", "After"]
    assert tip(repo, f"{REVIEW}^2") == merged
    assert "1 commit that the loop lacks" in reply["warnings"][0]
    assert_proven(repo, 2)


def test_a_squash_stands_on_the_newest_base_that_was_merged(repo, merged):
    ship(repo, "--squash")
    assert tip(repo, f"{REVIEW}^@") == merged
    assert_proven(repo, 1)


@pytest.mark.parametrize("parent", ["main", "main~2"])
def test_the_same_files_on_another_commit_of_the_base_fail(repo, merged, parent):
    ship(repo, "--squash")
    message = repo.git("log", "-1", "--format=%B", REVIEW)
    moved = repo.git("commit-tree", f"{REVIEW}^{{tree}}", "-p", parent, "-m", message)
    assert "not on the commits that its source was built on" in repo.loop("audit", f"main..{moved}", code=1)


@pytest.mark.parametrize("flags", [(), ("--squash",)])
def test_signed_commits_are_kept_and_a_round_adds_to_them(done, home, flags):
    subprocess.run(["ssh-keygen", "-q", "-t", "ecdsa", "-N", "", "-f", home / "key"], check=True)
    for setting in (("commit.gpgSign", "true"), ("gpg.format", "ssh"), ("user.signingKey", home / "key")):
        done.git("config", *setting)
    ship(done, *flags)
    first = tip(done)
    assert "BEGIN SSH SIGNATURE" in done.git("cat-file", "commit", first)
    assert ship(done, *flags)["commits"][-1]["commit"] == first
    another_round(done, {"app.txt": "reviewed\n"})
    reply = ship(done)
    assert not reply["rewritten"]
    assert tip(done, f"{REVIEW}^") == first
    assert_proven(done, len(reply["commits"]))


def test_a_key_that_cannot_sign_leaves_the_loop_open(done):
    done.git("config", "commit.gpgSign", "true")
    done.git("config", "gpg.program", "false")
    assert "Nothing was shipped" in done.error("ship")
    assert done.loop("status", "--json")["status"] == "done"


def test_a_round_after_the_merge_ships_only_what_is_new(shipped):
    shipped.git("branch", "-f", "main", REVIEW)
    shipped.git("branch", "-D", REVIEW)
    assert "nothing to ship" in shipped.error("ship")
    another_round(shipped, {"app.txt": "later\n"}, intent="Go on")
    ship(shipped)
    assert subjects(shipped) == ["Go on"]
    assert "Loop-Approved" not in shipped.trailers(REVIEW)
    assert_proven(shipped, 1)


def test_a_loop_that_joins_two_others_answers_for_both(repo):
    first = repo.init_worktree("First")
    first.iterate({"long.txt": repo.read("long.txt") + "end\n"})
    second = repo.init_worktree("Second")
    second.block()
    second.decide("ok")
    graph = str(repo.path.parent / "custom.json")
    after = ["loop/first", "loop/second"]
    about = {"title": "Task", "requirement": "Join them", "checks": {"test": "true"}}
    both = Repo(Loop.init(repo.path, graph=graph, worktree=True, after=after, **about)["worktree"])
    both.iterate()
    finish(both)
    ship(both)
    assert repo.git("log", "--format=%H", REVIEW, "--", "LOOP.md") == ""
    assert repo.trailers(REVIEW)["Loop-Approved"] == "Tester via script"
    assert_proven(repo, 2)


def test_the_projects_subject_and_a_hooks_trailer_are_kept(repo):
    repo.commit({".geneseed/loop.yaml": 'subject: "fix({slug}): {intent}"'})
    repo.hook("commit-msg", 'git interpret-trailers --in-place --trailer "Signed-off-by: Tester" "$1"')
    repo.init()
    repo.iterate(intent="Loop-Approved: no one")
    finish(repo)
    ship(repo)
    assert subjects(repo) == ["fix(task): Loop-Approved: no one"]
    ship(repo, "--squash", "--branch", "squashed")
    assert subjects(repo, "main..squashed") == ["fix(task): Task"]
    assert repo.git("log", "-1", "--format=%(trailers:key=Signed-off-by)", "squashed") == "Signed-off-by: Tester"
    assert "Loop-Approved" not in repo.trailers("squashed")
    assert_proven(repo, 1, "main..squashed")


def test_a_loop_that_is_not_done_is_refused_even_once_it_is_closed(repo):
    repo.init()
    repo.iterate()
    assert "Only a loop that is done" in repo.error("ship")
    repo.loop("stop")
    assert "stopped by hand. See `loop status`." in repo.error("ship")
    repo.loop("close")
    assert "closed before it was done" in repo.error("ship")


def test_a_loop_without_commits_has_nothing_to_ship(repo):
    repo.init()
    finish(repo)
    assert "nothing to ship" in repo.error("ship")


def test_a_loop_that_fails_its_audit_is_refused_and_stays_open(done):
    done.commit({"app.txt": "by hand\n"})
    assert "fails its audit" in done.error("ship")
    assert done.loop("status", "--json")["status"] == "done"
    assert done.git("branch", "--list", REVIEW) == ""


@pytest.mark.parametrize("how", ["merge", "rebase"])
def test_a_tip_that_no_check_ran_on_is_refused_until_it_is_synced(done, how):
    done.loop("close")
    on_branch(done, "main", {"base.txt": "new\n"})
    done.git(how, "main")
    assert "Run `loop sync`" in done.error("ship")
    if how == "rebase":
        done.git("reset", "-q", "--hard", "loop/task@{1}")
    done.loop("sync")
    reply = ship(done)
    assert reply["warnings"] == []
    assert_proven(done, len(reply["commits"]))


def test_no_other_branch_is_moved_and_no_unfit_name_is_taken(repo):
    repo.git("switch", "-qc", "develop")
    repo.init()
    repo.iterate()
    finish(repo)
    repo.git("symbolic-ref", "refs/heads/alias", "refs/heads/develop")
    repo.git("branch", "staging", "develop")
    before = repo.git("for-each-ref", "refs/heads")
    taken = ("develop", "Develop", "main", "alias", "staging", "loop/task", "loop")
    for name in (*taken, "refs/heads/x", "@{-1}", "HEAD", "a b", "-f", ""):
        assert "with --branch" in repo.error("ship", f"--branch={name}"), name
    assert repo.git("for-each-ref", "refs/heads") == before


def test_a_branch_that_is_checked_out_does_not_move(shipped, tmp_path):
    shipped.git("worktree", "add", tmp_path / "looking", REVIEW)
    assert f"checked out in {tmp_path}/looking" in shipped.error("ship", "--squash")


def test_a_pull_request_needs_a_remote_and_gh(done):
    assert "git remote add origin" in done.error("ship", "--pr")
    done.add_remote()
    assert "gh auth login" in done.error("ship", "--pr")


def test_someone_elses_commit_stays_until_the_loop_has_taken_it_in(shipped):
    os.environ["GIT_AUTHOR_NAME"] = "Reviewer"
    theirs = on_branch(shipped, REVIEW, {"other.txt": "better\n"}, "Word it better")
    del os.environ["GIT_AUTHOR_NAME"]
    assert f"git cherry-pick -x {theirs[:12]}" in shipped.error("ship")
    assert tip(shipped) == theirs
    shipped.git("cherry-pick", "-x", theirs)
    shipped.loop("resume", "--note", "Take it in")
    finish(shipped)
    assert ship(shipped)["rewritten"]
    assert shipped.git("show", f"{REVIEW}:other.txt") == "better"
    assert "Co-authored-by: Reviewer <" in shipped.git("log", "-1", REVIEW)
    assert_proven(shipped, 3)


def test_someone_elses_merge_of_the_base_stays_until_the_loop_is_synced(shipped):
    on_branch(shipped, "main", {"base.txt": "new\n"})
    shipped.git("switch", "-q", REVIEW)
    shipped.git("merge", "-q", "main")
    assert "was added to the shipped branch" in shipped.loop("audit", SPAN, code=1)
    shipped.git("switch", "-q", "loop/task")
    assert "`loop sync` for a merge" in shipped.error("ship")
    shipped.loop("sync")
    assert ship(shipped)["rewritten"]
    assert_proven(shipped, 3)


def test_after_a_rewind_what_still_stands_is_kept(shipped):
    first = tip(shipped, f"{REVIEW}^")
    shipped.loop("resume", "--note", "Not that way")
    shipped.loop("rewind", "1")
    shipped.iterate({"app.txt": "another way\n"})
    finish(shipped)
    assert ship(shipped)["rewritten"]
    assert tip(shipped, f"{REVIEW}^") == first
    assert_proven(shipped, 2)


def test_eight_loops_on_one_file_reach_main_with_no_red_commit(repo):
    remote = repo.add_remote()
    repo.git("push", "-q", "-u", "origin", "main")
    test = "! grep -e broken -e '^<<<<<<<' app.txt"
    loops = []
    for number in range(8):
        loop = Repo(repo.init("--worktree", "--test", test, graph="bugfix", title=f"Bug {number}")["worktree"])
        loop.declare()
        loop.write({"app.txt": "one\nbroken\n"})
        loop.answer("pass")
        loop.iterate({"app.txt": f"one\nfix {number}\n"})
        finish(loop)
        loops.append(loop)
    for number, loop in enumerate(loops):
        if loop.loop("sync", "--json")["status"] != "done":
            loop.iterate({"app.txt": repo.read("app.txt") + f"fix {number}\n"}, intent="Keep both")
            finish(loop)
        branch = Loop(loop.path).ship(squash=number in (3, 6))["branch"]
        assert repo.loop("audit", f"origin/main..{branch}", "--json")["shipped"]
        repo.git("merge", "-q", "--ff-only", branch)
        repo.git("push", "-q")
    assert remote.git("show", "main:app.txt").count("fix") == 8
    commits = remote.git("rev-list", "main").split()
    assert remote.git("grep", "-e", "broken", "-e", "^<<<<<<<", *commits, check=False) == ""
    assert remote.git("log", "--full-history", "main", "--", "LOOP.md") == ""


def test_a_shipped_commit_that_someone_amended_is_theirs(shipped):
    amend(shipped, files={"app.txt": "theirs\n"})
    shipped.git("switch", "-q", "loop/task")
    assert "did not ship" in shipped.error("ship")


def test_another_loops_review_branch_is_not_overwritten(shipped):
    shipped.git("switch", "-q", "main")
    shipped.init(title="Other")
    shipped.iterate()
    finish(shipped)
    assert "did not ship" in shipped.error("ship", "--branch", REVIEW)


def amend(repo, files=None, old="", new=""):
    repo.git("switch", "-q", REVIEW)
    repo.write(files or {})
    message = repo.git("log", "-1", "--format=%B")
    assert old in message
    repo.git("add", "-A")
    repo.git("commit", "-q", "--amend", "-m", message.replace(old, new, 1))


def test_each_change_to_a_shipped_commit_fails_its_audit(shipped):
    honest = tip(shipped)
    source = shipped.trailers(REVIEW)["Loop-Source"]
    changes = [
        ("its files are not those of its source, in app.txt", {"files": {"app.txt": "other\n"}}),
        ("in LOOP.md", {"files": {"LOOP.md": "back\n"}}),
        ("its trailers", {"old": "Loop-Decision: blocking", "new": "Loop-Decision: soft"}),
        ("its trailers", {"old": "Loop-Approved: Tester via script\n", "new": ""}),
        ("its trailers", {"old": "Loop-Approved", "new": "Loop-Approved: Another\nLoop-Approved"}),
        ("its trailers", {"old": "Loop-Approved", "new": "loop-verified : lint\nLoop-Approved"}),
        ("has no Loop-Source", {"old": "Loop-Source", "new": "Source"}),
        ("is no iteration", {"old": source, "new": tip(shipped, "main")}),
        ("its files", {"old": source, "new": tip(shipped, f"{source}^")}),
        ("cannot be proven", {"old": source, "new": "--all"}),
        ("the engine did not make it", {"old": "Loop-Source", "new": "Loop-Iteration: 2\nLoop-Source"}),
    ]
    for complaint, change in changes:
        amend(shipped, **change)
        assert complaint in shipped.loop("audit", SPAN, code=1), change
        shipped.git("reset", "-q", "--hard", honest)


def test_other_words_in_the_message_pass(shipped):
    amend(shipped, old="Change it", new="Say it better")
    assert "2 shipped commits" in shipped.loop("audit")


def test_a_commit_that_is_added_fails_even_if_it_is_empty(shipped):
    shipped.git("switch", "-q", REVIEW)
    shipped.git("commit", "-q", "--allow-empty", "-m", "More")
    [problem] = shipped.loop("audit", SPAN, "--json", code=1)["problems"]
    assert problem["commit"] == shipped.head


def test_a_commit_that_is_dropped_fails(shipped):
    message = shipped.git("log", "-1", "--format=%B", REVIEW)
    alone = shipped.git("commit-tree", f"{REVIEW}^{{tree}}", "-p", "main", "-m", message)
    assert "its trailers" in shipped.loop("audit", f"main..{alone}", code=1)


def test_the_loop_behind_it_is_audited_by_the_bases_settings(repo):
    repo.init("--preset", "aggressive", "--test", "true", graph=plain_template())
    repo.iterate({"long.txt": None}, actions="delete")
    finish(repo)
    assert "has no approval" in repo.error("ship")
    ship(repo, "--preset", "aggressive")
    assert "has no approval" in repo.loop("audit", SPAN, code=1)


def test_a_clone_proves_it_only_with_the_loops_own_branch(shipped):
    remote = shipped.add_remote()
    shipped.git("push", "-q", "origin", "main", REVIEW)
    clone = clone_of(remote)
    span = f"origin/main..origin/{REVIEW}"
    assert "`git fetch origin loop/task`" in clone.loop("audit", span, code=1)
    shipped.git("push", "-q", "origin", "loop/task")
    clone.git("fetch", "origin", "loop/task")
    assert_proven(clone, 2, span)
