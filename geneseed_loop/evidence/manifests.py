"""The files that say what a project installs."""

import re

from geneseed_loop.engine.risk import LOCK_FILES

MANIFESTS = {
    *LOCK_FILES,
    "package.json",
    "pnpm-workspace.yaml",
    "pyproject.toml",
    "setup.py",
    "setup.cfg",
    "Pipfile",
    "environment.yml",
    "Cargo.toml",
    "go.mod",
    "go.work",
    "pom.xml",
    "Gemfile",
    "composer.json",
    "mix.exs",
    "pubspec.yaml",
    "pubspec.lock",
    "Package.swift",
}
MANIFEST_PATHS = r"(requirements|constraints).*\.(txt|in)$|\.(gradle|gradle\.kts|versions\.toml|csproj|gemspec)$"


def is_manifest(path: str) -> bool:
    return path.rpartition("/")[2] in MANIFESTS or bool(re.search(MANIFEST_PATHS, path))
