"""The ways in which repositories differ: submodules, sparse checkouts, file names and git's settings."""

import os
import re
import shutil
import subprocess
import sys

import pytest

from tests.support import Repo


def test_submodules(repo, tmp_path):
    library = Repo.create(tmp_path / "library")
    repo.git("-c", "protocol.file.allow=always", "submodule", "add", library.path, "lib")
    repo.git("commit", "-m", "Add lib")
    repo.init()
    assert repo.iterate()["iteration"] == 2
    inner = Repo(repo.path / "lib")
    step = repo.begin("lib")["step"]
    pinned = inner.head
    inner.write({"app.txt": "edited\n"})
    assert "submodule lib" in repo.error("record", "--step", step, "--outcome", "pass")
    moved = inner.commit({"app.txt": "edited\n"})
    repo.answer("pass")
    wait = repo.answer("pass")["awaiting"]
    assert wait["findings"][0]["rule"] == "special-file"
    ref = repo.decide("no")["setAside"]
    assert inner.git("rev-parse", ref) == moved
    assert inner.head == pinned


def test_an_embedded_repository_blocks_and_is_never_destroyed(repo):
    repo.init()
    repo.begin("inner")
    Repo.create(repo.path / "inner")
    repo.answer("pass")
    wait = repo.answer("pass")["awaiting"]
    assert wait["findings"][0]["rule"] == "special-file"
    repo.decide("no")
    assert repo.iterate()["iteration"] == 2
    assert repo.read("inner/app.txt") == "one\n"


@pytest.mark.parametrize("index", ["--sparse-index", "--no-sparse-index"])
def test_a_sparse_checkout_keeps_what_is_not_checked_out(repo, index):
    repo.commit({"in/a.txt": "a\n", "out/b.txt": "b\n"})
    repo.git("sparse-checkout", "set", index, "in")
    repo.init()
    repo.block()
    repo.decide("no")
    repo.iterate({"in/a.txt": "changed\n"})
    assert repo.committed_files() == {"LOOP.md", "in/a.txt"}
    repo.answer("done")
    repo.loop("close")
    assert repo.git("show", "HEAD:out/b.txt") == "b"
    assert not (repo.path / "out").exists()
    assert repo.git("status", "--porcelain") == ""


def test_autocrlf_counts_only_the_lines_that_changed(repo):
    repo.git("config", "core.autocrlf", "true")
    repo.init()
    with_crlf = repo.read("long.txt").replace("\n", "\r\n")
    assert repo.iterate({"long.txt": with_crlf + "new\r\n"})["iteration"] == 2
    (repo.path / "LOOP.md").unlink()
    repo.git("checkout", "LOOP.md")
    assert b"\r\n" in (repo.path / "LOOP.md").read_bytes()
    assert repo.iterate()["iteration"] == 3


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
    if sys.platform == "linux":
        names.append(os.fsdecode(b"caf\xe9"))
    on_top = names[:2]
    files = {f"odd/{name}": f"{n}\n" for n, name in enumerate(names)}
    files |= dict.fromkeys(on_top, "top\n")
    repo.init()
    assert repo.iterate(files, "odd", *on_top)["iteration"] == 2
    assert len(repo.committed_files()) == len(files) + 1
    repo.iterate(dict.fromkeys(files, "changed\n"), "app.txt")
    assert "odd/-rf" in repo.loop("status")
    assert repo.decide("no")["dropped"]
    assert repo.read("odd/-rf") == "1\n"


def test_a_file_that_becomes_a_folder_and_back(repo):
    repo.init()

    def commit_the_unit():
        repo.answer("pass")
        repo.answer("pass")
        repo.decide("ok")
        assert repo.git("status", "--porcelain") == ""

    repo.begin()
    repo.write({"app.txt": None, "app.txt/inner": "x\n"})
    commit_the_unit()
    repo.begin()
    repo.write({"app.txt/inner": None})
    (repo.path / "app.txt").rmdir()
    (repo.path / "app.txt").symlink_to("other.txt")
    commit_the_unit()
    assert repo.git("ls-tree", "HEAD", "app.txt").startswith("120000")


