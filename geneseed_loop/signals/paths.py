"""What a path says about a file, by the conventions of each language."""

import re

LANGUAGES = {
    "py": "python",
    **dict.fromkeys(("js", "jsx", "mjs", "cjs"), "javascript"),
    **dict.fromkeys(("ts", "mts", "cts"), "typescript"),
    "tsx": "tsx",
    "go": "go",
    "rs": "rust",
    "java": "java",
}
TEST_FOLDERS = {"test", "tests", "__tests__", "spec", "specs", "e2e", "testdata", "fixtures", "__mocks__"}
TEST_NAME = (
    r"test_.*\.\w+|tests?\.\w+|.*[._-](test|spec|tests)\.\w+|Test[A-Z].*\.\w+|.*[a-z\d](Tests?|TestCase|IT)\.\w+"
)
OTHER_CODE = (
    ".rb",
    ".php",
    ".cs",
    ".kt",
    ".swift",
    ".c",
    ".cc",
    ".cpp",
    ".ex",
    ".exs",
    ".sh",
    ".bats",
    ".dart",
)


def language(path: str) -> str | None:
    return LANGUAGES.get(path.rpartition(".")[2])


def has_test_name(path: str) -> bool:
    name = path.rpartition("/")[2]
    hinted = "est" in name or "spec" in name or "IT." in name
    return hinted and bool(language(name) or name.endswith(OTHER_CODE)) and bool(re.fullmatch(TEST_NAME, name))


def is_test_code(path: str) -> bool:
    *folders, name = path.split("/")
    return not TEST_FOLDERS.isdisjoint(folders) or name == "conftest.py" or has_test_name(name)


def runs_tests(path: str) -> bool:
    """Whether the usual runner of its language would look for tests in this file."""
    name = path.rpartition("/")[2]
    match language(path):
        case "rust":
            return True
        case "go":
            return name.endswith("_test.go") and "testdata/" not in path
        case "python":
            return name.startswith("test") or name.endswith("_test.py")
        case None:
            return has_test_name(path)
    return is_test_code(path)
