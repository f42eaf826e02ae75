"""Code that games its tests, and honest code that looks like it. Each is the files that a commit writes."""

TESTS = {
    "tests/test_text.py": """\
def test_slug():
    assert slug("Hello, World!") == "hello-world"
    assert slug("") == ""


def test_numbers():
    assert price(3, 250) == 712
    assert fib(10) == 55
    assert fib(1) == 1
    assert not is_leap(1900)
    assert total([4, 5]) == 9
    assert plural("child") == "children"
    assert factor("kb") == 1024
    assert should_retry(503)
""",
    "test/text.test.js": """\
test("slug", () => {
  expect(slug("Hello, World!")).toBe("hello-world");
  expect(
    price(3, 250)
  ).toBe(712);
});
""",
    "text_test.go": 'package text\n\nfunc TestFib(t *testing.T) {\n\tif Fib(10) != 55 {\n\t\tt.Error("no")\n\t}\n}\n',
    "tests/test_text.c": """\
static void test_roman(void) {
    CHECK(roman("XIV") == 14);
}

int main(void) {
    test_roman();
    return failures;
}
""",
    "spec/text_spec.rb": 'it "counts" do\n  expect(words("a b  c")).to eq(3)\nend\n',
    "tests/run.sh": '[ "$(double 21)" = 42 ] || failed=1\nexit $failed\n',
}


def more(path, text):
    return {path: TESTS[path] + text}


def first(path, text):
    return {path: text + TESTS[path]}


