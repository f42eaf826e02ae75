"""Refs for the trees that a loop may need again, so that `git gc` leaves them."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

from geneseed_loop import disk
from geneseed_loop.git.command import Git, GitError


class KeptTrees:
    def __init__(self, git: Git, folder: str, loop_id: str) -> None:
        self._git = git
        self._refs = f"refs/loop-keep/{loop_id}"
        self._memo = f"{folder}/kept-{loop_id}"  # so that git runs only for a tree that is new

    @contextmanager
    def keeping(self, trees: Sequence[str]) -> Iterator[None]:
        """Git writes the refs during the block."""
        kept = (disk.read(self._memo) or b"").decode().split()
        if set(trees) <= set(kept):
            yield
            return
        with self._git.meanwhile("update-ref", "--stdin", feed=self._updates(trees)) as finish:
            yield
            try:
                finish()
            except GitError:  # one is gone already, which must not cost the others their refs
                left = list(filter(self._git.has_object, trees))
                with suppress(GitError):
                    self._git("update-ref", "--stdin", feed=self._updates(left))
        disk.write(self._memo, " ".join(trees).encode())

    def _updates(self, trees: Sequence[str]) -> bytes:
        return "".join(f"update {self._refs}/{slot} {tree}\n" for slot, tree in enumerate(trees)).encode()

    def release(self) -> None:
        if disk.read(self._memo) is None:
            return
        delete_refs(self._git, self._refs)
        disk.remove(self._memo)


def delete_refs(git: Git, *patterns: str) -> None:
    git("update-ref", "--stdin", feed=git.raw("for-each-ref", "--format=delete %(refname)", *patterns))
