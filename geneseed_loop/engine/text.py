"""Keeping other people's text as text."""

import re
from collections.abc import Sequence

from geneseed_loop.engine.errors import LoopError

TEXT_LIMIT = 256 * 1024
LONGEST_SLUG = 40
_OBEYED = "\x7f-\x9f\u2028-\u202e\u2066-\u2069"  # controls beyond ASCII's first 32, and those that reorder text


def printable(text: str) -> str:
    """Spell out what a terminal would obey, and the bytes of a file name that are not UTF-8."""
    if text.isprintable():
        return text
    text = text.replace("\r\n", "\n")
    text = re.sub(f"[\0-\x08\x0b-\x1f{_OBEYED}]", _python_escape, text)
    return text.encode(errors="backslashreplace").decode()


def _python_escape(character: re.Match[str]) -> str:
    return ascii(character[0]).strip("'")


def safe_json(text: str) -> bytes:
    """JSON that was dumped with its accents, and now holds nothing that a terminal would obey."""
    if not text.replace("\n", "").isprintable():
        text = re.sub(f"[{_OBEYED}]", _json_escape, text)
    return text.encode(errors="backslashreplace")


def _json_escape(character: re.Match[str]) -> str:
    return f"\\u{ord(character[0]):04x}"


def clip(text: str, size: int) -> str:
    if len(text) <= size:
        return text
    return text[: size - 1] + "…"


def one_line(text: str, size: int = 200) -> str:
    joined = " ".join(text.split())
    return clip(printable(joined), size)


def first_few(items: Sequence[str], count: int = 5) -> str:
    shown = ", ".join(items[:count])
    if len(items) <= count:
        return shown
    return f"{shown} and {len(items) - count} more"


def plural(count: int, noun: str) -> str:
    if count == 1:
        return f"1 {noun}"
    return f"{count} {noun}s"


def within_limit(text: str, what: str) -> str:
    if len(text.encode(errors="replace")) > TEXT_LIMIT:
        raise LoopError(f"The {what} is over 256 KiB. Shorten it, or name a file that holds the rest.")
    return text


def slugify(title: str) -> str:
    from unicodedata import combining, normalize

    decomposed = normalize("NFKD", title)
    unaccented = "".join(char for char in decomposed if not combining(char))
    words = re.findall(r"[^\W_]+", normalize("NFC", unaccented).lower())
    slug = "-".join(words)[:LONGEST_SLUG]
    return slug.strip("-") or "task"


def comma_list(text: str) -> list[str]:
    items = (item.strip() for item in text.split(","))
    return [item for item in items if item]


def unique(*items: str) -> tuple[str, ...]:
    """Each item once, in the order of their first appearance."""
    return tuple(dict.fromkeys(items))


def escape_markdown(text: str) -> str:
    """Text that cannot open a tag, a comment, a link, a fence or a table cell."""
    text = text.replace("\\", "\\\\").replace("<", "&lt;")
    text = text.replace("[", "\\[").replace("|", "\\|")
    return text.replace("```", "\\`\\`\\`").replace("~~~", "\\~\\~\\~")
