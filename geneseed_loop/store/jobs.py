"""Where a loop's programs run, with which variables, and behind which fence. Every job begins here."""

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
    os.makedirs(store.files.reports, exist_ok=True)
    job = Job(role, argv, root, env, timeout, log)
    if store.local.sandbox is None:
        return job
    if role == "notify":
        return _away_from_the_worktree(job, store.local.settings_root)
    from geneseed_loop.store import fences

    return job._replace(fence=fences.for_job(store, role, root))


def _away_from_the_worktree(job: Job, settings_root: str) -> Job:
    """A job that keeps the user's rights must not run a script that an agent could have changed."""
    folder = settings_root
    if folder == job.cwd or not os.path.isdir(folder):
        folder = os.path.expanduser("~")
    return job._replace(cwd=folder, env={**job.env, "PWD": folder})
