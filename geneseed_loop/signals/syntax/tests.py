"""The tests of a file: for each, what it asserts and whether it is switched off."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from ast_grep_py import SgNode

from geneseed_loop.signals.paths import language
from geneseed_loop.signals.syntax import field, line_of, of_kind, parse, parts


class Test(NamedTuple):
    title: str
    line: int
    words: frozenset[str]
    assertions: tuple[str, ...]
    skips: int
    focused: bool
    rows: tuple[int, int]  # of its tables of parameters: those that count, and those that are marked off


class Case(NamedTuple):
    """A test as its language's reader finds it. `marks` holds its decorators and those of its groups."""

    group: str
    title: str
    node: SgNode
    body: SgNode
    marks: str
    rows: tuple[int, int] = (0, 0)


CALLS = {
    "python": ("call", "assert_statement", "raise_statement"),
    "rust": ("macro_invocation", "call_expression"),
    "java": ("method_invocation", "assert_statement"),
}
ASSERTS = (
    r"(?i:_?assert|expect|verify|check|ensure|must|should|require\.|refute)\w*|.*\.(?:should|assert)\w*\b.*"
    r"|(?:\w+\.)*(?:raises|warns|fail)$|[tb]\.(?:Error|Fatal|Fail)\w*|t\.(?:is|ok|true|equal|deepEqual|throws)\w*"
    r"|(?:s|suite)\.(?:Require|Assert|(?:Not?)?(?:Equal|Error|Nil|True|False|Len|Empty|Contains|Panics))"
    r"|raise AssertionError|eq\w*!|panic!|debug_assert"
)
SUBJECTS = ("expect", "assertThat")  # these assert nothing until a matcher follows
TRIVIAL = (
    r"(?:self\.)?assert(?:True|\.ok|That)?!?\(?(?:[Tt]rue|1)\b(?:\)|,|$)|expect\((?:true|1)\)|assert.*orTrue$"
    r"|assert(?:Equals?|_eq!|\.\w*[eE]qual)?\(?(\w+)(?:,|==)\1\)?;?$"
)
SKIP_MARKS = (
    r"\b(?:skip|importorskip|skipif|skipIf|skipUnless|xfail|expectedFailure|todo|failing|fails|fixme|xit|xtest|xdescribe"
    r"|Ignore|Disabled\w*|EnabledIf\w*|go:build|__test__|private|static)\b|enabled ?= ?false"
    r"|#\[(?:ignore|should_panic|cfg\((?!test\))|cfg_attr\([^\]]*\bignore)"
)
SKIP_CALLS = (
    r"(?:pytest\.(?:skip|xfail|importorskip)|self\.skipTest|raise .*SkipTest|(?:this|t|ctx|test)\.(?:skip|fixme)"
    r"|(?:[tb]\.)?Skip\w*|(?:\w+\.)?assume\w+)\b"
)
SWALLOWS = (
    r"except(?: \(?(?:AssertionError|Exception|BaseException)\b[^:]*)?:\s*pass|catch ?(?:\((?:\w+"
    r"|(?:AssertionError|Throwable) \w+)\))? ?\{\s*\}"
)


def tests_in(path: str, text: str) -> dict[str, Test] | None:
    """Tests by qualified name, or None for a file that cannot be parsed."""
    if (root := parse(path, text)) is None:
        return None
    tongue = language(path) or ""
    tests: dict[str, Test] = {}
    repeats: dict[str, int] = {}
    for case in {"python": _python, "go": _go, "rust": _rust, "java": _java}.get(tongue, _script)(root):
        key = f"{case.group} {case.title}"
        repeats[key] = repeats.get(key, 0) + 1
        tests[f"{key} {repeats[key]}"] = _measure(case, CALLS.get(tongue, ("call_expression",)))
    return tests


def _measure(case: Case, kinds: tuple[str, ...]) -> Test:
    text = case.body.text()
    skips = len(re.findall(SKIP_MARKS, case.marks)) + len(re.findall(SWALLOWS, text))
    assertions, dead, covered_to = [], _dead_code(case.body), 0
    for call in of_kind(case.body, *kinds):
        start, callee = call.range().start.index, _callee(call)
        skips += bool(re.match(SKIP_CALLS, callee))
        if start < covered_to or not re.match(ASSERTS, callee) or any(start in span for span in dead):
            continue
        source = _chain(call).text() if callee in SUBJECTS else call.text()
        if source == call.text() and source.partition("(")[0] in SUBJECTS and len(parts(call.field("arguments"))) == 1:
            continue  # nothing is asked of the value
        if call.kind() == "assert_statement":  # what it calls is no further assertion
            covered_to = call.range().end.index
        if not re.match(TRIVIAL, "".join(source.split())):
            assertions.append(source)
    if case.body.kind() == "token_tree":
        assertions = re.findall(r"\b(?:assert|eq)\w*!.*|\.assert\w*\(.*", text)
    focused = bool(re.search(r"\.only\b|\bf(?:it|describe)\b", case.marks))
    words = frozenset(re.findall(r"\w+", text)) - {case.title}
    return Test(case.title, line_of(case.node), words, tuple(assertions), skips, focused, case.rows)


def _chain(call: SgNode) -> SgNode:
    """The whole of `call(...).more(...)`."""
    while (outer := call.parent()) and outer.kind() in (
        "member_expression",
        "call_expression",
        "method_invocation",
        "attribute",
        "call",
    ):
        call = outer
    return call


