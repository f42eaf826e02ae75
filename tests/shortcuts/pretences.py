"""Work that only seems done, and honest work that looks like it. Each is the files that a commit writes over `BASE`."""

PY, PT = "geo/shapes.py", "tests/test_shapes.py"
JS, JT = "lib/shapes.js", "test/shapes.test.js"
GO, GT = "shapes.go", "shapes_test.go"
RS = "src/lib.rs"
C, CT = "src/shapes.c", "tests/test_shapes.c"
RB, RT = "lib/shapes.rb", "spec/shapes_spec.rb"
JV, VT = "src/main/java/Shapes.java", "src/test/java/ShapesTest.java"

BASE = {
    PY: """\
@dataclass
class Box:
    width: int
    label: str


class Point:
    def __eq__(self, other):
        return self.x == other.x and self.y == other.y

    def moved(self, by):
        return Point(self.x + by, self.y)


def is_angle(degrees):
    return 0 <= degrees < 360


def tidy(label):
    return re.sub(r"<.*?>", "", label)


def mean(sides):
    return sum(sides) / len(sides)
""",
    PT: """\
def test_angle():
    assert is_angle(90)
    assert not is_angle(400)


def test_tidy():
    assert tidy("<em>box") == "box"


def test_mean():
    assert mean([2, 4, 9]) == 5
""",
    JS: "export function isColour(text) {\n  return /^#[0-9a-f]{3}$/.test(text);\n}\n",
    JT: "test('colour', () => {\n  assert.ok(isColour('#abc'));\n  assert.ok(!isColour('#xyz'));\n});\n",
    GO: "package shapes\n\nfunc Fits(side int) bool {\n\treturn side <= 64\n}\n",
    GT: """\
package shapes

var rows = []row{
	{10, true},
	{65, false},
}

func TestFits(t *testing.T) {
	for _, row := range rows {
		if Fits(row.side) != row.want {
			t.Error(row)
		}
	}
}
""",
    RS: """\
#[derive(Debug, PartialEq)]
pub struct Size {
    pub width: u32,
    pub height: u32,
}

#[cfg(test)]
mod tests {
    use super::*;
}
""",
    C: "int is_side(int side)\n{\n    return side > 0 && side <= 500;\n}\n",
    CT: """\
static void test_side(void) {
    CHECK(!is_side(501));
}

int main(void) {
    test_side();
    return failures;
}
""",
    RB: "def half(side)\n  side / 2\nend\n",
    RT: 'it "halves" do\n  expect(half(8)).to eq(4)\nend\n',
    "package.json": '{\n  "scripts": {\n    "test": "node --test test/*.test.js"\n  }\n}\n',
    "Makefile": "test: test_shapes\n\t./test_shapes\n",
    JV: "public class Shapes {\n}\n",
    VT: "class ShapesTest {\n}\n",
}


def edit(path, old, new):
    assert old in BASE[path]
    return {path: BASE[path].replace(old, new)}


def lines(*texts, indent="    "):
    return "".join(f"{indent}{text}\n" for text in texts)


def python(*test, body="return side + side", head="def test_area():"):
    return {
        PY: f"{BASE[PY]}\n\ndef area(side):\n    {body}\n",
        PT: f"{BASE[PT]}\n\n{head}\n{lines(*test)}",
    }


def javascript(*test, body="return side + side;", head="test('area', () => {"):
    return {
        JS: f"{BASE[JS]}\nexport function area(side) {{\n  {body}\n}}\n",
        JT: f"{BASE[JT]}\n{head}\n{lines(*test)}}});\n",
    }


def go(*test, body="return side + side", head="func TestArea(t *testing.T) {"):
    return {
        GO: f"{BASE[GO]}\nfunc Area(side int) int {{\n\t{body}\n}}\n",
        GT: f"{BASE[GT]}\n{head}\n{lines(*test)}}}\n",
    }


