"""Annotations for GitHub Actions."""

import os
from pathlib import Path

from geneseed_loop.cli.base import say
from geneseed_loop.review.repository import root_of

IN_MESSAGE = {"%": "%25", "\r": "%0D", "\n": "%0A"}
IN_PROPERTY = {**IN_MESSAGE, ":": "%3A", ",": "%2C"}


def annotate(level: str, message: str, **place: object) -> None:
    properties = [f"{key}={_escape(value, IN_PROPERTY)}" for key, value in place.items() if value]
    say(f"::{level} {','.join(properties)}::{_escape(message, IN_MESSAGE)}")


def from_root(file: str) -> str:
    """GitHub finds a file only by its path in the repository. One that is outside keeps its whole path."""
    root = root_of(".") or os.path.realpath(os.environ.get("GITHUB_WORKSPACE", "."))
    # The file itself may be a link, and is then known by the link's name.
    path = Path(file).parent.resolve() / Path(file).name
    if path.is_relative_to(root):
        return str(path.relative_to(root))
    return str(path)


def _escape(value: object, escapes: dict[str, str]) -> str:
    return str(value).translate(str.maketrans(escapes))
