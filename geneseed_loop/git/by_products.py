"""Files that tools make, known by their names."""

import os
from collections.abc import Callable, Iterator

FOLDERS = {
    "__pycache__",
    ".pytest_cache",
    ".mypy_cache",
    ".ruff_cache",
    ".hypothesis",
    ".tox",
    ".nox",
    ".venv",
    "htmlcov",
    "node_modules",
    ".nyc_output",
    ".gradle",
}
FILES = {".coverage", "coverage.xml", "coverage.out", "lcov.info", ".eslintcache", ".DS_Store"}
# These can be source too, so they say something only of a path that is ignored.
PASSING_FOLDERS = {"build", "dist", "target", "out", "obj", "coverage", "venv", "tmp", ".cache", ".next", ".idea"}
INSTALLS = {"node_modules", ".venv", "venv"}
# Of git, of editors and of running programs.
BOOKKEEPING = {".git", ".idea", ".cache"}
BOOKKEEPING_ENDINGS = (".pid", ".swp", ".swo", "~", "-wal", "-shm", "-journal")
PASSING_ENDINGS = (".o", ".class", ".log", ".lock", ".tmp", *BOOKKEEPING_ENDINGS)


def is_by_product(path: str) -> bool:
    *folders, name = path.split("/")
    if name in FILES or name in FOLDERS:
        return True
    if name.startswith(".coverage.") or name.endswith(".pyc"):
        return True
    return any(folder in FOLDERS or folder.endswith(".egg-info") for folder in folders)


def is_never_needed(name: str) -> bool:
    """Whether no test can rest on a file or a folder of this name."""
    if name in BOOKKEEPING or name.endswith((".egg-info", *BOOKKEEPING_ENDINGS)):
        return True
    return name not in INSTALLS and is_by_product(name)


def comes_and_goes(ignored: str) -> bool:
    """Whether no one would miss an ignored path."""
    if is_by_product(ignored) or ignored.endswith((".egg-info", *PASSING_ENDINGS)):
        return True
    return not PASSING_FOLDERS.isdisjoint(ignored.split("/"))


def files_at(root: str, path: str, skip: Callable[[str], bool] | None = None) -> Iterator[str]:
    """A file, or those in a folder. Other repositories are not entered."""
    full = f"{root}/{path}"
    if skip and skip(path):
        return
    if os.path.islink(full) or os.path.isfile(full):
        yield path
    elif os.path.isdir(full) and os.access(full, os.R_OK) and not os.path.exists(f"{full}/.git"):
        for name in os.listdir(full):
            yield from files_at(root, f"{path}/{name}", skip)
