"""One module for each agent CLI, named as its program is. Each defines `HOST`, and nothing else lists them.

The hook loads one of these modules before every tool call, so they import little, and `os.path` serves for paths.
"""

from functools import cache
from importlib import import_module

from geneseed_loop.hosts.common.record import Host
from geneseed_loop.modules import module_names


def named(name: str) -> Host:
    host: Host = import_module(f"{__name__}.{name}").HOST
    return host


@cache
def names() -> tuple[str, ...]:
    """In order of preference."""
    return tuple(sorted(module_names(__name__), key=lambda name: named(name).preference))


def installed() -> list[str]:
    from shutil import which

    return [name for name in names() if which(name)]


def skill_folders(project: str) -> list[str]:
    """Every folder in which some host looks for skills."""
    folders = []
    for name in names():
        for scope in (project, None):
            places = named(name).places(scope)
            folders += [places.skills, *places.other_skills]
    return folders
