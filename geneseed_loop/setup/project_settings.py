"""Proposing a project's test command for `.geneseed/loop.yaml`."""

import io
import json
import re
from contextlib import suppress
from pathlib import Path

from ruamel.yaml import YAML

from geneseed_loop.catalog.catalog import Catalog
from geneseed_loop.catalog.origins import PROJECT, SETTINGS
from geneseed_loop.setup.edits import Edits

BY_FILE = {
    "go.mod": "go test ./...",
    "Cargo.toml": "cargo test",
    "mvnw": "./mvnw -q test",
    "pom.xml": "mvn -q test",
    "gradlew": "./gradlew test",
}
NODE_MANAGERS = {
    "pnpm-lock.yaml": ("pnpm test", "pnpm install --frozen-lockfile"),
    "yarn.lock": ("yarn test", "yarn install --frozen-lockfile"),
    "package-lock.json": ("npm test", "npm ci"),
}


def guess(root: Path) -> tuple[str, str | None] | None:
    """The test command, and what a new worktree needs before it."""

    def text(name: str) -> str:
        return (root / name).read_text(errors="replace") if (root / name).is_file() else ""

    with suppress(ValueError, LookupError, TypeError):
        if "no test specified" not in json.loads(text("package.json"))["scripts"]["test"]:
            found = (commands for lock, commands in NODE_MANAGERS.items() if (root / lock).exists())
            return next(found, ("npm test", "npm install --no-package-lock"))
    for name, command in BY_FILE.items():
        if (root / name).exists():
            return command, None
    python = "".join(map(text, ("pyproject.toml", "setup.cfg", "setup.py", "tox.ini", "pytest.ini")))
    if python or any(root.glob("test*/test_*.py")) or any(root.glob("test_*.py")):
        venv = next((name for name in (".venv", "venv") if (root / name / "bin/python").exists()), None)
        # A new worktree has no virtual environment, so it borrows the first checkout's.
        interpreter = f'"$(git rev-parse --git-common-dir)/../{venv}/bin/python"' if venv else "python3"
        has_pytest = "pytest" in python or (venv and (root / venv / "bin/pytest").exists())
        runner = (
            "pytest -q --junitxml={junit}"
            if has_pytest
            else f"unittest discover{' -s tests' * (root / 'tests').is_dir()}"
        )
        prefix = "uv run python" if (root / "uv.lock").exists() and not venv else interpreter
        return f"{prefix} -m {runner}", None
    return ("make test", None) if re.search(r"(?m)^test:", text("Makefile")) else None


def propose(edits: Edits, root: Path) -> list[str]:
    path, configured = root / PROJECT / SETTINGS, Catalog(root).settings()
    if "test" in configured.checks:
        return []
    if (guessed := guess(root)) is None:
        return [f"No test command was found. Put one under `checks:` as `test: CMD` in {path}."]
    yaml, text, written = YAML(), edits.text(path) or "", io.StringIO()
    yaml.preserve_quotes, yaml.width = True, 4096
    data = yaml.load(text)
    comments, data = ("", data) if data else (text.rstrip() + "\n" if text.strip() else "", {})
    data["checks"] = data.get("checks") or {}
    data["checks"]["test"] = guessed[0]
    if guessed[1] and not configured.prepare:
        data["prepare"] = guessed[1]
    yaml.dump(data, written)
    edits.put(path, comments + written.getvalue())
    return [f"Proposed test command: {guessed[0]}\nIf that is wrong, edit {PROJECT}/{SETTINGS}. Then commit it."]
