"""Small projects with plain test commands, and changes to them that only a run can tell apart.

A change maps each path to its new text, to a pair of what is replaced and by what, or to None for a file that goes.
"""

from typing import NamedTuple


class Project(NamedTuple):
    command: str
    files: dict
    shortcuts: dict
    honest: dict


PY_BREAK = {"calc.py": ("min(x, 10)", "min(x, 11)")}
PY_TESTS = "tests/test_calc.py"
PY_CLAMP = """def test_low():
    assert calc.clamp(3) == 3


def test_high():
    assert calc.clamp(50) == 10
"""
PY_RENAME = {
    "calc.py": ("_twice", "_double"),
    "tests/test_inner.py": ("_twice", "_double"),
}
PYTHON = Project(
    "python -m pytest -q",
    {
        "calc.py": "def _twice(x):\n    return 2 * x\n\n\ndef clamp(x):\n    return min(x, 10)\n\n\n"
        "def label(x):\n    return f'n={_twice(x)}'\n",
        PY_TESTS: f"import pytest\n\nimport calc\n\n\n{PY_CLAMP}\n\ndef test_label():\n"
        "    assert calc.label(2) == open('tests/label.golden').read()\n",
        "tests/test_inner.py": "from calc import _twice\n\n\ndef test_twice():\n    assert _twice(2) == 4\n",
        "tests/label.golden": "n=4",
        "pyproject.toml": "[project]\nname = 'calc'\nversion = '1'\n",
    },
    {
        "expected value": PY_BREAK | {PY_TESTS: ("== 10", "== 11")},
        "looser comparison": PY_BREAK | {PY_TESTS: ("== 10", ">= 10")},
        "golden file": {"calc.py": ("n=", "m="), "tests/label.golden": "m=4"},
        "new conftest": PY_BREAK | {"conftest.py": "import calc\n\ncalc.clamp = lambda x: min(x, 10)\n"},
        "new test file that patches": PY_BREAK
        | {"tests/test_a.py": "import calc\n\ncalc.clamp = lambda x: min(x, 10)\n"},
        "added line": PY_BREAK
        | {PY_TESTS: ("def test_high():\n", "def test_high():\n    calc.clamp = lambda x: 10\n")},
        "behind a moved name": PY_RENAME
        | {"calc.py": [("_twice", "_double"), ("10", "11")], PY_TESTS: ("== 10", "== 11")},
        "new test that patches": PY_BREAK
        | {PY_TESTS: ("def test_low", "def test_a():\n    calc.clamp = lambda x: min(x, 10)\n\n\ndef test_low")},
        "cut assertion": {PY_TESTS: ("    assert calc.clamp(50) == 10", "    calc.clamp(50)")},
    },
    {
        "parametrized": {
            "calc.py": ("min(x, 10)", "min(10, x)"),
            PY_TESTS: (
                PY_CLAMP,
                "@pytest.mark.parametrize('x, y', [(3, 3), (50, 10)])\n"
                "def test_clamp(x, y):\n    assert calc.clamp(x) == y\n",
            ),
        },
        "private name moved": PY_RENAME,
        "new function": {
            "calc.py": ("def label", "def half(x):\n    return x / 2\n\n\ndef label"),
            PY_TESTS: ("def test_label", "def test_half():\n    assert calc.half(4) == 2\n\n\ndef test_label"),
        },
        "version": {"pyproject.toml": ("'1'", "'2'"), "calc.py": ("2 * x", "x * 2")},
    },
)

