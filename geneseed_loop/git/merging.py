"""A merge as git alone makes it, conflict markers and all. What anyone adds to that is theirs, and is scored."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from geneseed_loop.engine.errors import LoopError
from geneseed_loop.git.command import Git, GitError, fields_of, nul_joined
from geneseed_loop.git.mixed_tree import tree_with, version_of
from geneseed_loop.git.names import LOOP_FILE

# An audit on another machine must come to the same tree.
SETTINGS = (
    *("-c", "merge.conflictStyle=merge"),
    *("-c", "merge.renames=true"),
    *("-c", "merge.directoryRenames=conflict"),
    *("-c", "merge.renormalize=false"),
)
NO_ONE = ("-c", "user.name=loop", "-c", "user.email=")
CONFLICTED = 1  # the status of `git merge-tree`
MARKER = "^(<{7,}|>{7,}) "
HUNK = r"(?ms)^<{7,} [^\n]*\n(?P<ours>.*?)^={7,}\r?\n(?P<theirs>.*?)^>{7,} [^\n]*\n"
SIDES = ("ours", "theirs")


class Merge(NamedTuple):
    commit: str
    conflicts: tuple[str, ...] = ()


def merge(git: Git, ours: str, theirs: str, shared: Sequence[str] = (), message: str | None = None) -> Merge:
    """With a message, the commit is fit for a branch: it is the user's, and is signed if theirs are."""
    common = git.maybe("merge-base", ours, theirs)
    if common == theirs:
        return Merge(ours)
    if common == ours:
        return Merge(theirs)
    tree, conflicts = merged_tree(git, ours, theirs, shared)
    tree = _with_our_loop_file(git, tree, ours)
    if message is None:
        commit = git(*NO_ONE, "commit-tree", tree, "-p", ours, "-p", theirs, "-m", "Merge the base branch")
    else:
        commit = git.commit_tree(tree, message, [ours, theirs])
    return Merge(commit, tuple(path for path in conflicts if path != LOOP_FILE))


def merged_tree(git: Git, ours: str, theirs: str, shared: Sequence[str] = ()) -> tuple[str, list[str]]:
    """With the files that conflict. `shared` are commits of ours that theirs is taken to descend from."""
    if shared:
        theirs = _descending_from(git, theirs, shared)
    options = ("--write-tree", "-z", "--name-only", "--no-messages")
    with git.start(*SETTINGS, "merge-tree", *options, ours, theirs) as process:
        output, errors = process.communicate()
    if process.returncode > CONFLICTED or not output:
        cause = errors.decode(errors="replace").strip().partition("\n")[0]
        raise LoopError(f"git cannot merge: {cause}. That takes git 2.38 or newer, and a history in common.")
    tree, *conflicts = fields_of(output)
    if process.returncode == CONFLICTED and not conflicts:  # as when a folder was renamed two ways
        conflicts = ["the layout of folders"]
    return tree, conflicts


def _descending_from(git: Git, commit: str, others: Sequence[str]) -> str:
    """Its id goes into conflict markers, so it is the same on every machine."""
    parents = [f"parent {parent}" for parent in (commit, *others)]
    people = [f"{role} loop <> 0 +0000" for role in ("author", "committer")]
    text = "\n".join((f"tree {git.resolve(f'{commit}^{{tree}}')}", *parents, *people, "", "Shared work\n"))
    return git("hash-object", "-w", "-t", "commit", "--stdin", feed=text.encode())


def _with_our_loop_file(git: Git, tree: str, ours: str) -> str:
    others = [entry for entry in git.fields("ls-tree", "-z", tree) if entry.partition("\t")[2] != LOOP_FILE]
    own = git.fields("ls-tree", "-z", ours, "--", LOOP_FILE)
    return git("mktree", "-z", "--missing", feed=nul_joined([*others, *own]))


def still_marked(git: Git, tree: str, paths: Sequence[str], theirs: str) -> tuple[str, ...]:
    """A file may have such lines by right, as a test's sample does."""
    found = marked(git, tree, paths)
    by_right = marked(git, theirs, found)
    return tuple(path for path in found if path not in by_right)


def with_one_side(git: Git, tree: str, paths: Sequence[str], side: str) -> str:
    """Each conflict is settled for that side."""
    files = {}
    for path in marked(git, tree, paths):
        mode, _, blob = git("ls-tree", tree, "--", f":(literal){path}").split()[:3]
        text = git.raw("cat-file", "blob", blob).decode(errors="surrogateescape")
        files[path] = version_of(git, mode, re.sub(HUNK, lambda hunk: hunk[side], text))
    return tree_with(git, tree, files)


def marked(git: Git, tree: str, paths: Sequence[str]) -> tuple[str, ...]:
    if not paths:
        return ()
    search = ("grep", "-l", "-z", "-E", "--no-color", "--no-recurse-submodules", "-e", MARKER)
    try:
        found = git.fields(*search, tree, "--", *(f":(literal){path}" for path in paths))
    except GitError:  # it fails where nothing matches
        return ()
    return tuple(name.removeprefix(f"{tree}:") for name in found)


def carried(git: Git, before: str, after: str, onto: str) -> str | None:
    """The change between two trees, made to a third. None where it conflicts."""
    if onto == before:
        return after
    if after == before:
        return onto
    base = git(*NO_ONE, "commit-tree", before, "-m", "Before")
    ours, theirs = (git(*NO_ONE, "commit-tree", tree, "-p", base, "-m", "After") for tree in (onto, after))
    tree, conflicts = merged_tree(git, ours, theirs)
    return None if conflicts else tree
