"""Files that are the user's own are neither committed nor lost."""

import os
import subprocess

import pytest


def test_loops_work_side_by_side_and_leave_the_first_checkout_alone(repo):
    repo.write({"app.txt": "uncommitted\n"})
    first = repo.init_worktree()
    second = repo.init_worktree()
    assert first.path.name == "repo-loop-task"
    assert second.path.name == "repo-loop-task-2"
    first.block()
    second.iterate()
    assert first.decide("no")["dropped"]
    assert second.read("app.txt") == "one\nmore\n"
    assert repo.git("branch", "--show-current") == "main"
    assert repo.git("status", "--porcelain") == "M app.txt"


def test_left_out_files_stay_out_when_the_agent_commits_them(repo):
    repo.write({"src/private.txt": "mine\n"})
    repo.init()
    repo.begin("src")
    repo.commit({"src/new.txt": "new\n", "src/private.txt": "mine\n", "src/__pycache__/a.pyc": "x"})
    repo.answer("pass")
    wait = repo.answer("pass")["awaiting"]
    assert "src/private.txt: it was left out" in wait["reasons"][0]
    repo.decide("ok")
    assert repo.git("ls-files", "src") == "src/new.txt"
    assert repo.read("src/private.txt") == "mine\n"
    repo.assert_audited()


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
    assert repo.read("other.txt") == "other\n"
    assert repo.git("show", f"{ref}:other.txt") == "untracked now"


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
    mine = repo.path / "notes/run.sh"
    mine.chmod(0o755)
    repo.init()
    repo.begin()
    subprocess.run(f"echo two > app.txt; {mischief}", shell=True, cwd=repo.path, check=True)
    repo.answer("pass")
    repo.answer("pass")
    repo.decide("no")
    assert mine.read_text() == "mine\n"
    assert not mine.is_symlink()
    assert os.access(mine, os.X_OK)
    assert (tmp_path / "outside.txt").read_text() == "outside\n"
    assert repo.iterate()["iteration"] == 2


def test_ignored_files_where_a_tracked_one_comes_back_are_saved(repo):
    repo.commit({".gitignore": "*.db\n"})
    repo.init()
    repo.iterate({"other.txt": None, "other.txt/x.db": "rows\n"}, "app.txt")
    ref = repo.decide("no")["setAside"]
    assert repo.git("show", f"{ref}:other.txt/x.db") == "rows"


CONVERSIONS = {
    "filter=strip": b"cell\nOUTPUT results\n",
    "text": b"one\r\ntwo\n",
    "ident": b"$Id: mine $\n",
    "working-tree-encoding=UTF-16": "\ufefftext\n".encode("utf-16-be"),
}


@pytest.mark.parametrize("attribute", CONVERSIONS)
def test_setting_aside_keeps_the_bytes_that_a_conversion_drops(repo, attribute):
    mine = CONVERSIONS[attribute]
    edited = mine + mine
    repo.git("config", "filter.strip.clean", "sed /^OUTPUT/d")
    repo.commit({".gitattributes": f"*.nb {attribute}\n", "a.nb": mine})
    repo.init()
    repo.iterate({"a.nb": edited}, "app.txt")
    ref = repo.decide("no")["setAside"].replace("refs/loop/", "refs/loop-bytes/")
    assert (repo.path / "a.nb").read_bytes() == mine
    assert subprocess.check_output(["git", "cat-file", "blob", f"{ref}:a.nb"], cwd=repo.path) == edited
    assert repo.git("status", "--porcelain") == "?? LOOP.md"


def test_removed_files_that_git_never_had_come_back_after_a_collection(repo):
    repo.commit({".gitignore": ".env\ndata/\ndist/\n"})
    mine = {".env": "A=1\n", "data/rows.txt": "rows\n", "notes.txt": "mine\n"}
    repo.write({**mine, "dist/built.txt": "built\n"})
    repo.init()
    repo.begin()
    repo.git("clean", "-fdxq", "-e", "LOOP.md")
    repo.write({"app.txt": "two\n"})
    repo.answer("pass")
    findings = repo.answer("pass")["awaiting"]["findings"]
    assert {path for finding in findings for path in finding["files"]} == set(mine)
    repo.git("gc", "-q", "--prune=now")
    repo.decide("no")
    assert {name: repo.read(name) for name in mine} == mine


def test_a_unit_that_only_removed_an_ignored_file_puts_it_back(repo):
    repo.commit({".gitignore": ".env\n"})
    repo.write({".env": "A=1\n"})
    repo.init()
    repo.iterate({".env": None}, "app.txt")
    assert repo.read(".env") == "A=1\n"


def test_a_stray_change_is_undone_after_a_collection_and_closing_leaves_no_refs(repo):
    repo.init()
    repo.begin()
    repo.write({"app.txt": "two\n"})
    repo.answer("pass")
    repo.write({"app.txt": "stray\n"})
    repo.git("gc", "-q", "--prune=now")
    repo.answer("pass")
    repo.decide("no")
    assert repo.read("app.txt") == "two\n"
    repo.answer("pass")
    repo.answer("done")
    repo.loop("close")
    assert repo.git("for-each-ref", "refs/loop-keep") == ""


@pytest.mark.parametrize("left", [{}, {"notes.local": "mine\n"}])
def test_the_advice_at_close_works_and_destroys_nothing(repo, left):
    repo.commit({".gitignore": "*.local\n"})
    loop = repo.init_worktree()
    loop.iterate({"app.txt": "two\n", **left}, "app.txt")
    loop.answer("done")
    said = loop.loop("close")
    subprocess.run(said.rpartition("own checkout: ")[2], shell=True, cwd=repo.path, check=True)
    assert repo.read("app.txt") == "two\n"
    assert loop.path.exists() == bool(left)
    assert ("notes.local" in said) == bool(left)
