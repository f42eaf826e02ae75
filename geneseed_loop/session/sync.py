"""Taking in what happened to LOOP.md behind the engine's back: an edit, a pull, a clone, a close, damage."""

import os
from contextlib import suppress
from copy import copy

from geneseed_loop import disk
from geneseed_loop.engine import machine, risk, trailers
from geneseed_loop.engine.errors import LoopError
from geneseed_loop.engine.events import Retune
from geneseed_loop.engine.state import Done, State
from geneseed_loop.git.locate import LOOP_FILE
from geneseed_loop.git.worktree import Worktree
from geneseed_loop.store import loop_file
from geneseed_loop.store.store import Store, no_loop


class LoopFileSync:
    def __init__(self, store: Store, worktree: Worktree, publish: bool) -> None:
        self._store, self._worktree, self._git, self._publish = store, worktree, worktree.git, publish
        self.damage: LoopError | None = None
        self._absorbed: object = object()

    def load(self) -> None:
        store = self._store
        if not store.load():
            self._adopt(known=False)
        elif store.finish_rename(self._publish):
            self._absorbed = store.loop_file()  # it is outdated, not edited
        self.absorb()
        if self.damage and (self._closed_by_hand() or self._adopt(known=True)):
            self.damage = None

    def absorb(self) -> None:
        """Apply a person's edits, or note the damage."""
        store, data = self._store, self._store.loop_file()
        closing = (store.local.journal or store).state.status == "closed"
        if closing or store.is_ours(data) or data == self._absorbed:
            return
        try:
            preset, contracts, store.local.prose = store.edits(data)
        except LoopError as damage:
            self.damage = damage
            return
        self._absorbed, self.damage = data, None
        self._retune(preset, contracts)

    def _retune(self, preset: risk.Preset, contracts: tuple[str, ...]) -> None:
        store, state = self._store, self._store.state
        if os.path.exists(store.agent_file):  # an agent's call under `loop run` may only tighten
            preset = min(preset, state.preset, key=risk.PRESETS.__getitem__)
            contracts = tuple(dict.fromkeys(state.contracts + contracts))
        store.state = machine.step_unseen(state, Retune(preset, contracts))
        if journal := store.local.journal:
            after = machine.step_unseen(journal.state, Retune(preset, contracts))
            store.local.journal = journal._replace(state=after)

    def require_intact(self, mend: bool = False) -> None:
        if self.damage and not (mend or os.path.exists(self._store.agent_file)):
            raise self.damage
        if self.damage and self._publish:
            self._mend()

    def _mend(self) -> None:
        store, data = self._store, self._store.loop_file()
        if data:
            disk.write(f"{store.folder}/damaged-LOOP.md", data)
            text, shown = data.decode("utf-8-sig", "replace").replace("\r\n", "\n"), store.state
            with suppress(LoopError):
                # An older LOOP.md, as `git checkout` leaves it, has an older account.
                older = loop_file.state_in(text)
                shown = older if older.serial != shown.serial and older.id == shown.id else shown
            prose = "" if "\0" in text else loop_file.added_prose(text, shown)
            kept = set(store.local.prose.split("\n")) - {""}
            new = "\n".join(line for line in prose.split("\n") if line not in kept)
            store.local.prose = f"{store.local.prose}\n\n{new}".strip("\n")
        self.damage = None
        store.save(store.state)

    def save(self, show: State | None = None) -> None:
        """A damaged LOOP.md is left for `repair`, and one that a caller is about to commit stays as it is."""
        store = self._store
        if self._publish:
            self.absorb()
        journal = store.local.journal
        untouched = self.damage or not self._publish or (journal and journal.by_caller and show is None)
        store.save(None if untouched else show or store.state)

    def _closed_by_hand(self) -> bool:
        store, git = self._store, self._git
        if store.loop_file() is not None or git.file("HEAD", LOOP_FILE) is not None or git.head() == store.local.base:
            return False
        subject = git("log", "-1", "--format=%s")
        removed = git.is_ancestor(store.local.base, "HEAD") and git.file(store.local.base, LOOP_FILE) is not None
        if not removed and subject != trailers.housekeeping(store.state, "close"):
            return False
        store.state = copy(store.state)
        store.state.at, store.local.journal, store.local.loop_file = Done("closed"), None, ""
        store.save(None)
        return True

    def _adopt(self, known: bool) -> bool:
        """Go on from the branch's last loop commit, if this machine has no copy or an older one."""
        store, git = self._store, self._git
        commit = git.maybe("log", "-1", "--first-parent", "--format=%H", "--grep=^Loop-Iteration: ", "--", LOOP_FILE)
        text = git.file(commit, LOOP_FILE) if commit and git.file("HEAD", LOOP_FILE) else None
        if known and (text is None or commit == store.local.base):
            return False
        if text is None:
            raise no_loop(store.checkout)
        from geneseed_loop.session import start

        state = loop_file.state_in(text)
        if state.branch != store.branch:
            raise no_loop(store.checkout)
        same_loop = known and state.id == store.state.id
        if same_loop and (len(state.history) <= len(store.state.history) or store.local.journal):
            return False
        state.unit.start = state.unit.seen = git.content(commit)
        local = store.local if same_loop else start.local_for_clone(store, self._worktree, state)
        local.base, local.feedback, local.prose = commit, "", loop_file.added_prose(text, state)
        local.loop_file = disk.checksum(text.encode())
        store.state, store.local, self.damage = state, local, None
        store.save(None)
        self.absorb()
        return self.damage is None
