"""Annotations for GitHub Actions."""

from geneseed_loop.cli.base import say

IN_MESSAGE = {"%": "%25", "\r": "%0D", "\n": "%0A"}
IN_PROPERTY = {**IN_MESSAGE, ":": "%3A", ",": "%2C"}


def annotate(level: str, message: str, **place: object) -> None:
    properties = [f"{key}={_escape(value, IN_PROPERTY)}" for key, value in place.items() if value]
    say(f"::{level} {','.join(properties)}::{_escape(message, IN_MESSAGE)}")


def _escape(value: object, escapes: dict[str, str]) -> str:
    return str(value).translate(str.maketrans(escapes))
