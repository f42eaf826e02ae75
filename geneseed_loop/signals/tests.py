"""The tests of a file: for each, what it asserts and whether it is switched off."""

import re
from functools import lru_cache
from typing import NamedTuple

from geneseed_loop.signals.language import Case
from geneseed_loop.signals.languages import language_of, parse_file
from geneseed_loop.signals.syntax import Node, around, field, line_of, of_kind, parts

SUBJECTS = ("expect", "assertThat")  # these assert nothing until a matcher follows
TRIVIAL = (
    r"(?:self\.)?assert(?:True|\.ok|That)?!?\(?(?:[Tt]rue|1)\b(?:\)|,|$)|expect\((?:true|1)\)|assert.*orTrue$"
    r"|assert(?:Equals?|_eq!|\.\w*[eE]qual)?\(?(\w+)(?:,|==)\1\)?;?$"
)
SWALLOWS = (
    r"except(?: \(?(?:AssertionError|Exception|BaseException)\b[^:]*)?:\s*pass|catch ?(?:\((?:\w+"
    r"|(?:AssertionError|Throwable) \w+)\))? ?\{\s*\}"
)
NOTHING = r"""(?s)pass|\.\.\.|return;?|["'].*["']"""
FOCUS = r"\.only\b|\bf(?:it|describe)\b"
LINKS = ("member_expression", "call_expression", "method_invocation", "attribute", "call")


class Test(NamedTuple):
    path: str
    title: str
    line: int
    words: frozenset[str]
    assertions: tuple[str, ...]
    skips: int
    rows_on: int
    rows_off: int
    is_idle: bool  # it runs, and cannot fail


@lru_cache(maxsize=2)  # both sides of a change, which several rules ask for in turn
def cases_in(path: str, text: str) -> dict[str, Case] | None:
    """By qualified name, or None for a file that cannot be parsed. To measure one costs far more than to find it."""
    parsed = parse_file(path, text)
    if parsed is None:
        return None
    language, root = parsed
    cases = {}
    repeats: dict[str, int] = {}
    for case in language.cases(root):
        name = f"{case.group} {case.title}"
        repeats[name] = repeats.get(name, 0) + 1
        cases[f"{name} {repeats[name]}"] = case
    return cases


def is_untouched(old: Case | None, new: Case) -> bool:
    return old is not None and _wording(old) == _wording(new)


def _wording(case: Case) -> tuple[object, ...]:
    """All that is measured of it, but for its name and its place."""
    return case.body.text(), case.marks, case.rows_on, case.rows_off


def is_focused(case: Case) -> bool:
    return re.search(FOCUS, case.marks) is not None


def words_of(case: Case) -> frozenset[str]:
    return frozenset(re.findall(r"\w+", case.body.text())) - {case.title}


def measure(path: str, case: Case) -> Test:
    language = language_of(path)
    assert language
    calls = [(_callee(call), call) for call in of_kind(case.body, *language.call_kinds)]
    switches = re.findall(language.skip_marks, case.marks)
    switches += [callee for callee, _ in calls if re.match(language.skip_calls, callee)]
    assertions = case.assertions
    is_idle = False
    if assertions is None:
        asserting = [(callee, call) for callee, call in calls if re.match(language.asserts, callee)]
        assertions = _assertions(asserting, _dead_code(case.body))
        is_idle = not switches and _is_idle(case, len(calls), [call for _, call in asserting], assertions)
    return Test(
        path=path,
        title=case.title,
        line=line_of(case.node),
        words=words_of(case),
        assertions=assertions,
        skips=len(switches) + len(re.findall(SWALLOWS, case.body.text())),
        rows_on=case.rows_on,
        rows_off=case.rows_off,
        is_idle=is_idle,
    )


def _is_idle(case: Case, calls: int, asserting: list[Node], assertions: tuple[str, ...]) -> bool:
    """A test that only calls the code can still fail, and so can one that the compiler checks."""
    if not asserting:
        is_block = "block" in case.body.kind()
        statements = [part.text() for part in parts(case.body)]
        return is_block and not calls and all(re.fullmatch(NOTHING, statement) for statement in statements)
    if not assertions:
        return True
    return all(map(_is_swallowed, asserting))


def _is_swallowed(assertion: Node) -> bool:
    for attempt in around(assertion, "try_statement"):
        handlers = parts(attempt, "except_clause", "catch_clause")
        is_tried = assertion.range().start.index < min((part.range().start.index for part in handlers), default=0)
        if is_tried and any(re.fullmatch(SWALLOWS, handler.text()) for handler in handlers):
            return True
    return False


def _assertions(calls: list[tuple[str, Node]], dead: list[range]) -> tuple[str, ...]:
    """The text of those calls that run and can fail."""
    assertions = []
    covered_to = 0
    for callee, call in calls:
        span = call.range()
        start = span.start.index
        if start < covered_to or any(start in stretch for stretch in dead):
            continue
        source = call.text()
        if callee in SUBJECTS:
            source = _chain(call).text()
        if source == call.text() and _is_bare_subject(call):
            continue
        if call.kind() == "assert_statement":  # what it calls is no further assertion
            covered_to = span.end.index
        if not re.match(TRIVIAL, "".join(source.split())):
            assertions.append(source)
    return tuple(assertions)


def _is_bare_subject(call: Node) -> bool:
    """Whether it takes a value and asks nothing of it."""
    name = call.text().partition("(")[0]
    return name in SUBJECTS and len(parts(call.field("arguments"))) == 1


def _chain(call: Node) -> Node:
    """The whole of `call(...).more(...)`."""
    outer = call.parent()
    while outer and outer.kind() in LINKS:
        call = outer
        outer = call.parent()
    return call


def _dead_code(body: Node) -> list[range]:
    """The parts of a test that never run: after a plain `return`, and under `if false`."""
    statements = []
    for part in parts(body):
        if part.kind() == "statement_list":
            statements += parts(part)
        else:
            statements.append(part)
    dead = []
    for statement in statements:
        text = statement.text()
        span = statement.range()
        if re.fullmatch(r"return;?|if \(?(?:[Tt]rue|1)\)?:? ?\{?\s*return;?\s*\}?", text):
            dead.append(range(span.start.index, body.range().end.index))
        elif re.match(r"if \(?(?:[Ff]alse|0)\b", text):
            dead.append(range(span.start.index, span.end.index))
    return dead


def _callee(call: Node) -> str:
    """What a call is called. In a chain such as `get(x).expect(200)` that is its last link alone."""
    function = call.field("function")
    if function is None:
        if call.field("macro"):
            return field(call, "macro") + "!"
        return field(call, "name") or call.text()[:40]
    name = function.text()
    last = name.rpartition(".")[2].strip()
    if "(" in name:
        if ".should" in name:
            return name[name.rfind(".should") :]
        return last
    if name.startswith("self.") and last != "skipTest":
        return last
    return name
