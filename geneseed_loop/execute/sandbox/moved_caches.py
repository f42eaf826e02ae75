"""Caches that a user has moved in a tool's own settings.

A project's settings are never read, as an agent could name any folder in them.
"""

import os
import sys
from contextlib import suppress

from geneseed_loop import disk
from geneseed_loop.execute.sandbox import homes


def of_go(name: str) -> str | None:
    """What `go env -w` has stored."""
    config = homes.folder("XDG_CONFIG_HOME", "~/.config")
    if sys.platform == "darwin":
        config = os.path.expanduser("~/Library/Application Support")
    return _path(_assigned(name, homes.folder("GOENV", f"{config}/go/env")))


def of_npm() -> str | None:
    return _path(_assigned("cache", os.path.expanduser("~/.npmrc")))


def of_uv() -> str | None:
    text = _text(homes.folder("XDG_CONFIG_HOME", "~/.config") + "/uv/uv.toml")
    if "cache-dir" not in text:
        return None
    import tomllib

    try:
        return _path(str(tomllib.loads(text).get("cache-dir", "")))
    except tomllib.TOMLDecodeError:
        return None


def of_maven(home: str) -> str | None:
    text = _text(f"{home}/.m2/settings.xml")
    if "localRepository" not in text:
        return None
    from xml.etree import ElementTree

    try:
        named = ElementTree.fromstring(text).findtext("{*}localRepository", "")
    except ElementTree.ParseError:
        return None
    return _path(named.strip().replace("${user.home}", home).replace("${env.", "${"))


def _assigned(name: str, file: str) -> str:
    """In lines of `name=value`, of which the last counts."""
    found = ""
    for line in _text(file).splitlines():
        key, _, value = line.partition("=")
        if key.strip() == name:
            found = value.strip().strip("\"'")
    return found


def _text(file: str) -> str:
    with suppress(OSError):
        return os.fsdecode(disk.read(file) or b"")
    return ""


def _path(named: str) -> str | None:
    path = os.path.expanduser(os.path.expandvars(named))
    if os.path.isabs(path) and "${" not in path:
        return path
    return None
