"""Making text fit for LOOP.md, which is pushed: no secrets, and no paths of this machine."""

import os

from geneseed_loop.engine.text import printable
from geneseed_loop.signals.secret import mask


def scrub(text: str, root: str) -> str:
    text, home = text.replace(f"{root}/", "").replace(root, "."), os.path.expanduser("~")
    return printable(mask(text.replace(f"{home}/", "~/") if len(home) > 1 else text)).strip()