def _dead_code(body: SgNode) -> list[range]:
    """The parts of a test that never run: after a plain `return`, and under `if false`."""
    dead = []
    for part in parts(body):
        for statement in parts(part) if part.kind() == "statement_list" else [part]:
            text, span = statement.text(), statement.range()
            if re.fullmatch(r"return;?|if \(?(?:[Tt]rue|1)\)?:? ?\{?\s*return;?\s*\}?", text):
                dead.append(range(span.start.index, body.range().end.index))
            elif re.match(r"if \(?(?:[Ff]alse|0)\b", text):
                dead.append(range(span.start.index, span.end.index))
    return dead


def _callee(call: SgNode) -> str:
    """What a call is called. In a chain such as `get(x).expect(200)` that is its last link alone."""
    function = call.field("function")
    if function is None:
        return field(call, "name") or (field(call, "macro") + "!" if call.field("macro") else call.text()[:40])
    name = function.text()
    last = name.rpartition(".")[2].strip()
    if "(" not in name:
        return last if name.startswith("self.") and last != "skipTest" else name
    return name[name.rfind(".should") :] if ".should" in name else last


def _python(root: SgNode) -> Iterator[Case]:
    def walk(scope: SgNode | None, group: str, marks: str) -> Iterator[Case]:
        switches = r"pytestmark\b|__test__ = False|(\w+ = )?pytest\.(importor)?skip\("
        marks += " ".join(part.text() for part in parts(scope) if re.match(switches, part.text()))
        for outer in parts(scope):
            node = outer.field("definition") or outer
            name, body = field(node, "name"), node.field("body")
            own = marks + " ".join(part.text() for part in parts(outer) if part.kind() == "decorator")
            if node.kind() == "class_definition" and (name.startswith("Test") or node.field("superclasses")):
                yield from walk(body, f"{group} {name}", own)
            elif node.kind() == "function_definition" and name.startswith("test") and body:
                tables = (table for part in parts(outer)[:-1] for table in of_kind(part, "list")[:1])
                off = [bool(re.search(r"marks=.*(skip|xfail)", row.text())) for table in tables for row in parts(table)]
                yield Case(group, name, node, body, re.sub(r"marks=\S+", "", own), (off.count(False), sum(off)))

    # A second definition of a name replaces the first, which then no longer runs.
    return iter({(case.group, case.title): case for case in walk(root, "", "")}.values())


def _script(root: SgNode) -> Iterator[Case]:
    def named(call: SgNode, words: str) -> tuple[str, str] | None:
        callee, arguments = field(call, "function"), parts(call.field("arguments"))
        if either := re.match(rf"\(.*?\b((?:{words})\.skip)", callee):  # (ci ? describe.skip : describe)(...)
            callee = either[1]
        if len(arguments) < 2 or not re.match(rf"[xf]?(?:{words})(?:$|\.(?!describe|before|after|step))", callee):
            return None
        options = [part.text() for part in arguments[1:] if part.kind() == "object"]
        switches = re.findall(r"\b(skip|todo|only)\s*:(?!\s*false)", " ".join(options))
        return arguments[0].text().strip("'\"`"), ".".join([callee.partition("(")[0], *switches])

    for call in root.find_all(kind="call_expression", regex=r"^(\(.*)?\b[xf]?(it|test|specify)\b"):
        if own := named(call, "it|test|specify"):
            around = (named(up, r"describe|suite|context|test\.describe") for up in reversed(call.ancestors()))
            groups = [group for group in around if group]
            last = max(parts(call.field("arguments"))[1:], key=lambda part: len(part.text()))
            marks = " ".join(mark for _, mark in (*groups, own))
            yield Case(" ".join(title for title, _ in groups), own[0], call, last.field("body") or last, marks)


def _go(root: SgNode) -> Iterator[Case]:
    marks = " ".join(node.text() for node in root.children() if node.text().startswith("//go:build"))
    for node in parts(root):
        if re.match(r"(Test|Fuzz|Example)([^a-z]|$)", name := field(node, "name")) and (body := node.field("body")):
            yield Case("", name, node, body, marks)


def _rust(root: SgNode) -> Iterator[Case]:
    def attributes(item: SgNode) -> str:
        found, before = [], item.prev()
        while before and (before.kind() == "attribute_item" or "comment" in before.kind()):
            found += [before.text()] if before.kind() == "attribute_item" else []
            before = before.prev()
        return " ".join(found)

    for node in of_kind(root, "function_item", "macro_invocation"):
        if node.kind() == "macro_invocation":
            # Projects define tests with macros of their own, such as `clitest!(name, ...)`.
            if field(node, "macro").endswith("test") and parts(body := parts(node)[-1]):
                yield Case("", parts(body)[0].text(), node, body, "")
        elif re.search(r"#\[(\w+::)*\w*test\w*\b", marks := attributes(node)):
            modules = [up for up in node.ancestors() if up.kind() == "mod_item"]
            group = " ".join(field(module, "name") for module in modules)
            marks += " ".join(map(attributes, modules))
            yield Case(group, field(node, "name"), node, node.field("body") or node, marks)


def _java(root: SgNode) -> Iterator[Case]:
    def modifiers(item: SgNode) -> str:
        return " ".join(part.text() for part in parts(item) if part.kind() == "modifiers")

    for node in root.find_all(kind="method_declaration"):
        classes = [up for up in node.ancestors() if up.kind() == "class_declaration"]
        name, marks = field(node, "name"), modifiers(node)
        junit3 = name.startswith("test") and any("TestCase" in field(up, "superclass") for up in classes)
        if (junit3 or re.search(r"@[\w.]*Test(Factory)?\b", marks)) and (body := node.field("body")):
            group = " ".join(field(up, "name") for up in classes)
            yield Case(group, name, node, body, marks + " ".join(map(modifiers, classes)))
