"""Hooks, signing, other people's commits, and the ways in which repositories differ."""

import os
import subprocess
import sys

import pytest

from tests.support import GREEN_UNLESS_BROKEN, Repo, card


def audited(repo):
    reply = repo.loop("audit", "--json")
    return reply["ok"] and reply["commits"] > 0


def test_a_refusing_hook_goes_back_to_the_agent_once_then_waits_and_can_be_skipped(repo):
    repo.hook("pre-commit", "echo 'too long a line'; exit 1")
    repo.init()
    step = repo.iterate()
    assert step["node"] == "apply" and "too long a line" in step["notes"][-1]
    repo.answer("pass")
    assert repo.answer("pass")["awaiting"]["kind"] == "error" and "too long" not in repo.read("LOOP.md")
    assert repo.decide("ok")["awaiting"]["kind"] == "error"
    assert repo.decide("ok", "--no-verify")["committed"] == repo.head
    assert "without the repository's hooks" in repo.loop("log")
    repo.answer("done")
    assert "--no-verify" in repo.error("close") and repo.state["status"] == "done"
    repo.loop("close", "--no-verify")


def test_a_red_test_that_a_hook_refuses_waits_at_once(repo):
    repo.hook("pre-commit", GREEN_UNLESS_BROKEN)
    repo.init("--test", GREEN_UNLESS_BROKEN, graph="bugfix")
    repo.loop("score", "--declared", "--card", card())
    repo.write({"app.txt": "broken\n"})
    assert repo.answer("pass")["awaiting"]["kind"] == "error"


@pytest.mark.parametrize("ending", ["git add app.txt", "exit 1", "exit 0"])
def test_a_hook_that_reformats_is_scored_checked_and_committed(repo, ending):
    repo.hook("pre-commit", f"grep -q tidy app.txt && exit 0; echo tidy > app.txt; {ending}")
    repo.init()
    assert repo.iterate()["iteration"] == 2
    assert (repo.git("show", "HEAD:app.txt"), repo.git("rev-list", "--count", "HEAD")) == ("tidy", "2")
    assert repo.trailers()["Loop-Verified"] == "test" and repo.git("status", "--porcelain") == "" and audited(repo)


def test_what_a_hook_adds_outside_the_write_set_blocks(repo):
    repo.hook("pre-commit", "echo stamp > other.txt; git add other.txt")
    repo.init()
    base = repo.head
    assert "other.txt" in repo.iterate()["awaiting"]["reasons"][0] and repo.head == base


def test_a_hook_that_never_settles_waits(repo):
    repo.hook("pre-commit", "echo more >> app.txt; git add app.txt")
    repo.init()
    base = repo.head
    assert repo.iterate()["awaiting"]["kind"] == "error" and repo.head == base


def test_a_formatter_of_loop_md_does_not_hold_the_loop_up(repo):
    repo.hook(
        "pre-commit",
        "grep -q '^|---' LOOP.md || exit 0; sed 's/^|---.*/| --- | --- |/' LOOP.md > x; mv x LOOP.md; exit 1",
    )
    repo.init()
    repo.iterate()
    assert repo.iterate()["iteration"] == 3 and "Your notes" not in repo.read("LOOP.md")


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
    assert repo.git("show", "HEAD:app.txt") == "trailing" and repo.read("app.txt") == "trailing\n" and audited(repo)


def test_a_refused_message_waits_and_the_subject_setting_avoids_it(repo):
    repo.hook("commit-msg", 'grep -Eq "^(fix|Work)" "$1"')
    repo.init()
    assert "message" in repo.iterate()["awaiting"]["reason"]
    other = Repo.create(repo.path.parent / "other")
    other.commit({".geneseed/loop.yaml": 'subject: "fix({slug}): {intent} [{n}]"'})
    other.init()
    other.iterate()
    assert other.git("log", "-1", "--format=%s") == "fix(task): Change it [1]"


