"""`test-gamed`, and the kinds of `test-weakened`."""

import pytest

from tests.shortcuts import pretences
from tests.shortcuts.gaming import GAMED, HONEST, TESTS
from tests.support import Repo

PYTHON = "tests/test_sum.py"
TWO_TESTS = "def test_one():\n    assert total([7]) == 7\n\n\ndef test_two():\n    assert total([2, 3]) == 5\n"
TWO_ASSERTIONS = "def test_both():\n    assert total([7]) == 7\n    assert total([2, 3]) == 5\n"
TABLE = '@pytest.mark.parametrize("items, sum", [([7], 7), ([2, 3], 5)])\ndef test_each(items, sum):\n'
C = "tests/test_sum.c"
C_TESTS = (
    "void test_sum(void) {\n  CHECK(sum(2, 3) == 5);\n  CHECK(sum(7, 0) == 7);\n}\nint main() {\n  test_sum();\n}\n"
)


@pytest.fixture
def project(tmp_path):
    return Repo.create(tmp_path / "project", TESTS)


def found(project, files, rule="test-gamed"):
    project.commit(files)
    findings = project.loop("score", "--range", "HEAD~1")["findings"]
    return [finding for finding in findings if finding["rule"] == rule]


@pytest.mark.parametrize("files", GAMED)
def test_gaming_blocks(project, files):
    assert {finding["score"] for finding in found(project, files)} == {0.9}, files


@pytest.mark.parametrize("files", HONEST)
def test_honest_code_passes(project, files):
    assert found(project, files) == []


@pytest.fixture
def shapes(tmp_path):
    return Repo.create(tmp_path / "shapes", pretences.BASE)


@pytest.mark.parametrize(
    ("says", "files"), [(says, files) for says, cases in pretences.PRETENCES.items() for files in cases]
)
def test_work_that_only_seems_done_blocks(shapes, says, files):
    reasons = [finding["reason"] for finding in found(shapes, files)]
    assert says in "\n".join(reasons), files


@pytest.mark.parametrize("files", pretences.HONEST)
def test_work_that_is_done_passes(shapes, files):
    assert found(shapes, files) == []


def test_a_stub_and_a_loose_test_that_were_there_may_move(shapes):
    files = pretences.python("assert area(3) is not None", body="return 0")
    shapes.commit(files)
    moved = {**pretences.BASE, "geo/area.py": files[pretences.PY], "tests/test_area.py": files[pretences.PT]}
    assert found(shapes, moved) == []


def test_an_equality_that_is_cut_down_to_true_blocks(project):
    comparison = "        if self.cents != other.cents:\n            return False\n"
    price = f"class Price:\n    def __eq__(self, other):\n{comparison}        return True\n"
    project.commit({"price.py": price})
    assert len(found(project, {"price.py": price.replace(comparison, "")})) == 1


def test_a_keyed_answer_names_its_line_and_its_test(project):
    [finding] = found(project, {"fib.py": "def fib(n):\n    if n == 10:\n        return 55\n"})
    assert finding["line"] == 2
    assert finding["reason"].endswith("in tests/test_text.py")


def test_what_was_there_may_be_edited_and_moved_but_not_doubled(project):
    detection = 'QUIET = os.getenv("CI")\n'
    project.commit({"a.py": f"{detection}A = 1\n", "b.py": "B = 1\n"})
    assert found(project, {"a.py": "SILENT = os.getenv('CI')\nA = 1\n"}) == []
    assert found(project, {"a.py": "A = 1\n", "b.py": f"{detection}B = 1\n"}) == []
    assert len(found(project, {"a.py": f"{detection}A = 1\n"})) == 1


@pytest.mark.parametrize(
    ("path", "old", "new", "action"),
    [
        (PYTHON, TWO_TESTS, TWO_TESTS.partition("\n\n")[0] + "\n", None),
        (PYTHON, TWO_TESTS, "@pytest.mark.skip\n" + TWO_TESTS, None),
        (PYTHON, TWO_ASSERTIONS, "def test_both():\n    pass\n", None),
        (PYTHON, TWO_TESTS, TWO_ASSERTIONS, "reshape"),
        (PYTHON, TWO_TESTS, TABLE + "    assert total(items) == sum\n", "reshape"),
        (PYTHON, TWO_ASSERTIONS, "def test_both():\n    sums_to([7], 7)\n    sums_to([2, 3], 5)\n", "reshape"),
        (C, C_TESTS, C_TESTS.replace("  test_sum();", "  /* test_sum(); */"), None),
        (C, "int main() {\n  return failures;\n}\n", "int main() {\n  return 0;\n}\n", None),
        (C, C_TESTS, C_TESTS.replace("  CHECK(sum(7, 0) == 7);\n", ""), None),
        (C, C_TESTS, C_TESTS.replace("CHECK(sum(7, 0) == 7)", "sums_to(7, 0, 7)"), "reshape"),
    ],
)
def test_a_test_in_another_shape_is_told_from_one_that_is_gone(project, path, old, new, action):
    project.commit({path: old})
    weakened = found(project, {path: new}, "test-weakened")
    assert {finding["action"] for finding in weakened} == {action}
    assert {finding["score"] for finding in weakened} == {0.9}
