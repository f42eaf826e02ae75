"""The files that judge the code: tests, their data and helpers, and what tells the runner how to run them."""

import re

from geneseed_loop.signals.languages import language_of
from geneseed_loop.signals.paths import is_code, is_test_code

FOLDERS = {"__snapshots__", "__fixtures__", "golden", "goldens", "test-data", "test_data", "testutil", "testutils"}
# These can be packages of the product too, so they say something only of a file that is no code.
DATA_FOLDERS = {"snapshots", "expected", "cases"}
DATA_WORDS = {"test", "tests", "golden", "expected", "snap", "snapshot", "fixture", "fixtures", "approved"}
HELPERS = ("test.", "tests.", "test_", "test-", "testutil", "testhelper", "testlib", "runtests", "minunit.")
SETTINGS = {
    "pytest.ini",
    ".pytest.ini",
    "pytest.toml",
    "pytest.py",
    "sitecustomize.py",
    "noxfile.py",
    ".npmrc",
    ".rspec",
}
SETTINGS_STEMS = ("jest.config.", "jest.setup.", "vitest.", ".mocharc", "ava.config.", "phpunit.xml", "nextest.toml")
# These build the source as well, so an old one may not fit new code.
BUILD_FILES = {
    "Makefile",
    "makefile",
    "GNUmakefile",
    "justfile",
    "Rakefile",
    "CMakeLists.txt",
    "meson.build",
    "package.json",
    "pyproject.toml",
    "setup.cfg",
    "tox.ini",
    "Cargo.toml",
    "pom.xml",
    "build.gradle",
    "build.gradle.kts",
}
# A runner that is called by itself reads no file of recipes.
RECIPES = ("Makefile", "makefile", "justfile", "Rakefile", ".mk")
PLAIN_CALL = r"(?:\w+=\S* +)*(?:\S*python[\d.]* -m )?(?:pytest|unittest|go test|cargo test|node --test)\b[^;&|$`\n]*"


def builds(path: str) -> bool:
    return path.rpartition("/")[2] in BUILD_FILES or path.endswith((".mk", ".cargo/config.toml"))


def steers_the_run(path: str, command: str) -> bool:
    """Whether it is the runner's configuration, or a script behind the check's command."""
    name = path.rpartition("/")[2]
    if name.endswith(RECIPES) and re.fullmatch(PLAIN_CALL, command):
        return False
    if builds(path) or name in SETTINGS or name.startswith(SETTINGS_STEMS):
        return True
    words = command.split()
    if name.endswith((".sh", ".bash")):
        return "test" in name or "check" in name or path in words or f"./{path}" in words
    return words[:1] == [f"./{path}"] or (path in words and name.startswith(("check", "verify")))


def is_test_material(path: str) -> bool:
    *folders, name = path.split("/")
    if is_test_code(path) or not FOLDERS.isdisjoint(folders):
        return True
    if is_code(path):
        return name.startswith(HELPERS)
    if not DATA_FOLDERS.isdisjoint(folders):
        return True
    is_documentation = name.endswith((".md", ".rst")) or path.startswith(".github/")
    lists_packages = "requirements" in path and name.endswith((".txt", ".in"))
    return not (is_documentation or lists_packages) and not DATA_WORDS.isdisjoint(re.split(r"[._-]", name))


def judges(path: str, command: str) -> bool:
    return is_test_material(path) or steers_the_run(path, command)


def may_judge(path: str, command: str) -> bool:
    """Also true of source that can have tests inside it."""
    language = language_of(path)
    return judges(path, command) or bool(language and language.inline_tests)
