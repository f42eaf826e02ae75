"""Other people's text in a commit message, where neither git nor a forge may act on it."""

import re

from geneseed_loop.engine.text import printable

BREAK = "\u200b"  # has no width, and ends the word that a forge looks for
KEYWORD = r"(?:clos|fix|resolv|implement)[a-z]*"
ISSUE = r"(?:[\w./-]*#\d|gh-\d|https?://)"
# Each matches the one character after which a break goes.
ACTED_ON = (
    r"(?<![a-z0-9])@(?=\w)",
    rf"(?<![a-z])(?={KEYWORD}[\s:]+(?:issues?\s+)?{ISSUE})\w",
    r"\[(?=(?:skip|no)[ -](?:ci|actions)\]|(?:ci|actions)[ -]skip\])",
)
UP_TO_A_MARGIN = r"\S.{0,66}\S(?!\S)|\S+"
GOES_ON = "\n>   "


def defuse(text: str) -> str:
    """It reads the same, but mentions no one, closes no issue and skips no CI."""
    return re.sub("|".join(ACTED_ON), rf"\g<0>{BREAK}", text, flags=re.IGNORECASE)


def quote(heading: str, text: str) -> str:
    """A paragraph of 72 columns. No line of the text begins a line, so none can pass for a trailer or a heading."""
    lines = [f"{heading}:"]
    for line in defuse(printable(text)).splitlines():
        parts = re.findall(UP_TO_A_MARGIN, line)
        lines.append(f"> {GOES_ON.join(parts)}".rstrip())
    return "\n".join(lines)


def quotes_in(message: str) -> list[tuple[str, str]]:
    """The heading and the text of each."""
    found = []
    for heading, quoted in re.findall(r"(?m)^([^>\n].*):((?:\n>.*)+)", message):
        unwrapped = quoted.replace(GOES_ON, " ").replace(BREAK, "")
        text = re.sub(r"\n> ?", "\n", unwrapped)
        found.append((heading, text.strip()))
    return found
