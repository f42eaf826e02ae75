"""The bundles that have been copied beside a project's own files, or the user's."""

from collections.abc import Iterable, Mapping
from graphlib import CycleError, TopologicalSorter
from pathlib import Path
from typing import NamedTuple

from geneseed_loop.catalog.documents import Invalid, Problem, invalid, read_text
from geneseed_loop.catalog.json_document import read_json
from geneseed_loop.catalog.models import Manifest, Pin
from geneseed_loop.catalog.validation import validate
from geneseed_loop.catalog.yaml_document import parse_yaml
from geneseed_loop.engine.text import TEXT_LIMIT
from geneseed_loop.protocol import ListedBundle

FOLDER = "bundles"
MANIFEST = "bundle.yaml"
PIN = "pin.json"
SHORT = 12  # characters of a commit or a digest


class Bundle(NamedTuple):
    folder: Path
    pin: Pin

    @property
    def name(self) -> str:
        return self.folder.name

    def listed(self, origin: str) -> ListedBundle:
        return {
            "name": self.name,
            "origin": origin,
            "source": self.pin.source,
            "version": version(self.pin),
            "needs": list(self.pin.needs),
        }


class Layer(NamedTuple):
    """A folder of bricks and templates: an origin's own, or one of its bundles."""

    origin: str
    folder: Path
    bundle: Bundle | None = None
    rivals: frozenset[Path] = frozenset()  # the bundles beside it that it does not need, and so cannot override

    @property
    def label(self) -> str:
        if self.bundle is None:
            return self.origin
        return f"{self.origin} bundle {self.bundle.name}"


def layers(origin: str, home: Path) -> list[Layer]:
    """Those of an origin's bundles."""
    copies = copied_to(home)
    found = []
    for bundle in _in_order(copies):
        others = copies.keys() - with_needs([bundle.name], copies)
        rivals = frozenset(copies[name].folder for name in others)
        found.append(Layer(origin, bundle.folder, bundle, rivals))
    return found


def version(pin: Pin) -> str:
    if pin.commit is None:
        return f"files {pin.digest[:SHORT]}"
    if pin.ref and not pin.commit.startswith(pin.ref):
        return f"{pin.ref} ({pin.commit[:SHORT]})"
    return pin.commit[:SHORT]


def manifest_in(folder: Path) -> Manifest:
    path = folder / MANIFEST
    if not path.exists():
        return Manifest.model_construct()
    return read_manifest(path)


def read_manifest(path: Path) -> Manifest:
    return validate(Manifest, parse_yaml(path, read_text(path)))


def copied_to(home: Path) -> dict[str, Bundle]:
    """By name. `home` is the folder of an origin."""
    found = {}
    for folder in sorted((home / FOLDER).glob("[!.]*")):
        # Git leaves a folder behind that holds only ignored files.
        if any(path.is_file() for path in folder.rglob("[!.]*")):
            found[folder.name] = Bundle(folder, pin_in(folder))
    return found


def pin_in(folder: Path) -> Pin:
    if folder.is_symlink():
        raise invalid(folder, 1, "this is a link, which `audit` cannot follow; remove it, and use `loop bundle add`")
    try:
        return validate(Pin, read_json(folder / PIN, TEXT_LIMIT))
    except Invalid as error:
        cure = "restore this file, or delete its folder and add the bundle again"
        problems = [Problem(file, line, f"{message} ({cure})") for file, line, message in error.problems]
        raise Invalid(problems) from None


def _in_order(copies: Mapping[str, Bundle]) -> list[Bundle]:
    """Each after those that it needs."""
    for bundle in copies.values():
        missing = [name for name in bundle.pin.needs if name not in copies]
        if missing:
            message = f"`{bundle.name}` needs the bundle `{missing[0]}`, which is not here; run `loop bundle update`"
            raise invalid(bundle.folder / PIN, 1, message)
    sorter = TopologicalSorter({name: bundle.pin.needs for name, bundle in copies.items()})
    try:
        return [copies[name] for name in sorter.static_order()]
    except CycleError as error:
        circle = error.args[1][::-1]
        message = f"bundles need each other in a circle: {' needs '.join(circle)}; run `loop bundle update`"
        raise invalid(copies[circle[0]].folder / PIN, 1, message) from None


def with_needs(names: Iterable[str], copies: Mapping[str, Bundle]) -> set[str]:
    """These, and all that they need, however indirectly."""
    found: set[str] = set()
    waiting = list(names)
    while waiting:
        name = waiting.pop()
        if name in copies and name not in found:
            found.add(name)
            waiting += copies[name].pin.needs
    return found
