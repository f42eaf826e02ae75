"""Cards, findings and presets: from what was declared and found to a decision."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, Literal, NamedTuple

from geneseed_loop.engine.errors import LoopError, did_you_mean
from geneseed_loop.engine.globs import has_literal_part, normalize
from geneseed_loop.engine.text import comma_list, first_few, one_line

Preset = Literal["prudent", "balanced", "aggressive"]
Decision = Literal["silent", "soft", "blocking"]

# From strict to loose: the highest silent score, then the highest soft one.
PRESETS: dict[Preset, tuple[float, float]] = {
    "prudent": (0.1, 0.3),
    "balanced": (0.2, 0.6),
    "aggressive": (0.4, 0.8),
}
WEIGHTS = {
    "format": 0.1,
    "imports": 0.1,
    "rename": 0.2,
    "logic": 0.4,
    "new-file": 0.4,
    "api": 0.8,
    "delete": 0.8,
    "architecture": 0.9,
}
# A rule scores as an action or as a number. No card can name a number, so none covers those rules.
RULES: dict[str, str | float] = {
    "outside-write-set": 0.8,
    "deleted-lines": "delete",
    "contract": "api",
    "secret": 1.0,
    "test-weakened": 0.9,
    "guardrail": 0.9,
    "public-api": "api",
    "special-file": "api",
    "destructive-migration": "delete",
    "file-removed": "delete",
    "file-added": "new-file",
    "opaque-change": "logic",
    "dependency": "logic",
    "suppression": "logic",
    "size": "logic",
}
LOCK_FILES = (
    *("package-lock.json", "npm-shrinkwrap.json", "yarn.lock", "pnpm-lock.yaml", "bun.lock", "deno.lock"),
    *("poetry.lock", "uv.lock", "pdm.lock", "Pipfile.lock", "pylock.toml", "Cargo.lock", "go.sum"),
    *("Gemfile.lock", "composer.lock", "gradle.lockfile", "packages.lock.json", "flake.lock", "mix.lock"),
)
ANY_LOCK_FILE = tuple(f"**/{name}" for name in LOCK_FILES)
SHOWN_PER_RULE = 8
CARD_SHAPE = '{"intent": "one line", "actions": ["logic"], "writeSet": ["src/app.py"]}'


class Policy(NamedTuple):
    weights: dict[str, float] = WEIGHTS
    findings: dict[str, float | Literal["off"]] = {}  # noqa: RUF012 (never changed in place)
    ignore_deletions: tuple[str, ...] = ANY_LOCK_FILE
    deletion_threshold: int = 20


class Card(NamedTuple):
    intent: str
    actions: tuple[str, ...]
    write_set: tuple[str, ...]

    def as_reply(self) -> dict[str, Any]:
        return {"intent": self.intent, "actions": list(self.actions), "writeSet": list(self.write_set)}


class Finding(NamedTuple):
    rule: str
    reason: str
    files: tuple[str, ...]
    line: int | None = None
    action: str | None = None
    score: float = 0.0
    covered: bool = False

    def __str__(self) -> str:
        place = first_few(self.files) + (f":{self.line}" if self.line else "")
        return f"{self.rule} ({self.score}): {place}{': ' if place else ''}{self.reason}"


def parse_card(raw: object, scrub: Callable[[str], str] = str) -> Card:
    def refuse(cause: str) -> LoopError:
        return LoopError(f"The card {cause}. A card is {CARD_SHAPE}")

    if not isinstance(raw, dict):
        raise refuse("is not a JSON object")
    if not isinstance(intent := raw.get("intent"), str) or not intent.strip():
        raise refuse("needs an `intent` (--intent)")
    lists = []
    for key, flag in (("actions", "--actions"), ("writeSet", "--write-set")):
        items = comma_list(raw[key]) if isinstance(raw.get(key), str) else raw.get(key)
        if not isinstance(items, list) or not items or not all(isinstance(item, str) for item in items):
            raise refuse(f"needs `{key}` ({flag}), a list of at least one string")
        lists.append(items)
    actions, entries = lists[0], [scrub(e) if e.startswith("/") else e for e in lists[1]]
    for action in actions:
        if action not in WEIGHTS:
            raise LoopError(f"`{action}` is not an action; {did_you_mean(action, list(WEIGHTS))}")
    for entry in entries:
        if entry.startswith(("/", "~/")) or ".." in entry.split("/"):
            raise LoopError(f"The write set entry `{entry}` must be relative to the repository's root.")
        if not has_literal_part(normalize(entry)):
            raise LoopError(f"The write set entry `{entry}` has no literal part. Name a file or a folder.")
    return Card(one_line(scrub(intent)), tuple(dict.fromkeys(actions)), tuple(dict.fromkeys(map(normalize, entries))))


def parse_preset(name: object) -> Preset:
    for preset in PRESETS:
        if preset == name:
            return preset
    raise LoopError(f"`{name}` is not a preset; {did_you_mean(str(name), list(PRESETS))}")


def card_score(card: Card, policy: Policy) -> float:
    return max(policy.weights[action] for action in card.actions)


def decision(score: float, preset: Preset) -> Decision:
    silent, soft = PRESETS[preset]
    return "silent" if score <= silent else "soft" if score <= soft else "blocking"


def threshold(preset: Preset) -> str:
    return "{} {}/{}".format(preset, *PRESETS[preset])


def loosening(before: Preset, after: Preset, had: Sequence[str], has: Sequence[str]) -> list[str]:
    """What a change of preset and contracts gives up."""
    changes = [f"preset loosened from {before} to {after}"] if PRESETS[after] > PRESETS[before] else []
    if dropped := [glob for glob in had if glob not in has]:
        changes.append(f"contracts loosened: dropped {first_few(dropped)}")
    return changes


def is_looser(policy: Policy, than: Policy) -> bool:
    def scores(of: Policy) -> list[float]:
        by_rule = (highest(weigh([Finding(rule, "", ())], of)) for rule in RULES)
        return [*(of.weights.get(action, 0.0) for action in WEIGHTS), *by_rule, -of.deletion_threshold]

    lower = any(ours < theirs for ours, theirs in zip(scores(policy), scores(than), strict=True))
    return lower or not set(policy.ignore_deletions) <= set(than.ignore_deletions)


def weigh(findings: Iterable[Finding], policy: Policy) -> list[Finding]:
    """Give each finding its action and score, riskiest first. Rules that are off drop out."""
    weighed = []
    for finding in findings:
        level = finding.action or RULES[finding.rule]
        action, usual = (level, policy.weights[level]) if isinstance(level, str) else (None, level)
        if (score := policy.findings.get(finding.rule, usual)) != "off":
            weighed.append(Finding(*finding[:4], action, float(score)))
    return sorted(weighed, key=lambda finding: -finding.score)


def highest(findings: Iterable[Finding], floor: float = 0.0) -> float:
    return max([floor, *(finding.score for finding in findings)])


def abridge(findings: Iterable[Finding]) -> tuple[Finding, ...]:
    """The first few findings of each rule and a count of the rest, however large the diff."""
    by_rule: dict[str, list[Finding]] = {}
    for finding in findings:
        by_rule.setdefault(finding.rule, []).append(finding)
    shown = []
    for group in by_rule.values():
        group.sort(key=lambda finding: finding.covered)
        for finding in group[:SHOWN_PER_RULE]:
            hidden = len(finding.files) - SHOWN_PER_RULE
            reason = finding.reason + (f" ({len(finding.files)} files in all)" if hidden > 0 else "")
            shown.append(finding._replace(files=finding.files[:SHOWN_PER_RULE], reason=reason))
        if rest := group[SHOWN_PER_RULE:]:
            shown.append(rest[0]._replace(files=(), line=None, reason=f"and {len(rest)} more"))
    return tuple(shown)


def explain(findings: Sequence[Finding]) -> Mapping[str, Any]:
    """Findings as a reply carries them: as sentences, and taken apart."""
    return {
        "reasons": [str(finding) for finding in findings],
        "findings": [{**finding._asdict(), "files": list(finding.files)} for finding in findings],
    }
