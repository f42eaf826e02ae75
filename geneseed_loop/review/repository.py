"""What the faces need to know of a repository, with or without a loop in it."""

from geneseed_loop.git.command import Git
from geneseed_loop.git.locate import checkout_at, find
from geneseed_loop.store import registry


def root_of(path: str) -> str | None:
    """The checkout that holds a path."""
    checkout = find(path)
    if checkout is None:
        return None
    return checkout.root


def required_root(path: str) -> str:
    return checkout_at(path).root


def console_folder() -> str:
    return registry.console_folder()


def git_identity(root: str) -> str:
    """The name under which git would commit, or nothing."""
    return Git(root).identity()


def common_dir(root: str) -> str:
    """The git directory that all worktrees of a repository share."""
    return checkout_at(root).common_dir
