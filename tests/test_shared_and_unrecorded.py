"""What a clean checkout shares with the worktree, and what the worktree has that git does not record."""

import os

import pytest

from tests.support import eventually

HOOK = "$(git rev-parse --git-common-dir)/hooks/pre-commit"
INSTALLERS = {
    "script": f'h={HOOK}; rm -f $h; echo "exec $PWD/tool.sh" > $h; chmod +x $h',
    "link": f"ln -sf $PWD/tool.sh {HOOK}",
    "setting": "git config core.hooksPath $PWD/hooks",
}
OWN_HOOK = "true the user wrote this"


def start(repo, prepare):
    repo.commit({".geneseed/loop.yaml": f"prepare: |\n  {prepare}\n"})
    repo.init()
    repo.iterate()


def kill_final_proof(repo, marker):
    """Returns the call."""
    call = ("record", "--step", repo.loop("next")["step"], "--outcome", "done", "--advance")
    with repo.spawn(*call) as process:
        eventually(marker.exists)
        process.kill()
    return call


def hangs_once_in_a_clean_checkout(marker):
    return f"test -d .git || test -e {marker} || {{ touch {marker}; sleep 60; }}"


@pytest.mark.parametrize("ending", ["true", "test -d .git"])
def test_a_shared_install_names_the_worktree_after_the_final_proof(repo, tmp_path, ending):
    start(repo, f"pwd >> {tmp_path}/installs; {ending}")
    assert repo.answer("done")["terminal"] == "$close"
    installs = (tmp_path / "installs").read_text().splitlines()
    assert "loop-clean-" in installs[0]
    assert installs[-1] == str(repo.path)


@pytest.mark.parametrize("installer", INSTALLERS)
def test_hooks_end_as_they_were(repo, installer):
    repo.hook("pre-commit", OWN_HOOK)
    before = repo.read(".git/hooks/pre-commit")
    start(repo, INSTALLERS[installer])
    assert repo.answer("done")["terminal"] == "$close"
    assert repo.read(".git/hooks/pre-commit") == before
    assert "hooksPath" not in repo.read(".git/config")


def test_the_next_call_mends_what_a_killed_proof_left_and_keeps_the_users_new_hook(repo, tmp_path):
    marker = tmp_path / "inside"
    start(repo, f"pwd > {tmp_path}/install; {INSTALLERS['script']}; {hangs_once_in_a_clean_checkout(marker)}")
    call = kill_final_proof(repo, marker)
    repo.hook("post-merge", OWN_HOOK)
    step = repo.loop(*call)
    assert step["awaiting"]["reason"].endswith(": the hook post-merge")
    assert not (repo.path / ".git/hooks/pre-commit").exists()
    assert OWN_HOOK in repo.read(".git/hooks/post-merge")


def test_a_shared_install_names_the_worktree_after_a_killed_proof(repo, tmp_path):
    marker = tmp_path / "inside"
    start(repo, f"pwd > {tmp_path}/install; {hangs_once_in_a_clean_checkout(marker)}")
    kill_final_proof(repo, marker)
    repo.iterate()
    assert (tmp_path / "install").read_text() == f"{repo.path}\n"


def needing(condition):
    return f"! grep needy app.txt || {condition}"


def work(repo, make, *write_set):
    """An iteration in which `make` does what git does not see. Returns the last reply."""
    repo.begin("app.txt", *write_set)
    repo.write({"app.txt": repo.read("app.txt") + "needy\n"})
    make()
    repo.answer("pass")
    return repo.answer("pass")


@pytest.mark.parametrize(
    "package",
    ["node_modules/dep", "node_modules/@scope/dep", "web/node_modules/dep", ".venv/lib/python3.12/site-packages/dep"],
)
def test_a_pass_that_rests_on_an_undeclared_package_is_no_pass(repo, package):
    base = repo.commit({".gitignore": "node_modules\n.venv\n", "web/page.txt": "x\n"})
    repo.write({f"{os.path.dirname(package)}/old/index": "x\n"})
    repo.init("--test", needing(f"cat {package}/index"))
    step = work(repo, lambda: repo.write({f"{package}/index": "x\n"}))
    assert package in "".join(step["notes"])
    assert repo.git("diff", "--name-only", base, "HEAD", "--", "app.txt") == ""


def test_a_package_that_comes_with_its_manifest_needs_no_clean_checkout(repo, tmp_path):
    repo.commit({".gitignore": "node_modules\n"})
    repo.init("--test", f"pwd >> {tmp_path}/runs")
    repo.iterate({"setup.cfg": "[options]\n", "node_modules/dep/index": "x\n"}, "setup.cfg")
    assert repo.trailers()["Loop-Verified"] == "test"
    assert "loop-clean-" not in (tmp_path / "runs").read_text()


@pytest.mark.parametrize("folder", ["results", "web/results", "new/deep/results"])
def test_a_pass_that_rests_on_an_empty_folder_is_no_pass(repo, folder):
    repo.commit({"web/page.txt": "x\n"})
    repo.init("--test", needing(f"ls {folder}"))
    step = work(repo, lambda: os.makedirs(repo.path / folder))
    assert f"({folder})" in "".join(step["notes"])
    assert "Loop-Verified" not in repo.trailers()


def test_an_empty_folder_is_blamed_also_where_the_start_is_red(repo):
    repo.init("--test", "ls results")
    repo.decide("amend", "--note", "Make it pass")
    assert "(results)" in "".join(work(repo, (repo.path / "results").mkdir)["notes"])


def test_an_empty_folder_from_an_earlier_unit_still_counts(repo):
    repo.init("--test", needing("ls results"))
    (repo.path / "results").mkdir()
    repo.iterate()
    assert repo.trailers()["Loop-Verified"] == "test"
    assert "(results)" in "".join(work(repo, lambda: None)["notes"])


def test_an_unrecorded_executable_bit_is_no_pass_until_git_is_told(repo):
    repo.git("config", "core.fileMode", "false")
    repo.commit({"tool.sh": "#!/bin/sh\n"})
    repo.init("--test", needing("./tool.sh"))
    step = work(repo, lambda: os.chmod(repo.path / "tool.sh", 0o755), "tool.sh")
    assert "(tool.sh)" in "".join(step["notes"])
    repo.git("add", "--chmod=+x", "tool.sh")
    repo.answer("pass")
    repo.answer("pass")
    assert repo.trailers()["Loop-Verified"] == "test"
    assert repo.git("ls-tree", "HEAD", "tool.sh").startswith("100755")


def test_prepare_runs_again_when_a_file_changes_that_its_script_names(repo):
    script = {"tools/make.sh": "cp spec/source.in made\n", "spec/source.in": "good\n", ".gitignore": "made\n"}
    repo.commit({".geneseed/loop.yaml": "prepare: sh ./tools/make.sh\n", **script})
    repo.write({"made": "good\n"})
    repo.init("--test", "grep good made")
    assert repo.iterate({"spec/source.in": "bad\n"})["node"] == "apply"
    assert repo.read("made") == "bad\n"
