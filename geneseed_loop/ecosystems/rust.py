"""Rust, with Cargo. It writes no report."""

import re
import shutil

from geneseed_loop.ecosystems.record import Ecosystem, Folder, Recipe, strings, table
from geneseed_loop.engine.globs import PathSet

# With such a feature on, a crate may not build, or may leave out other tests.
SPECIAL_FEATURE = r"nightly|unstable|bench|rustc|simd|no.?std|^_"


def _recipe(folder: Folder) -> Recipe:
    manifest = folder.manifest("Cargo.toml")
    features = [name for name in table(manifest, "features") if name != "default"]
    special = [name for name in features if re.search(SPECIAL_FEATURE, name)]
    # Without this, Cargo tests only the root package of a workspace.
    options = "--workspace"
    if folder.has("Cargo.lock"):
        options += " --locked"
    gap = ""
    if special:
        gap = f"Only the default features are tested, as `{special[0]}` may not build here."
    elif features or "workspace" in manifest:
        options += " --all-features"
    excluded = PathSet(strings(table(manifest, "workspace").get("exclude")))
    return Recipe(
        test=f"cargo test {options} --no-fail-fast",
        lint=f"cargo clippy {options}" if shutil.which("cargo-clippy") else "",
        covers=lambda inner: "workspace" in manifest and inner not in excluded and not _is_a_root(folder, inner),
        gap=gap,
    )


def _is_a_root(folder: Folder, inner: str) -> bool:
    return "workspace" in folder.manifest(f"{inner}/Cargo.toml")


ECOSYSTEM = Ecosystem(name="Rust", manifest=r"Cargo\.toml", tests=r"(^|/)tests/.*\.rs$", recipe=_recipe)
