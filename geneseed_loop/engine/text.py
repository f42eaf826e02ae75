"""Keeping other people's text as text."""

import re
from collections.abc import Sequence

from geneseed_loop.engine.errors import LoopError

TEXT_LIMIT = 256 * 1024
_OBEYED = "\x7f-\x9f\u2028-\u202e\u2066-\u2069"  # controls beyond ASCII's first 32, and those that reorder text


def printable(text: str) -> str:
    """Spell out what a terminal would obey, and the bytes of a file name that are not UTF-8."""
    if text.isprintable():
        return text
    text = re.sub(f"[\0-\x08\x0b-\x1f{_OBEYED}]", lambda found: ascii(found[0])[1:-1], text.replace("\r\n", "\n"))
    return text.encode(errors="backslashreplace").decode()


def safe_json(text: str) -> bytes:
    """JSON that was dumped with its accents, and now holds nothing that a terminal would obey."""
    if not text.replace("\n", "").isprintable():
        text = re.sub(f"[{_OBEYED}]", lambda found: f"\\u{ord(found[0]):04x}", text)
    return text.encode(errors="backslashreplace")


def clip(text: str, size: int) -> str:
    return text if len(text) <= size else text[: size - 1] + "…"


def one_line(text: str, size: int = 200) -> str:
    return clip(printable(" ".join(text.split())), size)


def first_few(items: Sequence[str], count: int = 5) -> str:
    rest = len(items) - count
    return ", ".join(items[:count]) + (f" and {rest} more" if rest > 0 else "")


def plural(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"


def within_limit(text: str, what: str) -> str:
    if len(text.encode(errors="replace")) > TEXT_LIMIT:
        raise LoopError(f"The {what} is over 256 KiB. Shorten it, or name a file that holds the rest.")
    return text


def slugify(title: str) -> str:
    from unicodedata import combining, normalize

    unaccented = "".join(char for char in normalize("NFKD", title) if not combining(char))
    return "-".join(re.findall(r"[^\W_]+", normalize("NFC", unaccented).lower()))[:40].strip("-") or "task"


def comma_list(text: str) -> list[str]:
    return [item.strip() for item in text.split(",") if item.strip()]