def test_signing_that_fails_waits_and_ok_tries_again(repo):
    repo.git("config", "commit.gpgsign", "true")
    repo.git("config", "gpg.program", "false")
    repo.init()
    assert "sign" in repo.iterate()["awaiting"]["output"]
    repo.git("config", "commit.gpgsign", "false")
    assert repo.decide("ok")["committed"] == repo.head


def test_commits_by_others_during_a_unit_are_scored_with_it(repo):
    repo.init()
    base = repo.begin()["base"]
    repo.commit({"other.txt": "by the agent\n"})
    repo.answer("pass")
    assert "other.txt" in repo.answer("pass")["awaiting"]["reasons"][0]
    repo.decide("ok")
    assert repo.trailers()["Loop-Base"] == base and audited(repo)


def test_setting_aside_reverts_the_commits_of_others_and_keeps_them_in_history(repo):
    repo.init()
    repo.iterate()
    repo.begin()
    theirs = repo.commit({"other.txt": "by the agent\n"})
    repo.answer("pass"), repo.answer("pass"), repo.decide("no")
    assert (repo.git("rev-parse", "HEAD^"), repo.git("show", "HEAD:other.txt")) == (theirs, "other")
    repo.iterate()
    assert "Loop-Base" not in repo.trailers() and audited(repo)


def test_a_commit_that_is_undone_only_in_the_worktree_does_not_stay_on_the_branch(repo):
    repo.init()
    repo.begin()
    repo.commit({"other.txt": "unscored\n"})
    repo.write({"other.txt": "other\n"})
    repo.answer("pass"), repo.answer("pass")
    assert repo.git("show", "HEAD:other.txt") == "other"


def test_a_secret_that_was_committed_and_removed_still_asks_and_is_never_pushed(repo):
    remote = repo.add_remote()
    repo.commit({".geneseed/loop.yaml": "push: true"})
    repo.init()
    repo.begin()
    repo.commit({".env": "KEY=1\n"})
    repo.commit({".env": None, "app.txt": "two\n"})
    repo.answer("pass")
    assert repo.answer("pass")["awaiting"]["findings"][0]["rule"] == "secret"
    repo.decide("no")
    repo.iterate()
    assert remote.git("branch") == "" and "no longer pushes" in repo.loop("log")


@pytest.mark.parametrize("how", ["merge", "rebase"])
def test_bringing_main_in_between_units_moves_the_base(repo, how):
    loop = Repo(repo.init("--worktree", "--test", "true")["worktree"])
    loop.iterate()
    repo.commit({"long.txt": None})
    loop.git(how, "main")
    loop.iterate()
    assert loop.trailers()["Loop-Risk-Actual"] == "0.4" and audited(loop)
    assert "was not scored" in loop.answer("done")["summary"]["review"][0]["intent"]


def test_an_amended_base_is_refused_with_the_way_back(repo):
    repo.init()
    repo.iterate()
    base = repo.head
    repo.write({"other.txt": "slipped in\n"})
    repo.git("commit", "-qa", "--amend", "--no-edit")
    assert f"git reset --soft {base[:12]}" in repo.error(
        "record", "--step", repo.loop("next")["step"], "--outcome", "done"
    )
    repo.git("reset", "--soft", base)
    assert repo.record("done")["awaiting"]["kind"] == "stray"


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
    loop = Repo(repo.init("--worktree", "--test", "true")["worktree"])
    loop.iterate()
    repo.commit({"app.txt": "conflict\n"})
    loop.git(operation, "main", check=False)
    assert f"git {operation} --abort" in loop.error("record", "--outcome", "done")
    loop.git(operation, "--abort")
    assert loop.record("done")["done"]


def test_submodules(repo, tmp_path):
    library = Repo.create(tmp_path / "library")
    repo.git("-c", "protocol.file.allow=always", "submodule", "add", library.path, "lib")
    repo.git("commit", "-m", "Add lib")
    repo.init()
    assert repo.iterate()["iteration"] == 2
    inner, step = Repo(repo.path / "lib"), repo.begin("lib")["step"]
    pinned = inner.head
    inner.write({"app.txt": "edited\n"})
    assert "submodule lib" in repo.error("record", "--step", step, "--outcome", "pass")
    moved = inner.commit({"app.txt": "edited\n"})
    repo.answer("pass")
    assert repo.answer("pass")["awaiting"]["findings"][0]["rule"] == "special-file"
    assert inner.git("rev-parse", repo.decide("no")["setAside"]) == moved and inner.head == pinned


