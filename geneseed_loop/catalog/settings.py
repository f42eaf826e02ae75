"""loop.yaml across the origins, and the risk policy that it makes with a template."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from geneseed_loop.catalog.documents import Invalid, invalid, parse_yaml, read_text
from geneseed_loop.catalog.models import Risk, Settings, validate
from geneseed_loop.catalog.origins import SETTINGS
from geneseed_loop.engine.risk import WEIGHTS, Policy


def read(path: Path) -> Settings:
    document = parse_yaml(path, read_text(path))
    settings = validate(Settings, document)
    if problems := [document.problem(place, message) for place, message in _contradictions(settings)]:
        raise Invalid(problems)
    return settings


def _contradictions(settings: Settings) -> Iterable[tuple[tuple[str, ...], str]]:
    for name, profile in settings.profiles.items():
        if profile.host and profile.command:
            yield ("profiles", name), "give `host` or `command`, not both"
    for name, judges in settings.judges.items():
        if (judges.quorum or 0) > len(judges.profiles):
            yield ("judges", name, "quorum"), f"cannot be met by {len(judges.profiles)} judges; lower it"


def load(folders: Iterable[Path]) -> Settings:
    """A later origin replaces an earlier one key by key, and within a table name by name."""
    merged: dict[str, Any] = {}
    problems = []
    for folder in folders:
        try:
            if (misnamed := folder / "loop.yml").exists():
                raise invalid(misnamed, 1, f"settings are read from `{SETTINGS}`; rename this file")
            settings = read(folder / SETTINGS) if (folder / SETTINGS).exists() else None
        except Invalid as error:
            problems += error.problems
            continue
        for key in settings.model_fields_set if settings else ():
            value = getattr(settings, key)
            merged[key] = merged.get(key, {}) | value if isinstance(value, dict) else value
    if problems:
        raise Invalid(problems)
    return Settings.model_construct(**merged)


def policy(settings: Settings, template: Risk) -> Policy:
    """A template knows its work best, so its weights and findings go over the settings'."""
    ignored = [globs for globs in (settings.ignore_deletions, template.ignore_deletions) if globs is not None]
    return Policy(
        WEIGHTS | settings.weights | template.weights,
        settings.findings | template.findings,
        tuple(glob for globs in ignored for glob in globs) if ignored else Policy().ignore_deletions,
        settings.deletion_threshold,
    )
