"""What a job printed, fit to be shown."""

import re

from geneseed_loop import disk
from geneseed_loop.engine.text import printable
from geneseed_loop.signals.secret import mask

EXCERPT_SIZE = 2500
COLOURS = r"\x1b\[[0-9;?]*[A-Za-z]"


def excerpt(log: str, size: int = EXCERPT_SIZE) -> str:
    """The end of a log."""
    # It is masked before it is cut, so that the cut cannot hide half a secret from the mask.
    ending = disk.tail(log, 8 * size)
    text = mask(re.sub(COLOURS, "", ending)).strip()
    if len(text) > size:
        text = "…" + text[-size:]
    return printable(text)
