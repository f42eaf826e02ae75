"""The engine's own copy of a loop, and keeping LOOP.md in step with it.

A save stages LOOP.md beside its place, replaces the engine's copy, and renames LOOP.md into place.
The second step is the one that counts: a staged file that the copy knows is a rename left to do.
"""

import json
import os
from typing import Any

from geneseed_loop import disk
from geneseed_loop.engine import risk
from geneseed_loop.engine.errors import LoopError
from geneseed_loop.engine.state import FORMAT, State
from geneseed_loop.engine.text import first_few, one_line
from geneseed_loop.git.locate import PREFIX, Checkout, find
from geneseed_loop.store import codec
from geneseed_loop.store.local import Local

STAGED_LOOP_FILE = ".LOOP.md.tmp"
EDITABLE = ("preset", "contracts")
LARGEST = 64 * 1024 * 1024


def checkout_at(path: str) -> Checkout:
    if not os.path.isdir(path):
        raise LoopError(f"{path} is not a folder. Check the path.")
    if (checkout := find(path)) is None:
        raise LoopError(f"{os.path.abspath(path)} is not in a git repository. Go to one, or run `git init`.")
    return checkout


def no_loop(checkout: Checkout) -> LoopError:
    from geneseed_loop.git.worktree import require_quiet

    require_quiet(checkout)
    if branches := [branch for branch in checkout.open_loops() if branch != checkout.branch()]:
        return LoopError(f"The loop is on another branch. Go back to it: `git switch {branches[0]}`.")
    if data := disk.read(checkout.loop_file):
        from geneseed_loop.store import loop_file

        if loop_file.split(text := loop_file.decode_text(data))[1] is not None:
            branch = one_line(str(loop_file.parse_block(text).get("branch")))
            return LoopError(f"LOOP.md belongs to another branch. Go to it: `git switch {branch}`.")
    return LoopError(
        "There is no loop here. Start one with `loop init --title T --requirement R --graph NAME`; "
        "`loop list` shows those elsewhere."
    )


class Store:
    state: State
    local: Local

    def __init__(self, checkout: Checkout, branch: str | None = None) -> None:
        self.checkout, self.branch = checkout, branch or checkout.branch()
        if not self.branch.startswith(PREFIX):
            raise no_loop(checkout)
        self.folder = checkout.folder(self.branch)
        self.notes_file, self.lock_file = f"{self.folder}/notes.md", f"{self.folder}/lock"
        self.agent_file = f"{self.folder}/agent"
        self._copy, self._staged = f"{self.folder}/state.json", f"{checkout.root}/{STAGED_LOOP_FILE}"
        self._stored = b""
        self._rendered: tuple[dict[str, Any], str, bytes] = ({}, "", b"")

    def make_folder(self) -> None:
        os.makedirs(self.folder, mode=0o700, exist_ok=True)
        for inner in ("logs", "tests"):
            os.makedirs(f"{self.folder}/{inner}", exist_ok=True)

    def load(self) -> bool:
        """Whether this machine has a copy."""
        if (stored := disk.read(self._copy)) is None:
            return False
        try:
            data = json.loads(stored)
            if data["state"]["format"] > FORMAT:
                raise LoopError("This loop was written by a newer release. Upgrade geneseed-loop.")
            self.state, self.local = codec.decode(State, data["state"]), codec.decode(Local, data["local"])
        except (ValueError, KeyError, TypeError):
            raise LoopError(f"{self._copy} is damaged. Remove it to go on from the last commit.") from None
        self._stored = stored
        return True

    def loop_file(self) -> bytes | None:
        path = self.checkout.loop_file
        if os.path.islink(path) or (os.path.isfile(path) and os.path.getsize(path) > LARGEST):
            return b""
        return disk.read(path)

    def is_ours(self, data: bytes | None) -> bool:
        return (disk.checksum(data) if data is not None else "") == self.local.loop_file

    def finish_rename(self, publish: bool) -> bool:
        """Whether a save was cut off before its last step. With `publish`, that step is taken."""
        staged = disk.read(self._staged)
        pending = staged is not None and self.is_ours(staged)
        if pending and publish:
            os.replace(self._staged, self.checkout.loop_file)
        elif staged is not None and publish:
            disk.remove(self._staged)
        return pending

    def edits(self, data: bytes | None) -> tuple[risk.Preset, tuple[str, ...], str]:
        """The preset, contracts and prose of an edited LOOP.md. Any other change is damage."""
        from geneseed_loop.store import loop_file

        if data is None:
            raise loop_file.Damaged("is gone")
        text = loop_file.decode_text(data)
        block = loop_file.parse_block(text)
        shown = self.local.journal.state if self.local.journal else self.state
        if (changed := _changed_fields(block, shown)) and _changed_fields(block, self.state):
            raise loop_file.Damaged(f"was changed at {one_line(first_few(changed))}, which is the engine's")
        shown = self.state if changed else shown
        if block.get("preset") != shown.preset or block.get("contracts") != list(shown.contracts):
            try:
                risk.parse_preset(block.get("preset"))
            except LoopError as error:
                raise loop_file.Damaged(f"has an unknown preset ({error})") from None
            edited = loop_file.validate(block)
            return edited.preset, edited.contracts, loop_file.added_prose(text, shown)
        return shown.preset, shown.contracts, loop_file.added_prose(text, shown)

    def save(self, show: State | None) -> None:
        """Store the state. LOOP.md is made to show `show`, or is left alone."""
        encoded = codec.encode_state(self.state)
        rewrite = False
        if show is not None and show.status != "closed":
            from geneseed_loop.store import loop_file

            block = encoded if show is self.state else codec.encode_state(show)
            if self._rendered[:2] != (block, self.local.prose):
                self._rendered = (block, self.local.prose, loop_file.render(show, block, self.local.prose))
            text = self._rendered[2]
            if rewrite := text != self.loop_file():
                disk.write(self._staged, text)
            self.local.loop_file = disk.checksum(text)
        stored = json.dumps({"state": encoded, "local": codec.encode(self.local)}).encode()
        if stored != self._stored:
            disk.replace(self._copy, stored, durable=True)
            self._stored = stored
        if rewrite:
            os.replace(self._staged, self.checkout.loop_file)
        if self.state.status == "closed":
            disk.remove(f"{self.folder}/open")
        elif not os.path.exists(f"{self.folder}/open"):
            disk.write(f"{self.folder}/open", b"")


def _changed_fields(block: dict[str, Any], state: State) -> list[str]:
    ours = codec.encode_state(state)
    return [f"`{key}`" for key in {**ours, **block} if key not in EDITABLE and block.get(key) != ours.get(key)]
