"""loop.yaml across the origins, and the risk policy that it makes with a template."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from geneseed_loop.catalog.bundles import Layer, manifest_in
from geneseed_loop.catalog.documents import Invalid, invalid, read_text
from geneseed_loop.catalog.models import Risk, Sandbox, Settings
from geneseed_loop.catalog.origins import SETTINGS
from geneseed_loop.catalog.validation import validate
from geneseed_loop.catalog.yaml_document import parse_yaml
from geneseed_loop.engine.errors import LoopError, did_you_mean
from geneseed_loop.engine.graph import Graph
from geneseed_loop.engine.risk import WEIGHTS, Policy
from geneseed_loop.engine.text import unique

GENERAL_CHECKS = ("test", "lint", "types")  # any loop takes these, for its final proof


def read(path: Path) -> Settings:
    document = parse_yaml(path, read_text(path))
    settings = validate(Settings, document)
    problems = [document.problem(place, message) for place, message in _contradictions(settings)]
    if problems:
        raise Invalid(problems)
    return settings


def _contradictions(settings: Settings) -> Iterable[tuple[tuple[str, ...], str]]:
    for name, profile in settings.profiles.items():
        if profile.host and profile.command:
            yield ("profiles", name), "give `host` or `command`, not both"
    for name, judges in settings.judges.items():
        if (judges.quorum or 0) > len(judges.profiles):
            yield ("judges", name, "quorum"), f"cannot be met by {len(judges.profiles)} judges; lower it"


def load(layers: Iterable[Layer]) -> Settings:
    """A later origin replaces an earlier one key by key, and within a table name by name. Rules add up."""
    merged: dict[str, Any] = {}
    problems = []
    for layer in layers:
        try:
            settings = _of_layer(layer)
        except Invalid as error:
            problems += error.problems
            continue
        for key, value in settings.items():
            if isinstance(value, dict):
                value = merged.get(key, {}) | value
            if key == "rules":
                value = list(unique(*merged.get(key, ()), *value))
            if isinstance(value, Sandbox) and key in merged:
                value = merged[key].model_copy(update=value.model_dump(exclude_unset=True))
            merged[key] = value
    if problems:
        raise Invalid(problems)
    return Settings.model_construct(**merged)


def _of_layer(layer: Layer) -> dict[str, Any]:
    if layer.bundle:  # it may set nothing that runs
        return {"rules": manifest_in(layer.folder).rules}
    return _of_folder(layer.folder)


def _of_folder(folder: Path) -> dict[str, Any]:
    """Only the keys that its file sets."""
    misnamed = folder / "loop.yml"
    if misnamed.exists():
        raise invalid(misnamed, 1, f"settings are read from `{SETTINGS}`; rename this file")
    path = folder / SETTINGS
    if not path.exists():
        return {}
    settings = read(path)
    return {key: getattr(settings, key) for key in settings.model_fields_set}


def require_known_checks(commands: Iterable[str], graph: Graph, configured: Settings) -> None:
    for name in commands:
        if name not in (*GENERAL_CHECKS, *graph.checks(), *configured.checks):
            raise LoopError(f"`{graph.name}` has no check `{name}`; {did_you_mean(name, graph.checks())}")


def policy(settings: Settings, template: Risk) -> Policy:
    """A template knows its work best, so its weights and findings go over the settings'."""
    ignored = Policy().ignore_deletions
    if settings.ignore_deletions is not None or template.ignore_deletions is not None:
        ignored = tuple(settings.ignore_deletions or ()) + tuple(template.ignore_deletions or ())
    return Policy(
        weights=WEIGHTS | settings.weights | template.weights,
        findings=settings.findings | template.findings,
        ignore_deletions=ignored,
        deletion_threshold=settings.deletion_threshold,
    )
