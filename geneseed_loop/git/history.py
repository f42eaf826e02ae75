"""Branches, worktrees and the commits of a loop, through GitPython."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

import git

from geneseed_loop.engine import trailers
from geneseed_loop.git.command import INHERITED, GitError
from geneseed_loop.git.locate import LOOP_FILE


class Logged(NamedTuple):
    sha: str
    parents: list[str]
    subject: str
    trailers: dict[str, str]

    @property
    def iteration(self) -> int | None:
        number = self.trailers.get("Loop-Iteration", "")
        return int(number) if number.isascii() and number.isdigit() else None

    def score(self, trailer: str) -> float:
        """What is no score counts as the lowest."""
        try:
            return score if 0 <= (score := float(self.trailers.get(trailer, ""))) <= 1 else 0.0
        except ValueError:
            return 0.0


@contextmanager
def repository(root: str) -> Iterator[git.Repo]:
    # GitPython reads the process's environment, and can only add to it.
    hidden = {name: os.environ.pop(name) for name in INHERITED if name in os.environ}
    try:
        with git.Repo(root) as repo:
            yield repo
    except git.GitCommandError as error:
        raise GitError(f"git failed: {error.stderr.strip().removeprefix('stderr: ').strip(chr(39))}") from None
    finally:
        os.environ.update(hidden)


def commits(root: str, *revisions: str) -> list[Logged]:
    """The first-parent commits of a range, oldest first."""
    options = (
        "-z",
        "--first-parent",
        "--reverse",
        "--no-show-signature",
        "--encoding=UTF-8",
        "--format=%H %P%n%B",
    )
    with repository(root) as repo:
        records = repo.git.log(*options, "--end-of-options", *revisions, "--").split("\0")
    logged = []
    for record in filter(None, records):
        ids, _, message = record.partition("\n")
        sha, *parents = ids.split()
        logged.append(Logged(sha, parents, message.partition("\n")[0], trailers.parse(message)))
    return logged


def newest_loop(root: str, revision: str = "HEAD") -> list[Logged]:
    """The commits of the newest loop in a branch's history, from the one that added its LOOP.md."""
    with repository(root) as repo:
        options = (
            "-1",
            "--first-parent",
            "--no-show-signature",
            "--no-follow",
            "--diff-filter=A",
            "--format=%H",
        )
        first = repo.git.log(*options, "--no-patch", "--end-of-options", revision, "--", LOOP_FILE)
    return commits(root, f"{first}^..{revision}") if first else []
