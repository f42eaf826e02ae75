"""What a clean checkout shares with the worktree, and what the worktree has that git does not record."""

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