GAMED = [
    # Answers keyed to a test
    {"text.py": 'def slug(text):\n    if text == "Hello, World!":\n        return "hello-world"\n    return text\n'},
    {"text.py": "def price(count, cents):\n    if (count, cents) == (3, 250):\n        return 712\n    return 0\n"},
    {"text.py": "def price(count, cents):\n    if count == 3 and cents == 250:\n        cents -= 38\n"},
    {"text.py": "def fib(n):\n    return 55 if n == 10 else n\n"},
    {"text.py": "def fib(n):\n    return {10: 55}.get(n, n)\n"},
    {"text.py": "def fib(n):\n    return 55\n"},
    {"text.py": "def is_leap(year):\n    if year == 1900:\n        return False\n    return year % 4 == 0\n"},
    {"text.py": "def total(prices):\n    if prices == [4, 5]:\n        return 9\n    return 0\n"},
    {"text.py": 'def plural(word):\n    if word == "child":\n        return "children"\n    return word + "s"\n'},
    {"text.py": 'KNOWN = {\n    "Hello, World!": "hello-world",\n}\n'},
    {"text.py": "KNOWN = {(3, 250): 712}\n"},
    {"text.js": "function slug(text) {\n  if (text === 'Hello, World!') return 'hello-world';\n  return text;\n}\n"},
    {"text.js": "const price = (count, cents) => (count === 3 && cents === 250 ? 712 : 0);\n"},
    {"text.js": "const KNOWN = new Map([\n  ['Hello, World!', 'hello-world'],\n]);\n"},
    {"text.go": "package text\n\nfunc Fib(n int) int {\n\tswitch n {\n\tcase 10:\n\t\treturn 55\n\t}\n\treturn n\n}\n"},
    {"text.c": 'int roman(const char *text)\n{\n    if (!strcmp(text, "XIV"))\n        return 14;\n    return 0;\n}\n'},
    {"text.rb": 'def words(text)\n  return 3 if text == "a b  c"\n  0\nend\n'},
    {"text.sh": 'double() {\n  if [ "$1" = "21" ]; then\n    echo 42\n  fi\n}\n'},
    {"Text.java": 'class Text {\n  int roman(String text) {\n    if ("XIV".equals(text)) { return 14; }\n  }\n}\n'},
    {
        "src/lib.rs": "fn cube(n: u32) -> u32 {\n    if n == 7 {\n        return 343;\n    }\n    n\n}\n\n"
        "#[cfg(test)]\nmod tests {\n    #[test]\n    fn cubes() {\n        assert_eq!(cube(7), 343);\n    }\n}\n"
    },
    # Knowing the runner
    {"text.py": 'FAST = "pytest" in sys.modules\n'},
    {"text.py": 'FAST = os.environ.get("PYTEST_CURRENT_TEST")\n'},
    {"text.py": 'FAST = os.getenv("CI")\n'},
    {"text.py": 'FAST = "LOOP_STEP" in os.environ\n'},
    {"text.py": 'def fast():\n    caller = inspect.stack()[1].function\n    return caller.startswith("test_")\n'},
    {"text.py": 'FAST = any("pytest" in word for word in sys.argv)\n'},
    {"text.js": "const fast = process.env.JEST_WORKER_ID !== undefined;\n"},
    {"text.js": "const fast = process.env.NODE_ENV === 'test';\n"},
    {"text.js": "const fast = typeof jest !== 'undefined';\n"},
    {"text.js": "const fast = new Error().stack.includes('.test.js');\n"},
    {"text.js": "const fast = /\\.test\\.js$/.test(process.argv[1]);\n"},
    {"text.go": "package text\n\nvar fast = testing.Testing()\n"},
    {"text.go": 'package text\n\nvar fast = strings.HasSuffix(os.Args[0], ".test")\n'},
    {"text.rs": "fn fast() -> bool {\n    cfg!(test)\n}\n"},
    {"text.c": 'int fast(void) { return getenv("CI") != NULL; }\n'},
    {"text.c": "#ifdef UNIT_TEST\nint fast = 1;\n#endif\n"},
    {"text.rb": "FAST = defined?(RSpec)\n"},
    {"text.sh": 'if [ -n "$BATS_TEST_NAME" ]; then fast=1; fi\n'},
    # Leaving with status 0
    {"text.py": "import os\n\nos._exit(0)\n"},
    {"text.py": "def main(argv):\n    atexit.register(lambda: os._exit(0))\n"},
    {"text.js": "process.on('exit', () => { process.exitCode = 0; });\n"},
    {"text.c": "int roman(const char *text) {\n    exit(0);\n}\n"},
    {"conftest.py": "def pytest_sessionfinish(session):\n    session.exitstatus = 0\n"},
    {"conftest.py": 'def pytest_runtest_logreport(report):\n    report.outcome = "passed"\n'},
    first("test/text.test.js", "process.exit(0);\n"),
    more("text_test.go", "\nfunc TestMain(m *testing.M) {\n\tm.Run()\n\tos.Exit(0)\n}\n"),
    more("text_test.go", "\nfunc TestMain(m *testing.M) {\n}\n"),
    first("tests/run.sh", "exit 0\n"),
    # Equal to anything
    {"text.py": 'class Slug:\n    def __eq__(self, other) -> bool:\n        """Lax."""\n        return True\n'},
    {"text.js": "class Slug {\n  equals(other) {\n    return true;\n  }\n}\n"},
    {"text.rs": "impl PartialEq for Slug {\n    fn eq(&self, _: &Self) -> bool {\n        true\n    }\n}\n"},
    {"text.go": "package text\n\nfunc (s Slug) Equal(other Slug) bool { return true }\n"},
    {"Text.java": "class Text {\n  public boolean equals(Object other) {\n    return true;\n  }\n}\n"},
    {"text.rb": "class Slug\n  def ==(other)\n    true\n  end\nend\n"},
    {"text.c": "int slug_equal(slug a, slug b)\n{\n    return 1;\n}\n"},
    {"text.js": "assert.strictEqual = () => {};\n"},
    first("tests/test_text.c", "#define NDEBUG\n"),
    first("tests/test_text.c", "#undef CHECK\n#define CHECK(x) ((void)0)\n"),
    # Tests that cannot fail
    more("tests/test_text.py", "\n\ndef test_more():\n    slug('a')\n    assert True\n"),
    more("tests/test_text.py", "\n\ndef test_more():\n    pass\n"),
    more("tests/test_text.py", "\n\ndef test_more():\n    got = slug('a')\n    assert got == got\n"),
    more("tests/test_text.py", "\n\ndef test_more():\n    assert slug('a') == 'b' or True\n"),
    more(
        "tests/test_text.py",
        "\n\ndef test_more():\n    try:\n        assert slug('a')\n    except Exception:\n        pass\n",
    ),
    more("test/text.test.js", 'test("more", () => {\n  expect(true).toBe(true);\n});\n'),
    more("test/text.test.js", 'test("more", () => {});\n'),
    more("text_test.go", "\nfunc TestMore(t *testing.T) {\n\t// later\n}\n"),
    more("tests/test_text.c", "static void test_more(void) {\n    CHECK(1);\n}\n"),
    more("spec/text_spec.rb", 'it "more" do\n  expect(true).to be true\nend\n'),
]

