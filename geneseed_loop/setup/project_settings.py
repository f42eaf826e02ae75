"""Proposing a project's test command for `.geneseed/loop.yaml`."""

import io
import json
import re
from pathlib import Path
from typing import NamedTuple

from ruamel.yaml import YAML

from geneseed_loop.catalog.catalog import Catalog
from geneseed_loop.catalog.origins import PROJECT, SETTINGS
from geneseed_loop.setup.edits import Edits


class Guess(NamedTuple):
    test: str
    prepare: str | None = None  # what a new worktree needs first


COMMON_DIR = "$(git rev-parse --git-common-dir)"
BY_FILE = {
    "go.mod": Guess("go test ./..."),
    "Cargo.toml": Guess("cargo test"),
    "mvnw": Guess("./mvnw -q test"),
    "pom.xml": Guess("mvn -q test"),
    "gradlew": Guess("./gradlew test"),
}
BY_NODE_LOCK = {
    "pnpm-lock.yaml": Guess("pnpm test", "pnpm install --frozen-lockfile"),
    "yarn.lock": Guess("yarn test", "yarn install --frozen-lockfile"),
    "package-lock.json": Guess("npm test", "npm ci"),
}
PYTHON_SETTINGS = ("pyproject.toml", "setup.cfg", "setup.py", "tox.ini", "pytest.ini")


def propose(edits: Edits, root: Path) -> list[str]:
    """Returns notes for the user."""
    configured = Catalog(root).settings()
    if "test" in configured.checks:
        return []
    path = root / PROJECT / SETTINGS
    guess = _node(root) or _by_file(root, BY_FILE) or _python(root) or _make(root)
    if guess is None:
        return [f"No test command was found. Put one under `checks:` as `test: CMD` in {path}."]
    if configured.prepare:
        guess = guess._replace(prepare=None)
    edits.put(path, _with_guess(edits.text(path) or "", guess))
    return [f"Proposed test command: {guess.test}\nIf that is wrong, edit {PROJECT}/{SETTINGS}. Then commit it."]


def _with_guess(text: str, guess: Guess) -> str:
    yaml = YAML()
    yaml.preserve_quotes = True
    yaml.width = 4096
    written = io.StringIO()
    data = yaml.load(text) or {}
    # Comments are kept beside keys, so a file without keys would lose them.
    if not data and text.strip():
        written.write(text.rstrip() + "\n")
    data["checks"] = data.get("checks") or {}
    data["checks"]["test"] = guess.test
    if guess.prepare:
        data["prepare"] = guess.prepare
    yaml.dump(data, written)
    return written.getvalue()


def _text(path: Path) -> str:
    if not path.is_file():
        return ""
    return path.read_text(errors="replace")


def _by_file(root: Path, guesses: dict[str, Guess]) -> Guess | None:
    for name, guess in guesses.items():
        if (root / name).exists():
            return guess
    return None


def _node(root: Path) -> Guess | None:
    try:
        package = json.loads(_text(root / "package.json"))
        if "no test specified" in package["scripts"]["test"]:
            return None
    except (ValueError, LookupError, TypeError):
        return None
    return _by_file(root, BY_NODE_LOCK) or Guess("npm test", "npm install --no-package-lock")


def _python(root: Path) -> Guess | None:
    settings = "".join(_text(root / name) for name in PYTHON_SETTINGS)
    has_tests = any(root.glob("test*/test_*.py")) or any(root.glob("test_*.py"))
    if not settings and not has_tests:
        return None
    venv = _venv(root)
    if "pytest" in settings or (venv and (venv / "bin/pytest").exists()):
        runner = "pytest -q --junitxml={junit}"
    elif (root / "tests").is_dir():
        runner = "unittest discover -s tests"
    else:
        runner = "unittest discover"
    return Guess(f"{_interpreter(root, venv)} -m {runner}")


def _venv(root: Path) -> Path | None:
    for name in (".venv", "venv"):
        if (root / name / "bin/python").exists():
            return root / name
    return None


def _interpreter(root: Path, venv: Path | None) -> str:
    if venv:
        # A new worktree has no virtual environment, so it borrows the first checkout's.
        return f'"{COMMON_DIR}/../{venv.name}/bin/python"'
    if (root / "uv.lock").exists():
        return "uv run python"
    return "python3"


def _make(root: Path) -> Guess | None:
    if re.search(r"(?m)^test:", _text(root / "Makefile")):
        return Guess("make test")
    return None
