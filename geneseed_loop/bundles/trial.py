"""Trying a change of bundles on a copy of the catalogue: what it breaks, and what a person should know of it."""

import os
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path

from geneseed_loop.catalog import settings
from geneseed_loop.catalog.bundles import FOLDER
from geneseed_loop.catalog.catalog import FOLDERS, Catalog
from geneseed_loop.catalog.documents import Problem, shown
from geneseed_loop.catalog.models import Risk, Settings
from geneseed_loop.catalog.origins import PROJECT, SETTINGS
from geneseed_loop.engine.errors import LoopError
from geneseed_loop.engine.text import first_few
from geneseed_loop.signals.weights import score_of


class Trial:
    """It has no global origin, as a teammate and CI have none."""

    def __init__(self, home: Path, scratch: Path) -> None:
        self._home = home
        self._root = scratch
        self.bundles = scratch / PROJECT / FOLDER
        self.bundles.parent.mkdir()
        for name in (SETTINGS, *FOLDERS.values()):
            os.symlink(home / name, scratch / PROJECT / name)

    def _catalog(self) -> Catalog:
        return Catalog(self._root, with_global=False)

    def problems(self) -> list[Problem]:
        problems, _ = self._catalog().check()
        return problems

    def require_no_new(self, known: list[Problem]) -> None:
        """An old problem is known by its place, as its hint may change with the names in the catalogue."""
        places = {(problem.file, problem.line) for problem in known}
        new = [str(problem) for problem in self.problems() if (problem.file, problem.line) not in places]
        if new:
            listing = "\n".join(new).replace(shown(self.bundles.parent), shown(self._home))
            raise LoopError(f"Nothing was changed, as it would leave these problems:\n{listing}")

    def warnings(self, names: Collection[str]) -> Iterator[str]:
        """About the bundles of these names."""
        catalog = self._catalog()
        try:
            configured = catalog.settings()
        except LoopError:  # they were broken before, and `check` says how
            configured = Settings.model_construct()
        for kind, entries in catalog.entries.items():
            for name, entry in entries.items():
                bundle = entry.layer.bundle
                if bundle is None or bundle.name not in names:
                    continue
                subject = f"The {kind} `{name}` of `{bundle.name}`"
                if entry.hidden:
                    yield f"{subject} overrides the {entry.hidden[-1].label.removeprefix('project ')} one."
                with suppress(LoopError):  # it was broken before
                    if kind == "brick":
                        yield from catalog.contexts_without_command([catalog.brick(name).brick])
                    else:
                        for lowering in _lowerings(catalog.template(name).template, configured):
                            yield f"{subject} {lowering}."


def _lowerings(template: Risk, configured: Settings) -> Iterator[str]:
    usual = settings.policy(configured, Risk())
    own = settings.policy(configured, template)
    for action, weight in template.weights.items():
        if weight < usual.weights[action]:
            yield f"lowers the weight of `{action}` from {usual.weights[action]:g} to {weight:g}"
    for rule, score in template.findings.items():
        if score_of(rule, own) < score_of(rule, usual):
            yield f"lowers the finding `{rule}` from {score_of(rule, usual):g} to {score}"
    ignored = [glob for glob in own.ignore_deletions if glob not in usual.ignore_deletions]
    if ignored:
        yield f"does not count the lines deleted from {first_few(ignored)}"
