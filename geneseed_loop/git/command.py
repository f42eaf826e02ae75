"""Running git, untouched by the variables of whichever hook we were started from."""

import os
import re
import subprocess
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import partial

from geneseed_loop.engine.errors import LoopError
from geneseed_loop.git.names import LOOP_FILE

INHERITED = frozenset(
    (
        # These say where the repository is; `git rev-parse --local-env-vars` lists them.
        "GIT_DIR",
        "GIT_WORK_TREE",
        "GIT_IMPLICIT_WORK_TREE",
        "GIT_COMMON_DIR",
        "GIT_INDEX_FILE",
        "GIT_PREFIX",
        "GIT_NAMESPACE",
        "GIT_OBJECT_DIRECTORY",
        "GIT_ALTERNATE_OBJECT_DIRECTORIES",
        "GIT_QUARANTINE_PATH",
        "GIT_GRAFT_FILE",
        "GIT_SHALLOW_FILE",
        "GIT_CONFIG",
        "GIT_CONFIG_PARAMETERS",
        "GIT_REPLACE_REF_BASE",
        # These change what a path or a diff means.
        "GIT_EXTERNAL_DIFF",
        "GIT_DIFF_OPTS",
        "GIT_REFLOG_ACTION",
        "GIT_LITERAL_PATHSPECS",
        "GIT_GLOB_PATHSPECS",
        "GIT_NOGLOB_PATHSPECS",
        "GIT_ICASE_PATHSPECS",
    )
)
# Git streams larger files and never diffs them, and so do we.
BIG = 4 * 1024 * 1024
# With these, git looks at the files themselves, and marks none as unchanged.
LOOK_AT_FILES = ("-c", "core.fsmonitor=", "-c", "core.ignoreStat=false")
# `safecrlf` would refuse LOOP.md, and any file with the other line ending. Setting aside keeps the bytes itself.
SETTINGS = ("-c", f"core.bigFileThreshold={BIG}", "-c", "core.safecrlf=false", *LOOK_AT_FILES)
OPTIONS = ("--no-optional-locks", "--no-replace-objects", *SETTINGS)
# `--no-replace-objects` leaves the older kind of graft, in `info/grafts`, in force.
NO_GRAFTS = {"GIT_GRAFT_FILE": ""}
# See mallopt(3). Else glibc gives zlib's memory back after each file, and fetching it again takes most of git's time.
KEEP_MEMORY = {"MALLOC_TRIM_THRESHOLD_": str(4 * 1024 * 1024)}
# These print nothing. The other commands that we feed write only objects, which is safe without the lock.
FED_WRITERS = ("update-index", "update-ref")


def environment() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if name not in INHERITED}


def nul_joined(paths: Iterable[str]) -> bytes:
    return os.fsencode("".join(f"{path}\0" for path in paths))


class GitError(LoopError):
    pass


def fields_of(output: bytes) -> list[str]:
    """Of a command that was given `-z`."""
    return os.fsdecode(output).split("\0")[:-1]


def _command_in(args: tuple[str, ...]) -> str:
    while args[0] == "-c":
        args = args[2:]
    return args[0]


def _output_of(process: "subprocess.Popen[bytes]", command: str, feed: bytes = b"") -> bytes:
    output, errors = process.communicate(feed)
    if process.returncode:
        cause = errors.decode(errors="replace").strip()
        raise GitError(f"`git {command}` failed: {cause[-600:]}")
    return output or b""


