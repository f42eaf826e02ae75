"""Changing the branch: commits through `git commit`, setting work aside, and pushing."""

import os
from typing import Literal

from geneseed_loop.engine.errors import LoopError
from geneseed_loop.repo import disk, process
from geneseed_loop.repo.checks import excerpt
from geneseed_loop.repo.git import Git, nul_joined
from geneseed_loop.repo.locate import LOOP_FILE
from geneseed_loop.repo.worktree import Snapshot, Worktree

COMMIT_SECONDS, PUSH_SECONDS = 1800, 120
Outcome = Literal["made", "hook", "failed"]


class Branch:
    def __init__(self, worktree: Worktree, folder: str) -> None:
        self._worktree, self._git, self._git_dir = worktree, worktree.git, worktree.checkout.git_dir
        self.message_file, self.log = f"{folder}/message", f"{folder}/logs/git.log"

    def _run(self, *args: str, seconds: int, **env: str) -> process.Ending:
        git = self._git
        return process.run(("git", *args), git.root, git.env | env, seconds, self.log, held=git.held, sweep=False)

    def write_message(self, message: str) -> None:
        disk.write(self.message_file, f"{message}\n".encode(errors="backslashreplace"))

    def commit(self, index: str, skip_hooks: bool) -> Outcome:
        """Commit an index of ours with the message file."""
        # Git writes this file only once the pre-commit hook has passed.
        disk.remove(edit_message := f"{self._git_dir}/COMMIT_EDITMSG")
        # Maintenance could prune the trees that a waiting loop refers to.
        config = ("-c", "maintenance.auto=false", "-c", "gc.auto=0", "-c", "i18n.commitEncoding=UTF-8")
        options = ("-q", "--allow-empty", "--cleanup=whitespace", *(("--no-verify",) if skip_hooks else ()))
        ending = self._run(
            *config, "commit", *options, "-F", self.message_file, seconds=COMMIT_SECONDS, GIT_INDEX_FILE=index
        )
        return "made" if ending == 0 else "hook" if ending == 1 and not os.path.exists(edit_message) else "failed"

    def commit_unit(self, snapshot: Snapshot, skip_hooks: bool) -> Outcome:
        """Commit a snapshot and LOOP.md, and make the user's index agree."""
        index, loop_file = self._worktree.take_index(snapshot), self._worktree.checkout.loop_file
        for _ in range(2):
            written = disk.read(loop_file)
            self._git("update-index", "--add", LOOP_FILE, index=index)
            outcome = self.commit(index, skip_hooks)
            # A formatter that refuses LOOP.md once would do so at every commit.
            if outcome != "hook" or disk.read(loop_file) in (written, None):
                break
        if outcome == "made":
            os.replace(index, f"{self._git_dir}/index")
        return outcome

    def commit_tree(self, tree: str, message: str, keep_loop_file: bool, skip_hooks: bool) -> None:
        """Commit a tree that needs no scoring, whatever the worktree holds."""
        index = f"{self.message_file}.index"
        disk.remove(index, f"{index}.lock")
        self._git("read-tree", tree, index=index)
        if keep_loop_file:
            entry = self._git.raw("ls-tree", "-z", "HEAD", LOOP_FILE)
            self._git("update-index", "-z", "--index-info", feed=entry, index=index)
        self.write_message(message)
        if self.commit(index, skip_hooks) != "made":
            hint = "" if skip_hooks else ", or skip the hooks with --no-verify"
            raise LoopError(f"git could not commit:\n{excerpt(self.log)}\nMend that and run this again{hint}.")

    def sync_index(self, *paths: str) -> None:
        self._git("reset", "-q", "--", *paths)

    def withdraw(self, parent: str) -> None:
        self._git("update-ref", "-m", "loop: withdraw", "HEAD", parent)

    def restore(self, tree: str, ref: str, keep_head: bool = False) -> None:
        """Save the worktree under `ref`, then make it hold `tree`. Safe to begin again at any point."""
        # Putting back an ignore file can bring more files to light, and those are saved in turn.
        for _ in range(5):
            snapshot = self._worktree.snapshot()
            if snapshot.tree == tree and not keep_head:
                return
            keep_head = False
            self._save(snapshot, ref)
            earlier = [path for path in snapshot.changed if path in self._worktree.left_out.earlier]
            earlier = [path for path in earlier if self._git.file(tree, path) is None]
            index = self._worktree.take_index(snapshot)
            self._git("update-index", "--force-remove", "-z", "--stdin", feed=nul_joined(earlier), index=index)
            self._worktree.left_out.put_back(earlier)
            self._git("read-tree", "--reset", "-u", tree, index=index)
            os.replace(index, f"{self._git_dir}/index")
            self._restore_links(snapshot.tree, tree, ref)
        raise LoopError(f"The work is saved under {ref}, but files keep changing. Stop what writes them.")

    def _save(self, snapshot: Snapshot, ref: str) -> None:
        saved = self._git("for-each-ref", "--format=%(tree)", ref, f"{ref}-*").split()
        if snapshot.tree not in saved:
            identity = ("-c", "user.name=loop", "-c", "user.email=")
            commit = self._git(*identity, "commit-tree", snapshot.tree, "-p", snapshot.head, "-m", "Work set aside")
            self._git("update-ref", f"{ref}-{len(saved) + 1}" if saved else ref, commit)

    def _restore_links(self, old: str, tree: str, ref: str) -> None:
        """Git leaves other repositories alone: a submodule is moved back, an embedded one is left out."""
        fields = self._git.fields("diff-tree", "-r", "-z", "--raw", "--ignore-submodules=none", old, tree)
        for entry, path in zip(fields[::2], fields[1::2], strict=True):
            old_mode, mode, _, commit, _ = entry[1:].split()
            if old_mode == "160000" and os.path.exists(f"{self._git.root}/{path}/.git"):
                if mode == old_mode:
                    inner = Git(f"{self._git.root}/{path}")
                    inner("update-ref", ref, "HEAD")
                    inner("checkout", "-q", "--detach", commit)
                else:
                    self._worktree.left_out.keep_out([path])

    def push(self, remote: str, branch: str) -> dict[str, object]:
        options = ("--no-follow-tags", "--recurse-submodules=no", "--", remote, f"HEAD:refs/heads/{branch}")
        if self._run("push", "-q", *options, seconds=PUSH_SECONDS, GIT_TERMINAL_PROMPT="0") == 0:
            return {"pushed": True}
        return {"pushed": False, "pushError": f"{excerpt(self.log, 600)}\nThe next commit tries again."}
