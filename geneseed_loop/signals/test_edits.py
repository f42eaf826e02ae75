"""What a change does to a file that judges: whether it only adds tests, and which part of the file is to go back."""

import json
import re

from geneseed_loop.signals import runner_config
from geneseed_loop.signals.change import Change
from geneseed_loop.signals.languages import language_of, parse_file
from geneseed_loop.signals.paths import is_code, may_hold_tests
from geneseed_loop.signals.syntax import lines_of

PACKAGE_KEYS = ("scripts", "config", "jest", "mocha", "ava")
CARGO_TABLES = r"(?ms)^\[(?:\[test\]|features|profile|workspace\]).*?(?=^\[|\Z)|^(?:\w*tests?|harness) *=[^\n]*"
# With these, a file of tests acts on the tests of other files.
REACHES_OTHERS = (
    r"(?m)^func (?:TestMain|init)\(|^var _ =|^(?!pytestmark)\w+[.\[(].*(?:=|patch|attr|exit)|^(?:pytest_plugins|del) "
    r"|scope=.(?:session|package)"
)
SETS_A_MEMBER = r"(?m)^\s*(\w+)\.[^=(\n]*=(?!=)"
EXITS = r"(?i)exit\(0\)"
IMPORT = r'\s*(?:import |from \S+ import |use |#include |const .*= require\(|"[\w./-]+"$)'
IMPORT_WORDS = {"import", "from", "use", "include", "const", "require", "h"}
SAYS_NOTHING = r"\s*(?:$|//|# |class Test\w*(?:\(.*\))?:$)(?!go:build| ?\+build)"
FUNCTION = r"(?ms)^\w[\w *]*?\b(\w+) *\([^()]*\)\s*\{(?:[^\n]*\}$|.*?^\})"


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


def only_adds_tests(path: str, old: str, new: str) -> bool:
    """Whether every old test is sure to run as it did. In doubt it is not."""
    if not old.strip():
        return _is_harmless_file(path, new)
    if not is_code(path):
        return False
    rest = _without_new_cases(path, old, new)
    if rest is None:
        rest = _without_new_functions(old, new)
    old_imports, old_code = _imports_and_code(old)
    new_imports, new_code = _imports_and_code(rest)
    if old_code != new_code or not _only_imports_more(old_imports, new_imports, old):
        return False
    added = "\n".join(set(_imports_and_code(new)[1]).difference(old_code))
    # An import that no new test uses is there for what it does.
    used = set(re.findall(r"\w+", added))
    if any(words not in old_imports and words.isdisjoint(used) for words in new_imports):
        return False
    imported = {word for words in new_imports for word in words}
    return imported.isdisjoint(re.findall(SETS_A_MEMBER, added)) and not re.search(EXITS, added)


def _is_harmless_file(path: str, text: str) -> bool:
    if not text.strip() or not is_code(path):
        return True
    if path.endswith((".py", ".go")) and re.search(REACHES_OTHERS, text):
        return False
    return may_hold_tests(path, text) and "__mocks__" not in path


def _without_new_cases(path: str, old: str, new: str) -> str | None:
    before = parse_file(path, old)
    after = parse_file(path, new)
    if before is None or after is None:
        return None
    language = after[0]
    titles = {case.title for case in language.cases(before[1])}
    lines = new.split("\n")
    added: set[int] = set()
    for case in language.cases(after[1]):
        if case.title not in titles:
            added.update(lines_of(case.node))
    return "\n".join(line for number, line in enumerate(lines) if number not in added)


def _without_new_functions(old: str, new: str) -> str:
    """Where no parser reads a file, a new test is a new function and the lines that only call it."""
    known = set(re.findall(r"\w+", old))
    for function in list(re.finditer(FUNCTION, new)):
        name = function[1]
        if name not in known:
            new = new.replace(function[0], "")
            new = re.sub(rf"(?m)^\s*(?:{name}\(\)|\w*(?i:run|test)\w*\({name}\));?$", "", new)
    return new


def _imports_and_code(text: str) -> tuple[list[set[str]], list[str]]:
    """The words of each import, and the other lines that do something."""
    imports = []
    code = []
    for line in text.split("\n"):
        if re.match(IMPORT, line):
            imports.append(set(re.findall(r"\w+", line)) - IMPORT_WORDS)
        elif not re.match(SAYS_NOTHING, line):
            code.append(line)
    return imports, code


def _only_imports_more(old: list[set[str]], new: list[set[str]], old_text: str) -> bool:
    """No import is lost, and none brings a name that the old tests use."""
    used = set(re.findall(r"\w+", old_text))
    return [words & used for words in new if words & used] == [words for words in old if words]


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
