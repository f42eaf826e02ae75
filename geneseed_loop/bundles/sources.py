"""Where a bundle comes from: `SOURCE[@REF]`, as a person or another bundle spells it."""

import os
import re
from pathlib import Path
from typing import NamedTuple

from geneseed_loop.engine.errors import LoopError

PROTOCOLS = ("https", "http", "ssh", "git", "file")
# What comes before the path of a URL, or of `user@host:path`. Git takes a colon before any slash for that.
SERVER = r"[^/:]+://[^/]*/?|[^/:]+:"
HOST = r"(\w[\w.-]*|\[[0-9a-fA-F:]+\])"
USER = r"(\w[\w.-]*@)?"
PLAIN_SERVER = rf"(https?://|git://|ssh://{USER}){HOST}(:\d+)?/|file:///|{USER}{HOST}:"
REF = r"\w[\w./+-]*"


class Source(NamedTuple):
    location: str  # a URL, or a folder's absolute path
    ref: str = ""

    def __str__(self) -> str:
        if self.ref:
            return f"{self.location}@{self.ref}"
        return self.location

    @property
    def is_folder(self) -> bool:
        return os.path.isabs(self.location)

    @property
    def is_on_this_machine(self) -> bool:
        return self.is_folder or self.location.startswith("file:")

    def seen_from(self, folder: Path | None) -> "Source":
        """As it is stored. A relative path also holds for a teammate whose clones lie side by side."""
        if folder is None or not self.is_folder:
            return self
        return self._replace(location=os.path.relpath(self.location, folder))


def split(spelled: str) -> Source:
    """No error here repeats the text, as it may hold a password."""
    if spelled.startswith("-") or not spelled.isprintable() or not spelled.strip():
        raise LoopError("A source is a git URL or a folder, and cannot begin with `-`. Write a folder as `./NAME`.")
    server = _server_of(spelled)
    path = spelled.removeprefix(server)
    if server:
        _require_plain(server, path)
    # A folder may be named `@scope`.
    with_ref = re.fullmatch(r"(.*[^/])@(.*)", path)
    if with_ref is None:
        return Source(spelled)
    return Source(server + with_ref[1], checked_ref(with_ref[2]))


def checked_ref(ref: str) -> str:
    if not re.fullmatch(REF, ref) or ".." in ref:
        raise LoopError("What follows the last `@` must be a branch, a tag or a commit, as in `SOURCE@v1`.")
    return ref


def _server_of(location: str) -> str:
    server = re.match(SERVER, location)
    if server is None:
        return ""
    return server[0]


def _require_plain(server: str, path: str) -> None:
    is_plain = re.fullmatch(PLAIN_SERVER, server) and not path.startswith((":", "-"))
    if is_plain and "?" not in path:
        return
    if "@" in server or "?" in path:
        raise LoopError(
            "The URL may hold credentials, and a bundle's source is committed. "
            "Leave out what comes before `@` or after `?`; git then uses your credential helper, or an SSH key."
        )
    raise LoopError(f"That is no URL that a bundle can come from. Use one of {', '.join(PROTOCOLS)}, or a folder.")


def parse(spelled: str, folder: Path) -> Source:
    """A relative path starts at `folder`."""
    if not _server_of(spelled) and spelled and os.path.isdir(folder / spelled):
        return located(Source(spelled), folder)
    return located(split(spelled), folder)


def located(source: Source, folder: Path) -> Source:
    if _server_of(source.location):
        return source._replace(location=source.location.rstrip("/"))
    return source._replace(location=os.path.normpath(folder / os.path.expanduser(source.location)))


def needed_by(needer: Source, spelled: str) -> Source:
    """A relative one starts at the needer's own location, as a submodule's URL does."""
    if needer.is_folder:
        return parse(spelled, Path(needer.location))
    need = split(spelled)
    if not _server_of(need.location) and not need.location.startswith(("/", "~")):
        server = _server_of(needer.location)
        path = os.path.normpath(os.path.join(needer.location.removeprefix(server), need.location))
        return need._replace(location=server + path)
    need = located(need, Path("/"))
    if need.is_on_this_machine and not needer.is_on_this_machine:
        raise LoopError("A bundle from a server cannot need a folder of this machine. It must name a URL.")
    return need
