"""Branches, worktrees and the commits of a loop, through GitPython.

Its object model takes every id for SHA-1 and cannot read reftable, so this uses its commands, which work everywhere.
"""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import NamedTuple

import git

from geneseed_loop.engine import trailers
from geneseed_loop.engine.errors import LoopError
from geneseed_loop.git.command import INHERITED, NO_GRAFTS, OPTIONS, Git, GitError
from geneseed_loop.git.locate import Checkout, checkout_at
from geneseed_loop.git.names import BEGIN, LOOP_FILE, PREFIX

FIRST_PARENT_LOG = ("log", "--first-parent", "--no-show-signature")
UNDO_WORKTREE = """
folder=$1 branch=$2 commit=$3
[ ! -d "$folder" ] || git worktree remove --force --force "$folder" || rmdir "$folder"
git update-ref -d "refs/heads/$branch" "$commit"
"""
# This shell keeps its stdin open for as long as git runs. Git does not get it, as a hook may leave a daemon behind.
HOLDING_STDIN = ("/bin/sh", "-c", '"$@" </dev/null; exit', "loop")


class Logged(NamedTuple):
    sha: str
    parents: list[str]
    subject: str
    trailers: dict[str, str]

    @property
    def iteration(self) -> int | None:
        number = self.trailers.get(trailers.ITERATION, "")
        if number.isascii() and number.isdigit():
            return int(number)
        return None

    @property
    def base(self) -> str:
        """The base of its unit."""
        return self.trailers.get(trailers.BASE, self.parents[0])

    def score(self, trailer: str) -> float:
        """What is no score counts as the lowest."""
        try:
            score = float(self.trailers.get(trailer, ""))
        except ValueError:
            return 0.0
        return score if 0 <= score <= 1 else 0.0


@contextmanager
def _without_inherited_variables() -> Iterator[None]:
    # GitPython reads the process's environment, and can only add to it.
    hidden = {name: os.environ.pop(name) for name in INHERITED if name in os.environ}
    try:
        yield
    finally:
        os.environ.update(hidden)


def _run(root: str, *args: str, holding: int | None = None) -> str:
    """`holding` is a pipe that stays open until git has ended, even if we end first."""
    command = ["git", *OPTIONS, *args]
    if holding is not None:
        command = [*HOLDING_STDIN, *command]
    # In a `str`, GitPython would expand what looks like `$VARIABLE`.
    client = git.Git(Path(root))
    client.update_environment(**NO_GRAFTS)
    with _without_inherited_variables():
        status, output, errors = client.execute(
            command, istream=holding, with_extended_output=True, with_exceptions=False
        )
    if status:
        raise GitError(f"git failed: {errors.strip()}")
    return str(output)


def commits(root: str, span: str) -> list[Logged]:
    """The first-parent commits of a range, oldest first."""
    return every_commit(root, "--first-parent", "--end-of-options", span)


def every_commit(root: str, *selection: str) -> list[Logged]:
    """Those that `git log` selects, each after its parents."""
    layout = ("-z", "--topo-order", "--reverse", "--no-show-signature", "--encoding=UTF-8", "--format=%H %P%n%B")
    records = _run(root, "log", *layout, *selection, "--").split("\0")
    return [_parse(record) for record in records if record]


def commit_at(root: str, revision: str) -> Logged:
    return every_commit(root, "-1", revision)[0]


def _parse(record: str) -> Logged:
    ids, _, message = record.partition("\n")
    sha, *parents = ids.split()
    subject = message.partition("\n")[0]
    return Logged(sha, parents, subject, trailers.parse(message))


def newest_loop(root: str, revision: str = "HEAD") -> list[Logged]:
    """The iterations of the newest loop in a branch's history, from the one that added its LOOP.md."""
    search = ("-1", "--no-follow", "--diff-filter=A", "--format=%H", "--no-patch")
    first = _run(root, *FIRST_PARENT_LOG, *search, "--end-of-options", revision, "--", LOOP_FILE)
    if not first:
        return []
    found = [commit for commit in commits(root, f"{first}^..{revision}") if commit.iteration is not None]
    # Someone may have committed the file's removal during a unit, whose base then still has it.
    stated = found[0].trailers.get(trailers.BASE, "") if found else ""
    ours = Git(root)
    if stated.isalnum() and ours.has_loop_file(stated) and ours.is_ancestor(stated, f"{first}^"):
        return newest_loop(root, stated) + found
    return _earlier_round(root, first) + found


def _earlier_round(root: str, first: str) -> list[Logged]:
    """A loop that was closed and opened again has added its LOOP.md twice."""
    ours = Git(root)
    text = ours.file(first, LOOP_FILE) or ""
    if text.count('"seal"') < 2:  # it knows of no commit but its own
        return []
    last = ours.maybe("rev-list", "--first-parent", "-1", f"--grep=^{trailers.ITERATION}: ", f"{first}^")
    if last and _loop_id(ours.file(last, LOOP_FILE) or "") == _loop_id(text):
        return newest_loop(root, last)
    return []


def _loop_id(loop_file: str) -> str | None:
    found = re.search(r'"id": "(\w+)"', loop_file.partition(BEGIN)[2])
    return found[1] if found else None


def switch_to_new_branch(checkout: Checkout, names: Iterable[str], commit: str) -> None:
    name = _first_free(checkout, names, stem=None)
    _run(checkout.root, "switch", "--no-track", "-c", PREFIX + name, commit)


@contextmanager
def add_worktree(checkout: Checkout, names: Iterable[str], commit: str, lock: int | None) -> Iterator[Checkout]:
    """A new branch in a new worktree, beside this one. If the block fails or we are killed in it, both go again."""
    stem = f"{checkout.root}-loop-"
    name = _first_free(checkout, names, stem)
    folder = stem + name
    branch = PREFIX + name
    with Git(checkout.root, lock).undoing(UNDO_WORKTREE, folder, branch, commit) as pipe:
        _run(checkout.root, "worktree", "add", "--no-track", "-b", branch, folder, commit, holding=pipe)
        yield checkout_at(folder)


def _first_free(checkout: Checkout, names: Iterable[str], stem: str | None) -> str:
    """With a `stem`, the folder of that name must be free too."""
    taken = _loop_names(checkout)
    for name in names:
        if name in taken:
            obstacle = f"the branch {PREFIX}{name}, here or on a remote"
        elif stem and os.path.lexists(stem + name):
            obstacle = stem + name
        else:
            return name
    raise LoopError(f"The name `{name}` is taken. Choose another, or remove {obstacle}.")


def _loop_names(checkout: Checkout) -> set[str]:
    last_part = "--format=%(refname:lstrip=-1)"
    return set(_run(checkout.root, "for-each-ref", last_part, "refs/heads/loop", "refs/remotes/*/loop/*").split())


def numbered(slug: str) -> Iterator[str]:
    yield slug
    for number in count(2):
        yield f"{slug}-{number}"
