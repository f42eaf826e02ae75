"""Where bricks, templates and settings are looked for. A later origin replaces an earlier one."""

import os
from pathlib import Path, PurePath

_PACKAGE = Path(__file__).parent.parent
# A wheel carries the files inside the package; a checkout has them beside it.
SHIPPED = _PACKAGE / "shipped" if (_PACKAGE / "shipped").is_dir() else _PACKAGE.parent
PROJECT = ".geneseed"
SETTINGS = "loop.yaml"


def config_home() -> Path:
    return Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config")


def origins(root: str | Path) -> dict[str, Path]:
    return {"shipped": SHIPPED, "global": config_home() / "geneseed", "project": Path(root, PROJECT)}


def files(folder: Path, suffix: str) -> dict[str, Path]:
    """A folder's bricks or templates by name."""
    return {path.stem: path for path in sorted(folder.glob("*")) if is_entry(path, suffix)}


def is_entry(path: PurePath, suffix: str) -> bool:
    """Editors' lock files and macOS's `._` files are neither bricks nor templates."""
    is_aside = path.stem.upper() == "README" or path.name.startswith(("_", "."))
    return path.suffix.lower() == suffix and not is_aside
