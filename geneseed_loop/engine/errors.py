"""Refusing, in words that say what to do instead."""

from collections.abc import Iterable
from itertools import islice

MOST_COMPARED = 200  # a misspelt name among thousands must not make a check quadratic
MOST_LISTED = 24


class LoopError(Exception):
    """A refusal. Its message names the cause and the way out."""


class UnreadableWorktree(LoopError):
    """No tree can hold the files as they are, so nothing can be scored or set aside."""


def did_you_mean(word: str, choices: Iterable[str]) -> str:
    """The end of a sentence about an unknown word: the nearest choice, or else the choices."""
    from difflib import get_close_matches

    compared = list(islice(choices, MOST_COMPARED))
    by_lower = {choice.lower(): choice for choice in compared}
    near = get_close_matches(word.lower(), by_lower, n=1)
    if near:
        return f"did you mean `{by_lower[near[0]]}`?"
    listed = ", ".join(compared[:MOST_LISTED])
    if len(compared) > MOST_LISTED:
        listed += ", ..."
    return f"choose from {listed}"
