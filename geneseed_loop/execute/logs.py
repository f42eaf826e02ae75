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
    text = _cleaned(disk.tail(log, 8 * size))
    if len(text) > size:
        text = "…" + text[-size:]
    return printable(text)


def both_ends(log: str, size: int) -> str:
    """A log without its middle, if it is long."""
    with open(log, "rb") as file:
        start = file.read(8 * size)
        is_whole = not file.read(1)
    text = _cleaned(start.decode(errors="replace"))
    if is_whole and len(text) <= size:
        return printable(text)
    half = size // 2
    ending = _cleaned(disk.tail(log, 8 * size))
    return printable(f"{text[:half]}\n[… the middle is left out …]\n{ending[-half:]}")


def _cleaned(text: str) -> str:
    return mask(re.sub(COLOURS, "", text)).strip()
