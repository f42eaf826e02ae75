"""Making text fit for LOOP.md, which is pushed: no secrets, and no paths of this machine."""

import os

from geneseed_loop.engine.text import printable
from geneseed_loop.signals.secret import mask


def scrub(text: str, root: str) -> str:
    text = text.replace(f"{root}/", "").replace(root, ".")
    home = os.path.expanduser("~")
    if len(home) > 1:
        text = text.replace(f"{home}/", "~/")
    return printable(mask(text)).strip()
