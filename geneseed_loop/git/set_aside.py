"""Saving the worktree under a ref, and bringing back an earlier tree. It is safe to begin again at any point."""

import os
from collections.abc import Sequence

from geneseed_loop import disk
from geneseed_loop.engine.errors import LoopError
from geneseed_loop.git.branch import Branch
from geneseed_loop.git.by_products import files_at
from geneseed_loop.git.command import Git, nul_joined
from geneseed_loop.git.copies import hash_bytes
from geneseed_loop.git.diff import Entry, entries_between
from geneseed_loop.git.originals import convertible
from geneseed_loop.git.worktree import Snapshot, Worktree
from geneseed_loop.signals.change import ABSENT, GITLINK

MOST_ROUNDS = 5
COMMIT_TREE = ("-c", "user.name=loop", "-c", "user.email=", "commit-tree")


class FilesKeepChanging(LoopError):
    pass


def restore(worktree: Worktree, branch: Branch, tree: str, ref: str, head: str | None) -> None:
    """With a `head`, the branch moves back to it."""
    # Putting back an ignore file can bring more files to light, and those are saved in turn.
    for _ in range(MOST_ROUNDS):
        snapshot = worktree.snapshot()
        if snapshot.tree == tree and head in (None, snapshot.head):
            worktree.put_back(tree)
            return
        _swap(worktree, snapshot, tree, ref)
        if head:
            branch.move_back(head)
    raise FilesKeepChanging(f"The work is saved under {ref}, but files keep changing. Stop what writes them.")


def _swap(worktree: Worktree, snapshot: Snapshot, tree: str, ref: str) -> None:
    git = worktree.git
    index = worktree.take_index(snapshot)
    entries = entries_between(git, snapshot.tree, tree)
    coming = [entry.path for entry in entries if entry.old_mode == ABSENT]
    going = [entry.path for entry in entries if entry.mode == ABSENT]

    # Files that are ignored now may stand where `tree` has one, and are saved too.
    in_the_way = [file for path in coming for file in files_at(git.root, path)]
    git.update_index(index, "--add", "--replace", paths=in_the_way)
    work = git("write-tree", index=index)
    save(git, work, tree, (snapshot.head,), ref)
    _save_bytes(git, work, tree, ref, f"{index}.bytes")

    write_set = worktree.bounds().write_set
    staying = [path for path in going if worktree.left_out.must_stay(path, write_set)]
    git.update_index(index, "--force-remove", paths=staying)
    worktree.left_out.keep_out(staying)

    # With two trees git writes only the paths that differ, and so spares `assume-unchanged` files.
    git("read-tree", "--reset", "-u", git("write-tree", index=index), tree, index=index)
    rewritten = worktree.originals.put_back_converted(tree, {entry.path for entry in entries})
    if rewritten:
        git.update_index(index, paths=rewritten)
    worktree.install_index(index)
    for entry in entries:
        if entry.old_mode == GITLINK:
            _restore_repository(worktree, entry, ref)
        elif entry.mode == GITLINK:
            _check_out_submodule(git, entry.path)


def save(git: Git, work: str, without: str, parents: Sequence[str], ref: str) -> None:
    """Two commits on top of the parents, so that the last one's diff is exactly what was set aside."""
    free = _free_ref(git, ref, work)
    if free:
        before = git(*COMMIT_TREE, without, *_as_parents(parents), "-m", "The files without the work set aside")
        git("update-ref", free, git(*COMMIT_TREE, work, "-p", before, "-m", "Work set aside"))


def add_to_chain(git: Git, tree: str, ref: str) -> None:
    """One ref keeps any number of trees from `git gc`."""
    git("update-ref", ref, git(*COMMIT_TREE, tree, *_as_parents([git.resolve(ref)]), "-m", "Work ahead"))


def _as_parents(commits: Sequence[str]) -> list[str]:
    return [word for commit in commits if commit for word in ("-p", commit)]


def _free_ref(git: Git, ref: str, tree: str) -> str | None:
    """The next name of a series, unless the series has the tree already."""
    saved = git("for-each-ref", "--format=%(tree)", ref, f"{ref}-*").split()
    if tree in saved:
        return None
    if saved:
        return f"{ref}-{len(saved) + 1}"
    return ref


def _save_bytes(git: Git, work: str, without: str, ref: str, index: str) -> None:
    """A filter or another conversion may have dropped something, so such files are also saved as they are."""
    entries = {entry.path: entry for entry in entries_between(git, without, work)}
    on_disk = hash_bytes(git, convertible(git, entries), "-w")
    records = []
    for path, blob in on_disk.items():
        entry = entries[path]
        if entry.mode != ABSENT and blob != entry.blob:
            records.append(f"{entry.mode} {blob}\t{path}")
    if not records:
        return
    disk.remove(index, f"{index}.lock")
    git("update-index", "-z", "--index-info", feed=nul_joined(records), index=index)
    tree = git("write-tree", index=index)
    free = _free_ref(git, ref.replace("refs/loop/", "refs/loop-bytes/", 1), tree)
    if free:
        git("update-ref", free, git(*COMMIT_TREE, tree, "-m", "Files set aside, as they were on disk"))


def _check_out_submodule(git: Git, path: str) -> None:
    """Bring back one that was removed, if git still has its repository. Nothing is fetched."""
    settings = git.maybe("config", "-z", "--file", ".gitmodules", "--get-regexp", r"^submodule\..*\.path$")
    for setting in settings.split("\0"):
        key, _, value = setting.partition("\n")
        if value != path:
            continue
        name = key.removeprefix("submodule.").removesuffix(".path")
        repository = os.path.join(git.root, git("rev-parse", "--git-path", f"modules/{name}"))
        if os.path.isdir(repository):
            git.maybe("submodule", "update", "--init", "--checkout", "--no-fetch", "--", f":(literal){path}")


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
