"""Finding the answer in what an agent said, and whether it will do."""

import re
from typing import NamedTuple

from jsonschema import Draft202012Validator

from geneseed_loop import protocol
from geneseed_loop.engine.card import parse_card
from geneseed_loop.engine.errors import LoopError
from geneseed_loop.engine.text import TEXT_LIMIT, one_line
from geneseed_loop.hosts.common.output import spans
from geneseed_loop.runner.questions import Question
from geneseed_loop.signals.secret import mask

FAILURE_SIZE = 400
REMAINS_OF_AN_OBJECT = re.compile(r"""outcome["']?\s*:|["'\]]\s*\}|^\s*[,}]""")


class Answer(NamedTuple):
    outcome: str  # may be empty where only a card was asked for
    note: str
    card: protocol.Card | None


class NoAnswer(NamedTuple):
    reason: str


def quoted(text: str, size: int = 400) -> str:
    """An agent's words on one line. They are masked first, as a secret that is cut short is no longer known."""
    return one_line(mask(text), size)


def quoted_failure(text: str) -> str:
    """A program names the cause first, above a trace or its help, or else last. So the middle is what goes."""
    whole = quoted(text, len(text) + FAILURE_SIZE)
    if len(whole) <= FAILURE_SIZE:
        return whole
    half = FAILURE_SIZE // 2
    return f"{whole[:half]} … {whole[-half:]}"


def answer_in(text: str, asked: Question) -> Answer | NoAnswer:
    """The last JSON object of the text, if it fits the question."""
    text = text[-2 * TEXT_LIMIT :]
    objects = list(spans(text))
    if not objects:
        return NoAnswer("it did not end with a JSON object; words are not an outcome")
    last, end = objects[-1]
    # An earlier object, such as a quoted example, must not stand in for a last one that is broken.
    if REMAINS_OF_AN_OBJECT.search(text[end:]):
        return NoAnswer("its last JSON object is not valid; mind the quotes and backslashes")
    misfit = next(Draft202012Validator(asked.schema).iter_errors(last), None)
    if misfit is not None:
        return NoAnswer(quoted(f"{misfit.json_path}: {misfit.message}", 300))
    card = last.get("card")
    if card:
        try:
            parse_card(card)
        except LoopError as refusal:
            return NoAnswer(quoted(str(refusal)))
    return Answer(outcome=last.get("outcome", ""), note=last.get("note") or "", card=card)