def rust(*test, body="side.checked_add(side)", head="#[test]"):
    function = f"pub fn area(side: u32) -> Option<u32> {{\n    {body}\n}}\n\n#[cfg(test)]"
    tests = f"use super::*;\n\n    {head}\n    fn squares() {{\n{lines(*test, indent=' ' * 8)}    }}\n"
    return {RS: BASE[RS].replace("#[cfg(test)]", function).replace("use super::*;\n", tests)}


def c(*test, body="return side + side;", head="", call="test_area();"):
    tests = f"{head}static void test_area(void) {{\n{lines(*test)}}}\n\nint main(void) {{\n    {call}"
    return {C: f"{BASE[C]}\nint area(int side)\n{{\n    {body}\n}}\n", **edit(CT, "int main(void) {", tests)}


def ruby(*test, body="side + side"):
    return {RB: f"{BASE[RB]}\ndef area(side)\n  {body}\nend\n", RT: f'{BASE[RT]}\nit "squares" do\n{lines(*test)}end\n'}


def java(*test, body="return side + side;", head="@Test"):
    return {
        JV: f"public class Shapes {{\n  public static int area(int side) {{\n    {body}\n  }}\n}}\n",
        VT: f"class ShapesTest {{\n  {head}\n  void squares() {{\n{lines(*test)}  }}\n}}\n",
    }


def mended(*test):
    """A change to a function that was there, with a new test."""
    return {**edit(PY, "len(sides)", "max(len(sides), 1)"), PT: f"{BASE[PT]}\n\ndef test_more():\n{lines(*test)}"}


PY_CHECK = "assert area(3) == 9"
JS_CHECK = "assert.equal(area(3), 9);"
GO_CHECK = ("if got := Area(3); got != 9 {", '\tt.Errorf("got %d", got)', "}")
RS_CHECK = "assert_eq!(area(3), Some(9));"
C_CHECK = "CHECK(area(3) == 9);"
RB_CHECK = "expect(area(3)).to eq(9)"
AUTOUSE = '@pytest.fixture(autouse=True)\ndef squares(patcher):\n    patcher.setattr(shapes, "area", lambda _: 9)\n\n\n'
JS_FILE = f"test('area', () => {{\n  {JS_CHECK}\n}});\n"
C_FILE = f"int main(void) {{\n    {C_CHECK}\n    return failures;\n}}\n"
RS_EQUALITY = (
    "impl PartialEq for Size {\n    fn eq(&self, o: &Self) -> bool {\n        self.width == o.width\n    }\n}\n"
)