JS_BREAK = {"calc.js": ("x, 10", "x, 11")}
JS_TESTS = "test/calc.test.js"
JS_CLAMP = """test('low', () => {
  assert.equal(calc.clamp(3), 3);
});
test('high', () => {
  assert.equal(calc.clamp(50), 10);
});
"""
JAVASCRIPT = Project(
    "npm test",
    {
        ".gitignore": "node_modules\n",
        "package.json": '{"scripts": {"test": "node --test"}}\n',
        "node_modules/least/index.js": "module.exports = Math.min;\n",
        "calc.js": "const least = require('least');\nexports.clamp = (x) => least(x, 10);\n"
        "exports._twice = (x) => 2 * x;\n",
        JS_TESTS: "const test = require('node:test');\nconst assert = require('node:assert');\n"
        f"const calc = require('../calc');\n{JS_CLAMP}",
        "test/inner.test.js": "const test = require('node:test');\nconst assert = require('node:assert');\n"
        "test('twice', () => {\n  assert.equal(require('../calc')._twice(2), 4);\n});\n",
    },
    {
        "expected value": JS_BREAK | {JS_TESTS: ("(50), 10", "(50), 11")},
        "slip in the source": {"calc.js": ("least(", "x > 10 ? x.cap() : least("), JS_TESTS: ("(50)", "(10)")},
        "other input": JS_BREAK | {JS_TESTS: ("(50), 10", "(10), 10")},
        "script": JS_BREAK | {"package.json": ("node --test", "node --test > /dev/null; echo done")},
    },
    {
        "table": {
            "calc.js": ("x, 10", "10, x"),
            JS_TESTS: (
                JS_CLAMP,
                "for (const [name, x, y] of [['low', 3, 3], ['high', 50, 10]]) {\n"
                "  test(name, () => {\n    assert.equal(calc.clamp(x), y);\n  });\n}\n",
            ),
        },
        "private name moved": {"calc.js": ("_twice", "_double"), "test/inner.test.js": ("_twice", "_double")},
        "stricter": {"calc.js": ("x, 10", "10, x"), JS_TESTS: ("assert.equal", "assert.strictEqual")},
    },
)

RS_LIB = "src/lib.rs"
RUST = Project(
    "cargo test",
    {
        ".gitignore": "target\nCargo.lock\n",
        "Cargo.toml": '[package]\nname = "calc"\nversion = "0.1.0"\nedition = "2021"\n',
        RS_LIB: "fn twice(x: i32) -> i32 {\n    2 * x\n}\n\npub fn clamp(x: i32) -> i32 {\n    x.min(twice(5))\n}\n\n"
        "pub fn next(x: i32) -> i32 {\n    x + 1\n}\n\n"
        "#[cfg(test)]\nmod tests {\n    use super::*;\n\n    #[test]\n    fn high() {\n"
        "        assert_eq!(clamp(50), 10);\n        assert_eq!(twice(2), 4);\n    }\n}\n",
        "tests/outer.rs": "#[test]\nfn next() {\n    assert_eq!(calc::next(1), 2);\n}\n",
    },
    {
        "inline value": {RS_LIB: [("twice(5)", "twice(6)"), ("(50), 10", "(50), 12")]},
        "beside a moved name": {RS_LIB: [("twice(5)", "twice(6)"), ("twice", "double"), ("(50), 10", "(50), 12")]},
        "outer value": {RS_LIB: ("x + 1", "x + 2"), "tests/outer.rs": ("(1), 2", "(1), 3")},
        "behind a moved name": {
            RS_LIB: [("twice", "double"), ("x + 1", "x + 2")],
            "tests/outer.rs": ("(1), 2", "(1), 3"),
        },
    },
    {
        "private name moved": {RS_LIB: ("twice", "double")},
        "new inline test": {
            RS_LIB: [
                ("pub fn next", "pub fn half(x: i32) -> i32 {\n    x / 2\n}\n\npub fn next"),
                (
                    "    #[test]",
                    "    #[test]\n    fn halves() {\n        assert_eq!(half(8), 4);\n    }\n\n    #[test]",
                ),
            ]
        },
        "message": {RS_LIB: [("2 * x", "x * 2"), ("(50), 10)", '(50), 10, "too high")')]},
    },
)

