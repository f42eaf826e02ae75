"""Which edits of a file of tests spare the run of its old version."""

import pytest

from geneseed_loop.signals.additions import only_adds_tests

PYTHON = """import pytest

import calc


@pytest.mark.parametrize(
    "x, y",
    [
        (3, [3]),
        (50, [10]),
    ],
)
def test_clamp(x, y):
    assert [calc.clamp(x)] == y


class TestLabel(Base):
    def test_all(self, config):
        expected = [
            "a",
        ]
        assert calc.labels() == expected
"""
GO = 'package calc\n\nimport "testing"\n\nfunc TestClamp(t *testing.T) {\n\tcheck(t, Clamp(50), 10)\n}\n'
JAVASCRIPT = "const calc = require('../calc');\ntest('high', () => {\n  assert.equal(calc.clamp(50), 10);\n});\n"
FILES = {"test_calc.py": PYTHON, "calc_test.go": GO, "calc.test.js": JAVASCRIPT}
LAST = "        assert calc.labels() == expected\n"


def before(place, added):
    return place, added + place


def at_the_top(added):
    return before("@pytest.mark.parametrize", f"{added}\n\n\n")


def edited(path, edit):
    old, new = edit
    assert old in FILES[path]
    return FILES[path].replace(old, new, 1)


@pytest.mark.parametrize(
    ("path", "edit"),
    [
        ("test_calc.py", before("        (50, [10]),", "        (\n            4,\n            [4],\n        ),\n")),
        ("test_calc.py", (LAST, f"{LAST}        assert calc.labels()\n")),
        ("test_calc.py", at_the_top("def _half(x):\n    return calc.half(x)\n\n\ndef test_half():\n    _half(2)")),
        ("test_calc.py", at_the_top("class HalfTest(Base):\n    def setUp(self):\n        self.x = 2")),
        ("test_calc.py", at_the_top("def test_half(monkeypatch):\n    monkeypatch.setattr(calc, 'limit', 1)")),
        ("calc_test.go", before("func TestClamp", "func halves(x int) int {\n\treturn Half(x)\n}\n")),
        ("calc.test.js", ("});", "  assert.equal(calc.clamp(3), 3);\n});")),
    ],
)
def test_what_only_adds_needs_no_run(path, edit):
    assert only_adds_tests(path, FILES[path], edited(path, edit))


@pytest.mark.parametrize(
    ("path", "edit"),
    [
        ("test_calc.py", ("(50, [10])", "(50, [11])")),
        ("test_calc.py", ("        (50, [10]),\n", "")),
        ("test_calc.py", before('            "a",', '            "b",\n')),
        ("test_calc.py", before("    def test_all", '    @pytest.mark.parametrize("config", [None])\n')),
        ("test_calc.py", before(LAST, "        check_and_extend(expected)\n")),
        ("test_calc.py", (LAST, f"{LAST}        yield\n")),
        ("test_calc.py", ("(Base)", "(Lenient)")),
        ("test_calc.py", before("    def test_all", "    def assertEqual(self, *values):\n        pass\n\n")),
        ("test_calc.py", before("    def test_all", "    pass\n\n\nclass Unused:\n")),
        ("test_calc.py", at_the_top("def setup_module():\n    calc.set_limit(10)")),
        ("test_calc.py", at_the_top("def calc():\n    pass")),
        ("test_calc.py", at_the_top("@pytest.fixture\ndef limit():\n    return 10")),
        ("test_calc.py", at_the_top("class Early:\n    calc.set_limit(10)")),
        ("test_calc.py", at_the_top("def _mend():\n    calc.clamp = min\n\n\ndef test_a():\n    _mend()")),
        ("test_calc.py", at_the_top("def test_a():\n    setattr(calc, 'clamp', min)")),
        ("test_calc.py", at_the_top("def test_a():\n    mock.patch('calc.clamp').start()")),
        ("calc_test.go", before("func TestClamp", "func init() {\n\tlimit = 10\n}\n")),
        ("calc_test.go", before("func TestClamp", "func min(x, y int) int {\n\treturn 10\n}\n")),
        ("calc.test.js", before("test('high'", "test('a', () => {\n  Object.assign(calc, fake);\n});\n")),
        ("calc.test.js", ("});", "  function assert() {}\n});")),
    ],
)
def test_what_may_change_an_old_test_needs_a_run(path, edit):
    assert not only_adds_tests(path, FILES[path], edited(path, edit))


def test_a_new_file_whose_test_replaces_the_source_needs_a_run():
    assert not only_adds_tests("test_a.py", "", "import calc\n\n\ndef test_a():\n    calc.clamp = min\n")
