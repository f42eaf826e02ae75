"""Changing the branch: commits through `git commit`, setting work aside, and pushing."""

import os
from collections.abc import Iterator
from typing import Literal

from geneseed_loop import disk
from geneseed_loop.engine import trailers
from geneseed_loop.engine.errors import LoopError
from geneseed_loop.evidence.checks import excerpt
from geneseed_loop.execute import process
from geneseed_loop.execute.job import Ending, Job
from geneseed_loop.git.command import Git, nul_joined
from geneseed_loop.git.locate import LOOP_FILE
from geneseed_loop.git.worktree import Snapshot, Worktree
from geneseed_loop.signals.change import GITLINK

COMMIT_SECONDS, PUSH_SECONDS = 1800, 120
Outcome = Literal["made", "hook", "failed"]


def _files_at(root: str, path: str) -> Iterator[str]:
    if os.path.islink(full := f"{root}/{path}") or os.path.isfile(full):
        yield path
    elif os.path.isdir(full) and not os.path.exists(f"{full}/.git"):
        for name in os.listdir(full):
            yield from _files_at(root, f"{path}/{name}")


class Branch:
    def __init__(self, worktree: Worktree, folder: str) -> None:
        self._worktree, self._git, self._git_dir = worktree, worktree.git, worktree.checkout.git_dir
        self.message_file, self.log = f"{folder}/message", f"{folder}/logs/git.log"

    def _run(self, *args: str, seconds: int, **env: str) -> Ending:
        git = self._git
        return process.run(Job("git", ("git", *args), git.root, git.env | env, seconds, self.log, locks=git.held))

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

    def restore(self, tree: str, ref: str, head: str | None) -> None:
        """Save the worktree under `ref`, then bring back `tree` and any `head`. Safe to begin again at any point."""
        # Putting back an ignore file can bring more files to light, and those are saved in turn.
        for _ in range(5):
            snapshot = self._worktree.snapshot()
            if snapshot.tree == tree and head in (None, snapshot.head):
                self._worktree.left_out.put_back()
                return
            self._swap(snapshot, tree, ref)
            if head:
                self.withdraw(head)
        raise LoopError(f"The work is saved under {ref}, but files keep changing. Stop what writes them.")

    def _swap(self, snapshot: Snapshot, tree: str, ref: str) -> None:
        git, left_out, index = self._git, self._worktree.left_out, self._worktree.take_index(snapshot)
        fields = git.fields("diff-tree", "-r", "-z", "--raw", "--ignore-submodules=none", snapshot.tree, tree)
        changes = {path: entry[1:].split() for entry, path in zip(fields[::2], fields[1::2], strict=True)}
        # Files that are ignored now may stand where `tree` has one, and are saved too.
        in_the_way = (file for path, (*_, kind) in changes.items() if kind == "A" for file in _files_at(git.root, path))
        git("update-index", "--add", "--replace", "-z", "--stdin", feed=nul_joined(in_the_way), index=index)
        self._save(git("write-tree", index=index), tree, snapshot.head, ref)
        # What was the user's before the loop stays on disk, unless its first content can be put back.
        going = (path for path, (*_, kind) in changes.items() if kind == "D" and not left_out.has_copy(path))
        theirs = [path for path in going if path in left_out.earlier or path in left_out.was_ignored]
        git("update-index", "--force-remove", "-z", "--stdin", feed=nul_joined(theirs), index=index)
        left_out.keep_out(theirs)
        # With two trees git writes only the paths that differ, and so spares `assume-unchanged` files.
        git("read-tree", "--reset", "-u", git("write-tree", index=index), tree, index=index)
        os.replace(index, f"{self._git_dir}/index")
        for path, (old_mode, mode, _, commit, _) in changes.items():
            # Git leaves other repositories alone: a submodule is moved back, an embedded one is left out.
            if old_mode == GITLINK == mode and os.path.exists(f"{git.root}/{path}/.git"):
                inner = Git(f"{git.root}/{path}")
                inner("update-ref", ref, "HEAD")
                try:
                    inner("checkout", "-q", "--detach", commit)
                except LoopError as error:
                    raise LoopError(f"In the submodule {path}, {error}") from None
            elif old_mode == GITLINK != mode:
                left_out.keep_out([path])

    def _save(self, work: str, without: str, head: str, ref: str) -> None:
        """Two commits on top of HEAD, so that the last one's diff is exactly what was set aside."""
        saved = self._git("for-each-ref", "--format=%(tree)", ref, f"{ref}-*").split()
        if work not in saved:
            commit_tree = ("-c", "user.name=loop", "-c", "user.email=", "commit-tree")
            before = self._git(*commit_tree, without, "-p", head, "-m", "The files without the work set aside")
            commit = self._git(*commit_tree, work, "-p", before, "-m", "Work set aside")
            self._git("update-ref", f"{ref}-{len(saved) + 1}" if saved else ref, commit)

    def committed_trailers(self) -> dict[str, str]:
        """As the newest commit has them, after any commit-msg hook."""
        return trailers.parse((disk.read(f"{self._git_dir}/COMMIT_EDITMSG") or b"").decode(errors="replace"))

    def push(self, remote: str, branch: str) -> dict[str, object]:
        options = ("--no-follow-tags", "--recurse-submodules=no", "--", remote, f"HEAD:refs/heads/{branch}")
        if self._run("push", "-q", *options, seconds=PUSH_SECONDS, GIT_TERMINAL_PROMPT="0") == 0:
            return {"pushed": True}
        return {"pushed": False, "pushError": f"{excerpt(self.log, 600)}\nThe next commit tries again."}