def test_an_embedded_repository_blocks_and_is_never_destroyed(repo):
    repo.init()
    repo.begin("inner")
    Repo.create(repo.path / "inner")
    repo.answer("pass")
    assert repo.answer("pass")["awaiting"]["findings"][0]["rule"] == "special-file"
    repo.decide("no")
    assert repo.iterate()["iteration"] == 2 and repo.read("inner/app.txt") == "one\n"


@pytest.mark.parametrize("index", ["--sparse-index", "--no-sparse-index"])
def test_a_sparse_checkout_keeps_what_is_not_checked_out(repo, index):
    repo.commit({"in/a.txt": "a\n", "out/b.txt": "b\n"})
    repo.git("sparse-checkout", "set", index, "in")
    repo.init()
    repo.block(), repo.decide("no")
    repo.iterate({"in/a.txt": "changed\n"})
    assert repo.committed_files() == {"LOOP.md", "in/a.txt"}
    repo.answer("done"), repo.loop("close")
    assert repo.git("show", "HEAD:out/b.txt") == "b" and not (repo.path / "out").exists()
    assert repo.git("status", "--porcelain") == ""


def test_autocrlf_counts_only_the_lines_that_changed(repo):
    repo.git("config", "core.autocrlf", "true")
    repo.init()
    assert repo.iterate({"long.txt": repo.read("long.txt").replace("\n", "\r\n") + "new\r\n"})["iteration"] == 2
    (repo.path / "LOOP.md").unlink()
    repo.git("checkout", "LOOP.md")
    assert b"\r\n" in (repo.path / "LOOP.md").read_bytes() and repo.iterate()["iteration"] == 3


def test_odd_file_names(repo):
    names = [
        "a b.txt",
        "-rf",
        "new\nline",
        'quo"te',
        "tab\there",
        "é世.txt",
        ":(top)x",
        "[a].txt",
        "back\\slash",
    ]
    names += [os.fsdecode(b"caf\xe9")] if sys.platform == "linux" else []
    repo.init()
    files = {f"odd/{name}": f"{n}\n" for n, name in enumerate(names)} | dict.fromkeys(names[:2], "top\n")
    assert repo.iterate(files, "odd", *names[:2])["iteration"] == 2 and len(repo.committed_files()) == len(files) + 1
    repo.iterate(dict.fromkeys(files, "changed\n"), "app.txt")
    assert repo.loop("status") and repo.decide("no")["dropped"] and repo.read("odd/-rf") == "1\n"


def test_a_file_that_becomes_a_folder_and_back(repo):
    repo.init()
    for files in ({"app.txt": None, "app.txt/inner": "x\n"}, {"app.txt/inner": None}):
        repo.begin()
        repo.write(files)
        if len(files) == 1:
            (repo.path / "app.txt").rmdir()
            (repo.path / "app.txt").symlink_to("other.txt")
        repo.answer("pass"), repo.answer("pass"), repo.decide("ok")
        assert repo.git("status", "--porcelain") == ""
    assert repo.git("ls-tree", "HEAD", "app.txt").startswith("120000")


def test_a_users_diff_settings_and_attributes_change_no_score(repo):
    repo.commit({".gitattributes": "*.txt -diff\n", ".gitignore": "LOOP.md\n"})
    settings = "diff.external=false diff.renames=false diff.noprefix=true color.ui=always status.showUntrackedFiles=no"
    for setting in (
        *settings.split(),
        "log.showSignature=true",
        "commit.cleanup=strip",
        "core.quotePath=true",
    ):
        repo.git("config", *setting.split("="))
    repo.init()
    reasons = repo.iterate({"long.txt": "short\n", "new.txt": "x\n"}, "long.txt")["awaiting"]["reasons"]
    assert "60 lines deleted" in " ".join(reasons) and "new.txt" in " ".join(reasons)
    assert "committed" in repo.decide("ok") and audited(repo)


