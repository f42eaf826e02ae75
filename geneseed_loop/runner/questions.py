"""What an agent is asked for a step, and the schema that its answer must fit."""

from typing import NamedTuple

from pydantic.json_schema import JsonSchemaValue

from geneseed_loop import protocol
from geneseed_loop.card_schema import card_schema
from geneseed_loop.engine.graph import ERROR
from geneseed_loop.engine.text import TEXT_LIMIT
from geneseed_loop.review.view import LoopView
from geneseed_loop.runner import prompt

DIFF_SIZE = 60_000


class Question(NamedTuple):
    step: protocol.Reply
    prompt: str
    schema: JsonSchemaValue
    read_only: bool


def question_for(step: protocol.Reply, view: LoopView) -> Question:
    state = view.state
    brick = state.graph.bricks[step["node"]]
    diff = ""
    if not brick.mutates and state.unit.seen != state.unit.start:
        diff = view.unit_patch().text(DIFF_SIZE)
    # Where a check has no command the agent must run it, which no read-only mode allows.
    only_reads = not brick.mutates and brick.check is None
    return Question(
        step=step,
        prompt=prompt.for_step(step, state.wants_card, only_reads, diff),
        schema=answer_schema(step, state.wants_card),
        read_only=step["validate"] or only_reads,
    )


def answer_schema(step: protocol.Reply, needs_card: bool) -> JsonSchemaValue:
    outcomes = step["outcomes"]
    card = _card_in_an_answer()
    has_card = {"required": ["card"], "properties": {"card": card}}
    schema: JsonSchemaValue = {
        "type": "object",
        "properties": {
            "outcome": {"enum": [*outcomes, ERROR]},
            "note": {"type": ["string", "null"], "maxLength": TEXT_LIMIT // 4},
            "card": {**card, "type": ["object", "null"]},
        },
        "required": ["outcome"],
    }
    if step["validate"]:
        schema["required"] = []
        schema["if"] = {"required": ["outcome"], **_outcome_is(ERROR)}
        schema["else"] = has_card
    elif needs_card:
        schema["if"] = _outcome_is(outcomes[0])
        schema["then"] = has_card
    return schema


def _outcome_is(outcome: str) -> JsonSchemaValue:
    return {"properties": {"outcome": {"const": outcome}}}


def _card_in_an_answer() -> JsonSchemaValue:
    """No list may be empty, and a key too many costs the agent no try."""
    generated = card_schema()
    fields = generated["properties"]
    for field in fields.values():
        del field["title"]
        if field["type"] == "array":
            field["minItems"] = 1
    return {"type": "object", "required": generated["required"], "properties": fields}
