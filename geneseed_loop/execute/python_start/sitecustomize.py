"""Makes a project's Python import the code of $LOOP_WORKTREE, where it would import that of another checkout.

An editable install points at the checkout that it was made in. So a loop's programs get this folder on PYTHONPATH,
and Python runs this file as it starts. Only the place that a module comes from changes, never the order of the
search. The project may use any Python 3, and so this imports nothing of ours and keeps to old syntax.
"""

import os
import sys
from importlib.machinery import PathFinder


def first_line(path: str) -> str:
    try:
        with open(path, "rb") as file:
            return os.fsdecode(file.readline()).rstrip("\r\n")
    except OSError:
        return ""


def checkouts_beside(worktree: str) -> "list[str]":
    """All the checkouts of a linked worktree's repository, as gitrepository-layout(5) records them."""
    git_dir = os.path.join(worktree, first_line(worktree + "/.git").partition("gitdir: ")[2])
    common_dir = os.path.realpath(os.path.join(git_dir, first_line(git_dir + "/commondir")))
    dot_gits = [common_dir] if os.path.basename(common_dir) == ".git" else []
    linked = common_dir + "/worktrees"
    for name in os.listdir(linked) if os.path.isdir(linked) else ():
        folder = os.path.join(linked, name)
        dot_gits.append(os.path.join(folder, first_line(folder + "/gitdir")))
    return [os.path.realpath(os.path.dirname(dot_git)) for dot_git in dot_gits]


class Redirection:
    """A finder that asks the others, and looks in the worktree for what they find in another checkout."""

    def __init__(self, worktree: str) -> None:
        self.worktree = os.path.realpath(worktree)
        # The longest first, as one checkout may lie inside another.
        self.checkouts = sorted(checkouts_beside(self.worktree), key=len, reverse=True)

    def twin(self, folder: str) -> str:
        """The same folder in the worktree. Python itself and installed packages stay where they are."""
        real = os.path.realpath(folder) + "/"
        if "/site-packages/" in real or real.startswith(os.path.dirname(os.path.realpath(os.__file__))):
            return folder
        for checkout in self.checkouts:
            if real.startswith(checkout + "/"):
                twin = os.path.normpath(self.worktree + real[len(checkout) :])
                return twin if checkout != self.worktree and os.path.isdir(twin) else folder
        return folder

    def find_spec(self, name: str, path: object = None, target: object = None) -> object:
        if path is not None:  # a package's modules come from where the package did
            return None
        for finder in sys.meta_path:
            if finder is self or not hasattr(finder, "find_spec"):  # type: ignore[comparison-overlap]
                continue
            spec = finder.find_spec(name, None, None)
            if spec is None:
                continue
            if not (spec.has_location and spec.origin):
                return spec
            holder = os.path.dirname(spec.origin)
            if spec.submodule_search_locations:
                holder = os.path.dirname(holder)
            twin = self.twin(holder)
            return spec if twin == holder else self.find_in(twin, name, spec.origin)
        return None

    def find_in(self, folder: str, name: str, origin: str) -> object:
        spec = PathFinder.find_spec(name, [folder])
        if spec is None:
            raise ImportError(name + " is not in " + folder + ", only at " + origin, name=name)
        return spec


def start() -> None:
    here = os.path.dirname(os.path.abspath(__file__))
    sys.path[:] = [folder for folder in sys.path if os.path.abspath(folder) != here]
    worktree = os.environ.get("LOOP_WORKTREE")
    if worktree:
        redirection = Redirection(worktree)
        sys.path[:] = [redirection.twin(folder) for folder in sys.path]
        sys.meta_path.insert(0, redirection)  # type: ignore[arg-type]
    # This file hides any other of its name, such as Debian's or coverage's.
    hidden = PathFinder.find_spec("sitecustomize", sys.path)
    if hidden and hidden.loader:
        from importlib.util import module_from_spec

        hidden.loader.exec_module(module_from_spec(hidden))


if __name__ == "sitecustomize":
    start()
