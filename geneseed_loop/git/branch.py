"""Changing the loop's branch: commits through `git commit`, so that the user's hooks and signing apply, and pushes."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Literal

from geneseed_loop import disk
from geneseed_loop.engine import trailers
from geneseed_loop.engine.errors import LoopError
from geneseed_loop.execute import process
from geneseed_loop.execute.job import Ending, Fence, Job
from geneseed_loop.execute.logs import excerpt
from geneseed_loop.git.command import LOOK_AT_FILES
from geneseed_loop.git.names import LOOP_FILE
from geneseed_loop.git.worktree import Snapshot, Worktree

COMMIT_SECONDS = 1800
PUSH_SECONDS = 120
# These touch only the refs that are named.
PUSH = ("push", "-q", "--no-follow-tags", "--recurse-submodules=no")
FETCH = ("fetch", "-q", "--prune", "--no-prune-tags", "--no-tags", "--recurse-submodules=no", "--no-auto-gc")
# Maintenance would hold the loop's lock for as long as it runs.
COMMIT_CONFIG = ("-c", "maintenance.auto=false", "-c", "gc.auto=0", "-c", "i18n.commitEncoding=UTF-8", *LOOK_AT_FILES)
# Only these run for work that no one has approved. Any other may push, deploy or tell someone.
BEFORE_A_COMMIT = ("pre-commit", "prepare-commit-msg", "commit-msg")
Attempt = Literal["made", "refused", "failed"]


class Branch:
    def __init__(self, worktree: Worktree, message_file: str, log: str, hook_fence: Callable[[], Fence | None]) -> None:
        self._hook_fence = hook_fence
        self._worktree = worktree
        self._git = worktree.git
        self._edited_message = f"{worktree.checkout.git_dir}/COMMIT_EDITMSG"
        self.message_file = message_file
        self.log = log
        self._stage = f"{message_file}.stage"  # holds the index during a commit, and nothing else, as hooks write it

    def _run(self, *args: str, seconds: int, **env: str) -> Ending:
        fence = self._hook_fence()
        only = BEFORE_A_COMMIT if self._worktree.checkout.rehearsed_branch() else None
        if fence is None and only is None:
            return self._run_git(args, seconds, env)
        if fence:
            fence = fence._replace(write=(*fence.write, self._stage))
        from geneseed_loop.execute import git_hooks

        hooks = self._git("rev-parse", "--path-format=absolute", "--git-path", "hooks")
        with git_hooks.stand_ins(hooks, fence, only) as stand_ins:
            return self._run_git(("-c", f"core.hooksPath={stand_ins}", *args), seconds, env)

    def _run_git(self, args: tuple[str, ...], seconds: int, env: dict[str, str]) -> Ending:
        git = self._git
        return process.run(Job("git", ("git", *args), git.root, git.env | env, seconds, self.log, locks=git.locks))

    def write_message(self, message: str) -> None:
        disk.write(self.message_file, f"{message}\n".encode(errors="backslashreplace"))

    def _commit(self, index: str, skip_hooks: bool) -> Attempt:
        """Commit an index of ours with the message file."""
        options = ["-q", "--allow-empty", "--cleanup=whitespace", "-F", self.message_file]
        if skip_hooks:
            options.append("--no-verify")
        disk.remove(self._edited_message)
        with self._on_stage(index) as staged:
            ending = self._run(*COMMIT_CONFIG, "commit", *options, seconds=COMMIT_SECONDS, GIT_INDEX_FILE=staged)
        if ending == 0:
            return "made"
        # Git writes that file only once the pre-commit hook has passed.
        if ending == 1 and not os.path.exists(self._edited_message):
            return "refused"
        return "failed"

    @contextmanager
    def _on_stage(self, index: str) -> Iterator[str]:
        staged = f"{self._stage}/index"
        os.makedirs(self._stage, exist_ok=True)
        disk.remove(f"{staged}.lock")
        os.replace(index, staged)
        yield staged
        os.replace(staged, index)

    def commit_unit(self, snapshot: Snapshot, skip_hooks: bool) -> Attempt:
        """Commit a snapshot and LOOP.md, and make the user's index agree."""
        index = self._worktree.take_index(snapshot)
        loop_file = self._worktree.checkout.loop_file
        written = disk.read(loop_file)
        attempt = self._commit_with_loop_file(index, skip_hooks)
        # A formatter that refuses LOOP.md once would do so at every commit.
        if attempt == "refused" and disk.read(loop_file) not in (written, None):
            attempt = self._commit_with_loop_file(index, skip_hooks)
        if attempt == "made":
            self._worktree.install_index(index)
        return attempt

    def _commit_with_loop_file(self, index: str, skip_hooks: bool) -> Attempt:
        self._git("update-index", "--add", LOOP_FILE, index=index)
        return self._commit(index, skip_hooks)

    def commit_tree(self, tree: str, message: str, *, keep_loop_file: bool, skip_hooks: bool) -> None:
        """Commit a tree that needs no scoring, whatever the worktree holds."""
        index = f"{self.message_file}.index"
        disk.remove(index, f"{index}.lock")
        self._git("read-tree", tree, index=index)
        if keep_loop_file:
            entry = self._git.raw("ls-tree", "-z", "HEAD", LOOP_FILE)
            self._git("update-index", "-z", "--index-info", feed=entry, index=index)
        self.write_message(message)
        if self._commit(index, skip_hooks) == "made":
            return
        way_out = "Mend that and run this again"
        if not skip_hooks:
            way_out += ", or skip the hooks with --no-verify"
        raise LoopError(f"git could not commit:\n{excerpt(self.log)}\n{way_out}.")

    def committed_trailers(self) -> dict[str, str]:
        """As the newest commit has them, after any commit-msg hook."""
        message = disk.read(self._edited_message) or b""
        return trailers.parse(message.decode(errors="replace"))

    def reset_index(self, *paths: str) -> None:
        self._git("reset", "-q", "--", *paths)

    def move_back(self, commit: str) -> None:
        self._git("update-ref", "-m", "loop: withdraw", "HEAD", commit)

    def push(self, remote: str, branch: str) -> str | None:
        """What went wrong, if anything."""
        error = self._with_remote(*PUSH, "--", remote, f"HEAD:refs/heads/{branch}")
        if error is None:
            return None
        return f"{error}\nThe next commit tries again."

    def push_with(self, remote: str, branch: str, ref: str, commit: str, replacing: str) -> str | None:
        """The branch and another ref, or neither. That ref must be at `replacing` there, or absent if it is empty."""
        options = ("--atomic", f"--force-with-lease={ref}:{replacing}")
        return self._with_remote(*PUSH, *options, "--", remote, f"HEAD:refs/heads/{branch}", f"{commit}:{ref}")

    def fetch(self, remote: str, *branches: str) -> None:
        # As a pattern, a branch that is not there is no error, and what was known of it is pruned.
        patterns = [f"+refs/heads/{branch}*:refs/remotes/{remote}/{branch}*" for branch in branches]
        error = self._with_remote(*FETCH, "--", remote, *patterns)
        if error is not None:
            raise LoopError(f"git could not fetch from {remote}:\n{error}\nMend that, and run this again.")

    def _with_remote(self, *args: str) -> str | None:
        ending = self._run(*args, seconds=PUSH_SECONDS, GIT_TERMINAL_PROMPT="0")
        if ending == 0:
            return None
        return excerpt(self.log, 600) or f"git ended with: {ending}"