def test_a_users_diff_settings_and_attributes_change_no_score(repo):
    repo.commit({".gitattributes": "*.txt -diff\n", ".gitignore": "LOOP.md\n"})
    settings = {
        "diff.external": "false",
        "diff.renames": "false",
        "diff.noprefix": "true",
        "color.ui": "always",
        "status.showUntrackedFiles": "no",
        "log.showSignature": "true",
        "commit.cleanup": "strip",
        "core.quotePath": "true",
    }
    for name, value in settings.items():
        repo.git("config", name, value)
    repo.init()
    reply = repo.iterate({"long.txt": "short\n", "new.txt": "x\n"}, "long.txt")
    reasons = " ".join(reply["awaiting"]["reasons"])
    assert "60 lines deleted" in reasons
    assert "new.txt" in reasons
    assert "committed" in repo.decide("ok")
    repo.assert_audited()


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
    assert repo.trailers()["Loop-Tests"] == "pass"
    assert other.git("branch") == "* main"
    assert not other.git("status", "-s")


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
    assert repo.decide("no")["dropped"]
    assert repo.read("app.txt") == "two\n"


def test_the_loops_commit_starts_no_garbage_collection(repo):
    def packs():
        return set((repo.path / ".git/objects/pack").glob("*.pack"))

    repo.git("repack", "-dq")
    repo.commit({"second.txt": "for a second pack\n"})
    repo.git("repack", "-dq")
    repo.git("config", "gc.autoPackLimit", "1")
    repo.git("config", "gc.autoDetach", "false")
    before = packs()
    repo.init()
    assert repo.iterate()["iteration"] == 2
    assert packs() == before
    # A collection was due all along.
    repo.git("gc", "--auto")
    assert packs() != before


@pytest.mark.parametrize("removal", ["git rm -q lib", "rm -r lib"])
def test_a_removed_submodule_comes_back(repo, tmp_path, removal):
    library = Repo.create(tmp_path / "library")
    repo.git("-c", "protocol.file.allow=always", "submodule", "add", library.path, "lib")
    repo.git("commit", "-m", "Add lib")
    repo.init()
    repo.begin()
    subprocess.run(removal, shell=True, cwd=repo.path, check=True)
    repo.answer("pass")
    repo.answer("pass")
    repo.decide("no")
    assert repo.read("lib/app.txt") == "one\n"


def test_safecrlf_refuses_nothing(repo):
    repo.git("config", "core.autocrlf", "true")
    repo.git("config", "core.safecrlf", "true")
    repo.init()
    repo.block()
    repo.decide("no")
    assert repo.read("app.txt") == "one\n"
    assert repo.iterate()["iteration"] == 2


def refusal_of_init(repo):
    return repo.error("init", "--title", "Task", "--requirement", "Do it", "--graph", "feature")


def test_a_branch_named_loop_is_refused(repo):
    repo.git("branch", "loop")
    assert "git branch -m loop" in refusal_of_init(repo)


def test_a_loop_md_in_lower_case_is_refused_where_it_is_the_same_file(repo):
    repo.commit({"loop.md": "about loops\n"})
    repo.git("config", "core.ignoreCase", "true")
    assert "loop.md is LOOP.md" in refusal_of_init(repo)


def follow_the_advice(repo):
    command = re.findall(r"`(.*?)`", repo.error("next"))[-1]
    subprocess.run(command, shell=True, cwd=repo.path, check=True)


@pytest.mark.parametrize(
    "mishap",
    ["git branch -m fix/totals", "git branch -m loop/other", "git switch --detach && git branch -D loop/task"],
)
def test_the_advice_for_a_lost_branch_works(repo, mishap):
    repo.init()
    repo.iterate()
    subprocess.run(mishap, shell=True, cwd=repo.path, check=True)
    follow_the_advice(repo)
    assert repo.iterate()["iteration"] == 3


def test_the_advice_for_a_pruned_worktree_works(repo, tmp_path):
    worktree = repo.init_worktree()
    worktree.iterate()
    moved = Repo(shutil.move(worktree.path, tmp_path / "moved here"))
    repo.git("worktree", "prune")
    follow_the_advice(moved)
    moved.loop("resume", "--test", "true")
    assert moved.iterate()["iteration"] == 3


@pytest.mark.parametrize("operation", ["cherry-pick", "revert"])
def test_an_operation_in_progress_is_seen_under_reftable(repo, operation):
    repo.git("init", "--ref-format=reftable", "../reftable", check=False)
    repo = Repo(repo.path.parent / "reftable")
    if not repo.path.exists():
        pytest.skip("reftable needs git 2.45")
    repo.commit({"app.txt": "one\n"})
    picked = repo.commit({"app.txt": "two\n"})
    repo.commit({"app.txt": "three\n"})
    repo.init()
    repo.git(operation, picked, check=False)
    repo.git("add", "app.txt")
    assert f"A {operation} is in progress" in repo.error("stop")
