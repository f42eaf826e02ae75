"""What an agent is asked for a step, and whether its answer will do."""

import re
from collections import Counter
from typing import Any, NamedTuple

from jsonschema import Draft202012Validator

from geneseed_loop.engine.card import CARD_SHAPE, parse_card
from geneseed_loop.engine.errors import LoopError
from geneseed_loop.engine.graph import ERROR
from geneseed_loop.engine.risk import WEIGHTS
from geneseed_loop.engine.text import TEXT_LIMIT, clip, one_line
from geneseed_loop.hosts.common.output import spans
from geneseed_loop.untyped import Reply

_STRINGS = {"type": "array", "minItems": 1, "items": {"type": "string"}}
CARD = {
    "type": "object",
    "required": ["intent", "actions", "writeSet"],
    "properties": {
        "intent": {"type": "string"},
        "actions": {**_STRINGS, "items": {"enum": list(WEIGHTS)}},
        "writeSet": _STRINGS,
    },
}


class Question(NamedTuple):
    step: Reply
    prompt: str
    schema: dict[str, Any]
    read_only: bool


class Unusable(Exception):
    """An answer that does not fit; the message is for the agent."""


def question(step: Reply, needs_card: bool, needs_shell: bool, diff: str) -> Question:
    declares, first = step["validate"], step["outcomes"][0]
    properties = {
        "outcome": {"enum": [*step["outcomes"], ERROR]},
        "note": {"type": ["string", "null"], "maxLength": TEXT_LIMIT // 4},
        "card": {**CARD, "type": ["object", "null"]},
    }
    schema: dict[str, Any] = {
        "type": "object",
        "properties": properties,
        "required": [] if declares else ["outcome"],
    }
    card_required = {"required": ["card"], "properties": {"card": CARD}}
    about_card = f"A card is {CARD_SHAPE}; actions are among {', '.join(WEIGHTS)}."
    if declares:
        schema |= {
            "if": {"required": ["outcome"], "properties": {"outcome": {"const": ERROR}}},
            "else": card_required,
        }
        shape = f'Change nothing yet. Say what you would change: {{"card": CARD}}. {about_card}'
    else:
        shape = f'{{"outcome": one of {", ".join(step["outcomes"])}, "note": "what later nodes should know"}}'
        if needs_card:
            schema |= {"if": {"properties": {"outcome": {"const": first}}}, "then": card_required}
            shape += f'\nWith `{first}`, add "card": CARD. {about_card}'
    card = step["card"]
    sections = {
        "Requirement": step["requirement"],
        "Rules": "\n".join(f"- {rule}" for rule in step.get("rules", ())),
        "Card": card
        and f"{card['intent']}\nActions: {', '.join(card['actions'])}\nWrite set: {', '.join(card['writeSet'])}",
        "How the engine runs the checks, from the root": "\n".join(step.get("checks", {}).values()),
        "Notes": "\n\n".join(step["notes"]),
        f"The unit's diff against its base, {step['base']}": diff,
        f"Your node: {step['node']}": step["prompt"]
        + (f"\nFollow the skill `{step['skill']}`." if step["skill"] else ""),
        "Your answer": f"End your reply with one JSON object.\n{shape}\n"
        'If you cannot do this: {"outcome": "error", "note": "why"}',
    }
    opening = f"You are the {step['agent'] or 'agent'} for one step of an unattended loop. No one can answer questions."
    body = "".join(f"\n\n## {title}\n{text}" for title, text in sections.items() if text)
    prompt = f"{opening} Do not run `loop`, commit, push or edit LOOP.md.{body}\n"
    return Question(step, prompt, schema, declares or (step["effect"] == "read" and not needs_shell))


def answer_in(text: str, asked: Question) -> Reply:
    """The last JSON object of the text, if it fits the question."""
    text = text[-2 * TEXT_LIMIT :]
    if not (found := list(spans(text))):
        raise Unusable("it did not end with a JSON object; words are not an outcome")
    answer, end = found[-1]
    # An earlier object, such as a quoted example, must not stand in for a last one that is broken.
    if re.search(r"""outcome["']?\s*:|["'\]]\s*\}|^\s*[,}]""", text[end:]):
        raise Unusable("its last JSON object is not valid; mind the quotes and backslashes")
    for error in Draft202012Validator(asked.schema).iter_errors(answer):
        raise Unusable(one_line(f"{error.json_path}: {error.message}", 300))
    try:
        if answer.get("card"):
            parse_card(answer["card"])
    except LoopError as error:
        raise Unusable(str(error)) from None
    return answer


def verdict_of(votes: dict[str, Reply | str], outcomes: list[str], quorum: int) -> Reply | str:
    """One answer from several judges, or why there is none. A judge that failed has only a reason."""
    if len(votes) == 1:
        return next(iter(votes.values()))
    answers = [vote for vote in votes.values() if isinstance(vote, dict)]
    counts = Counter(answer["outcome"] for answer in answers)
    against = [outcome for outcome, _ in counts.most_common() if outcome not in (outcomes[0], ERROR)]
    lines = [
        f"{judge}: {vote['outcome']}. {vote.get('note') or ''}" if isinstance(vote, dict) else f"{judge} failed: {vote}"
        for judge, vote in votes.items()
    ]
    if counts[outcomes[0]] < quorum and not against:
        return f"fewer than {quorum} judges agreed. " + " ".join(lines)
    outcome = outcomes[0] if counts[outcomes[0]] >= quorum else against[0]
    card = next(answer.get("card") for answer in answers if answer["outcome"] == outcome)
    return {
        "outcome": outcome,
        "card": card,
        "note": "\n".join(clip(line, 3000 // len(lines)) for line in lines),
    }