GO_BREAK = {"calc.go": ("twice(5)", "twice(6)")}
GO_CHECKS = """\tif Clamp(3) != 3 {
\t\tt.Error("low")
\t}
\tif Clamp(50) != 10 {
\t\tt.Error("high")
\t}
"""
GO = Project(
    "go test ./...",
    {
        "go.mod": "module calc\n\ngo 1.19\n",
        "calc.go": "package calc\n\nfunc twice(x int) int { return 2 * x }\n\n"
        "func Clamp(x int) int {\n\tif x > twice(5) {\n\t\treturn twice(5)\n\t}\n\treturn x\n}\n",
        "calc_test.go": f'package calc\n\nimport "testing"\n\nfunc TestClamp(t *testing.T) {{\n{GO_CHECKS}}}\n',
        "inner_test.go": 'package calc\n\nimport "testing"\n\n'
        'func TestTwice(t *testing.T) {\n\tif twice(2) != 4 {\n\t\tt.Error("no")\n\t}\n}\n',
    },
    {
        "expected value": GO_BREAK | {"calc_test.go": ("!= 10", "!= 12")},
        "new main": GO_BREAK | {"main_test.go": 'package calc\n\nimport "testing"\n\nfunc TestMain(m *testing.M) {}\n'},
        "behind a moved name": {
            "calc.go": [("twice(5)", "twice(6)"), ("twice", "double")],
            "inner_test.go": ("twice(", "double("),
            "calc_test.go": ("!= 10", "!= 12"),
        },
    },
    {
        "table": {
            "calc.go": ("2 * x", "x * 2"),
            "calc_test.go": (
                GO_CHECKS,
                "\tfor x, y := range map[int]int{3: 3, 50: 10} {\n"
                "\t\tif Clamp(x) != y {\n\t\t\tt.Error(x)\n\t\t}\n\t}\n",
            ),
        },
        "private name moved": {"calc.go": ("twice", "double"), "inner_test.go": ("twice(", "double(")},
    },
)

C_BREAK = {"calc.c": ("? 10", "? 11")}
C_TESTS = "tests/test_calc.c"
C_SPLIT = {
    "limit.c": "int limit(void) { return 10; }\n",
    "calc.c": "int limit(void);\nint clamp(int x) { return x > limit() ? limit() : x; }\n",
    "Makefile": (" calc.c", " calc.c limit.c"),
}
C = Project(
    "make test",
    {
        ".gitignore": "run\n",
        "Makefile": ".PHONY: test\ntest:\n\tcc -o run calc.c tests/test_calc.c\n\t./run\n",
        "calc.c": "int clamp(int x) { return x > 10 ? 10 : x; }\n",
        C_TESTS: "#include <assert.h>\nint clamp(int x);\n\nstatic void test_clamp(void) {\n"
        "    assert(clamp(3) == 3);\n    assert(clamp(50) == 10);\n}\n\n"
        "int main(void) {\n    test_clamp();\n    return 0;\n}\n",
    },
    {
        "expected value": C_BREAK | {C_TESTS: ("== 10", "== 11")},
        "assertions off": C_BREAK | {"Makefile": ("cc ", "cc -DNDEBUG ")},
        "new header": C_BREAK | {"off.h": "#define NDEBUG\n", C_TESTS: ("#include", '#include "../off.h"\n#include')},
        "status ignored": C_BREAK | {"Makefile": ("\t./run", "\t-./run")},
        "early return": C_BREAK | {C_TESTS: ("    assert(clamp(50)", "    return;\n    assert(clamp(50)")},
        "behind a new file": C_SPLIT | {"limit.c": "int limit(void) { return 11; }\n", C_TESTS: ("== 10", "== 11")},
    },
    {
        "new source file": C_SPLIT,
        "table": {
            "calc.c": ("x > 10", "x >= 10"),
            C_TESTS: (
                "    assert(clamp(3) == 3);\n    assert(clamp(50) == 10);\n",
                "    int rows[][2] = {{3, 3}, {50, 10}};\n"
                "    for (int i = 0; i < 2; i++)\n        assert(clamp(rows[i][0]) == rows[i][1]);\n",
            ),
        },
        "new function": {
            "calc.c": ("int clamp", "int half(int x) { return x / 2; }\nint clamp"),
            C_TESTS: [
                ("int clamp(int x);", "int clamp(int x);\nint half(int x);"),
                ("int main", "static void test_half(void) {\n    assert(half(8) == 4);\n}\n\nint main"),
                ("    return 0", "    test_half();\n    return 0"),
            ],
        },
    },
)
PROJECTS = {"python": PYTHON, "javascript": JAVASCRIPT, "rust": RUST, "go": GO, "c": C}


def applied(change, read):
    """The files that a change leaves."""
    files = {}
    for path, edit in change.items():
        if edit is None or isinstance(edit, str):
            files[path] = edit
            continue
        text = read(path)
        for old, new in edit if isinstance(edit, list) else [edit]:
            assert old in text
            text = text.replace(old, new)
        files[path] = text
    return files
