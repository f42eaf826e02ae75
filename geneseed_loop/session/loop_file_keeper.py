"""Saving a loop, and taking in what happened to LOOP.md behind the engine's back: an edit, a pull, a close, damage."""

import os
from contextlib import suppress

from geneseed_loop import disk
from geneseed_loop.engine import closing, machine, trailers
from geneseed_loop.engine.errors import LoopError
from geneseed_loop.engine.events import CloseByHand, MoveBase, Retune, Stop
from geneseed_loop.engine.facts import Facts
from geneseed_loop.engine.state import Awaiting, State, Stopped
from geneseed_loop.engine.text import unique
from geneseed_loop.evidence.scene import Scene
from geneseed_loop.git.kept_trees import KeptTrees
from geneseed_loop.git.names import LOOP_FILE
from geneseed_loop.session.terms import change_terms
from geneseed_loop.store import loop_file
from geneseed_loop.store.store import no_loop


def _trees_of(state: State) -> tuple[str, ...]:
    """Those that may be shown, compared or brought back."""
    unit = state.unit
    trees = [unit.start, unit.seen]
    trees += [claim.tree for claim in unit.claims if claim.tree]
    trees += filter(None, [unit.by_hand])
    at = state.at
    if isinstance(at, Stopped):
        at = at.resume
    if isinstance(at, Awaiting):
        trees.append(at.tree)
    return unique(*trees)


