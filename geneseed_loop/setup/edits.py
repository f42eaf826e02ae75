"""Changes to a user's files. All are worked out before any is written, so a refusal changes nothing."""

import json
import os
import re
import shutil
import tomllib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from copy import deepcopy
from pathlib import Path
from typing import Any

from geneseed_loop.engine.errors import LoopError


def _as_json(text: str, data: Any) -> str:
    indent = re.search(r"(?m)^[ \t]+", text)
    return json.dumps(data, indent=indent[0] if indent else 2, ensure_ascii=False) + "\n"


def _with_our_table(text: str, data: Any) -> str:
    """Only our own table's lines change, and the result is read back to prove that nothing else did."""
    text = re.sub(r"(?m)(^\r?\n)?^\[mcp_servers\.loop\][^\n]*(\n[^\[#\r\n].*)*\n?", "", text)
    if entry := data.get("mcp_servers", {}).get("loop"):
        lines = (
            f"{key} = {json.dumps(value, ensure_ascii=False)}"
            for key, value in entry.items()
            if not isinstance(value, dict)
        )
        text += "\n" * bool(text) + "\n".join(("[mcp_servers.loop]", *lines, ""))
    if {"mcp_servers": {}, **tomllib.loads(text)} != {"mcp_servers": {}, **data}:
        raise ValueError("write its entry `loop` as a plain [mcp_servers.loop] table")
    return text


class Edits:
    def __init__(self) -> None:
        self._planned: dict[Path, str | None] = {}

    def text(self, path: Path) -> str | None:
        if path in self._planned:
            return self._planned[path]
        try:
            return path.read_bytes().decode("utf-8-sig") if path.exists() else None
        except UnicodeDecodeError:
            raise LoopError(f"{path} is not UTF-8, so nothing was changed. Save it with that encoding.") from None

    def put(self, path: Path, text: str | None) -> None:
        if text != self.text(path):
            self._planned[path] = text

    @contextmanager
    def data(self, path: Path) -> Iterator[Any]:
        """A JSON file to change in place, or the table of our MCP server in a TOML file."""
        text, is_toml = self.text(path) or "", path.suffix == ".toml"
        try:
            data = tomllib.loads(text) if is_toml else json.loads(text.strip() or "{}")
            before = deepcopy(data)
            yield data
            if data == before:
                return
            new = _with_our_table(text, data) if is_toml else _as_json(text, data)
        except (ValueError, TypeError, AttributeError) as error:
            raise LoopError(f"{path} cannot be edited ({error}), so nothing was changed. Mend it first.") from None
        new = new.replace("\r\n", "\n").replace("\n", "\r\n") if "\r\n" in text else new
        self.put(path, None if new.strip() in ("", "{}") and not path.is_symlink() else new)

    def changes(self) -> list[dict[str, str]]:
        return [
            {
                "file": str(path),
                "action": "remove" if text is None else "update" if path.exists() else "create",
            }
            for path, text in self._planned.items()
        ]

    def write(self) -> None:
        for path, text in self._planned.items():
            if text is None:
                path.unlink()
                with suppress(OSError):
                    path.parent.rmdir()
                continue
            # Dotfiles are often links, and some hold keys: the link and the mode both stay.
            target = path.resolve()
            target.parent.mkdir(parents=True, exist_ok=True)
            staged = target.with_name(f".{target.name}.{os.getpid()}")
            staged.touch(0o600 if target.exists() else 0o666)
            staged.write_bytes(text.encode(errors="backslashreplace"))
            if target.exists():
                shutil.copymode(target, staged)
            staged.replace(target)
