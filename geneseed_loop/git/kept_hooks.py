"""Git's hooks are shared by every checkout, so what an installer does to them in a passing one is undone."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager

from geneseed_loop import disk
from geneseed_loop.git.command import Git

HOOKS_PATH = "core.hooksPath"


class KeptHooks:
    def __init__(self, git: Git, folder: str) -> None:
        self._git = git
        self._copies = f"{folder}/hooks-before"
        self._note = f"{folder}/hooks-before.txt"  # the hooks' folder and the setting, once the copies are whole

    @contextmanager
    def keeping(self) -> Iterator[None]:
        hooks = os.path.join(self._git.root, self._git("rev-parse", "--git-path", "hooks"))
        self._discard()
        os.mkdir(self._copies)
        for name in _files_in(hooks):
            shutil.copy2(f"{hooks}/{name}", self._copies, follow_symlinks=False)
        disk.replace(self._note, os.fsencode(f"{hooks}\0{self._setting()}"))
        try:
            yield
        finally:
            self.put_back()

    def put_back(self, naming: str = "") -> None:
        """After a kill the user may have made changes too. `naming` limits this to what has that text in it."""
        note = disk.read(self._note)
        if note is None:
            return
        hooks, setting_before = os.fsdecode(note).split("\0")
        for name in _files_in(hooks) | _files_in(self._copies):
            hook = f"{hooks}/{name}"
            if os.fsencode(naming) in _content(hook):
                _restore(hook, f"{self._copies}/{name}")
        setting = self._setting()
        if setting != setting_before and naming in setting:
            self._set(setting_before)
        self._discard()

    def _setting(self) -> str:
        return self._git.maybe("config", "--local", HOOKS_PATH)

    def _set(self, value: str) -> None:
        if value:
            self._git("config", "--local", "--replace-all", HOOKS_PATH, value)
        else:
            self._git("config", "--local", "--unset-all", HOOKS_PATH)

    def _discard(self) -> None:
        disk.remove(self._note)
        shutil.rmtree(self._copies, ignore_errors=True)


def _files_in(folder: str) -> set[str]:
    if not os.path.isdir(folder):
        return set()
    return {entry.name for entry in os.scandir(folder) if not entry.is_dir()}


def _content(path: str) -> bytes:
    if os.path.islink(path):
        return os.fsencode(os.readlink(path))
    return disk.read(path) or b""


def _state(path: str) -> tuple[int, bytes] | None:
    if not os.path.lexists(path):
        return None
    return os.lstat(path).st_mode, _content(path)


def _restore(hook: str, copy: str) -> None:
    if _state(hook) == _state(copy):
        return
    disk.remove(hook)
    if os.path.lexists(copy):
        os.makedirs(os.path.dirname(hook), exist_ok=True)
        shutil.copy2(copy, hook, follow_symlinks=False)