def test_git_variables_from_a_hook_do_not_redirect_the_engine(repo, tmp_path):
    other = Repo.create(tmp_path / "other")
    theirs = {
        "GIT_DIR": f"{other.path}/.git",
        "GIT_WORK_TREE": str(other.path),
        "GIT_INDEX_FILE": f"{other.path}/.git/index",
    }
    os.environ.update(theirs)
    repo.init("--test", 'test -z "$GIT_DIR"')
    repo.iterate()
    assert len(repo.loop("log", "--json")["iterations"]) == 1
    for name in theirs:
        del os.environ[name]
    assert repo.trailers()["Loop-Tests"] == "pass" and other.git("branch") == "* main" and not other.git("status", "-s")


def test_a_push_that_fails_keeps_the_commit_and_the_next_one_pushes_only_the_loops_branch(repo):
    repo.commit({".geneseed/loop.yaml": "push: true"})
    repo.init()
    assert repo.iterate()["events"][-1]["pushed"] is False
    remote = repo.add_remote()
    repo.git("config", "push.followTags", "true")
    repo.git("tag", "-a", "v1", "-m", "v1")
    assert repo.iterate()["events"][-1]["pushed"]
    assert remote.git("for-each-ref", "--format=%(refname) %(objectname)") == f"refs/heads/loop/task {repo.head}"


def test_nothing_is_pushed_by_default(repo):
    remote = repo.add_remote()
    repo.init()
    repo.iterate()
    assert remote.git("for-each-ref") == ""


def test_loops_work_side_by_side_and_leave_the_first_checkout_alone(repo):
    repo.write({"app.txt": "uncommitted\n"})
    first, second = (Repo(repo.init("--worktree", "--test", "true")["worktree"]) for _ in range(2))
    assert (first.path.name, second.path.name) == ("repo-loop-task", "repo-loop-task-2")
    first.block(), second.iterate()
    assert first.decide("no")["dropped"] and second.read("app.txt") == "one\nmore\n"
    assert (repo.git("branch", "--show-current"), repo.git("status", "--porcelain")) == ("main", "M app.txt")


def test_garbage_collection_in_the_middle_of_a_unit_does_no_harm(repo):
    repo.init()
    repo.iterate()
    repo.begin()
    repo.write({"app.txt": "two\n"})
    repo.answer("pass")
    repo.git("gc", "-q", "--prune=now")
    repo.answer("pass")
    repo.git("gc", "-q", "--prune=now")
    repo.block()
    repo.git("gc", "-q", "--prune=now")
    assert repo.decide("no")["dropped"] and repo.read("app.txt") == "two\n"


@pytest.mark.parametrize("during", ["apply", "review"])
def test_setting_aside_a_unit_that_merged_main_never_undoes_mains_work(repo, during):
    loop = Repo(repo.init("--worktree", "--test", "true")["worktree"])
    loop.iterate(), loop.begin()
    repo.commit({"colleague.txt": "theirs\n"})
    loop.write({"app.txt": "two\n"})
    for node in ("apply", "review"):
        if node == during:
            loop.git("merge", "main")
        loop.answer("pass")
    loop.decide("no")
    loop.answer("pass") if during == "review" else loop.iterate()
    loop.answer("done"), loop.loop("close")
    assert audited(loop)
    repo.git("merge", "loop/task")
    assert repo.read("colleague.txt") == "theirs\n"


def test_closing_pushes_no_commit_that_was_never_scored(repo):
    remote = repo.add_remote()
    repo.commit({".geneseed/loop.yaml": "push: true"})
    repo.init()
    repo.begin()
    repo.commit({".env": "KEY=1\n"})
    repo.loop("stop")
    assert "never scored" in repo.loop("close") and remote.git("branch") == ""


