"""Where a loop's programs run, and with which variables. Every job in its worktree begins here."""

import os

from geneseed_loop.execute.job import Job, Role
from geneseed_loop.git.command import environment
from geneseed_loop.store.store import Store


def job_in_worktree(store: Store, role: Role, argv: tuple[str, ...], timeout: float, log: str) -> Job:
    root = store.checkout.root
    env = environment() | {"PWD": root}
    # An editable install points at the checkout that it was made in, so this worktree's sources go first.
    if store.local.python_path and role != "notify":
        paths = [os.path.normpath(f"{root}/{folder}") for folder in store.local.python_path]
        env["PYTHONPATH"] = os.pathsep.join(filter(None, (*paths, env.get("PYTHONPATH"))))
    return Job(role, argv, root, env, timeout, log)
