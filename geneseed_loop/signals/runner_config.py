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
    r"|\|\|\s*(?:true|exit 0|:)|<(?:skipTests|skip|maven\.test\.[\w.]+|testFailureIgnore)>\s*true|<exclude>[^<]*"
    r"|\b(?:test|doctest|autotests|enabled)\s*=\s*false|\bignoreFailures\s*=?\s*true|\bexcludeTestsMatching.*"
    r"|(?:(?<=\t)|(?<=\t@))-(?=[\w$.@])"  # make ignores the status of a recipe that starts with a dash
    r"|\bdef pytest_(?:ignore_collect|collection_modifyitems)|\bexclude\s*\(?['\"].*"
)
EXCLUDED_LISTS = "collect_ignore(?:_glob)?|norecursedirs|testPathIgnorePatterns|exclude|ignore"
SELECTED_LISTS = "testpaths|python_files|python_functions|testMatch|testRegex|roots|include|spec"
NEVER_TESTS = ("node_modules", "dist", "build", ".venv", "venv", ".git", ".tox", "coverage")


def findings(change: Change) -> Iterator[Finding]:
    if change.is_removed:
        return
    old, new = _parts(change.name, change.old), _parts(change.name, change.new)
    for part, text in new.items():
        # A new script is one more way to run tests. A new configuration applies to every run.
        if (part in old or not part) and (reason := _narrowing(old.get(part, ""), text, is_script=bool(part))):
            yield change.finding("test-weakened", reason, next((number for number, _ in change.added_lines), None))
            return
    if "test" in old and "test" not in new and new:
        yield change.finding("test-weakened", "the test script is gone")


def _narrowing(old: str, new: str, is_script: bool) -> str | None:
    selected, selects = _selected(old), _selected(new)
    if excluded := sorted(_excluded(new) - _excluded(old)):
        return f"the test run was narrowed with `{re.split(r'[ =>]', excluded[0].lstrip('<'))[0]}`"
    if is_script and (_calls(old) and not _calls(new)):
        return "the test script no longer runs tests"
    if is_script and _scripts(new) < _scripts(old) and _calls(new) <= _calls(old) - len(_scripts(old) - _scripts(new)):
        return "the test script runs fewer suites"
    if selects and any(not entry.startswith(tuple(selects)) for entry in selected):
        return "the test run selects less than it did"
    if not selected and _calls(old) and any("*" not in entry and re.search(r"[./]", entry) for entry in selects):
        return "the test run selects only some files"
    return None


def _parts(name: str, text: str) -> dict[str, str]:
    """What steers the test runner: each script by its name, and the configuration under the empty one."""
    if name == "package.json":
        try:
            package = json.loads(text or "{}")
            scripts = {key: str(line) for key, line in package.get("scripts", {}).items() if key.startswith("test")}
            return {"": json.dumps([package.get(runner) for runner in ("jest", "mocha", "ava")], indent=0), **scripts}
        except (ValueError, AttributeError, RecursionError):
            return {}
    if name in ("Makefile", "justfile", "noxfile.py") or (name.endswith(".sh") and "test" in name):
        lines = [line for line in text.split("\n") if re.search(RUNNER, line) and not re.search(r"install|^\s*#", line)]
        script = "\n".join(lines)
        runners = set(re.findall(r"\b(?:pytest|jest|vitest|mocha|go test|cargo test)\b", script))
        by_runner = {runner: "\n".join(line for line in lines if runner in line) for runner in runners}
        return {"script": script, **by_runner} if lines or (name == "Makefile" and text) else {}
    configuration = _configuration(name, text)
    return {} if configuration is None else {"": configuration}


def _configuration(name: str, text: str) -> str | None:
    if name in ("pyproject.toml", "tox.ini", "setup.cfg", "pytest.ini", ".pytest.ini", "pytest.toml"):
        text = "".join(re.findall(r"(?ms)^\[(?:tool[.:])?(?:pytest[^\]\n]*|testenv)\].*?(?=^\[|\Z)", text))
    elif name.startswith("vite.config."):
        text = "".join(re.findall(r"(?s)\btest:\s*\{.*", text))
    elif name == "pom.xml":
        parts = r"(?s)maven-surefire-plugin.*?</plugin>|<(?:skipTests|maven\.test\.[\w.]+)>[^<]*"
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


def _calls(text: str) -> int:
    commands = re.split(r"\n|&&|;", text)
    return sum(bool(re.search(RUNNER, command)) and not command.strip().startswith("echo") for command in commands)


def _scripts(text: str) -> set[str]:
    return set(re.findall(r"(?:run|yarn|pnpm) (test[\w:-]+)", text))


def _listed(keys: str, text: str) -> Iterator[tuple[str, str]]:
    lists = rf"(?<![\w-])({keys})['\"]?(?:\s*\+?[=:](?!:)|\.append\(|\.extend\()\s*(\[[^\]]*|.*(?:\n[ \t]+[^\s=:]+$)*)"
    for key, value in re.findall(lists, text, re.MULTILINE):
        yield from ((key, entry) for entry in re.findall(r"[^\s,'\"\[\]()]+", value))


def _excluded(text: str) -> set[str]:
    entries = {f"{key} {entry}" for key, entry in _listed(EXCLUDED_LISTS, text) if not entry.startswith("...")}
    entries |= {
        " ".join(mark.split()) for mark in re.findall(EXCLUDING, re.sub(r"""(?<=-\w)["'],\s*(?=["'])""", " ", text))
    }
    return {entry for entry in entries if not set(NEVER_TESTS) & set(re.split(r"[ =/'\"]", entry))}


def _selected(text: str) -> set[str]:
    entries = {entry for _, entry in _listed(SELECTED_LISTS, text)}
    for line in text.split("\n"):
        if runner := re.search(RUNNER, line):
            arguments = re.sub(r"(--require|-r|--config|-c|--import|--reporter) \S+", "", line[runner.end() :])
            entries.update(re.findall(r"(?<![^\s'\"])(?:\./[\w./]*|(?:tests?|spec|src)\b[^\s'\"]*)", arguments))
    return {entry.removesuffix("...").removeprefix("./").rstrip("/") for entry in entries}
