"""Giving a new worktree what git does not: its submodules, and the ignored files that the project names."""

import os
import re
import shutil
from collections.abc import Iterator, Sequence

from geneseed_loop.engine.text import first_few
from geneseed_loop.git.command import Git, GitError, nul_joined

INCLUDE_FILE = ".worktreeinclude"


def add_submodules(origin: str, root: str) -> Iterator[str]:
    """Yields a warning for each that cannot be had."""
    if not os.path.exists(f"{root}/.gitmodules"):
        return
    git = Git(root)
    git.env["GIT_TERMINAL_PROMPT"] = "0"
    settings = git.maybe("config", "-z", "--file", ".gitmodules", "--get-regexp", r"^submodule\..*\.path$")
    for setting in filter(None, settings.split("\0")):
        key, _, path = setting.partition("\n")
        if not os.path.isdir(f"{root}/{path}"):  # outside a sparse checkout
            continue
        if os.path.exists(f"{root}/{path}/.git"):
            continue
        try:
            _add_submodule(git, key.removesuffix(".path"), path, f"{origin}/{path}")
        except GitError as error:
            yield f"The submodule {path} is not checked out. {error}"
        else:
            yield from add_submodules(f"{origin}/{path}", f"{root}/{path}")


def _add_submodule(git: Git, section: str, path: str, source: str) -> None:
    update = ("submodule", "update", "-q", "--init", "--checkout", "--", path)
    if not os.path.exists(f"{source}/.git"):
        git(*update)
        return
    # The first checkout's copy needs no network, and has the commits that were never pushed.
    git("-c", "protocol.file.allow=always", "-c", f"{section}.url={source}", *update)
    url = Git(source).maybe("remote", "get-url", "origin")
    if url:
        Git(f"{git.root}/{path}")("remote", "set-url", "--", "origin", url)


def copy_included(origin: str, root: str, patterns: Sequence[str]) -> list[str]:
    """The patterns, like those of the file, are written as in .gitignore. Returns what was copied.

    Ignored hooks, such as husky's, need no pattern: git looks for them in each worktree, and skips them in silence.
    """
    copied = []
    for path in _included(Git(origin), patterns):
        target = f"{root}/{path}"
        if not os.path.lexists(target):
            os.makedirs(os.path.dirname(target), exist_ok=True)
            shutil.copy2(f"{origin}/{path}", target, follow_symlinks=False)
            copied.append(path)
    return copied


def _included(git: Git, patterns: Sequence[str]) -> list[str]:
    # The settings are UTF-8 under any locale.
    rules = [f"--exclude={os.fsdecode(pattern.encode())}" for pattern in patterns]
    hooks = _hooks_folder(git)
    if not os.path.isabs(hooks) and hooks.split("/")[0] not in (".", "..", ".git"):
        literal = re.sub(r"[][*?\\]", r"\\\g<0>", hooks)
        rules.append(f"--exclude=/{literal}/")
    if os.path.isfile(f"{git.root}/{INCLUDE_FILE}"):
        rules.append(f"--exclude-from={INCLUDE_FILE}")
    if not rules:
        return []
    named = git.fields("ls-files", "-z", "--others", "--ignored", *rules)
    files = (f"./{path}" for path in named if not path.endswith("/"))  # that would be another repository
    try:
        ignored = git.fields("check-ignore", "-z", "--stdin", feed=nul_joined(files))
    except GitError:  # it fails where nothing matches
        return []
    return [path.removeprefix("./") for path in ignored]


def _hooks_folder(git: Git) -> str:
    return os.path.normpath(git.maybe("config", "--type=path", "core.hooksPath"))


def missing_hooks(origin: str, root: str) -> Iterator[str]:
    """Yields a warning if the first checkout runs hooks that this one lacks."""
    folder = _hooks_folder(Git(origin))
    theirs = os.path.join(origin, folder)
    if folder == "." or not os.path.isdir(theirs):
        return
    hooks = [entry.name for entry in os.scandir(theirs) if entry.is_file() and os.access(entry, os.X_OK)]
    missing = [name for name in hooks if not os.path.exists(os.path.join(root, folder, name))]
    missing = sorted(name for name in missing if not name.endswith(".sample"))
    if missing:
        yield (
            f"The hook {first_few(missing)} will not run, as the worktree lacks it in {folder}. "
            "Commit it, or give `core.hooksPath` an absolute path."
        )