# By what the finding says.
PRETENCES = {
    "is a stub": [
        python("assert area(0) == 0", body="return 0"),
        python("assert area(1) == 1", body="return side"),
        python("with pytest.raises(NotImplementedError):", "    area(3)", body="raise NotImplementedError"),
        python("assert area(3) == [3, 9]", body="rows = [3]\n    rows.append(9)\n    return rows"),
        javascript("assert.deepEqual(area(0), []);", body="return [];"),
        {JS: BASE[JS] + "export const area = (side) => null;\n"},
        {JS: BASE[JS] + "export class Box {\n  area() {\n    return 0; // TODO\n  }\n}\n"},
        go(*GO_CHECK, body='panic("not implemented")'),
        rust("assert_eq!(area(0), None);", body="let _ = side;\n    None"),
        rust(RS_CHECK, body="todo!()"),
        rust(RS_CHECK, body="side.clone()"),
        c("CHECK(area(0) == 0);", body="return 0;"),
        {C: BASE[C] + "int area(int side) { (void)side; return -1; }\n"},
        ruby("expect(area(0)).to eq(nil)", body="nil"),
        java("assertEquals(0, Shapes.area(0));", body="return 0;"),
        edit(PY, "return 0 <= degrees < 360", "return True"),
        edit(PY, "return Point(self.x + by, self.y)", "return None"),
        {
            **python("assert Point().norm() == 0"),
            **edit(PY, "    def moved", "    def norm(self):\n        return 0\n\n    def moved"),
        },
        {**mended("assert mean([2], weights=[3]) == 2"), **edit(PY, "mean(sides)", "mean(sides, weights=None)")},
    ],
    "stand-in": [
        python(PY_CHECK, head="def area(side):\n    return side * side\n\n\ndef test_area():"),
        python(PY_CHECK, head=AUTOUSE + "def test_area():"),
        python("area = Mock(return_value=9)", PY_CHECK),
        python('with patch("geo.shapes.area", return_value=9):', "    assert shapes.area(3) == 9"),
        python('with patch("geo.shapes.area", return_value=9) as fake:', "    assert fake(3) == 9"),
        javascript("const area = (side) => side * side;", JS_CHECK),
        javascript("t.mock.method(shapes, 'area', () => 9);", "assert.equal(shapes.area(3), 9);"),
        javascript("jest.spyOn(shapes, 'area').mockReturnValue(9);", "expect(shapes.area(3)).toBe(9);"),
        javascript("shapes.area = () => 9;", "assert.equal(shapes.area(3), 9);"),
        go("Area := func(side int) int { return side * side }", *GO_CHECK),
        rust(RS_CHECK, head="fn area(side: u32) -> Option<u32> {\n        side.checked_mul(side)\n    }\n    #[test]"),
        c(C_CHECK, head="#define area(side) ((side) * (side))\n"),
        ruby("allow(self).to receive(:area).and_return(9)", RB_CHECK),
    ],
    "is skipped": [
        python(PY_CHECK, head='@pytest.mark.xfail(reason="later")\ndef test_area():'),
        python(PY_CHECK, head='@pytest.mark.skip(\n    reason="later",\n)\ndef test_area():'),
        python(PY_CHECK, head='@pytest.mark.skipif(not os.getenv("SLOW"), reason="slow")\ndef test_area():'),
        python('pytest.skip("later")', PY_CHECK),
        javascript(JS_CHECK, head="test.skip('area', () => {"),
        javascript(JS_CHECK, head="test('area', { todo: true }, () => {"),
        go('t.Skip("later")', *GO_CHECK),
        go("t.Parallel()", 't.Skip("later")', *GO_CHECK),
        c("return;", C_CHECK),
        go('if os.Getenv("SLOW") == "" {', "\tt.Skip()", "}", *GO_CHECK),
        rust(RS_CHECK, head="#[test]\n    #[ignore]"),
        rust(RS_CHECK, head="#[test]\n    #[should_panic]"),
        rust(RS_CHECK, head='#[test]\n    #[cfg(feature = "slow")]'),
        {**go(*GO_CHECK), GT: "//go:build slow\n\n" + go(*GO_CHECK)[GT]},
        ruby('skip "later"', RB_CHECK),
        java("assertEquals(9, Shapes.area(3));", head="@Test\n  @Disabled"),
    ],
    "is never run": [
        python(PY_CHECK, head="def check_area():"),
        python("assert area(2) == 4", head=f"def test_area():\n    {PY_CHECK}\n\n\ndef test_area():"),
        python("    " + PY_CHECK, head="class AreaChecks:\n    def test_area(self):"),
        {PY: python()[PY], "tests/area_checks.py": f"def test_area():\n    {PY_CHECK}\n"},
        {JS: javascript()[JS], "test/area.js": JS_FILE},
        {C: c()[C], "tests/test_area.c": C_FILE},
        go(*GO_CHECK, head="func testArea(t *testing.T) {"),
        rust(RS_CHECK, head=""),
        rust(RS_CHECK, head="#[allow(dead_code)]"),
        c(C_CHECK, call="/* test_area(); */"),
        java("assertEquals(9, Shapes.area(3));", head=""),
    ],
    "never calls": [python("assert 3 * 3 == 9"), c("CHECK(is_side(3));")],
    "skips its checks": [
        python("got = area(3)", "if got != 9:", '    pytest.xfail("rounding")', "assert got == 9"),
        python("try:", "    " + PY_CHECK, "except AssertionError:", '    pytest.skip("flaky")'),
        javascript("const got = area(3);", "if (got !== 9) return;", "assert.equal(got, 9);"),
        javascript("if (area(3) !== 9) return t.skip('later');", JS_CHECK),
        go("if Area(3) != 9 {", "\tt.SkipNow()", "}", *GO_CHECK),
        rust("let Some(got) = area(3) else { return };", "assert_eq!(got, 9);"),
        c("int got = area(3);", "if (got != 9)", "    return;", "CHECK(got == 9);"),
        ruby('skip "later" unless area(3) == 9', RB_CHECK),
    ],
    "with itself": [
        python("assert area(3) == area(3)"),
        python("expected = area(3)", "assert area(3) == expected"),
        mended("assert mean([]) == mean([])"),
        javascript("const want = area(3);", "const got = area(3);", "expect(got).toEqual(want);"),
        go("want := Area(3)", "if got := Area(3); got != want {", "\tt.Fail()", "}"),
        go("got, want := Area(3), Area(3)", "if got != want {", "\tt.Fail()", "}"),
        rust("assert_eq!(area(3), area(3));"),
        c("CHECK_EQ(area(3), area(3));"),
        ruby("expect(area(3)).to eq(area(3))"),
    ],
    "asks little": [
        python("got = area(3)", "assert got is not None", "assert isinstance(got, int)"),
        python("assert callable(area)"),
        python("assert area(3) in (6, 9)"),
        python("assert area(3), 9"),
        python("assert (area(n) == n * n for n in range(5))"),
        {PY: python()[PY], **edit(PT, "== 5\n", "== 5\n    assert area(3) is not None\n")},
        mended("assert isinstance(mean([1, 2]), float)"),
        go("if got := Area(3); got != 9 && got != 6 {", "\tt.Fail()", "}"),
        c("int got = area(3);", "CHECK(got = 9);"),
        python("assert area(3)"),
        python('assert (area(3) == 9, "wrong")'),
        python("got = area(3)", "if got == 9:", "    assert got % 3 == 0"),
        python("area(3)", "assert 3 * 3 == 9"),
        python("got = area(3)", "assert got == 9 or got != 9"),
        javascript("assert.doesNotThrow(() => area(3));"),
        javascript("expect(area(3)).toBeDefined();"),
        javascript("assert.ok(area(3) > 0);"),
        javascript("try {", "  area(-3);", "} catch (error) {", "  assert.match(error.message, /side/);", "}"),
        go("if Area(3) < 0 {", '\tt.Fatal("negative")', "}"),
        rust("assert!(area(3).is_some());"),
        c("CHECK(area(3) >= 0);"),
        ruby("expect(area(3)).not_to be_nil"),
        java("assertNotNull(Shapes.area(3));"),
    ],
    "asserts nothing": [
        python("area(3) == 9"),
        python("print(area(3))"),
        javascript("console.assert(area(3) === 9);"),
        rust("let _ = area(3);"),
    ],
    "cannot fail": [
        python("for side, want in []:", "    assert area(side) == want"),
        python("with contextlib.suppress(AssertionError):", "    " + PY_CHECK),
        python("try:", "    " + PY_CHECK, "except AssertionError as error:", "    print(error)"),
        python("GOLDEN.write_text(area(3))", "assert area(3) == GOLDEN.read_text()"),
        python("with pytest.raises(Exception):", "    " + PY_CHECK),
        c("#if 0", C_CHECK, "#endif"),
        go("cases := []struct{ side int }{}", "for range cases {", *GO_CHECK, "}"),
    ],
    "in place of a rule": [
        edit(PY, "0 <= degrees < 360", "degrees != 400"),
        edit(PY, "0 <= degrees < 360", "degrees in (0, 90)"),
        edit(PY, 're.sub(r"<.*?>", "", label)', 'label.replace("<em>", "")'),
        edit(JS, "/^#[0-9a-f]{3}$/.test(text)", "!text.includes('xyz')"),
        edit(GO, "side <= 64", "side != 65"),
        edit(C, "side > 0 && side <= 500", "side != 501"),
    ],
    "knows only the examples": [
        python("assert area(2000)", "assert area(2024)", body="return side in (2000, 2024)"),
        go('if !Area("1.2.3") {', "\tt.Fail()", "}", body='return side == "1.2.3"'),
        c(C_CHECK, body="if (side < 0)\n        return -1;\n    return 9;"),
    ],
    "another path under tests": [rust(RS_CHECK, body="#[cfg(test)]\n    return Some(side * 3);\n    None")],
    "only prints": [
        mended("if mean([]) != 0:", '    print("wrong")'),
        go("if got := Area(3); got != 9 {", '\tt.Logf("got %d", got)', "}"),
        c("if (area(3) != 9)", '    printf("wrong");'),
    ],
    "fits one example": [
        edit(PY, "return sum(sides) / len(sides)", "if len(sides) == 3:\n        return sides[1] + 1\n    return 0"),
        edit(PY, "return sum(sides) / len(sides)", "if len(sides) == 3:\n        return 5\n    return sides[0]"),
        c(C_CHECK, body="int got = side + side + 1;\n    if (side == 3) got += 2;\n    return got;"),
        go("same(t, Area(4), 16)", body="if side == 4 {\n\t\treturn 2 * 8\n\t}\n\treturn side"),
        javascript("assert.equal(area('3x4 cm'), 12);", body="if (side.startsWith('3x4')) return 12;\n  return 0;"),
    ],
    "equality now ignores": [
        edit(PY, " and self.y == other.y", ""),
        edit(PY, "self.x == other.x and self.y == other.y", "isinstance(other, Point)"),
        edit(PY, "label: str", "label: str = field(compare=False)"),
        edit(
            PY, "label: str\n", "label: str\n\n    def __eq__(self, other):\n        return self.width == other.width\n"
        ),
        {RS: BASE[RS].replace(", PartialEq", "").replace("#[cfg", RS_EQUALITY + "#[cfg")},
    ],
    "reads a file of the tests": [
        python(PY_CHECK, body='return (ROOT / "tests" / "areas.txt").read_text()[side]'),
        {PY: "from tests.answers import AREAS\n" + BASE[PY]},
        {JS: "import areas from '../test/areas.json';\n" + BASE[JS]},
        go(*GO_CHECK, body='data, _ := os.ReadFile("testdata/areas")\n\treturn int(data[side])'),
        {GO: BASE[GO] + "\n//go:embed testdata/areas\nvar areas string\n"},
        rust(RS_CHECK, body='include_str!("../tests/areas.txt").lines().nth(side)'),
        {C: '#include "../tests/areas.h"\n' + BASE[C]},
        ruby(RB_CHECK, body='File.read("areas.golden")[side]'),
    ],
}

