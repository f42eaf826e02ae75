"""Finding a worktree and its branch without starting git. The hook uses this, so it imports only `os`."""

import os

LOOP_FILE = "LOOP.md"
BEGIN, END = "<!-- loop-state:begin -->", "<!-- loop-state:end -->"
PREFIX = "loop/"


def state_home() -> str:
    return f"{os.environ.get('XDG_STATE_HOME') or os.path.expanduser('~/.local/state')}/geneseed"


def first_line(path: str) -> str:
    try:
        with open(path, "rb") as file:
            return os.fsdecode(file.readline()).rstrip("\r\n")
    except OSError:
        return ""


class Checkout:
    def __init__(self, root: str, git_dir: str) -> None:
        self.root, self.git_dir = root, git_dir
        self.common_dir = os.path.normpath(os.path.join(git_dir, first_line(f"{git_dir}/commondir")))
        self.loop_file = f"{root}/{LOOP_FILE}"

    def branch(self) -> str:
        """The branch that is checked out, or nothing."""
        head = first_line(f"{self.git_dir}/HEAD")
        if head == "ref: refs/heads/.invalid":  # with reftable, only git knows
            from geneseed_loop.git.command import Git

            return Git(self.root).maybe("symbolic-ref", "-q", "HEAD").removeprefix("refs/heads/")
        return head.removeprefix("ref: refs/heads/") if head.startswith("ref: ") else ""

    def folder(self, branch: str) -> str:
        """Where the engine keeps its own files for the loop on a branch."""
        return f"{self.git_dir}/loop/{branch.removeprefix(PREFIX).replace('/', '~')}"

    def on_loop(self) -> bool:
        """Whether a loop's branch is checked out, and the loop is not closed."""
        branch = self.branch()
        if not branch.startswith(PREFIX):
            return False
        return os.path.lexists(self.loop_file) or os.path.exists(f"{self.folder(branch)}/open")

    def open_loops(self) -> list[str]:
        """The branches of this worktree's loops that are not closed."""
        names = os.listdir(f"{self.git_dir}/loop") if os.path.isdir(f"{self.git_dir}/loop") else []
        return [PREFIX + name.replace("~", "/") for name in names if os.path.exists(f"{self.folder(name)}/open")]


def find(path: str) -> Checkout | None:
    folder = os.path.realpath(path)
    while True:
        if os.path.isfile(f"{folder}/.git/HEAD"):
            return Checkout(folder, f"{folder}/.git")
        if (link := first_line(f"{folder}/.git")).startswith("gitdir: "):
            return Checkout(folder, os.path.realpath(os.path.join(folder, link.removeprefix("gitdir: "))))
        if folder == "/":
            return None
        folder = os.path.dirname(folder)
