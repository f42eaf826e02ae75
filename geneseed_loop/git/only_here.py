"""What would go with a worktree, and is nowhere else."""

import os
from collections.abc import Iterator

from geneseed_loop.git.by_products import is_by_product
from geneseed_loop.git.command import Git, GitError
from geneseed_loop.git.locate import Checkout
from geneseed_loop.signals.change import GITLINK

STATUS = ("status", "--porcelain", "-z", "--no-renames", "-uall", "--ignored=matching", "--ignore-submodules=dirty")


class Contents:
    """Of a worktree and its submodules, by paths from its root. Caches and installed packages are passed over."""

    def __init__(self, root: str) -> None:
        self._root = root
        self.changed: list[str] = []
        self.untracked: list[str] = []
        self.ignored: list[str] = []
        self.repositories: list[str] = []  # those that have their git directory in the worktree
        self._read("")

    def _read(self, folder: str) -> None:
        git = Git(f"{self._root}/{folder}")
        for record in git.fields(*STATUS):
            code = record[:2]
            path = folder + record[3:].rstrip("/")
            if code == "??":
                self.untracked += self._files_at(path)
            elif code == "!!":
                self.ignored += self._files_at(path)
            else:
                self.changed.append(path)
        for entry in git.fields("ls-files", "-z", "-v", "--stage"):
            about, _, path = entry.partition("\t")
            flag, mode, blob, _ = about.split()
            if mode == GITLINK:
                self._read_submodule(folder + path)
            elif flag != "H" and _differs(git, path, blob):  # `git status` was told not to look at it
                self.changed.append(folder + path)

    def _read_submodule(self, path: str) -> None:
        if os.path.isfile(f"{self._root}/{path}/.git"):
            self._read(f"{path}/")
        elif os.path.lexists(f"{self._root}/{path}"):
            self.untracked += self._files_at(path)

    def _files_at(self, path: str) -> Iterator[str]:
        full = f"{self._root}/{path}"
        if os.path.islink(full) or not os.path.isdir(full):
            if not is_by_product(path):
                yield path
        elif os.path.lexists(f"{full}/.git"):
            self.repositories.append(path)
        else:
            for name in sorted(os.listdir(full)):
                yield from self._files_at(f"{path}/{name}")


def _differs(git: Git, path: str, blob: str) -> bool:
    return os.path.lexists(f"{git.root}/{path}") and git.maybe("hash-object", "--", path) != blob


def submodules_with_own_commits(checkout: Checkout) -> Iterator[str]:
    """A worktree has repositories of its own for its submodules, and keeps them after `git submodule deinit`."""
    modules = f"{checkout.git_dir}/modules"
    for folder, inner, files in os.walk(modules):
        if "HEAD" not in files or "objects" not in inner:
            continue
        inner[:] = [name for name in inner if name == "modules"]
        name = os.path.relpath(folder, modules)
        unpushed = _revisions(checkout, folder, "--all", "--not", "--remotes")
        if unpushed and not _reaches(checkout, f"{checkout.common_dir}/modules/{name}", unpushed):
            yield name


def _revisions(checkout: Checkout, git_dir: str, *args: str, feed: str = "") -> str:
    # The folder that such a repository names as its own may be gone.
    place = (f"--git-dir={git_dir}", f"--work-tree={checkout.root}")
    return Git(checkout.root)(*place, "rev-list", *args, feed=feed.encode())


def _reaches(checkout: Checkout, git_dir: str, commits: str) -> bool:
    try:
        return not _revisions(checkout, git_dir, "--stdin", "--not", "--all", feed=f"{commits}\n")
    except GitError:  # it has no such commit, or there is no such repository
        return False
