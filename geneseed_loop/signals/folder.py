"""Finding the modules of a folder, so that no list of them has to be kept."""

import os
from importlib import import_module
from types import ModuleType


def modules_of(package: str) -> list[ModuleType]:
    """In the order of their names. `pkgutil` would do, but importing it takes longer than a small diff does."""
    folder = import_module(package).__path__[0]
    names = [file.removesuffix(".py") for file in sorted(os.listdir(folder)) if file.endswith(".py")]
    # Editors and macOS leave files such as `.#size.py` and `._size.py`.
    return [import_module(f"{package}.{name}") for name in names if name[:1].isalpha()]
