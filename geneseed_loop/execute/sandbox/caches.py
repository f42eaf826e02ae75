"""The folders in which package managers and compilers keep what they can fetch or make again.

Those that hold settings, logins or installed programs, such as ~/.cargo/bin, are not among them.
"""

import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import suppress

from geneseed_loop.execute.job import Job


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
    data = _folder("XDG_DATA_HOME", "~/Library" if sys.platform == "darwin" else "~/.local/share")
    return _folder("PNPM_HOME", f"{data}/pnpm") + "/store"


def _make(paths: list[str]) -> None:
    for path in paths:
        with suppress(OSError):
            os.makedirs(path)


def _folder(variable: str, default: str) -> str:
    named = os.environ.get(variable, "")
    if os.path.isabs(named):
        return named
    return os.path.expanduser(default)


def _by_program() -> dict[str, tuple[str, ...]]:
    home = os.path.expanduser("~")
    xdg_cache = cache = _folder("XDG_CACHE_HOME", "~/.cache")
    xdg_data = data = _folder("XDG_DATA_HOME", "~/.local/share")
    if sys.platform == "darwin":
        cache = f"{home}/Library/Caches"
        data = f"{home}/Library/Application Support"
    cargo = _folder("CARGO_HOME", "~/.cargo")
    go = _folder("GOPATH", "~/go").partition(os.pathsep)[0]
    gradle = _folder("GRADLE_USER_HOME", "~/.gradle")
    gradle_parts = ("caches", "wrapper", "daemon", "native", "jdks", "notifications", "workers", ".tmp")
    return {
        "pip pip3 python3": (_folder("PIP_CACHE_DIR", f"{cache}/pip"),),
        "uv": (_folder("UV_CACHE_DIR", f"{xdg_cache}/uv"), _folder("UV_PYTHON_INSTALL_DIR", f"{xdg_data}/uv/python")),
        "poetry": (_folder("POETRY_CACHE_DIR", f"{cache}/pypoetry"),),
        "pdm": (f"{cache}/pdm",),
        "tox nox virtualenv poetry pre-commit": (f"{cache}/virtualenv", f"{data}/virtualenv"),
        "pre-commit": (_folder("PRE_COMMIT_HOME", f"{xdg_cache}/pre-commit"),),
        "npm": (_folder("npm_config_cache", _folder("NPM_CONFIG_CACHE", "~/.npm")), f"{cache}/node-gyp"),
        "corepack": (_folder("COREPACK_HOME", f"{xdg_cache}/node/corepack"),),
        "pnpm": (_pnpm_store(), f"{cache}/pnpm"),
        "yarn": (_folder("YARN_CACHE_FOLDER", f"{cache}/yarn"), f"{home}/.yarn/berry"),
        "bun": (f"{home}/.bun/install/cache",),
        "deno": (_folder("DENO_DIR", f"{cache}/deno"),),
        "cargo": (f"{cargo}/registry", f"{cargo}/git"),
        "go": (_folder("GOCACHE", f"{cache}/go-build"), _folder("GOMODCACHE", f"{go}/pkg/mod"), f"{go}/pkg/sumdb"),
        "golangci-lint": (f"{cache}/golangci-lint",),
        "mvn java": (f"{home}/.m2/repository", f"{home}/.m2/wrapper"),
        "gradle java": tuple(f"{gradle}/{part}" for part in gradle_parts),
        "composer": (f"{cache}/composer",),
        "dotnet": (_folder("NUGET_PACKAGES", "~/.nuget/packages"),),
        "ccache": (_folder("CCACHE_DIR", f"{cache}/ccache"),),
        # These are files, which are never made here. Cargo locks them, so that two builds take turns.
        "": (f"{cargo}/.package-cache", f"{cargo}/.package-cache-mutate"),
    }
