"""What the tests of shipping share."""

from tests.support import Repo

REVIEW = "review/task"


def finish(repo):
    assert repo.answer("done")["terminal"] == "$close"


def ship(repo, *flags):
    return repo.loop("ship", "--json", *flags)


def another_round(repo, files, **about):
    repo.loop("resume", "--note", "As the review asks")
    repo.iterate(files, **about)
    finish(repo)


def clone_of(repo):
    """With only what its branches lead to, as in CI."""
    folder = repo.path.parent / "clone"
    repo.git("clone", "-q", "--no-local", "--branch", "main", repo.path, folder)
    return Repo(folder)
