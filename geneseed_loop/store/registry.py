"""Where this user's loops are, for `loop list` and the console."""

import os
from contextlib import suppress

from geneseed_loop import disk
from geneseed_loop.git import locate


def _folder() -> str:
    return f"{locate.state_home()}/loops"


def key(root: str) -> str:
    return disk.checksum(os.fsencode(root))


def register(root: str) -> None:
    # A sandbox may forbid the home folder, and a loop works unlisted.
    with suppress(OSError):
        os.makedirs(_folder(), mode=0o700, exist_ok=True)
        disk.replace(f"{_folder()}/{key(root)}", os.fsencode(root))


def roots() -> list[str]:
    """Worktrees that are gone are passed over but remembered: their disk may only be unmounted."""
    names = sorted(os.listdir(_folder())) if os.path.isdir(_folder()) else []
    found = (os.fsdecode(disk.read(f"{_folder()}/{name}") or b"") for name in names if "." not in name)
    return [root for root in found if root and os.path.exists(f"{root}/.git")]