class Git:
    def __init__(self, root: str, lock: int | None = None) -> None:
        self.root = root
        self.env = environment()
        self.locks = () if lock is None else (lock,)

    def start(
        self, *args: str, index: str | None = None, stdin: int = subprocess.PIPE, stdout: int = subprocess.PIPE
    ) -> "subprocess.Popen[bytes]":
        env = self.env | NO_GRAFTS
        if index:
            env["GIT_INDEX_FILE"] = index
        try:
            return subprocess.Popen(
                ("git", *OPTIONS, *args),
                cwd=self.root,
                env=env,
                stdin=stdin,
                stdout=stdout,
                stderr=subprocess.PIPE,
            )
        except FileNotFoundError:
            raise LoopError("git was not found. Install it, and put it on PATH.") from None

    def raw(self, *args: str, feed: bytes = b"", index: str | None = None) -> bytes:
        command = _command_in(args)
        with self.start(*args, index=index, **self._lock_as_stream(command, feed)) as process:
            return _output_of(process, command, feed)

    @contextmanager
    def meanwhile(self, *args: str, feed: bytes = b"", index: str | None = None) -> Iterator[Callable[[], bytes]]:
        """Git works on another core during the block. What is yielded waits for its output.

        The feed is written at once, so git must not answer before it has read it all.
        """
        command = _command_in(args)
        with self.start(*args, index=index, **self._lock_as_stream(command, feed)) as process:
            if process.stdin:
                with suppress(BrokenPipeError), process.stdin:  # git has failed, and will say why
                    process.stdin.write(feed)
                process.stdin = None
            yield partial(_output_of, process, command)

    def _lock_as_stream(self, command: str, feed: bytes) -> dict[str, int]:
        """A git that outlives us keeps the lock, so the next command waits for it.

        It gets the lock in place of a stream that it does not use. Any other descriptor would pass to its hooks and
        filters, and stay open in each daemon that it or they start.
        """
        if not self.locks:
            return {}
        if not feed:
            return {"stdin": self.locks[0]}
        if command in FED_WRITERS:
            return {"stdout": self.locks[0]}
        return {}

    def __call__(self, *args: str, feed: bytes = b"", index: str | None = None) -> str:
        output = self.raw(*args, feed=feed, index=index)
        return os.fsdecode(output).removesuffix("\n")

    @contextmanager
    def undoing(self, script: str, *args: str) -> Iterator[int]:
        """Unless the block gets to its end, a shell runs the script, however we die.

        Yields the pipe that the shell reads. It begins once no process holds that any more. It keeps the lock
        until it has ended, so that no one meets what is half undone.
        """
        with subprocess.Popen(
            ("/bin/sh", "-c", f"read -r _ && exit\n{script}", "loop", *args),
            cwd=self.root,
            env=self.env,
            stdin=subprocess.PIPE,
            stdout=self.locks[0] if self.locks else subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        ) as shell:
            assert shell.stdin
            try:
                yield shell.stdin.fileno()
                shell.stdin.write(b"done\n")
            finally:
                shell.communicate()  # after Ctrl-C, `Popen` itself would not wait

    def maybe(self, *args: str) -> str:
        """The output of a question that git may answer by failing."""
        try:
            return self(*args)
        except GitError as error:
            # That is no answer: git refuses a repository of another owner, and names this setting in every language.
            if "--add safe.directory" in str(error):
                raise
            return ""

    def fields(self, *args: str, feed: bytes = b"", index: str | None = None) -> list[str]:
        return fields_of(self.raw(*args, feed=feed, index=index))

    def is_on(self, setting: str) -> bool:
        return self.maybe("config", "--type=bool", setting) == "true"

    def update_index(self, index: str, *options: str, paths: Iterable[str]) -> None:
        self("update-index", *options, "-z", "--stdin", feed=nul_joined(paths), index=index)

    def update_index_of_many(self, index: str, *options: str, paths: Iterable[str]) -> None:
        """The files go into one pack, which is quicker to write than an object for each."""
        version = tuple(map(int, re.findall(r"\d+", self("version"))[:2]))
        if version < (2, 39):  # an older one may write a pack for each
            self.update_index(index, *options, paths=paths)
            return
        packing = Git(self.root, *self.locks)
        packing.env = KEEP_MEMORY | self.env
        words = ("-c", "core.bigFileThreshold=1", "update-index", *options, "-z", "--stdin")
        packing(*words, feed=nul_joined(paths), index=index)

    def resolve(self, revision: str) -> str:
        """An object's id, or nothing."""
        return self.maybe("rev-parse", "-q", "--verify", "--end-of-options", revision)

    def head(self) -> str:
        return self.resolve("HEAD")

    def has_object(self, name: str) -> bool:
        return bool(self.maybe("cat-file", "-t", name))

    def is_ancestor(self, older: str, newer: str) -> bool:
        return self.maybe("merge-base", older, newer) == older

    def content(self, commit: str) -> str:
        """A commit's tree without LOOP.md."""
        entries = self.fields("ls-tree", "-z", commit)
        kept = (entry for entry in entries if entry.partition("\t")[2] != LOOP_FILE)
        return self("mktree", "-z", "--missing", feed=nul_joined(kept))

    def commit_tree(self, tree: str, message: str, parents: Iterable[str]) -> str:
        """A commit that is on no branch. No hook runs."""
        options = [f"-p{parent}" for parent in parents]
        if self.is_on("commit.gpgSign"):  # only `git commit` reads this setting
            options.append("-S")
        feed = f"{message}\n".encode(errors="backslashreplace")
        return self("-c", "i18n.commitEncoding=UTF-8", "commit-tree", tree, *options, feed=feed)

    def changed(self, old: str, new: str) -> list[str]:
        paths = self.fields("diff-tree", "-r", "-z", "--name-only", "--ignore-submodules=none", old, new)
        return [path for path in paths if path != LOOP_FILE]

    def file(self, revision: str, path: str) -> str | None:
        try:
            return self.raw("cat-file", "blob", f"{revision}:{path}").decode(errors="replace")
        except GitError:
            return None

    def has_loop_file(self, revision: str) -> bool:
        return self.maybe("cat-file", "-t", f"{revision}:{LOOP_FILE}") == "blob"

    def identity(self, role: str = "COMMITTER") -> str:
        """The name that a commit would get, or nothing."""
        return self.maybe("var", f"GIT_{role}_IDENT").partition(" <")[0]
