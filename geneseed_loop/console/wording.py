"""The engine's sentences as a page shows them."""

import re
from collections.abc import Iterator

from markupsafe import Markup, escape

from geneseed_loop.engine import risk
from geneseed_loop.engine.text import plural, printable
from geneseed_loop.protocol import Answered
from geneseed_loop.review import report, spending
from geneseed_loop.review.status import tag
from geneseed_loop.signals.secret import mask

# A refusal's way out is a command, where a page has a control of its own.
WAYS_OUT = {
    r"add --note TEXT\.": "write that in the note.",
    r"^--no-verify goes with.*": "The hooks can be skipped only with `ok`. Untick that box.",
    r"Look again: `loop decide`\.": "Look again.",
    r" Next: `loop (decide|next|score|log)[^`]*`\.$": "",
    r"^`loop run` drives this loop\..*": "An agent is at work. Until its call ends you can send a note, "
    "tighten the preset, or stop the loop.",
}


def refusal(message: str) -> str:
    for command, control in WAYS_OUT.items():
        message = re.sub(command, control, message)
    return message


def prose(text: str) -> Markup:
    """What stands in backticks is set as code. Nothing else is markup."""
    escaped = str(escape(printable(mask(text))))
    return Markup(re.sub(r"(?<!`)`([^`\n]+)`(?!`)", r"<code>\1</code>", escaped))


def headline(answered: Answered) -> str:
    if answered["event"].get("stale"):
        return "Not approved: the files have changed"
    if answered["failedAgain"]:
        return "It was tried again, and failed again"
    return f"Answered `{answered['verdict']}`"


def consequences(answered: Answered) -> Iterator[str]:
    event = answered["event"]
    if "committed" in event:
        yield f"Committed `{event['committed'][:8]}`."
    for commit in event.get("landed", ()):
        yield f"Committed `{commit[:8]}`, which was done ahead."
    if "refused" in event:
        yield f"Refused: {event['refused']}"
    if "setAside" in event:
        yield "The work was set aside."
    if "setAsideAhead" in event:
        yield "What was done ahead was set aside."
    if "pushError" in event:
        yield f"The push failed: {event['pushError']}"
    yield f"{answered['where'].rstrip('.')}."


def answered_elsewhere(answered: Answered) -> str:
    who = f"This wait has been answered `{answered['verdict']}` by {answered['by']}."
    return " ".join((who, *consequences(answered)))


FILTERS = {
    "prose": prose,
    "mask": mask,
    "in_words": spending.in_words,
    "tag": tag,
    "plural": plural,
    "decision": risk.decision,
    "approval": report.approval,
    "headline": headline,
    "consequences": consequences,
}
