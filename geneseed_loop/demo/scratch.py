"""The demo's repository, in a temporary folder and apart from all that the user has set up."""

from __future__ import annotations

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from geneseed_loop.demo import stand_in
from geneseed_loop.engine.errors import LoopError

if TYPE_CHECKING:
    import git

NAME = "Demo"
EMAIL = "demo@example.invalid"


@contextmanager
def shop(keep: bool) -> Iterator[git.Repo]:
    """The environment of this process stays changed afterwards."""
    folder = tempfile.mkdtemp(prefix="loop-demo-")
    _isolate(folder)
    try:
        with _new_repository(Path(folder, "shop")) as repository:
            yield repository
    finally:
        if not keep:
            shutil.rmtree(folder)


def _isolate(folder: str) -> None:
    """The user's own git configuration, bricks and list of loops stay out of it."""
    for name in list(os.environ):
        if name.startswith("GIT_"):
            del os.environ[name]
    os.environ.update(
        XDG_CONFIG_HOME=folder,
        XDG_STATE_HOME=folder,
        GIT_CONFIG_NOSYSTEM="1",
        GIT_CONFIG_GLOBAL=os.devnull,
        # GitPython knows no other formats. An older git would refuse the flags, but ignores the variables.
        GIT_DEFAULT_HASH="sha1",
        GIT_DEFAULT_REF_FORMAT="files",
    )


def _new_repository(root: Path) -> git.Repo:
    try:
        import git
    except ImportError:  # GitPython looks for git as it is imported
        raise LoopError("git was not found. Install it, and put it on PATH.") from None

    root.mkdir()
    for name, text in stand_in.PROJECT.items():
        (root / name).write_text(text)
    # The client that a `Repo` makes for itself expands a `$NAME` in the path, and so runs git somewhere else.
    client = git.Git(root)
    client.init(initial_branch="main")
    repository = git.Repo(root, expand_vars=False)
    repository.git = client
    repository.odb = git.GitCmdObjectDB(root / ".git/objects", client)
    with repository.config_writer() as config:
        config.set_value("user", "name", NAME)
        config.set_value("user", "email", EMAIL)
    author = git.Actor(NAME, EMAIL)
    repository.index.add(list(stand_in.PROJECT))
    repository.index.commit("Add the shop\n", author=author, committer=author)
    return repository
