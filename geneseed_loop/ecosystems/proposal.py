"""One command that runs the tests of every project in a folder, and the commands that go with it."""

import posixpath
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from geneseed_loop.catalog.subfolder import cd_to
from geneseed_loop.ecosystems import go, java, javascript, make, python, rust
from geneseed_loop.ecosystems.record import Ecosystem, Folder, Recipe

ECOSYSTEMS = (python.ECOSYSTEM, javascript.ECOSYSTEM, go.ECOSYSTEM, rust.ECOSYSTEM, java.ECOSYSTEM)
# A manifest in such a folder is of a sample, a tool or someone else's code.
ASIDE = (
    r"(^|/)(\.[^/]+|_*(examples?|samples?|demos?|templates?|fixtures?|docs?)_*|_*tests?_*/[^/]+|testdata|playground"
    r"|bench(es|marks?)?|fuzz|vendor|third.?party|node_modules)/"
)
NO_REPORT = "It gives no results test by test, so a test that fails already cannot be excused: see docs/checks.md."


class Proposal(NamedTuple):
    checks: dict[str, str]  # empty, or with a `test`
    prepare: str
    notes: list[str]


class _Project(NamedTuple):
    path: str  # as in `Folder`
    recipe: Recipe


def propose(top: Folder, start: str) -> Proposal:
    """The commands are to be run in the folder `start`."""
    projects: list[_Project] = []
    notes: list[str] = []
    for ecosystem in ECOSYSTEMS:
        found = _projects(ecosystem, top)
        projects += found
        notes += _untested(ecosystem, top, found)
    by_make = make.recipe(top)
    if by_make and projects:
        notes.append(f"`{by_make.test}` is not used. If it runs further tests, name it in place of this.")
    elif by_make:
        projects = [_Project(top.path, by_make)]
        notes = []
    if not projects:
        return Proposal({}, "", notes)
    notes += [project.recipe.gap for project in projects if project.recipe.gap]
    tests = [(path, recipe.test) for path, recipe in projects]
    # After one runner's failure the next does not start, and a report would take its tests for lost.
    path, first = projects[0]
    if len(projects) == 1 and first.report_options:
        tests = [(path, f"{first.test} {first.report_options}")]
    else:
        notes.append(NO_REPORT)
    checks = {"test": _joined(tests, start)}
    lint = _joined(((path, recipe.lint) for path, recipe in projects), start)
    if lint:
        checks["lint"] = lint
    prepare = _joined(((path, recipe.prepare) for path, recipe in projects), start)
    return Proposal(checks, prepare, notes)


def _projects(ecosystem: Ecosystem, top: Folder) -> list[_Project]:
    projects: list[_Project] = []
    for folder in _folders(ecosystem, top):
        if any(_covers(project, folder.path) for project in projects):
            continue
        recipe = ecosystem.recipe(folder)
        if recipe:
            projects.append(_Project(folder.path, recipe))
    if ecosystem.needs_no_manifest and not projects and not make.recipe(top):
        recipe = ecosystem.recipe(top)
        if recipe:
            projects.append(_Project(top.path, recipe))
    return projects


def _folders(ecosystem: Ecosystem, top: Folder) -> Iterator[Folder]:
    """Those with a manifest, each before the ones inside it."""
    manifests = top.matching(rf"(^|/)({ecosystem.manifest})$")
    paths = {posixpath.join(posixpath.dirname(manifest), "") for manifest in manifests}
    for path in sorted(paths):
        if not re.search(ASIDE, path):
            yield top._replace(path=top.path + path)


def _covers(project: _Project, path: str) -> bool:
    return path.startswith(project.path) and project.recipe.covers(path.removeprefix(project.path).rstrip("/"))


def _untested(ecosystem: Ecosystem, top: Folder, projects: list[_Project]) -> Iterator[str]:
    """A note on the files of tests that lie in none of the projects."""
    folders = tuple(project.path for project in projects)
    tests = [top.path + file for file in top.matching(ecosystem.tests)]
    strays = [path for path in tests if not path.startswith(folders)]
    if strays:
        yield f"No command was found for {ecosystem.name} tests such as {strays[0]}."


def _joined(steps: Iterable[tuple[str, str]], start: str) -> str:
    """Each step is a folder, and the line to run there."""
    commands = []
    here = start
    for path, line in steps:
        if not line:
            continue
        if path != here:
            commands.append(cd_to(posixpath.relpath(f"/{path}", f"/{here}")))
            here = path
        commands.append(line)
    return " && ".join(commands)
