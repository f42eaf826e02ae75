"""What there is to look at, for whatever finds a fact."""

from collections.abc import Mapping

from geneseed_loop.engine.state import State
from geneseed_loop.git.command import Git
from geneseed_loop.git.worktree import Snapshot, UnitBounds, Worktree
from geneseed_loop.store.local_state import Local
from geneseed_loop.store.store import Store

Numstat = Mapping[str, tuple[int, int]]  # lines added and deleted, by path


class Scene:
    def __init__(self, store: Store, lock: int | None = None) -> None:
        self.store = store
        self.files = store.files
        self.git = Git(store.checkout.root, lock)
        self.worktree = Worktree(store.checkout, self.git, store.files.folder, self._bounds)
        self.piped: Numstat = {}  # what a caller says of the diff

    @property
    def state(self) -> State:
        return self.store.state

    @property
    def local(self) -> Local:
        return self.store.local

    @property
    def snapshot(self) -> Snapshot:
        return self.worktree.current()

    def _bounds(self) -> UnitBounds:
        write_set = [entry for claim in self.state.unit.claims for entry in claim.card.write_set]
        return UnitBounds(self.local.base, write_set)
