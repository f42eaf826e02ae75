"""Git's own set-up, as far as it decides what a commit holds, whose it is, and which programs run on the way."""

import os
import re
from typing import NamedTuple

from geneseed_loop import disk
from geneseed_loop.git.command import Git
from geneseed_loop.git.locate import Checkout

WATCHED_CORE = (
    "hookspath|fsmonitor|excludesfile|attributesfile|autocrlf|eol|safecrlf|filemode|symlinks|ignorecase|ignorestat"
    "|trustctime|checkstat|worktree|sparsecheckout|commentchar|commentstring"
)
WATCHED_KEYS = (
    rf"core\.({WATCHED_CORE})$|(user|author|committer|commit|gpg|filter|hook|i18n|trailer)\."
    r"|lfs\.(extension|customtransfer)\.|(merge|diff)\..*\.(driver|textconv|command)$"
)


class SetUp(NamedTuple):
    """Checksums stand for the values, as a setting can hold a password."""

    parts: dict[str, str]  # by setting, or by the file's name as it is shown
    stamps: dict[str, str]  # by path, for all that the parts were read from

    def is_untouched(self) -> bool:
        """This starts no git, so it is cheap enough for every call."""
        return all(_stamp(path) == stamp for path, stamp in self.stamps.items())

    def differences(self, other: "SetUp") -> list[str]:
        names = self.parts.keys() | other.parts.keys()
        return sorted(name for name in names if self.parts.get(name) != other.parts.get(name))


def read(git: Git, checkout: Checkout) -> SetUp:
    settings, sources = _settings(git)
    parts = {key: checksum_of(values) for key, values in settings.items() if re.match(WATCHED_KEYS, key)}
    hooks = _path(checkout, settings, "core.hookspath", f"{checkout.common_dir}/hooks")
    files = _rule_files(checkout, settings) | _hook_files(hooks)
    for name, path in files.items():
        content = _content(path)
        if content:
            parts[name] = content
    watched = (*sources, *_usual_sources(checkout), hooks, *files.values())
    return SetUp(parts, {path: _stamp(path) for path in watched})


def checksum_of(values: list[str]) -> str:
    return disk.checksum(ascii(values).encode())


def _settings(git: Git) -> tuple[dict[str, list[str]], set[str]]:
    """Every value of each setting, and the files that hold or may come to hold some."""
    settings: dict[str, list[str]] = {}
    sources = set()
    fields = git.fields("config", "-z", "--list", "--show-origin")
    for origin, setting in zip(fields[::2], fields[1::2], strict=True):
        if not origin.startswith("file:"):
            continue
        source = os.path.join(git.root, origin.removeprefix("file:"))
        key, _, value = setting.partition("\n")
        settings.setdefault(key, []).append(value)
        sources.add(source)
        if key.startswith("include") and key.endswith(".path"):
            sources.add(os.path.join(os.path.dirname(source), os.path.expanduser(value)))
    return settings, sources


def _user_folder() -> str:
    return (os.environ.get("XDG_CONFIG_HOME") or os.path.expanduser("~/.config")) + "/git"


def _usual_sources(checkout: Checkout) -> tuple[str, ...]:
    return (
        os.environ.get("GIT_CONFIG_SYSTEM", "/etc/gitconfig"),
        os.environ.get("GIT_CONFIG_GLOBAL", os.path.expanduser("~/.gitconfig")),
        f"{_user_folder()}/config",
        f"{checkout.common_dir}/config",
        f"{checkout.git_dir}/config.worktree",
    )


def _path(checkout: Checkout, settings: dict[str, list[str]], key: str, default: str) -> str:
    value = settings.get(key, [default])[-1]
    return os.path.join(checkout.root, os.path.expanduser(value))


def _rule_files(checkout: Checkout, settings: dict[str, list[str]]) -> dict[str, str]:
    user = _user_folder()
    return {
        "info/exclude": f"{checkout.common_dir}/info/exclude",
        "info/attributes": f"{checkout.common_dir}/info/attributes",
        "info/sparse-checkout": f"{checkout.git_dir}/info/sparse-checkout",
        "your own ignore file": _path(checkout, settings, "core.excludesfile", f"{user}/ignore"),
        "your own attributes file": _path(checkout, settings, "core.attributesfile", f"{user}/attributes"),
    }


def _hook_files(folder: str) -> dict[str, str]:
    if not os.path.isdir(folder):
        return {}
    names = (name for name in os.listdir(folder) if not name.endswith(".sample"))
    return {f"the hook {name}": f"{folder}/{name}" for name in names}


def _content(path: str) -> str:
    """A hook runs only if it is executable, so that is part of it."""
    if not (os.path.isfile(path) and os.access(path, os.R_OK)):
        return ""
    return f"{disk.checksum(disk.read(path) or b'')} {os.access(path, os.X_OK)}"


def _stamp(path: str) -> str:
    try:
        stat = os.stat(path)
    except OSError:
        return ""
    return f"{stat.st_ctime_ns} {stat.st_size} {stat.st_ino}"
