"""The folders in which package managers and compilers keep what they can fetch or make again.

Those that hold settings, logins or installed programs, such as ~/.cargo/bin, are not among them.
"""

import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import suppress

from geneseed_loop.execute.job import Job
from geneseed_loop.execute.sandbox import homes, moved_caches
from geneseed_loop.execute.sandbox.homes import folder

GRADLE_PARTS = ("caches", "wrapper", "daemon", "native", "jdks", "notifications", "workers", ".tmp")


def folders() -> Iterator[str]:
    """A job could not make one, so those of the tools on PATH are made here."""
    for programs, paths in _by_program().items():
        missing = [path for path in paths if not os.path.exists(path)]
        if missing and any(map(shutil.which, programs.split())):
            _make(missing)
        yield from paths


def variables(job: Job) -> dict[str, str]:
    """Unless pnpm can write the folder above its store or is told the store, it makes another in the worktree."""
    # Only for projects that use it, as npm warns of a setting that it does not know.
    uses_pnpm = os.path.exists(f"{job.cwd}/pnpm-lock.yaml") or "pnpm" in " ".join(job.argv)
    if not uses_pnpm:
        return {}
    store = _pnpm_store()
    _make([store])
    return {"npm_config_store_dir": store, "pnpm_config_store_dir": store}


def _pnpm_store() -> str:
    return f"{_pnpm_home()}/store"


def _pnpm_home() -> str:
    data = folder("XDG_DATA_HOME", "~/Library" if sys.platform == "darwin" else "~/.local/share")
    return folder("PNPM_HOME", f"{data}/pnpm")


def _make(paths: list[str]) -> None:
    for path in paths:
        with suppress(OSError):
            os.makedirs(path)


def _of_go(cache: str) -> tuple[str, ...]:
    def setting(name: str, default: str) -> str:
        return folder(name, moved_caches.of_go(name) or default)

    first_path = setting("GOPATH", "~/go").partition(os.pathsep)[0]
    modules = setting("GOMODCACHE", f"{first_path}/pkg/mod")
    return (setting("GOCACHE", f"{cache}/go-build"), modules, f"{first_path}/pkg/sumdb")


def _java_homes() -> set[str]:
    """Wrapper scripts take HOME, and so does a Java that is told to."""
    found = {os.path.expanduser("~")}
    if shutil.which("java") or shutil.which("mvn"):
        found.add(homes.of_account())
    return found


def _of_maven(java_homes: set[str]) -> Iterator[str]:
    for home in java_homes:
        yield moved_caches.of_maven(home) or f"{home}/.m2/repository"
        yield f"{home}/.m2/wrapper"


def _of_gradle(java_homes: set[str]) -> Iterator[str]:
    for home in java_homes:
        gradle = folder("GRADLE_USER_HOME", f"{home}/.gradle")
        yield from (f"{gradle}/{part}" for part in GRADLE_PARTS)


def _by_program() -> dict[str, tuple[str, ...]]:
    home = os.path.expanduser("~")
    xdg_cache = cache = folder("XDG_CACHE_HOME", "~/.cache")
    xdg_data = data = folder("XDG_DATA_HOME", "~/.local/share")
    if sys.platform == "darwin":
        cache = f"{home}/Library/Caches"
        data = f"{home}/Library/Application Support"
    cargo = folder("CARGO_HOME", "~/.cargo")
    uv = folder("UV_CACHE_DIR", moved_caches.of_uv() or f"{xdg_cache}/uv")
    npm = folder("NPM_CONFIG_CACHE", moved_caches.of_npm() or "~/.npm")
    java_homes = _java_homes()
    return {
        "pip pip3 python3": (folder("PIP_CACHE_DIR", f"{cache}/pip"),),
        "uv": (uv, folder("UV_PYTHON_INSTALL_DIR", f"{xdg_data}/uv/python")),
        "poetry": (folder("POETRY_CACHE_DIR", f"{cache}/pypoetry"),),
        "pdm": (f"{cache}/pdm",),
        "tox nox virtualenv poetry pre-commit": (f"{cache}/virtualenv", f"{data}/virtualenv"),
        "pre-commit": (folder("PRE_COMMIT_HOME", f"{xdg_cache}/pre-commit"),),
        "npm": (folder("npm_config_cache", npm), f"{cache}/node-gyp"),
        "corepack": (folder("COREPACK_HOME", f"{xdg_cache}/node/corepack"),),
        # In `.tools` it keeps the version of itself that a project asks for.
        "pnpm": (_pnpm_store(), f"{_pnpm_home()}/.tools", f"{cache}/pnpm"),
        "yarn": (folder("YARN_CACHE_FOLDER", f"{cache}/yarn"), f"{home}/.yarn/berry"),
        "bun": (f"{home}/.bun/install/cache",),
        "deno": (folder("DENO_DIR", f"{cache}/deno"),),
        "cargo": (f"{cargo}/registry", f"{cargo}/git"),
        "go": _of_go(cache),
        "golangci-lint": (f"{cache}/golangci-lint",),
        "mvn java": tuple(_of_maven(java_homes)),
        "gradle java": tuple(_of_gradle(java_homes)),
        "composer": (f"{cache}/composer",),
        "dotnet": (folder("NUGET_PACKAGES", "~/.nuget/packages"),),
        "ccache": (folder("CCACHE_DIR", f"{cache}/ccache"),),
        # These are files, which are never made here. Cargo locks them, so that two builds take turns.
        "": (f"{cargo}/.package-cache", f"{cargo}/.package-cache-mutate"),
    }
