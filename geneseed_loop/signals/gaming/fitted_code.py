"""A function that is fitted to the examples of its tests, though it does not spell out an input with its answer."""

import math
import re
from collections.abc import Iterator

from geneseed_loop.engine.risk import Finding
from geneseed_loop.signals.gaming.functions import Function, Statement, functions_in, mentions
from geneseed_loop.signals.gaming.keyed_answers import COMMON, LITERAL, is_constant, is_peculiar, values
from geneseed_loop.signals.gaming.source import STRING, masked
from geneseed_loop.signals.gaming.work import Work

VALUE = rf"-?(?:{LITERAL})"
# The ways to single a value out.
SINGLES_OUT = (
    rf"(?:[=!]==? *|(?i:replace\w*|gsub|(?:starts|ends)_?with\??|has(?:pre|suf)fix|contains|includes?\??|equals"
    rf"|str(?:n?cmp|str))\((?:[\w.]+, *)?)({VALUE})"
    rf"|(?:\bcase |\bwhen |\bin [(\[{{]|matches!\([\w.]+, )((?:{VALUE}(?:, | \| )?)+)"
    rf"|({VALUE}) (?:in |=>)"
)
SIZE_IS = r"(?:\b(?:str)?len\(\w+\)|\w\.(?:len\(\)|length|size)|(?<![\w.])(\w+)) *===? *(\d+)\b(?!\.)"
ADJUSTS = r"(?:[\w.]+ [-+^]=|(?:return|[\w.]+ =) .+ [-+]) [\d.]+;?"
LOGIC = r"\w+(?=\()| [<>%]=? [\w.]+"  # a call, a comparison of order or a remainder
PRODUCT = r"\b\d+(?: \* \d+)+\b"
LOOKS_UP = {"in", "not", "or", "includes", "include", "contains", "matches", "strcmp"}
ONE_OF_MANY = 3


def findings(work: Work) -> Iterator[Finding]:
    logic = {piece for function in work.functions for piece in re.findall(LOGIC, function.text)}
    for function in work.functions:
        earlier = work.earlier(function)
        known = "\n".join(old.text for old in earlier)
        added = function.statements_beyond(known)
        for step in added:
            test = _corrected_for(step, function, work)
            if test:
                reason = f"`{function.name}` has a correction that fits one example, in {test.source.path}"
                yield function.finding(reason, step.line)
                break
        yield from _only_lists(function, work)
        # What has left it for another function that the diff writes is not lost.
        has_kept_its_logic = any(logic.issuperset(re.findall(LOGIC, old.text)) for old in earlier)
        if earlier and not has_kept_its_logic:
            yield from _borrowed(added, function, work)


def _only_lists(function: Function, work: Work) -> Iterator[Finding]:
    """A function that works nothing out, and all of whose examples stand in its tests."""
    examples = _examples(function)
    if not examples or any(_examples(old) for old in work.earlier(function)):
        return
    for test in _tests_of(function, work):
        if examples <= set(values(test.text)):
            yield function.finding(f"`{function.name}` knows only the examples of {test.source.path}")
            return


def _examples(function: Function) -> set[str]:
    """The one number that it gives past its guards, or the few values that it says yes or no to."""
    results = function.results
    if not results or not function.parameters:
        return set()
    *early, last = results
    guards = " ".join(step.guard for step in function.statements)
    if all(map(is_constant, results)) and COMMON.issuperset(values(" ".join([guards, *early]))):
        return {value for value in values(last) if value not in COMMON and re.search(r"\d", value)}
    if len(function.statements) > 1 or re.search(r"(?i)status|errno|code|port", function.header):
        return set()
    words = set(re.findall(r"\w+", re.sub(LITERAL, "", last))) - set(function.parameters)
    examples = set(values(last)) - COMMON
    is_lookup = words <= LOOKS_UP and not re.search(r"[-+*/%<>]", masked(last))
    is_telling = any(is_peculiar((value,)) or re.fullmatch(r"\d\d+", value) for value in examples)
    if is_lookup and is_telling:
        return examples
    return set()