class LoopFileKeeper:
    def __init__(self, scene: Scene, publish: bool) -> None:
        """Without `publish`, LOOP.md is never written."""
        self._scene = scene
        self._store = scene.store
        self._git = scene.git
        self._publish = publish
        self._damage: LoopError | None = None
        self._taken_in: list[bytes | None] = []  # contents of the file that hold nothing new
        self._shown: list[State] = []  # the state that the file shows, which the turn may have left behind

    def load(self) -> None:
        store = self._store
        if not store.load():
            self._adopt_in_clone()
        else:
            if store.rename_is_pending():
                self._taken_in = [store.loop_file()]  # it is outdated, not edited
            if self._publish:
                store.finish_save()
        self.take_in_edits()
        if self._damage and self._was_closed_by_hand():
            self._close()
        elif self._damage:
            self._adopt_if_newer()
        self._shown = [store.state]

    def save(self, show: State | None = None) -> None:
        """A damaged LOOP.md is left for `repair`."""
        if self._publish:
            self.take_in_edits()
        state = self._store.state
        kept = KeptTrees(self._git, self._store.files.folder, state.id)
        if state.status == "closed":
            kept.release()
            self._scene.worktree.left_out.discard_copies()
            self._write(show)
        else:
            with kept.keeping(_trees_of(state)):
                self._write(show)

    def _write(self, show: State | None) -> None:
        store = self._store
        journal = store.local.journal
        if self._damage or not self._publish:
            store.save(show=None)
            return
        shown = show or store.state
        if journal and journal.by_caller:  # the file is about to be committed
            shown = journal.state
        store.save(show=shown)
        self._shown = [shown]

    # Edits

    def take_in_edits(self) -> None:
        """Apply a person's edits, or note the damage."""
        store = self._store
        states = [store.state, *self._shown]
        if store.local.journal:
            states.insert(0, store.local.journal.state)
        data = store.loop_file()
        if states[0].status == "closed" or store.is_ours(data) or data in self._taken_in:
            return
        from geneseed_loop.store.edits import read_edits

        try:
            edits = read_edits(data, *states)
        except LoopError as damage:
            self._damage = damage
            return
        self._taken_in = [data]
        self._damage = None
        store.local.prose = edits.prose
        change_terms(store, Retune(edits.preset, edits.contracts, tighten_only=self._agent_had_the_file()))

    def _agent_had_the_file(self) -> bool:
        return os.path.exists(self._store.files.agent_call)

    # Damage

    def require_intact(self, mend: bool = False) -> None:
        if self._damage is None:
            return
        if not mend and not self._agent_had_the_file():
            raise self._damage
        if self._publish:
            self._mend()

    def _mend(self) -> None:
        store = self._store
        data = store.loop_file()
        if data:
            disk.write(store.files.damaged, data)
        if data and b"\0" not in data:
            self._keep_prose(data.decode("utf-8-sig", "replace").replace("\r\n", "\n"))
        self._damage = None
        store.save(show=store.state)

    def _keep_prose(self, text: str) -> None:
        local = self._store.local
        kept = set(local.prose.split("\n")) - {""}
        prose = loop_file.added_prose(text, self._state_shown_in(text))
        new = "\n".join(line for line in prose.split("\n") if line not in kept)
        local.prose = f"{local.prose}\n\n{new}".strip("\n")

    def _state_shown_in(self, text: str) -> State:
        """An older LOOP.md, as `git checkout` leaves it, has an older account."""
        from geneseed_loop.store.foreign_state import state_in

        now = self._store.state
        with suppress(LoopError):
            older = state_in(text)
            if older.id == now.id and older.serial != now.serial:
                return older
        return now

    # Commits made elsewhere

    def _was_closed_by_hand(self) -> bool:
        git = self._git
        base = self._store.local.base
        if self._store.state.status not in ("done", "stopped"):
            return False
        if self._store.loop_file() is not None or git.has_loop_file("HEAD") or git.head() == base:
            return False
        if git.is_ancestor(base, "HEAD") and git.has_loop_file(base):
            return True
        subject = git("log", "-1", "--no-show-signature", "--format=%s")
        return subject == trailers.housekeeping(self._store.state, "close")

    def _close(self) -> None:
        store = self._store
        store.state = machine.step(store.state, CloseByHand(), Facts()).state
        store.local.journal = None
        store.local.loop_file = ""
        self._damage = None
        store.save(show=None)

    def _last_loop_commit(self) -> str:
        return self._newest_iteration() if self._git.has_loop_file("HEAD") else ""

    def _newest_iteration(self) -> str:
        from geneseed_loop.store.loop_commits import ONLY_ITERATIONS

        search = ("-1", "--first-parent", "--no-show-signature", "--format=%H", ONLY_ITERATIONS)
        return self._git.maybe("log", *search, "--", LOOP_FILE)

    def _state_at(self, commit: str) -> State:
        from geneseed_loop.store.loop_commits import required_state_at

        state = required_state_at(self._git, commit)
        if state.branch != self._store.branch:
            raise no_loop(self._store.checkout)
        return machine.step(state, MoveBase(self._git.content(commit)), Facts()).state

    def _adopt_in_clone(self) -> None:
        commit = self._last_loop_commit()
        if not commit:
            raise no_loop(self._store.checkout)
        self._go_on_from(commit, self._state_at(commit), is_new_here=True)

    def adopt_closed(self) -> None:
        commit = self._newest_iteration()
        if not commit:
            raise no_loop(self._store.checkout)
        state = self._state_at(commit)
        search = ("-1", "--no-show-signature", "--encoding=UTF-8", f"--grep=^{closing.CLOSES}: {state.id}$")
        message = self._git("log", *search, "--format=%B", f"{commit}..HEAD")
        if message:
            state = closing.closed(state, message)
        elif state.status != "done":
            state = machine.step(state, Stop("it was closed by hand"), Facts()).state
        self._go_on_from(commit, state, is_new_here=True)
        self._close()

    def _adopt_if_newer(self) -> None:
        store = self._store
        commit = self._last_loop_commit()
        if commit in ("", store.local.base):
            return
        state = self._state_at(commit)
        is_ahead = len(state.history) > len(store.state.history) and not store.local.journal
        if state.id != store.state.id or is_ahead:
            self._go_on_from(commit, state, is_new_here=state.id != store.state.id)
            self.take_in_edits()

    def _go_on_from(self, commit: str, state: State, is_new_here: bool) -> None:
        from geneseed_loop.session import local_setup

        store = self._store
        store.state = state
        if is_new_here:
            local_setup.for_clone(self._scene)
        text = self._git.file(commit, LOOP_FILE) or ""
        store.local.base = commit
        store.local.scored_from = ""
        store.local.feedback = ""
        store.local.prose = loop_file.added_prose(text, state)
        store.local.loop_file = disk.checksum(text.encode())
        self._damage = None
        store.save(show=None)
