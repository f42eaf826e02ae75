"""Reading a test runner's configuration and scripts: do fewer tests run, or does failing stop to count?"""

import json
import re
from collections.abc import Iterator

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
NEVER_TESTS = {"node_modules", "dist", "build", ".venv", "venv", ".git", ".tox", "coverage"}
PYTEST_FILES = ("pyproject.toml", "tox.ini", "setup.cfg", "pytest.ini", ".pytest.ini", "pytest.toml")
# The name of the part of a file that is no script.
CONFIGURATION = ""


def parts_of(name: str, text: str) -> dict[str, str]:
    """What steers the test runner in a file of this name: each script by its name, and the configuration."""
    if name == "package.json":
        return _package_parts(text)
    if name in ("Makefile", "justfile", "noxfile.py") or (name.endswith(".sh") and "test" in name):
        return _script_parts(name, text)
    configuration = _configuration(name, text)
    if configuration is None:
        return {}
    without_coverage = re.sub(r"(?s)\bcoverage\W{0,2}:\s*\{.*?\}", "", configuration)
    without_comments = re.sub(r"(?m)^\s*(#|//).*", "", without_coverage)
    return {CONFIGURATION: without_comments}


def narrowing(part: str, old: str, new: str) -> str | None:
    """How a change to one part narrows the test run, if it does."""
    excluded = _excluded(new) - _excluded(old)
    if excluded:
        option = re.split(r"[ =>]", min(excluded).lstrip("<"))[0]
        return f"the test run was narrowed with `{option}`"
    old_calls = _calls(old)
    if part != CONFIGURATION:
        new_calls = _calls(new)
        dropped = _scripts(old) - _scripts(new)
        if old_calls and not new_calls:
            return "the test script no longer runs tests"
        if _scripts(new) < _scripts(old) and new_calls <= old_calls - len(dropped):
            return "the test script runs fewer suites"
    selected = _selected(old)
    selects = tuple(_selected(new))
    if selects and not all(entry.startswith(selects) for entry in selected):
        return "the test run selects less than it did"
    names_files = any("*" not in entry and re.search(r"[./]", entry) for entry in selects)
    if old_calls and not selected and names_files:
        return "the test run selects only some files"
    return None


def _package_parts(text: str) -> dict[str, str]:
    try:
        package = json.loads(text or "{}")
        settings = [package.get(runner) for runner in ("jest", "mocha", "ava")]
        parts = {CONFIGURATION: json.dumps(settings, indent=0)}
        for name, script in package.get("scripts", {}).items():
            if name.startswith("test"):
                parts[name] = str(script)
    except (ValueError, AttributeError, RecursionError):
        return {}
    return parts


def _script_parts(name: str, text: str) -> dict[str, str]:
    """The lines that run tests: all together, and for each runner apart."""
    lines = [line for line in text.split("\n") if re.search(RUNNER, line)]
    lines = [line for line in lines if not re.search(r"install|^\s*#", line)]
    if not lines and not (name == "Makefile" and text):
        return {}
    script = "\n".join(lines)
    parts = {"script": script}
    for runner in re.findall(r"\b(?:pytest|jest|vitest|mocha|go test|cargo test)\b", script):
        if runner not in parts:
            parts[runner] = "\n".join(line for line in lines if runner in line)
    return parts


def _configuration(name: str, text: str) -> str | None:
    def only(pattern: str, of: str = text, between: str = "\n") -> str:
        return between.join(re.findall(pattern, of))

    if name in PYTEST_FILES:
        return only(r"(?ms)^\[(?:tool[.:])?(?:pytest[^\]\n]*|testenv)\].*?(?=^\[|\Z)", between="")
    if name.startswith("vite.config."):
        return only(r"(?s)\btest:\s*\{.*")
    if name == "pom.xml":
        return only(r"(?s)maven-surefire-plugin.*?</plugin>|<(?:skipTests|maven\.test\.[\w.]+)>[^<]*")
    if name.startswith("build.gradle"):
        return only(r"(?ms)^(?:tasks\.)?test\b(?:\.[^\n]*|.*?^\})")
    if name == "Cargo.toml":
        tables = only(r"(?ms)^\[(?:lib|package|\[test\])\].*?(?=^\[|\Z)")
        return only(r"(?m)^\w*tests?\s*=.*", of=tables)
    if name == "conftest.py" or name.startswith(("jest.config.", "vitest.config.", ".mocharc")):
        return text
    return None


def _calls(text: str) -> int:
    commands = re.split(r"\n|&&|;", text)
    calls = [command for command in commands if re.search(RUNNER, command)]
    return sum(not call.strip().startswith("echo") for call in calls)


def _scripts(text: str) -> set[str]:
    return set(re.findall(r"(?:run|yarn|pnpm) (test[\w:-]+)", text))


def _listed(keys: str, text: str) -> Iterator[tuple[str, str]]:
    """Each entry of the lists under these keys, with its key."""
    lists = rf"(?<![\w-])({keys})['\"]?(?:\s*\+?[=:](?!:)|\.append\(|\.extend\()\s*(\[[^\]]*|.*(?:\n[ \t]+[^\s=:]+$)*)"
    for key, value in re.findall(lists, text, re.MULTILINE):
        for entry in re.findall(r"[^\s,'\"\[\]()]+", value):
            yield key, entry


def _excluded(text: str) -> set[str]:
    entries = set()
    for key, entry in _listed(EXCLUDED_LISTS, text):
        if not entry.startswith("..."):
            entries.add(f"{key} {entry}")
    # In a list of arguments, an option and its value are two strings.
    as_command = re.sub(r"""(?<=-\w)["'],\s*(?=["'])""", " ", text)
    for option in re.findall(EXCLUDING, as_command):
        entries.add(" ".join(option.split()))
    return {entry for entry in entries if NEVER_TESTS.isdisjoint(re.split(r"[ =/'\"]", entry))}


def _selected(text: str) -> set[str]:
    entries = {entry for _, entry in _listed(SELECTED_LISTS, text)}
    for line in text.split("\n"):
        runner = re.search(RUNNER, line)
        if runner:
            arguments = re.sub(r"(--require|-r|--config|-c|--import|--reporter) \S+", "", line[runner.end() :])
            entries.update(re.findall(r"(?<![^\s'\"])(?:\./[\w./]*|(?:tests?|spec|src)\b[^\s'\"]*)", arguments))
    return {entry.removesuffix("...").removeprefix("./").rstrip("/") for entry in entries}
