"""Finding the modules of a folder, so that no list of them has to be kept."""

import os
from importlib import import_module
from types import ModuleType


def module_names(package: str) -> list[str]:
    """Sorted. `pkgutil` would do, but importing it takes longer than scoring a small diff does."""
    folder = import_module(package).__path__[0]
    names = [file.removesuffix(".py") for file in sorted(os.listdir(folder)) if file.endswith(".py")]
    # Editors and macOS leave files such as `.#size.py` and `._size.py`.
    return [name for name in names if name[:1].isalpha()]


def modules_of(package: str) -> list[ModuleType]:
    return [import_module(f"{package}.{name}") for name in module_names(package)]
