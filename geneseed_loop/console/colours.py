"""A diff's lines in pieces, each with its syntax colour and with whether it is a word that changed."""

import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from itertools import groupby, pairwise
from typing import NamedTuple

from pygments.lexer import Lexer
from pygments.lexers import get_lexer_for_filename
from pygments.lexers.special import TextLexer
from pygments.token import Comment, Keyword, Name, Number, String, is_token_subtype
from pygments.util import ClassNotFound

from geneseed_loop.review.patch import Line

COLOURS = {
    Comment: "comment",
    Keyword: "keyword",
    String: "string",
    Number: "number",
    Name.Function: "name",
    Name.Class: "name",
    Name.Tag: "name",
    Name.Decorator: "name",
    Name.Builtin: "number",
}
LONGEST_LINE = 400  # lexing and comparing can take quadratic time, and minified code gains nothing
LINES_TRIED = 4  # for the added line that a removed one became
LEAST_LIKENESS = 0.5
WORD = re.compile(r"\w+|\s+|.")


class Piece(NamedTuple):
    text: str
    colour: str
    is_changed: bool


class Painted(NamedTuple):
    line: Line
    pieces: list[Piece]


def paint(path: str, lines: Sequence[Line]) -> list[Painted]:
    lexer = _lexer_for(path)
    painted = []
    for is_heading, group in groupby(lines, key=lambda line: line.sign == "@"):
        if is_heading:
            painted += [Painted(line, [Piece(line.text, "", is_changed=False)]) for line in group]
        else:
            painted += _paint_hunk(lexer, list(group))
    return painted


def _lexer_for(path: str) -> Lexer:
    try:
        return get_lexer_for_filename(path, stripnl=False)
    except ClassNotFound:
        return TextLexer(stripnl=False)


def _paint_hunk(lexer: Lexer, hunk: list[Line]) -> Iterator[Painted]:
    """Each side is lexed as a whole, as a string or a comment may span lines."""
    short = {at: line for at, line in enumerate(hunk) if len(line.text) <= LONGEST_LINE}
    colours: dict[int, list[str]] = {}
    for signs in ("- ", "+ "):
        side = {at: line.text for at, line in short.items() if line.sign in signs}
        colours.update(zip(side, _colours(lexer, list(side.values())), strict=True))
    changed = _changed_characters(short)
    for at, line in enumerate(hunk):
        pieces = _pieces(line.text, colours.get(at), changed.get(at, set()))
        yield Painted(line, list(pieces))


def _colours(lexer: Lexer, texts: list[str]) -> Iterator[list[str]]:
    """For each line, the colour of each character. The text itself is never taken from the lexer."""
    source = "".join(f"{text}\n" for text in texts)
    colours: list[str] = []
    for kind, token in lexer.get_tokens(source):
        colour = next((colour for family, colour in COLOURS.items() if is_token_subtype(kind, family)), "")
        colours += [colour] * len(token)
    if len(colours) != len(source):
        colours = [""] * len(source)
    start = 0
    for text in texts:
        yield colours[start : start + len(text)]
        start += len(text) + 1


def _changed_characters(lines: dict[int, Line]) -> dict[int, set[int]]:
    """Of each removed line that is much like an added line after it, and of that one."""
    runs = [(sign, list(run)) for sign, run in groupby(lines, key=lambda at: lines[at].sign)]
    changed = {}
    for (sign, removed), (next_sign, added) in pairwise(runs):
        if (sign, next_sign) != ("-", "+"):
            continue
        for old in removed:
            for tried, new in enumerate(added[:LINES_TRIED], start=1):
                difference = _difference(lines[old].text, lines[new].text)
                if difference:
                    changed[old], changed[new] = difference
                    del added[:tried]
                    break
    return changed


def _difference(old: str, new: str) -> tuple[set[int], set[int]] | None:
    """The places in each of the words that differ. None for lines that have little in common."""
    old_words = WORD.findall(old)
    new_words = WORD.findall(new)
    matcher = SequenceMatcher(None, old_words, new_words)
    only_old = set(range(len(old)))
    only_new = set(range(len(new)))
    for same in matcher.get_matching_blocks():
        only_old.difference_update(_span(old_words, same.a, same.size))
        only_new.difference_update(_span(new_words, same.b, same.size))
    differing = len(only_old) + len(only_new)
    if differing > (1 - LEAST_LIKENESS) * (len(old.strip()) + len(new.strip())):
        return None
    return only_old, only_new


def _span(words: list[str], first: int, count: int) -> range:
    start = sum(map(len, words[:first]))
    return range(start, start + sum(map(len, words[first : first + count])))


def _pieces(text: str, colours: list[str] | None, changed: set[int]) -> Iterator[Piece]:
    if colours is None:
        yield Piece(text, "", is_changed=False)
        return
    for (colour, is_changed), run in groupby(range(len(text)), key=lambda at: (colours[at], at in changed)):
        yield Piece("".join(text[at] for at in run), colour, is_changed)
