"""Where this user's loops are, for `loop list` and the console."""

import os
from contextlib import suppress

from geneseed_loop import disk
from geneseed_loop.git.locate import Checkout, state_home


def _folder() -> str:
    return f"{state_home()}/loops"


def console_folder() -> str:
    """It holds the console's token. A sandbox can hide only what exists, so whoever asks for it makes it."""
    folder = f"{state_home()}/console"
    with suppress(OSError):
        os.makedirs(folder, mode=0o700, exist_ok=True)
    return folder


def key(checkout: Checkout, loop_id: str) -> str:
    """Names one loop, wherever its worktree goes. In a clone, the same loop has another."""
    return disk.checksum(os.fsencode(f"{checkout.common_dir}/{loop_id}"))


def register(checkout: Checkout) -> None:
    """The main checkout is noted too: by it a loop is found once its worktree has moved or is gone."""
    # A sandbox may forbid the home folder, and a loop works unlisted.
    with suppress(OSError):
        os.makedirs(_folder(), mode=0o700, exist_ok=True)
        for root in filter(None, {checkout.root, checkout.main_root}):
            path = os.fsencode(root)
            disk.replace(f"{_folder()}/{disk.checksum(path)}", path)


def roots() -> list[str]:
    """Worktrees that are gone are passed over but remembered: their disk may only be unmounted."""
    if not os.path.isdir(_folder()):
        return []
    found = []
    for name in sorted(os.listdir(_folder())):
        if "." in name:  # half written
            continue
        root = os.fsdecode(disk.read(f"{_folder()}/{name}") or b"")
        if root and os.path.exists(f"{root}/.git"):
            found.append(root)
    return found