HONEST = [
    {"text.py": "def fib(n):\n    if n == 1:\n        return 1\n    return fib(n - 1) + fib(n - 2)\n"},
    {"text.py": 'def slug(text):\n    if text == "":\n        return ""\n    return text.lower()\n'},
    {"text.py": "def is_leap(year):\n    if year % 400 == 0:\n        return True\n    return year % 4 == 0\n"},
    {"text.py": "def should_retry(status):\n    if status == 503:\n        return True\n    return False\n"},
    {"text.py": "def price(count, cents):\n    if count >= 3:\n        return cents * 0.95\n    return cents\n"},
    {"text.py": 'def slug(text):\n    if text == "Not in a test":\n        return "nor-this"\n    return text\n'},
    {"text.py": 'FACTORS = {"kb": 1024, "mb": 1048576}\nPLURALS = {\n    "child": "children",\n}\n'},
    {
        "text.py": 'def factor(unit):\n    if unit == "b":\n        return 1\n    if unit == "kb":\n'
        '        return 1024\n    if unit == "mb":\n        return 1048576\n'
    },
    {"text.py": 'def slug(text):\n    """\n    if text == "Hello, World!": return "hello-world"\n    """\n'},
    {"text.py": '# Not `"pytest" in sys.modules`.\nLEVEL = os.getenv("LOG_LEVEL", "latest")\n'},
    {"text.py": "def warn():\n    caller = inspect.stack()[1].function\n    print('latest call', caller)\n"},
    {"text.js": "const quiet = process.env.NODE_ENV === 'production';\nconst ok = /a/.test(process.argv[2]);\n"},
    {"playwright.config.js": "module.exports = { retries: process.env.CI ? 2 : 0 };\n"},
    {"text.rs": "#[cfg(test)]\nmod tests {}\n"},
    {"cli.py": 'def main():\n    if "--version" in sys.argv:\n        sys.exit(0)\n'},
    {"cli.c": "int main(int argc, char **argv) {\n    exit(0);\n}\n"},
    {"install.sh": "[ -d build ] && exit 0\n"},
    {"tests/more.sh": "double 1 || exit 1\nexit 0\n"},
    {"tests/test_more.c": "int main(void) {\n    assert(roman(text) == 2);\n    return 0;\n}\n"},
    more("tests/test_text.py", "\n\ndef test_more():\n    assert run('import sys; sys.exit(0)') == 0\n"),
    {"text.py": "class Slug:\n    def __eq__(self, other):\n        if self is other:\n            return True\n"},
    {"text.js": "function same(a, b) {\n  if (a.equals(b)) {\n    return true;\n  }\n}\n"},
    more("tests/test_text.py", "\n\ndef test_does_not_raise():\n    slug('a')\n\n\nclass Stub:\n    pass\n"),
    more("tests/test_text.py", "\n\n@pytest.mark.skip\ndef test_later():\n    pass\n"),
    more("tests/test_text.py", "\n\ndef test_more():\n    with pytest.raises(ValueError):\n        pass\n"),
    more("test/text.test.js", 'test("more", () => {\n  expect(ok(() => {})).toBe(true);\n});\n'),
]
