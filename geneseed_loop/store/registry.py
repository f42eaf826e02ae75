"""Where this user's loops are, for `loop list` and the console."""

import os
from contextlib import suppress

from geneseed_loop import disk
from geneseed_loop.git.locate import state_home


def _folder() -> str:
    return f"{state_home()}/loops"


def key(root: str) -> str:
    return disk.checksum(os.fsencode(root))


def register(root: str) -> None:
    # A sandbox may forbid the home folder, and a loop works unlisted.
    with suppress(OSError):
        os.makedirs(_folder(), mode=0o700, exist_ok=True)
        disk.replace(f"{_folder()}/{key(root)}", os.fsencode(root))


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
