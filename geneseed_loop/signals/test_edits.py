"""What a change does to a file that judges: which part of the file is to go back, and what it renames."""

import json
import re

from geneseed_loop.signals import runner_config
from geneseed_loop.signals.change import Change
from geneseed_loop.signals.languages import language_of, parse_file

PACKAGE_KEYS = ("scripts", "config", "jest", "mocha", "ava")
CARGO_TABLES = r"(?ms)^\[(?:\[test\]|features|profile|workspace\]).*?(?=^\[|\Z)|^(?:\w*tests?|harness) *=[^\n]*"


def mixed(change: Change) -> str | None:
    """The new file with what judges in it as it was. None for a file that has no such parts."""
    language = language_of(change.path)
    if language and language.inline_tests:
        return _with_old_inline_tests(change)
    if change.name == "package.json":
        return _with_old_scripts(change)
    if change.name == "Cargo.toml":
        is_same = re.findall(CARGO_TABLES, change.old) == re.findall(CARGO_TABLES, change.new)
    elif change.name in ("pyproject.toml", "setup.cfg"):
        is_same = runner_config.parts_of(change.name, change.old) == runner_config.parts_of(change.name, change.new)
    else:
        return None
    return change.new if is_same else None


def _with_old_scripts(change: Change) -> str | None:
    try:
        old = json.loads(change.old)
        new = json.loads(change.new)
        # A script that is new runs only if an old one calls it, or as a hook.
        called = {name: line for name, line in new.get("scripts", {}).items() if name.startswith(("pre", "post"))}
        called |= {name: new.get("scripts", {}).get(name) for name in old.get("scripts", {})}
        if called == old.get("scripts", {}) and all(old.get(key) == new.get(key) for key in PACKAGE_KEYS[1:]):
            return change.new
        package = {key: value for key, value in new.items() if key not in PACKAGE_KEYS}
        package |= {key: old[key] for key in PACKAGE_KEYS if key in old}
    except (ValueError, AttributeError, RecursionError):
        return None
    return json.dumps(package, indent=2)


def _with_old_inline_tests(change: Change) -> str:
    old_source, old_tests = split(change.old_path, change.old)
    source, new_tests = split(change.path, change.new)
    if old_tests == new_tests:
        return change.new
    if source.strip() == old_source.strip():
        return change.old
    return f"{source}\n{old_tests}\n"


def split(path: str, text: str) -> tuple[str, str]:
    """A file's source, and the tests inside it."""
    language = language_of(path)
    if not language or not language.inline_tests or "test" not in text:
        return text, ""
    parsed = parse_file(path, text)
    if parsed is None:
        return text, ""
    inside = {number for stretch in language.inline_tests(parsed[1]) for number in stretch}
    lines = list(enumerate(text.split("\n")))
    source = [line for number, line in lines if number not in inside]
    tests = [line for number, line in lines if number in inside]
    return "\n".join(source), "\n".join(tests)


def new_name(name: str, change: Change) -> str | None:
    """What the file now has in the place of a name that it has lost, on a line that is otherwise the same."""
    word = rf"\b{re.escape(name)}\b"
    if re.search(word, change.new):
        return None
    added = "\n".join(line for _, line in change.added_lines)
    for _, line in change.removed_lines:
        around = re.split(word, line)
        successor = re.search(r"(?m)^" + r"(\w+)".join(map(re.escape, around)) + "$", added)
        if len(around) > 1 and successor:
            return successor[1]
    return None
