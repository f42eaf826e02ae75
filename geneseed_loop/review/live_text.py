"""Text that is still being written, made fit to be shown. Half a secret is not known as one, so some must wait."""

import re

from geneseed_loop.engine.text import clip, printable
from geneseed_loop.execute.logs import COLOURS
from geneseed_loop.signals import secret

LONGEST_LINE = 8 * 1024 * 1024
LONGEST_SHOWN = 1000


def masked(text: str) -> str:
    text = secret.mask(re.sub(COLOURS, "", text))
    # In JSON, an escape such as `\\n` joins its letter to the next word.
    spaced = re.sub(r"\\[nrt]", r"\g<0> ", text)
    if secret.first_in(spaced):
        return secret.mask(spaced)
    return text


class WholeLines:
    """Pieces in, text that ends with a line break out. A line that is too long to keep comes out as an ellipsis."""

    def __init__(self) -> None:
        self._begun = ""
        self._is_dropping = False

    def add(self, piece: str) -> str:
        if self._is_dropping:
            _, line_break, piece = piece.partition("\n")
            self._is_dropping = not line_break
        whole, line_break, self._begun = (self._begun + piece).rpartition("\n")
        if len(self._begun) > LONGEST_LINE:
            self._begun = ""
            self._is_dropping = True
            return f"{whole}{line_break}…\n"
        return whole + line_break


class LiveText:
    """Pieces in, masked lines out. Blank ones are left out."""

    def __init__(self) -> None:
        self._lines = WholeLines()
        self._held = ""

    def add(self, piece: str) -> list[str]:
        # A progress bar ends its lines with a carriage return.
        self._held += re.sub(COLOURS, "", self._lines.add(piece.replace("\r", "\n")))
        if secret.may_go_on(self._held):
            return []
        return self._release()

    def end(self) -> list[str]:
        return self.add("\n") + self._release()

    def _release(self) -> list[str]:
        lines = masked(self._held).split("\n")
        self._held = ""
        return [printable(clip(line, LONGEST_SHOWN)) for line in lines if line.strip()]
