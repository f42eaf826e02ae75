"""The engine's own copy of a loop, and keeping LOOP.md in step with it.

A save stages LOOP.md beside its place, replaces the engine's copy, and renames LOOP.md into place.
The second step is the one that counts: a staged file that the copy knows is a rename left to do.
"""

import json
import os
from contextlib import suppress
from typing import NamedTuple

from geneseed_loop import disk
from geneseed_loop.engine.errors import LoopError
from geneseed_loop.engine.state import FORMAT, State
from geneseed_loop.git.locate import Checkout
from geneseed_loop.git.names import PREFIX, STAGED_LOOP_FILE
from geneseed_loop.store import codec
from geneseed_loop.store.codec import Json
from geneseed_loop.store.files import LoopFiles
from geneseed_loop.store.local_state import Local

LARGEST_LOOP_FILE = 64 * 1024 * 1024


def no_loop(checkout: Checkout) -> LoopError:
    from geneseed_loop.store import astray

    checkout.require_quiet()
    return LoopError(astray.explain(checkout))


class Copy(NamedTuple):
    state: State
    local: Local
    stored: bytes


def read_copy(files: LoopFiles) -> Copy | None:
    stored = disk.read(files.state)
    if stored is None:
        return None
    try:
        data = json.loads(stored)
        if data["state"]["format"] > FORMAT:
            raise LoopError("This loop was written by a newer release. Upgrade geneseed-loop.")
        return Copy(codec.decode(State, data["state"]), codec.decode(Local, data["local"]), stored)
    except (ValueError, LookupError, TypeError, AttributeError):
        raise LoopError(f"{files.state} is damaged. Remove it to go on from the last commit.") from None


class _Rendering(NamedTuple):
    block: dict[str, Json]
    prose: str
    text: bytes


class Store:
    state: State
    local: Local

    def __init__(self, checkout: Checkout, branch: str | None = None) -> None:
        self.checkout = checkout
        self.branch = branch or checkout.branch()
        if not self.branch.startswith(PREFIX):
            raise no_loop(checkout)
        self.files = LoopFiles(checkout.folder(self.branch))
        self._staged = f"{checkout.root}/{STAGED_LOOP_FILE}"
        self._stored = b""
        self._rendering = _Rendering({}, "", b"")

    @classmethod
    def archived(cls, checkout: Checkout, files: LoopFiles) -> "Store":
        """To be read only."""
        copy = read_copy(files)
        if copy is None:
            raise LoopError(f"{files.state} is gone, and with it the record of that loop.")
        store = cls(checkout, copy.state.branch)
        store.files = files
        store.state = copy.state
        store.local = copy.local
        return store

    @property
    def is_rehearsal(self) -> bool:
        return bool(self.local.ahead and self.local.ahead.rehearses)

    def load(self) -> bool:
        """Whether this machine has a copy."""
        copy = read_copy(self.files)
        if copy is None:
            return False
        self.state = copy.state
        self.local = copy.local
        self._stored = copy.stored
        return True

    def loop_file(self) -> bytes | None:
        """LOOP.md as it is on disk. What cannot be ours is not read, and counts as empty."""
        path = self.checkout.loop_file
        if os.path.islink(path):
            return b""
        if os.path.isfile(path) and os.path.getsize(path) > LARGEST_LOOP_FILE:
            return b""
        return disk.read(path)

    def is_ours(self, loop_file: bytes | None) -> bool:
        if loop_file is None:
            return not self.local.loop_file
        return disk.checksum(loop_file) == self.local.loop_file

    def rename_is_pending(self) -> bool:
        """Whether a save was cut off before its last step."""
        staged = disk.read(self._staged)
        return staged is not None and self.is_ours(staged)

    def finish_save(self) -> None:
        """Take the last step of a save that was cut off, or drop what it staged if it never got that far."""
        if self.rename_is_pending():
            os.replace(self._staged, self.checkout.loop_file)
        elif os.path.exists(self._staged):
            disk.remove(self._staged)

    def save(self, show: State | None) -> None:
        """Store the state. LOOP.md is made to show `show`, or is left alone."""
        encoded = codec.encode_state(self.state)
        staged = False
        if show is not None and show.status != "closed":
            block = encoded if show is self.state else codec.encode_state(show)
            staged = self._stage_loop_file(show, block)
        stored = json.dumps({"state": encoded, "local": codec.encode(self.local)}).encode()
        if stored != self._stored:
            disk.replace(self.files.state, stored, durable=True)
            self._stored = stored
        if staged:
            os.replace(self._staged, self.checkout.loop_file)
        self._archive()
        if self.state.status == "closed":
            disk.remove(self.files.open)
        elif not os.path.exists(self.files.open):
            disk.write(self.files.open, b"")

    def _archive(self) -> None:
        from geneseed_loop.store import archive

        if self.is_rehearsal:
            return
        archived = archive.of_loop(self.checkout, self.state.id)
        # A sandbox may forbid that folder, and a loop works without it.
        with suppress(OSError):
            if self.state.status == "closed" and os.path.exists(self.files.open):
                archive.keep_with_logs(self.files, archived)
            else:
                archive.keep(self.files, archived)

    def _stage_loop_file(self, state: State, block: dict[str, Json]) -> bool:
        """Whether it needs to change."""
        from geneseed_loop.store import loop_file

        prose = self.local.prose
        if self._rendering.block != block or self._rendering.prose != prose:
            self._rendering = _Rendering(block, prose, loop_file.render(state, block, prose))
        text = self._rendering.text
        changes = text != self.loop_file()
        if changes:
            disk.write(self._staged, text)
        self.local.loop_file = disk.checksum(text)
        return changes
