"""`dependency`: a package added or changed in a manifest."""

import json
import re
from collections.abc import Iterator
from typing import Any

from geneseed_loop.engine.risk import Finding
from geneseed_loop.engine.text import plural
from geneseed_loop.signals.change import Change
from geneseed_loop.signals.rule import Rule

TABLES = r"(?i).*(dependencies|dependency-groups|packages|requires?(-dev)?|overrides|resolutions|patch)"
BY_PATTERN = {
    "go.mod": r"(?m)^\s*(?:require |replace )?(\S+[./]\S+ (?:v\d\S*|=>).*?)(?: // indirect)?\s*$",
    "pom.xml": r"(?s)<dependency>.*?</dependency>|<[\w.-]+\.version>[^<]*",
    "build.gradle": r"""["'][\w.-]+:[\w.-]+(?::[^"']+)?["']""",
    "Gemfile": r"(?m)^\s*gem .*",
    "setup.py": r"(?s)(?:install_requires|extras_require)\s*=\s*[\[{].*?[\]}]\s*[,)]",
    "setup.cfg": r"(?m)^install_requires\s*=.*(?:\n[ \t]+.*)*",
    "requirements": r"(?m)^\s*([^#\s][^#\n]*?)\s*(?:#.*)?$",
}


def findings(change: Change) -> Iterator[Finding]:
    try:
        new = _declared(change, change.new) - _declared(change, change.old)
    except (ValueError, RecursionError):
        new = {line for _, line in change.added_lines}
    if new:
        # An entry can hold a registry's password, so it is counted and not quoted.
        yield change.finding(RULE.name, f"{plural(len(new), 'requirement')} added or changed")


def _declared(change: Change, text: str) -> set[str]:
    """The requirements on one side of a change. What is no manifest has none."""
    name = change.name.removesuffix(".kts")
    if name in ("package.json", "composer.json"):
        return set(_entries(json.loads(text or "{}")))
    if name in ("pyproject.toml", "Cargo.toml", "Pipfile"):
        import tomllib

        return set(_entries(tomllib.loads(text)))
    is_list = name.endswith((".txt", ".in")) and ("requirements" in change.path or name.startswith("constraints"))
    if is_list or name.endswith(".versions.toml"):
        name = "requirements"
    if name not in BY_PATTERN:
        return set()
    return {"".join(entry.split()) for entry in re.findall(BY_PATTERN[name], text)}


def _entries(data: Any, prefix: str | None = None) -> Iterator[str]:
    """Every value below a table of dependencies, with the keys that lead to it."""
    if isinstance(data, dict):
        for key, value in data.items():
            if prefix is not None or re.fullmatch(TABLES, key):
                yield from _entries(value, f"{prefix}/{key}")
            else:
                yield from _entries(value)
    elif isinstance(data, list):
        for value in data:
            yield from _entries(value, prefix)
    elif prefix is not None:
        yield f"{prefix}={data}"


RULE = Rule("dependency", score="logic", rank=120, of_change=findings)
