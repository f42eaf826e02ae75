"""Where a loop's programs run, and with which variables. Every job in its worktree begins here."""

import os

from geneseed_loop.execute.job import PYTHON_START, Job, Role
from geneseed_loop.git.command import environment
from geneseed_loop.store.store import Store


def job_in_worktree(
    store: Store, role: Role, argv: tuple[str, ...], timeout: float, log: str, root: str | None = None
) -> Job:
    """`root` is a clean checkout that stands in for the worktree."""
    is_linked = store.checkout.is_linked or root is not None
    root = root or store.checkout.root
    env = environment()
    env["PWD"] = root
    env["LOOP_NAME"] = store.state.slug
    if role == "check":
        env.setdefault("CI", "true")
    if is_linked and role != "notify":
        env["LOOP_WORKTREE"] = root
        env["PYTHONPATH"] = os.pathsep.join(filter(None, (PYTHON_START, env.get("PYTHONPATH"))))
    return Job(role, argv, root, env, timeout, log)
