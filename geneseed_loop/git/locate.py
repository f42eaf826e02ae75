"""Finding a worktree and its branch without starting git. The hook uses this, so it imports little."""

import os

from geneseed_loop.engine.errors import LoopError
from geneseed_loop.git.names import LOOP_FILE, PREFIX, REHEARSED_BRANCH

# The file that git keeps while an operation waits to be finished, and the operation's command.
OPERATIONS = {
    "MERGE_HEAD": "merge",
    "rebase-merge": "rebase",
    "rebase-apply": "rebase",
    "CHERRY_PICK_HEAD": "cherry-pick",
    "REVERT_HEAD": "revert",
}
MARKER_REFS = ("CHERRY_PICK_HEAD", "REVERT_HEAD")  # with reftable, these are no files


def state_home() -> str:
    home = os.environ.get("XDG_STATE_HOME") or os.path.expanduser("~/.local/state")
    return f"{home}/geneseed"


def first_line(path: str) -> str:
    try:
        with open(path, "rb") as file:
            return os.fsdecode(file.readline()).rstrip("\r\n")
    except OSError:
        return ""


class Checkout:
    def __init__(self, root: str, git_dir: str) -> None:
        self.root = root
        self.git_dir = git_dir
        common_dir = os.path.join(git_dir, first_line(f"{git_dir}/commondir"))
        self.common_dir = os.path.normpath(common_dir)
        self.loop_file = f"{root}/{LOOP_FILE}"

    @property
    def worktrees_lock(self) -> str:
        """Held while a worktree is added or removed. Git reads all the others then, and fails on a half-made one."""
        return f"{self.common_dir}/loop-init.lock"

    @property
    def is_linked(self) -> bool:
        """Whether `git worktree add` made it."""
        return self.git_dir != self.common_dir

    @property
    def main_root(self) -> str | None:
        """A bare repository has none."""
        if os.path.basename(self.common_dir) == ".git":
            return os.path.dirname(self.common_dir)
        return None

    def all_roots(self) -> list[str]:
        """Those of the repository's checkouts, as gitrepository-layout(5) records them."""
        roots = [self.main_root] if self.main_root else []
        if not os.path.isdir(f"{self.common_dir}/worktrees"):
            return roots
        for entry in os.scandir(f"{self.common_dir}/worktrees"):
            link = first_line(f"{entry.path}/gitdir")
            if link:
                roots.append(os.path.dirname(os.path.join(entry.path, link)))
        return roots

    def branch(self) -> str:
        """The branch that a rehearsal stands in for, or else the one that is checked out, or nothing."""
        return self.rehearsed_branch() or self._checked_out()

    def rehearsed_branch(self) -> str:
        return first_line(f"{self.git_dir}/{REHEARSED_BRANCH}")

    def _checked_out(self) -> str:
        head = first_line(f"{self.git_dir}/HEAD")
        if head == "ref: refs/heads/.invalid":  # with reftable, only git knows
            from geneseed_loop.git.command import Git

            return Git(self.root).maybe("symbolic-ref", "-q", "HEAD").removeprefix("refs/heads/")
        if head.startswith("ref: "):
            return head.removeprefix("ref: refs/heads/")
        return ""

    def folder(self, branch: str) -> str:
        """Where the engine keeps its own files for the loop on a branch."""
        name = branch.removeprefix(PREFIX).replace("/", "~")
        return f"{self.git_dir}/loop/{name}"

    def on_loop(self) -> bool:
        """Whether a loop's branch is checked out, and the loop is not closed."""
        branch = self.branch()
        if not branch.startswith(PREFIX):
            return False
        return os.path.lexists(self.loop_file) or self._is_open(branch)

    def open_loops(self) -> list[str]:
        """The branches of this worktree's loops that are not closed."""
        if not os.path.isdir(f"{self.git_dir}/loop"):
            return []
        branches = (PREFIX + name.replace("~", "/") for name in os.listdir(f"{self.git_dir}/loop"))
        return list(filter(self._is_open, branches))

    def _is_open(self, branch: str) -> bool:
        return os.path.exists(f"{self.folder(branch)}/open")

    def require_quiet(self) -> None:
        for marker, operation in OPERATIONS.items():
            if self._has_marker(marker):
                raise LoopError(f"A {operation} is in progress. Finish it, or run `git {operation} --abort`.")

    def _has_marker(self, marker: str) -> bool:
        if marker in MARKER_REFS and os.path.isdir(f"{self.common_dir}/reftable"):
            from geneseed_loop.git.command import Git

            return bool(Git(self.root).resolve(marker))
        return os.path.exists(f"{self.git_dir}/{marker}")


def find(path: str) -> Checkout | None:
    folder = os.path.realpath(path)
    while True:
        if os.path.isfile(f"{folder}/.git/HEAD"):
            return Checkout(folder, f"{folder}/.git")
        link = first_line(f"{folder}/.git")
        if link.startswith("gitdir: "):
            git_dir = os.path.join(folder, link.removeprefix("gitdir: "))
            return Checkout(folder, os.path.realpath(git_dir))
        if folder == "/":
            return None
        folder = os.path.dirname(folder)


def checkout_at(path: str) -> Checkout:
    if not os.path.isdir(path):
        raise LoopError(f"{path} is not a folder. Check the path.")
    checkout = find(path)
    if checkout is None:
        raise LoopError(f"{os.path.abspath(path)} is not in a git repository. Go to one, or run `git init`.")
    return checkout
