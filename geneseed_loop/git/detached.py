"""Adding and removing a worktree that is on no branch, while other loops may do the same."""

import os
from contextlib import suppress

from geneseed_loop import disk
from geneseed_loop.git.command import Git, GitError
from geneseed_loop.git.locate import checkout_at


def add(git: Git, root: str, commit: str) -> None:
    with disk.lock(checkout_at(git.root).worktrees_lock):
        git("-c", f"core.hooksPath={os.devnull}", "worktree", "add", "-q", "--detach", root, commit)


def remove(git: Git, root: str) -> None:
    # Twice forced, as git locks a worktree while it makes it. It fails if it never got that far.
    with suppress(GitError), disk.lock(checkout_at(git.root).worktrees_lock):
        git("worktree", "remove", "--force", "--force", root)
