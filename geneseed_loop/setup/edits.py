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

from geneseed_loop.engine.errors import LoopError
from geneseed_loop.hosts.common.record import Json
from geneseed_loop.protocol import FileEdit


class Edits:
    def __init__(self) -> None:
        self._planned: dict[Path, str | None] = {}

    def text(self, path: Path) -> str | None:
        if path in self._planned:
            return self._planned[path]
        if not path.exists():
            return None
        try:
            return path.read_bytes().decode("utf-8-sig")
        except UnicodeDecodeError:
            raise LoopError(f"{path} is not UTF-8, so nothing was changed. Save it with that encoding.") from None

    def put(self, path: Path, text: str | None) -> None:
        """None removes the file."""
        if text != self.text(path):
            self._planned[path] = text

    @contextmanager
    def data(self, path: Path, table: str) -> Iterator[Json]:
        """A settings file in which to change one table. In TOML, only that table's entry `loop` can change."""
        text = self.text(path) or ""
        is_toml = path.suffix == ".toml"
        try:
            data = tomllib.loads(text) if is_toml else json.loads(text.strip() or "{}")
            before = deepcopy(data)
            yield data
            if data == before:
                return
            new = _as_toml(text, data, table) if is_toml else _as_json(text, data)
        except (ValueError, TypeError, AttributeError) as error:
            raise LoopError(f"{path} cannot be edited ({error}), so nothing was changed. Mend it first.") from None
        if "\r\n" in text:
            new = new.replace("\r\n", "\n").replace("\n", "\r\n")
        if new.strip() in ("", "{}") and not path.is_symlink():
            self.put(path, None)
        else:
            self.put(path, new)

    def changes(self) -> list[FileEdit]:
        return [_described(path, text) for path, text in self._planned.items()]

    def write(self) -> None:
        for path, text in self._planned.items():
            if text is None:
                _remove(path)
            else:
                _replace(path, text)


def set_entry(data: Json, table: str, key: str, value: object) -> None:
    data.setdefault(table, {})[key] = value


def drop_entry(data: Json, table: str, key: str) -> None:
    """A table that is then empty goes too."""
    if key not in data.get(table, {}):
        return
    del data[table][key]
    if not data[table]:
        del data[table]


def _as_json(old: str, data: Json) -> str:
    first_indent = re.search(r"(?m)^[ \t]+", old)
    indent = first_indent[0] if first_indent else "  "
    return json.dumps(data, indent=indent, ensure_ascii=False) + "\n"


def _as_toml(old: str, data: Json, table: str) -> str:
    """Only our own entry's lines change, and the result is read back to prove that nothing else did.

    tomlkit cannot do this: it leaves blank lines behind, and after a dotted key it moves other keys into the entry.
    """
    header = f"[{table}.loop]"
    blank_line = r"(^\r?\n)?"
    header_line = rf"^{re.escape(header)}[^\n]*"
    key_lines = r"(\n[^\[#\r\n].*)*\n?"
    text = re.sub(blank_line + header_line + key_lines, "", old, flags=re.MULTILINE)
    entry = data.get(table, {}).get("loop")
    if entry:
        if text:
            text += "\n"
        text += f"{header}\n{_toml_lines(entry)}"
    if {table: {}, **tomllib.loads(text)} != {table: {}, **data}:
        raise ValueError(f"write its entry `loop` as a plain {header} table")
    return text


def _toml_lines(entry: Json) -> str:
    lines = ""
    for key, value in entry.items():
        # An inner table has a header of its own, and stays where it is.
        if not isinstance(value, dict):
            lines += f"{key} = {json.dumps(value, ensure_ascii=False)}\n"
    return lines


def _described(path: Path, text: str | None) -> FileEdit:
    if text is None:
        return FileEdit(file=str(path), action="remove")
    if path.exists():
        return FileEdit(file=str(path), action="update")
    return FileEdit(file=str(path), action="create")


def _remove(path: Path) -> None:
    path.unlink()
    with suppress(OSError):  # the folder goes only if it is empty
        path.parent.rmdir()


def _replace(path: Path, text: str) -> None:
    # Dotfiles are often links, and some hold keys: the link and the mode both stay.
    target = path.resolve()
    target.parent.mkdir(parents=True, exist_ok=True)
    staged = target.with_name(f".{target.name}.{os.getpid()}")
    existed = target.exists()
    if existed:
        staged.touch(0o600)
    staged.write_bytes(text.encode(errors="backslashreplace"))
    if existed:
        shutil.copymode(target, staged)
    staged.replace(target)
