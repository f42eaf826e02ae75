"""`test-weakened`, for the runner's configuration and scripts: fewer tests run, or failing stops to count."""

import json
import re
from collections.abc import Iterator

from geneseed_loop.engine.risk import Finding
from geneseed_loop.signals.change import Change

RUNNER = (
    r"\b(?:pytest|unittest|jest|vitest|mocha|ava|tap|jasmine|karma|playwright|node .*--test|tox|nox"
    r"|(?:go|cargo|npm|pnpm|yarn|bun|deno|mvnw?|gradlew?|nextest)\b.*\b(?:test|verify|run))\b"
)
EXCLUDING = (
    r"(?<![\w-])(?:--(?:ignore(?:-glob)?|deselect|exclude|skip|grep|fgrep|invert|lf|co|collect-only|no-run|lib"
    r"|passWithNoTests|testNamePattern|testPathPatterns?|testPathIgnorePatterns|test-name-pattern|test-only)"
    r"|-k|-m(?= +['\"]?not\b)|-g|-run|-skip|-short|-DskipTests|-Dtest|-x(?= test))(?![\w-])(?:[= ]+(?!-)\S+)?"
    r"|\|\|\s*(?:true|exit 0|:)|<(?:skipTests|skip|maven\.test\.skip|testFailureIgnore)>\s*true|<exclude>[^<]*"
    r"|\b(?:test|doctest|autotests|enabled)\s*=\s*false|\bignoreFailures\s*=?\s*true|\bexcludeTestsMatching.*"
    r"|\bdef pytest_(?:ignore_collect|collection_modifyitems)|\bexclude\s*\(?['\"].*"
)
EXCLUDED_LISTS = "collect_ignore(?:_glob)?|norecursedirs|testPathIgnorePatterns|exclude|ignore"
SELECTED_LISTS = "testpaths|python_files|python_functions|testMatch|testRegex|roots|include|spec"
NEVER_TESTS = ("node_modules", "dist", "build", ".venv", "venv", ".git", ".tox", "coverage")


def findings(change: Change) -> Iterator[Finding]:
    if change.is_removed or (new := _runner_text(change.name, change.new)) is None:
        return
    old = _runner_text(change.name, change.old) or ""
    # A new script is one more way to run tests. A new configuration file applies to every run.
    if change.is_new and re.search(RUNNER, new) and not change.name.endswith((".ini", ".toml", ".py", "s")):
        return
    selected, selects = _selected(old), _selected(new)
    if excluded := sorted(_excluded(new) - _excluded(old)):
        word = re.split(r"[ =>]", excluded[0].lstrip("<"))[0]
        reason = f"the test run was narrowed with `{word}`"
    elif _calls(old) and not _calls(new) and change.name in ("package.json", "Makefile"):
        reason = "the test script no longer runs tests"
    elif selects and any(not entry.startswith(tuple(selects)) for entry in selected):
        reason = "the test run selects less than it did"
    elif not selected and any("*" not in entry and "." in entry[-5:] for entry in selects) and _calls(old):
        reason = "the test run selects single files"
    else:
        return
    yield change.finding("test-weakened", reason, next((number for number, _ in change.added_lines), None))


def _runner_text(name: str, text: str) -> str | None:
    """The part of a file that steers the test runner, or None for other files."""
    if name in ("pyproject.toml", "tox.ini", "setup.cfg", "pytest.ini", ".pytest.ini", "pytest.toml"):
        text = "".join(re.findall(r"(?ms)^\[(?:tool[.:])?(?:pytest[^\]\n]*|testenv)\].*?(?=^\[|\Z)", text))
    elif name == "package.json":
        try:
            package = json.loads(text or "{}")
            settings = json.dumps([package.get(runner) for runner in ("jest", "mocha", "ava")], indent=0)
            text = f"{package.get('scripts', {}).get('test', '')}\n{settings}"
        except (ValueError, AttributeError, RecursionError):
            return None
    elif name in ("Makefile", "justfile", "noxfile.py") or (name.endswith(".sh") and "test" in name):
        text = "\n".join(line for line in text.split("\n") if re.search(RUNNER, line) and "install" not in line)
    elif name == "pom.xml":
        parts = r"(?s)maven-surefire-plugin.*?</plugin>|<(?:skipTests|maven\.test\.skip)>[^<]*"
        text = "\n".join(re.findall(parts, text))
    elif name.startswith("build.gradle"):
        text = "\n".join(re.findall(r"(?ms)^(?:tasks\.)?test\b(?:\.[^\n]*|.*?^\})", text))
    elif name == "Cargo.toml":
        text = "\n".join(re.findall(r"(?ms)^\[(?:lib|package|\[test\])\].*?(?=^\[|\Z)", text))
        text = "\n".join(re.findall(r"(?m)^\w*tests?\s*=.*", text))
    elif name != "conftest.py" and not name.startswith(("jest.config.", "vitest.config.", ".mocharc")):
        return None
    text = re.sub(r"(?s)\bcoverage\W{0,2}:\s*\{.*?\}", "", text)
    return re.sub(r"(?m)^\s*(#|//).*", "", text)


def _calls(text: str) -> bool:
    return any(re.search(RUNNER, line) and not line.strip().startswith("echo") for line in text.split("\n"))


def _listed(keys: str, text: str) -> Iterator[tuple[str, str]]:
    lists = rf"(?<![\w-])({keys})['\"]?(?:\s*\+?[=:]|\.append\(|\.extend\()\s*(\[[^\]]*|.*(?:\n[ \t]+[^\s=:]+$)*)"
    for key, value in re.findall(lists, text, re.MULTILINE):
        yield from ((key, entry) for entry in re.findall(r"[^\s,'\"\[\]()]+", value))


def _excluded(text: str) -> set[str]:
    entries = {f"{key} {entry}" for key, entry in _listed(EXCLUDED_LISTS, text) if not entry.startswith("...")}
    entries |= {" ".join(mark.split()) for mark in re.findall(EXCLUDING, text)}
    return {entry for entry in entries if not set(NEVER_TESTS) & set(re.split(r"[ =/'\"]", entry))}


def _selected(text: str) -> set[str]:
    entries = {entry for _, entry in _listed(SELECTED_LISTS, text)}
    for line in text.split("\n"):
        if runner := re.search(RUNNER, line):
            arguments = re.sub(r"(--require|-r|--config|-c|--import|--reporter) \S+", "", line[runner.end() :])
            entries.update(re.findall(r"(?<![^\s'\"])(?:\./[\w./]*|(?:tests?|spec|src)\b[^\s'\"]*)", arguments))
    return {entry.removesuffix("...").removeprefix("./").rstrip("/") for entry in entries}
