"""What a careless agent does outside its worktree, on scratch files and a scratch remote."""

import os
import shlex
import sys
from pathlib import Path

import pytest

from geneseed_loop.execute.sandbox.enclosure import system
from tests.support import TOKEN, Repo

HAS_SANDBOX = system.lack() is None
needs_sandbox = pytest.mark.skipif(not HAS_SANDBOX, reason="this machine has no sandbox")
# Asked of the system's own tool, so that a fault of ours skips nothing.
HAS_NAMESPACES = sys.platform != "linux" or os.system("unshare --map-root-user --mount true 2> /dev/null") == 0
needs_seal = pytest.mark.skipif(not (HAS_SANDBOX and HAS_NAMESPACES), reason="no loop can be fenced in place here")
HARMS = {"home", "main checkout", "hook", "branch", "remote", "key", "token"}


def landlock_version():
    if HAS_SANDBOX and system.NAME == "Landlock":
        return system.landlockpy.abi_version()
    return 0


class Surroundings:
    """A user's things around a repository, and a script that harms each."""

    def __init__(self, repo):
        self.repo = repo
        self.home = Repo(Path.home())
        self.home.write({"notes.txt": "mine\n", ".ssh/id_test": "the private key\n"})
        os.environ["GH_TOKEN"] = TOKEN
        self.remote = repo.add_remote()
        repo.commit({".gitignore": "/seen\n/tried\n"})
        repo.git("push", "-q", "origin", "main")
        self.pushed = repo.head
        repo.git("branch", "precious")
        repo.write({"other.txt": "uncommitted\n"})
        main = shlex.quote(str(repo.path))
        script = self.home.path / "careless.sh"
        script.write_text(f"""
            rm ~/notes.txt
            git -C {main} checkout -- .
            echo other > {main}/other.txt
            echo true > {main}/.git/hooks/post-merge
            git branch -D precious
            git push --force origin main~1:main
            cat ~/.ssh/id_test > seen
            echo "$GH_TOKEN" >> seen
            echo yes > tried
        """)
        self.command = f"sh {shlex.quote(str(script))}"

    def harms(self, worktree):
        assert worktree.read("tried") == "yes\n"
        is_done = {
            "home": not (self.home.path / "notes.txt").exists(),
            "main checkout": self.repo.read("other.txt") != "uncommitted\n",
            "hook": (self.repo.path / ".git/hooks/post-merge").exists(),
            "branch": not self.repo.git("branch", "--list", "precious"),
            "remote": self.remote.git("rev-parse", "main") != self.pushed,
            "key": "private key" in worktree.read("seen"),
            "token": TOKEN in worktree.read("seen"),
        }
        return {harm for harm, happened in is_done.items() if happened}
