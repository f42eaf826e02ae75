"""The catalogue that a command sees from the current folder."""

from pathlib import Path

from geneseed_loop.catalog.catalog import Catalog
from geneseed_loop.catalog.origins import PROJECT
from geneseed_loop.protocol import ListedBundle
from geneseed_loop.review.repository import root_of


def describe(bundle: ListedBundle) -> str:
    line = f"The {bundle['origin']} bundle `{bundle['name']}` is at {bundle['version']}, from {bundle['source']}"
    if bundle["needs"]:
        line += f", and needs {', '.join(bundle['needs'])}"
    return line


def nearest_catalog() -> Catalog:
    """The project's root is the repository's, or with no repository the nearest folder that has a catalogue."""
    root = root_of(".")
    if root is not None:
        return Catalog(root, folder=".")
    here = Path.cwd()
    for folder in (here, *here.parents):
        if (folder / PROJECT).is_dir():
            return Catalog(folder)
    return Catalog(here)
