"""Keeping other people's text as text."""

import re
from collections.abc import Sequence

from geneseed_loop.engine.errors import LoopError

TEXT_LIMIT = 256 * 1024
_CONTROLS = [*range(0x20), *range(0x7F, 0xA0), *range(0x202A, 0x202F), *range(0x2066, 0x206A)]
_VISIBLE = {code: ascii(chr(code))[1:-1] for code in _CONTROLS if chr(code) not in "\n\t"}
_JSON_ESCAPES = {code: f"\\u{code:04x}" for code in (*_CONTROLS, 0x2028, 0x2029) if code > 0x7F}


def printable(text: str) -> str:
    """Spell out what a terminal would obey, and the bytes of a file name that are not UTF-8."""
    return text.replace("\r\n", "\n").translate(_VISIBLE).encode(errors="backslashreplace").decode()


def safe_json(text: str) -> bytes:
    """JSON that was dumped with its accents, and now holds nothing that a terminal would obey."""
    return (text if text.isascii() else text.translate(_JSON_ESCAPES)).encode(errors="backslashreplace")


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