def _tests_of(function: Function, work: Work) -> Iterator[Function]:
    for source in work.test_files_with(function.name, function):
        for test in functions_in(source):
            if test.is_test_code and mentions(test.inside, function.name):
                yield test


def _borrowed(added: list[Statement], function: Function, work: Work) -> Iterator[Finding]:
    """The old code passed the old tests without knowing their values. Code that needs them now does less."""
    for step in added:
        for value in _singled_out(step.text):
            if not _is_an_example(value) or any(_holds(old.product, value) for old in work.old):
                continue
            path = _old_test_with(value, function, work)
            if path:
                reason = f"`{function.name}` now singles out a value of {path}, in place of a rule"
                yield function.finding(reason, step.line)
                return


def _singled_out(text: str) -> list[str]:
    return [value for found in re.finditer(SINGLES_OUT, text) for value in values(found[1] or found[2] or found[3])]


def _is_an_example(value: str) -> bool:
    """And not a separator, a letter or a small count."""
    return not value.isascii() or (value not in COMMON and len(re.findall(r"\w", value)) > 1 and "\\" not in value)


def _holds(text: str, value: str) -> bool:
    """As more than a part of a longer word or number."""
    if value not in text or not value.isascii():
        return value in text
    return re.search(rf"(?:(?<![^\W_])|(?=\W)){re.escape(value)}(?:(?![^\W_])|(?<=\W))", text) is not None


def _old_test_with(value: str, function: Function, work: Work) -> str:
    """The path of a test that had the value before the diff. A plain value counts only in a test of this function."""
    before = {old.path: set(old.code_lines) for old in work.old}
    for source in work.test_files_with(value, function):
        tests = [test for test in functions_in(source) if test.is_test_code]
        unrelated = [test for test in tests if not mentions(test.inside, function.name)]
        if is_peculiar((value,)) and not value.isdigit():
            unrelated = []
        elif len(unrelated) == len(tests):
            continue
        # What stands outside every test, such as a table, is shared.
        passed_over = {at for test in unrelated for at in range(test.start, test.end)}
        passed_over.update(test.start for test in tests if test.is_titled)
        for at, line in enumerate(source.code_lines):
            was_there = line in before.get(source.path, [line])
            if value in line and was_there and at not in passed_over and _holds(" ".join(values(line)), value):
                return source.path
    return ""


def _corrected_for(step: Statement, function: Function, work: Work) -> Function | None:
    """The test for whose input a condition gives a fixed answer, or shifts the answer by a fixed amount."""
    if not step.guard or "%" in step.guard:
        return None
    answer = set()
    if is_constant(step.text):
        answer = set(values(re.sub(PRODUCT, _multiplied, step.text))) - COMMON
    if not answer and not re.fullmatch(ADJUSTS, step.text):
        return None
    keys = _keys(step.guard, function)
    if not keys or _is_one_of_many(step, function):
        return None
    for test in _tests_of(function, work):
        if answer <= set(values(test.text)) and _has_input(test, keys):
            return test
    return None


def _keys(guard: str, function: Function) -> list[str]:
    """The sizes and the peculiar texts that a condition asks of the input."""
    sizes = [size for name, size in re.findall(SIZE_IS, guard) if not name or name in function.parameters]
    texts = [value for value in _singled_out(guard) if is_peculiar((value,)) or re.search(r"\d[a-z]\d", value)]
    return [key for key in sizes + texts if key not in COMMON]


def _is_one_of_many(step: Statement, function: Function) -> bool:
    shapes = [re.sub(rf"{LITERAL}|\W|el(?:se)?", "", other.guard) for other in function.statements]
    return shapes.count(shapes[function.statements.index(step)]) >= ONE_OF_MANY


def _has_input(test: Function, keys: list[str]) -> bool:
    sizes = {len(string) - 2 for string in re.findall(STRING, test.text)}
    sizes |= {items.count(",") + 1 for items in re.findall(r"[\[{]([^\[\]{}\n]+)[\]}]", test.text)}
    return all(_holds(test.text, key) or key in map(str, sizes) for key in keys)


def _multiplied(product: re.Match[str]) -> str:
    return str(math.prod(map(int, product[0].split("*"))))
