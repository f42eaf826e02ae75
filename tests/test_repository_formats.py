"""Repositories that GitPython would misread if it were left to itself."""

import os

import pytest

from tests.support import Repo


@pytest.mark.parametrize("flags", [("--test", "true"), ("--test", "true", "--worktree")])
def test_a_path_that_looks_like_a_variable(tmp_path, flags):
    repo = Repo.create(tmp_path / "$HOME")
    loop = Repo(repo.init(*flags).get("worktree", repo.path))
    loop.iterate()
    loop.assert_audited()


def test_sha256(tmp_path):
    os.environ["GIT_DEFAULT_HASH"] = "sha256"
    repo = Repo.create(tmp_path / "repo")
    repo.init()
    repo.iterate()
    assert len(repo.head) == 64
    assert repo.loop("log", "--json")["iterations"][0]["commit"] == repo.head
    repo.assert_audited()
