"""A card: what an agent says that it will change."""

from collections.abc import Callable
from typing import Any, NamedTuple

from geneseed_loop.engine.errors import LoopError, did_you_mean
from geneseed_loop.engine.globs import has_literal_part, normalize
from geneseed_loop.engine.risk import WEIGHTS, Policy
from geneseed_loop.engine.text import comma_list, one_line, unique

CARD_SHAPE = '{"intent": "one line", "actions": ["logic"], "writeSet": ["src/app.py"]}'
ABOUT_CARDS = (
    "Intent: one line, fit for a commit subject. Write set: each file to touch, tests too, from the root. "
    "Actions: format, imports, rename (moves too), logic (tests and added functions or options too), new-file, "
    "api (only if today's callers could break), delete, architecture."
)
CARD_FLAGS = "--intent TEXT --actions LIST --write-set PATHS"


class Card(NamedTuple):
    intent: str
    actions: tuple[str, ...]
    write_set: tuple[str, ...]

    def riskiest_action(self, policy: Policy) -> str:
        return max(self.actions, key=policy.weights.__getitem__)

    def score(self, policy: Policy) -> float:
        return policy.weights[self.riskiest_action(policy)]


def parse_card(raw: object, scrub: Callable[[str], str] = str) -> Card:
    """`scrub` takes secrets out of a text, and makes its paths relative to the worktree."""
    if not isinstance(raw, dict):
        raise _refusal("is not a JSON object")
    intent = raw.get("intent")
    if not isinstance(intent, str) or not intent.strip():
        raise _refusal("needs an `intent` (--intent)")
    actions = _strings(raw, "actions", "--actions")
    entries = _strings(raw, "writeSet", "--write-set")
    for action in actions:
        if action not in WEIGHTS:
            raise LoopError(f"`{action}` is not an action; {did_you_mean(action, WEIGHTS)}")
    write_set = (_write_set_entry(entry, scrub) for entry in entries)
    return Card(one_line(scrub(intent)), unique(*actions), unique(*write_set))


def _refusal(cause: str) -> LoopError:
    return LoopError(f"The card {cause}. A card is {CARD_SHAPE}")


def _strings(raw: dict[str, Any], key: str, flag: str) -> list[str]:
    items = raw.get(key)
    if isinstance(items, str):
        items = comma_list(items)
    if items and isinstance(items, list) and all(isinstance(item, str) for item in items):
        return items
    raise _refusal(f"needs `{key}` ({flag}), a list of at least one string")


def _write_set_entry(entry: str, scrub: Callable[[str], str]) -> str:
    if entry.startswith("/"):
        entry = scrub(entry)
    if entry.startswith(("/", "~/")) or ".." in entry.split("/"):
        raise LoopError(f"The write set entry `{entry}` must be relative to the repository's root.")
    if not has_literal_part(normalize(entry)):
        raise LoopError(f"The write set entry `{entry}` has no literal part. Name a file or a folder.")
    return normalize(entry)
