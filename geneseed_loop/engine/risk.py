"""Findings, policies and presets: from a score to a decision."""

from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

from geneseed_loop.engine.errors import LoopError, did_you_mean
from geneseed_loop.engine.text import first_few

Preset = Literal["prudent", "balanced", "aggressive"]
DEFAULT_PRESET: Preset = "balanced"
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
LOCK_FILES = (
    "package-lock.json",
    "npm-shrinkwrap.json",
    "yarn.lock",
    "pnpm-lock.yaml",
    "bun.lock",
    "deno.lock",
    "poetry.lock",
    "uv.lock",
    "pdm.lock",
    "Pipfile.lock",
    "pylock.toml",
    "Cargo.lock",
    "go.sum",
    "Gemfile.lock",
    "composer.lock",
    "gradle.lockfile",
    "packages.lock.json",
    "flake.lock",
    "mix.lock",
)
ANY_LOCK_FILE = tuple(f"**/{name}" for name in LOCK_FILES)
SHOWN_PER_RULE = 8
# Raised whenever a diff may score higher than before, so that an audit judges each commit by the rules of its day.
EDITION = 3
# The action of a `test-weakened` finding whose tests may check as much as before in another shape: with fewer
# assertions, merged, parametrized or through a helper. It has no weight, and no card can name it. A finding without
# it is about a test that is gone, skipped or left out of the run.
RESHAPE = "reshape"
OLD_TEST_FAILS = "old-test-fails"
# A person sees each of these, whatever was approved for the rest of the loop.
NEVER_GRANTED = ("secret", "test-weakened", "test-gamed", "guardrail", OLD_TEST_FAILS)


class Policy(NamedTuple):
    weights: dict[str, float] = WEIGHTS
    findings: dict[str, float | Literal["off"]] = {}  # noqa: RUF012 (never changed in place)
    ignore_deletions: tuple[str, ...] = ANY_LOCK_FILE
    deletion_threshold: int = 20


class Finding(NamedTuple):
    rule: str
    reason: str
    files: tuple[str, ...]
    line: int | None = None
    action: str | None = None
    score: float = 0.0
    covered: bool = False  # by a card that a person approved
    # What a run lacks that an earlier one had: a test by its report, or by its summary some tests and not all.
    missing_test: str = ""
    missing_count: int = 0

    def __str__(self) -> str:
        place = first_few(self.files)
        if self.line:
            place += f":{self.line}"
        parts = (f"{self.rule} ({self.score})", place, self.reason)
        return ": ".join(filter(None, parts))


def parse_preset(name: object) -> Preset:
    for preset in PRESETS:
        if preset == name:
            return preset
    raise LoopError(f"`{name}` is not a preset; {did_you_mean(str(name), PRESETS)}")


def stricter(one: Preset, other: Preset) -> Preset:
    return min(one, other, key=PRESETS.__getitem__)


def decision(score: float, preset: Preset) -> Decision:
    silent, soft = PRESETS[preset]
    if score <= silent:
        return "silent"
    if score <= soft:
        return "soft"
    return "blocking"


def blocks(score: float, preset: Preset) -> bool:
    return decision(score, preset) == "blocking"


def threshold(preset: Preset) -> str:
    silent, soft = PRESETS[preset]
    return f"{preset} {silent}/{soft}"


def loosening(before: Preset, after: Preset, had: Sequence[str], has: Sequence[str]) -> list[str]:
    """What a change of preset and contracts gives up."""
    changes = []
    if stricter(before, after) != after:
        changes.append(f"preset loosened from {before} to {after}")
    dropped = [glob for glob in had if glob not in has]
    if dropped:
        changes.append(f"contracts loosened: dropped {first_few(dropped)}")
    return changes


def highest(findings: Iterable[Finding], floor: float = 0.0) -> float:
    return max([floor, *(finding.score for finding in findings)])


def abridge(findings: Iterable[Finding]) -> tuple[Finding, ...]:
    """The first few findings of each rule and a count of the rest, however large the diff."""
    by_rule: dict[str, list[Finding]] = {}
    for finding in findings:
        by_rule.setdefault(finding.rule, []).append(finding)
    shown: list[Finding] = []
    for group in by_rule.values():
        group.sort(key=lambda finding: finding.covered)
        shown += map(_with_few_files, group[:SHOWN_PER_RULE])
        rest = group[SHOWN_PER_RULE:]
        if rest:
            shown.append(rest[0]._replace(files=(), line=None, missing_test="", reason=f"and {len(rest)} more"))
    return tuple(shown)


def _with_few_files(finding: Finding) -> Finding:
    if len(finding.files) <= SHOWN_PER_RULE:
        return finding
    reason = f"{finding.reason} ({len(finding.files)} files in all)"
    return finding._replace(files=finding.files[:SHOWN_PER_RULE], reason=reason)
