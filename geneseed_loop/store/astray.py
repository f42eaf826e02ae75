"""Why there is no loop where someone looks for one, and a way back that works."""

import os
import shlex

from geneseed_loop import disk
from geneseed_loop.engine.text import one_line
from geneseed_loop.git.command import Git
from geneseed_loop.git.locate import Checkout
from geneseed_loop.store import state_block

NO_LOOP = (
    "There is no loop here. Start one with `loop init --title T --requirement R --graph NAME`; "
    "`loop list` shows those elsewhere."
)


def explain(checkout: Checkout) -> str:
    git = Git(checkout.root)
    shown = _branch_in_loop_file(checkout)
    if not os.path.isdir(checkout.git_dir):
        return _cut_off(checkout, shown)
    elsewhere = [branch for branch in checkout.open_loops() if branch != checkout.branch()]
    if shown in elsewhere and not _exists(git, shown):
        command = "git branch -m" if checkout.branch() else "git switch -c"
        return f"The loop's branch was renamed or deleted. Give it its name again: `{command} {shlex.quote(shown)}`."
    for branch in elsewhere:
        if _exists(git, branch):
            return f"The loop is on another branch. Go back to it: `{_way_to(git, branch)}`."
    if not shown:
        return NO_LOOP
    if shown == checkout.branch():
        return "This loop made no commit, and its state is gone. Remove LOOP.md, and start anew with `loop init`."
    if _exists(git, shown) or git.maybe("for-each-ref", f"refs/remotes/*/{shown}"):
        return f"LOOP.md belongs to another branch. Go to it: `{_way_to(git, shown)}`."
    return (
        f"LOOP.md belongs to the branch {shown}, which is gone. Remove the file, "
        f"or go on with that loop here: `git switch -c {shlex.quote(shown)}`."
    )


def _branch_in_loop_file(checkout: Checkout) -> str:
    text = (disk.read(checkout.loop_file) or b"").decode(errors="replace")
    _, block = state_block.split(text)
    if block is None:
        return ""
    return one_line(str(state_block.parse_block(text).get("branch")))


def _exists(git: Git, branch: str) -> bool:
    return bool(git.resolve(f"refs/heads/{branch}"))


def _way_to(git: Git, branch: str) -> str:
    """Git does not switch to a branch that another worktree has."""
    worktree = git.maybe("for-each-ref", "--format=%(worktreepath)", f"refs/heads/{branch}")
    if os.path.isdir(worktree):
        return f"cd {shlex.quote(worktree)}"
    switch = f"git switch {shlex.quote(branch)}"
    if worktree:
        return f"git worktree prune && {switch}"
    return switch


def _cut_off(checkout: Checkout, branch: str) -> str:
    repository = os.path.dirname(os.path.dirname(checkout.git_dir))
    here = shlex.quote(checkout.root)
    if not os.path.exists(f"{repository}/HEAD"):
        return f"This worktree's repository has moved. In that repository, run `git worktree repair {here}`."
    spare = shlex.quote(f"{checkout.root}.new")
    steps = (
        f"git -C {shlex.quote(repository)} worktree add --no-checkout {spare} {shlex.quote(branch or 'HEAD')}",
        f"mv {spare}/.git {here}/.git",
        f"rmdir {spare}",
        f"git -C {here} worktree repair",
        f"git -C {here} reset -q",
    )
    return f"Git has pruned this worktree. Attach it again, with its files as they are: `{' && '.join(steps)}`."
