"""Running git, untouched by the variables of whichever hook we were started from."""

import os
import subprocess
from collections.abc import Iterable

from geneseed_loop.engine.errors import LoopError
from geneseed_loop.git.locate import LOOP_FILE

# From `git rev-parse --local-env-vars`, and those that change what a path or a diff means.
INHERITED = frozenset(
    f"GIT_{name}"
    for name in (
        *("DIR", "WORK_TREE", "IMPLICIT_WORK_TREE", "COMMON_DIR", "INDEX_FILE", "PREFIX", "NAMESPACE"),
        *(
            "OBJECT_DIRECTORY",
            "ALTERNATE_OBJECT_DIRECTORIES",
            "QUARANTINE_PATH",
            "GRAFT_FILE",
            "SHALLOW_FILE",
        ),
        *("CONFIG", "CONFIG_PARAMETERS", "REPLACE_REF_BASE", "EXTERNAL_DIFF", "DIFF_OPTS", "REFLOG_ACTION"),
        *("LITERAL_PATHSPECS", "GLOB_PATHSPECS", "NOGLOB_PATHSPECS", "ICASE_PATHSPECS"),
    )
)
# Git streams larger files and never diffs them, and so do we.
BIG = 4 * 1024 * 1024
COMMAND = ("git", "--no-optional-locks", "--no-replace-objects", "-c", f"core.bigFileThreshold={BIG}")
# For `git rev-list`: every branch but the loops' own.
OTHER_BRANCHES = ("--exclude=loop/*", "--branches", "--exclude=*/loop/*", "--remotes")


def environment() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if name not in INHERITED}


def nul_joined(paths: Iterable[str]) -> bytes:
    return os.fsencode("".join(f"{path}\0" for path in paths))


class GitError(LoopError):
    pass


class Git:
    def __init__(self, root: str, lock: int | None = None) -> None:
        self.root, self.env = root, environment()
        # A git that outlives us keeps the lock, so the next command waits for it.
        self.held = () if lock is None else (lock,)

    def start(self, *args: str, index: str | None = None) -> "subprocess.Popen[bytes]":
        env = {**self.env, "GIT_INDEX_FILE": index} if index else self.env
        pipe = subprocess.PIPE
        try:
            return subprocess.Popen(
                (*COMMAND, *args),
                cwd=self.root,
                env=env,
                stdin=pipe,
                stdout=pipe,
                stderr=pipe,
                pass_fds=self.held,
            )
        except FileNotFoundError:
            raise LoopError("git was not found. Install it, and put it on PATH.") from None

    def raw(self, *args: str, feed: bytes = b"", index: str | None = None) -> bytes:
        with self.start(*args, index=index) as process:
            output, errors = process.communicate(feed)
        if process.returncode:
            raise GitError(f"`git {args[0]}` failed: {errors.decode(errors='replace').strip()[-600:]}")
        return output

    def __call__(self, *args: str, feed: bytes = b"", index: str | None = None) -> str:
        return os.fsdecode(self.raw(*args, feed=feed, index=index)).removesuffix("\n")

    def maybe(self, *args: str) -> str:
        """The output of a question that git may answer by failing."""
        try:
            return self(*args)
        except GitError:
            return ""

    def fields(self, *args: str, feed: bytes = b"") -> list[str]:
        return self(*args, feed=feed).split("\0")[:-1]

    def head(self) -> str:
        return self.maybe("rev-parse", "-q", "--verify", "HEAD")

    def is_ancestor(self, older: str, newer: str) -> bool:
        return self.maybe("merge-base", older, newer) == older

    def content(self, commit: str) -> str:
        """A commit's tree without LOOP.md."""
        entries = (entry for entry in self.fields("ls-tree", "-z", commit) if entry.partition("\t")[2] != LOOP_FILE)
        return self("mktree", "-z", "--missing", feed=nul_joined(entries))

    def changed(self, old: str, new: str) -> list[str]:
        paths = self.fields("diff-tree", "-r", "-z", "--name-only", "--ignore-submodules=none", old, new)
        return [path for path in paths if path != LOOP_FILE]

    def file(self, revision: str, path: str) -> str | None:
        try:
            return self.raw("cat-file", "blob", f"{revision}:{path}").decode(errors="replace")
        except GitError:
            return None
