"""Saving the worktree under a ref, and bringing back an earlier tree. It is safe to begin again at any point."""

import os
from collections.abc import Iterator

from geneseed_loop.engine.errors import LoopError
from geneseed_loop.git.branch import Branch
from geneseed_loop.git.command import Git
from geneseed_loop.git.diff import Entry, entries_between
from geneseed_loop.git.worktree import Snapshot, Worktree
from geneseed_loop.signals.change import ABSENT, GITLINK

MOST_ROUNDS = 5


def restore(worktree: Worktree, branch: Branch, tree: str, ref: str, head: str | None) -> None:
    """With a `head`, the branch moves back to it."""
    # Putting back an ignore file can bring more files to light, and those are saved in turn.
    for _ in range(MOST_ROUNDS):
        snapshot = worktree.snapshot()
        if snapshot.tree == tree and head in (None, snapshot.head):
            worktree.left_out.put_back()
            return
        _swap(worktree, snapshot, tree, ref)
        if head:
            branch.move_back(head)
    raise LoopError(f"The work is saved under {ref}, but files keep changing. Stop what writes them.")


def _swap(worktree: Worktree, snapshot: Snapshot, tree: str, ref: str) -> None:
    git = worktree.git
    index = worktree.take_index(snapshot)
    entries = entries_between(git, snapshot.tree, tree)
    coming = [entry.path for entry in entries if entry.old_mode == ABSENT]
    going = [entry.path for entry in entries if entry.mode == ABSENT]

    # Files that are ignored now may stand where `tree` has one, and are saved too.
    in_the_way = [file for path in coming for file in _files_at(git.root, path)]
    git.update_index(index, "--add", "--replace", paths=in_the_way)
    _save(git, git("write-tree", index=index), tree, snapshot.head, ref)

    staying = list(filter(worktree.left_out.is_irreplaceable, going))
    git.update_index(index, "--force-remove", paths=staying)
    worktree.left_out.keep_out(staying)

    # With two trees git writes only the paths that differ, and so spares `assume-unchanged` files.
    git("read-tree", "--reset", "-u", git("write-tree", index=index), tree, index=index)
    worktree.install_index(index)
    for entry in entries:
        if entry.old_mode == GITLINK:
            _restore_repository(worktree, entry, ref)


def _files_at(root: str, path: str) -> Iterator[str]:
    full = f"{root}/{path}"
    if os.path.islink(full) or os.path.isfile(full):
        yield path
    elif os.path.isdir(full) and not os.path.exists(f"{full}/.git"):
        for name in os.listdir(full):
            yield from _files_at(root, f"{path}/{name}")


def _save(git: Git, work: str, without: str, head: str, ref: str) -> None:
    """Two commits on top of HEAD, so that the last one's diff is exactly what was set aside."""
    saved = git("for-each-ref", "--format=%(tree)", ref, f"{ref}-*").split()
    if work in saved:
        return
    if saved:
        ref = f"{ref}-{len(saved) + 1}"
    commit_tree = ("-c", "user.name=loop", "-c", "user.email=", "commit-tree")
    before = git(*commit_tree, without, "-p", head, "-m", "The files without the work set aside")
    commit = git(*commit_tree, work, "-p", before, "-m", "Work set aside")
    git("update-ref", ref, commit)


def _restore_repository(worktree: Worktree, entry: Entry, ref: str) -> None:
    """Git leaves other repositories alone. So a submodule is moved back here, and an embedded one is left out."""
    folder = f"{worktree.git.root}/{entry.path}"
    if entry.mode != GITLINK:
        worktree.left_out.keep_out([entry.path])
    elif os.path.exists(f"{folder}/.git"):
        submodule = Git(folder)
        submodule("update-ref", ref, "HEAD")
        try:
            submodule("checkout", "-q", "--detach", entry.blob)
        except LoopError as error:
            raise LoopError(f"In the submodule {entry.path}, {error}") from None
