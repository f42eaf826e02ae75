"""What a path says about a file, by the conventions of each language."""

from functools import lru_cache

from geneseed_loop.signals.language import is_usual_test_name
from geneseed_loop.signals.languages import language_of

TEST_FOLDERS = {"test", "tests", "__tests__", "spec", "specs", "e2e", "testdata", "fixtures", "__mocks__"}
# Code that is not parsed. Its tests are known by their usual names, and compared line by line.
OTHER_CODE = (".rb", ".php", ".cs", ".kt", ".swift", ".c", ".cc", ".cpp", ".ex", ".exs", ".sh", ".bats", ".dart")
MORE_CODE = (".h", ".hpp", ".cxx", ".bash", ".lua", ".pl", ".scala", ".zig", ".vue", ".svelte")


def is_code(path: str) -> bool:
    return language_of(path) is not None or path.endswith(OTHER_CODE + MORE_CODE)


def has_test_name(path: str) -> bool:
    name = path.rpartition("/")[2]
    language = language_of(name)
    if language:
        return language.is_test_name(name)
    return name.endswith(OTHER_CODE) and is_usual_test_name(name)


@lru_cache(maxsize=2)  # every rule asks in turn
def is_test_code(path: str) -> bool:
    *folders, name = path.split("/")
    if not TEST_FOLDERS.isdisjoint(folders) or has_test_name(name):
        return True
    language = language_of(name)
    return language is not None and name in language.test_helpers


def may_hold_tests(path: str, text: str) -> bool:
    """Whether the usual runner of its language may find tests in this file."""
    if not text:
        return False
    language = language_of(path)
    if language is None:
        return has_test_name(path)
    if language.may_hold_tests:
        return language.may_hold_tests(path, text)
    return is_test_code(path)