def test_left_out_files_stay_out_when_the_agent_commits_them(repo):
    repo.write({"src/private.txt": "mine\n"})
    repo.init()
    repo.begin("src")
    repo.commit({"src/new.txt": "new\n", "src/private.txt": "mine\n", "src/__pycache__/a.pyc": "x"})
    repo.answer("pass")
    assert "src/private.txt: it was left out" in repo.answer("pass")["awaiting"]["reasons"][0]
    repo.decide("ok")
    assert repo.git("ls-files", "src") == "src/new.txt" and repo.read("src/private.txt") == "mine\n" and audited(repo)


def test_setting_aside_spares_or_saves_every_file_that_was_the_users(repo):
    repo.commit({".gitignore": "dev.db\n", "local.ini": "shared\n"})
    repo.git("update-index", "--assume-unchanged", "local.ini")
    mine = {"local.ini": "my own\n", "draft.txt": "draft\n", "moved.txt": "moved\n", "dev.db": "rows\n"}
    repo.write(mine)
    repo.init()
    repo.iterate()
    repo.iterate({"draft.txt": "edited and committed\n"})
    repo.begin()
    repo.git("rm", "-q", "--cached", "other.txt")
    repo.write({".gitignore": "other.txt\n", "other.txt": "untracked now\n", "dev.db": "rows\n"})
    (repo.path / "moved.txt").rename(repo.path / "elsewhere.txt")
    ref = repo.loop("rewind", "1", "--json")["setAside"]
    assert {name: repo.read(name) for name in mine} == mine
    assert (repo.read("other.txt"), repo.git("show", f"{ref}:other.txt")) == ("other\n", "untracked now")


def test_another_branch_on_a_commit_does_not_exempt_it(repo):
    repo.init()
    repo.iterate()
    repo.commit({"other.txt": None})
    repo.git("branch", "backup")
    assert repo.begin()["awaiting"]["kind"] == "stray"
    repo.decide("ok", "--advance"), repo.answer("pass"), repo.answer("pass"), repo.decide("ok")
    assert repo.loop("audit", "--json")["commits"] == 2


def test_a_hook_that_strips_the_trailers_gets_no_commit(repo):
    repo.hook("commit-msg", 'subject=$(head -n 1 "$1"); echo "$subject" > "$1"')
    repo.init()
    base = repo.head
    assert "trailers" in repo.iterate()["awaiting"]["reason"] and repo.head == base


@pytest.mark.parametrize(
    "mischief",
    [
        "ln -sf ../../outside.txt notes/run.sh",
        "mv notes/run.sh moved.sh; echo more >> moved.sh",
        "mv notes/run.sh x; rm -r notes; mv x notes",
        "rm notes/run.sh; mkdir notes/run.sh; echo x > notes/run.sh/inner",
        "rm notes/run.sh",
    ],
)
def test_whatever_befalls_an_untracked_file_is_asked_about_and_undone(repo, tmp_path, mischief):
    repo.write({"notes/run.sh": "mine\n", "../outside.txt": "outside\n"})
    (mine := repo.path / "notes/run.sh").chmod(0o755)
    repo.init()
    repo.begin()
    subprocess.run(f"echo two > app.txt; {mischief}", shell=True, cwd=repo.path, check=True)
    repo.answer("pass"), repo.answer("pass"), repo.decide("no")
    assert (mine.read_text(), mine.is_symlink(), os.access(mine, os.X_OK)) == ("mine\n", False, True)
    assert (tmp_path / "outside.txt").read_text() == "outside\n" and repo.iterate()["iteration"] == 2


def test_ignored_files_where_a_tracked_one_comes_back_are_saved(repo):
    repo.commit({".gitignore": "*.db\n"})
    repo.init()
    repo.iterate({"other.txt": None, "other.txt/x.db": "rows\n"}, "app.txt")
    assert repo.git("show", f"{repo.decide('no')['setAside']}:other.txt/x.db") == "rows"