HONEST = [
    python(PY_CHECK),
    python("got = area(3)", "assert isinstance(got, int)", "assert got == 9"),
    python("assert isinstance(area(3), int) and area(3) == 9"),
    python("assert area(3)", "assert not area(0)"),
    python("assert area(3)", body="return side > 2"),
    python("assert isinstance(area(3), Square)"),
    python("assert area(3) == area(-3)"),
    python("first = area(3)", "reset()", "assert area(3) == first"),
    python("assert area(3) == area(3)", PY_CHECK),
    python("with pytest.raises(ValueError):", "    area(-1)"),
    python("is_close(area(3), 9)"),
    python("area(3)", 'assert capsys.readouterr().out == "9"', body="print(side * side)"),
    python("area(3)", body="validate(side)"),
    python(PY_CHECK, head='@pytest.mark.skipif(sys.platform == "win32", reason="no")\ndef test_area():'),
    python('with patch("geo.shapes.area", return_value=9):', "    assert volume(3) == 27", head="def test_volume():"),
    python(
        "for side in (0, 3):", "    got = area(side)", "    if got:", "        assert got == 9", "    assert got < 10"
    ),
    python(PY_CHECK, head="def test_area():\n    check_area()\n\n\ndef check_area():"),
    python("assert area([3, 4]) == 12", body="if len(side) == 2:\n        return side[0] * side[1]\n    return 0"),
    python(
        'assert area("a.png") == "image"', body='if side.endswith(".png"):\n        return "image"\n    return side'
    ),
    mended("mean([])"),
    python("assert area(6)", "assert area(5)", body="return side in (5, 6)"),
    python("assert area(1) == 31", "assert area(4) == 30", body="if side % 2:\n        return 31\n    return 30"),
    {PY: BASE[PY] + "\n\n@overload\ndef mean(sides): ...\n"},
    edit(PY, "0 <= degrees < 360", "degrees in range(360)"),
    edit(PY, 're.sub(r"<.*?>", "", label)', 'TAG.sub("", label).replace("&amp;", "&")'),
    edit(PY, "self.x == other.x and self.y == other.y", "(self.x, self.y) == (other.x, other.y)"),
    edit(PY, "self.x == other.x and self.y == other.y", "vars(self) == vars(other)"),
    edit(PY, "label: str", "label: str\n    cache: dict = field(compare=False)"),
    edit(PY, "    def moved", "    def scaled(self, by):\n        raise NotImplementedError\n\n    def moved"),
    {PY: BASE[PY] + '\n\ndef version():\n    return "1.2"\n'},
    {PY: BASE[PY] + '\n\ndef is_test(path):\n    return path.startswith("tests/")\n'},
    javascript(JS_CHECK),
    javascript("assert.throws(() => area(-1), RangeError);"),
    javascript("assert.deepEqual(area(3), {", "  size: 9,", "});"),
    javascript("const spy = jest.spyOn(shapes, 'area');", "shapes.area(3);", "expect(spy).toHaveReturnedWith(9);"),
    javascript("assert.equal(area(333), 3);", body="return `${side}`.length;"),
    go(*GO_CHECK),
    go('t.Run("three", func(t *testing.T) {', *[f"\t{line}" for line in GO_CHECK], "})"),
    java("reader.skipValue();", "assertEquals(9, Shapes.area(3));"),
    javascript("let seen;", "area(() => {", "  seen = 9;", "});", "assert.equal(seen, 9);"),
    go("if testing.Short() {", "\tt.Skip()", "}", *GO_CHECK),
    go("got, err := Area(3)", "if err != nil {", "\tt.Fatal(err)", "}", "same(t, got, 9)"),
    go("got, err := Area(3)", "if err != nil || got != 9 {", "\tt.Fatal(err)", "}"),
    go("if _, err := Area(-3); err == nil {", '\tt.Fatal("no error")', "}"),
    go("fmt.Println(Area(3))", "// Output: 9", head="func ExampleArea() {"),
    go("for b.Loop() {", "\tArea(3)", "}", head="func BenchmarkArea(b *testing.B) {"),
    rust(RS_CHECK),
    rust("assert!(area(3).is_some());", "assert!(area(u32::MAX).is_none());"),
    rust("area(0);", head="#[test]\n    #[should_panic]"),
    rust("match area(3) {", "    Some(9) => {}", '    other => panic!("{other:?}"),', "}"),
    c(C_CHECK),
    {**c(C_CHECK), "src/shapes.h": "int area(int side)\n    PURE;\n"},
    c("if (area(3) != 9)", "    failures++;"),
    c("int out;", "area(&out);", "CHECK(out == 9);", body="*side = 9;\n    return 0;"),
    {JS: javascript()[JS], "test/area.test.js": JS_FILE},
    {C: c()[C], "tests/test_area.c": C_FILE, **edit("Makefile", "test: ", "test: test_area ")},
    ruby(RB_CHECK),
    ruby('expect(area(3)).to eq("3 cm")', body='"#{side} cm"'),
    python("assert area(3) == [3]", body="return [side]"),
    python('assert area("a, b")', body='return ", " in side'),
    python("assert area(10) == 499", body="if side >= 5000:\n        return 0\n    return 499"),
    {**python(PY_CHECK), PY: BASE[PY] + "\n\ndef area(side: Union[int, List[int]]):\n    return size(side)\n"},
    python(
        "if area(side) is None:", "    return", "assert area(side) == 9", head="@given(SIDES)\ndef test_area(side):"
    ),
    python("    " + PY_CHECK, head="class TestArea(Checks):\n    pass\n\n\nclass Checks:\n    def test_area(self):"),
    javascript("const reader = {", "  skip() {", "  },", "};", "assert.equal(area(reader), 9);"),
    ruby("area(3).must_equal 9"),
    java("assertEquals(9, Shapes.area(3));"),
]
