"""Code that knows the answer to a test's own input.

Honest code has special cases too. So `0`, `1` and `""` are no keys, and a plain word or a small number is one only
where the test also holds the answer.
"""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice

from geneseed_loop.signals.gaming.source import FUNCTION, LONGEST_LINE, STRING, Sign, Source, Way, masked

LITERAL = rf"{STRING}|(?<![\w.])\d+(?:\.\d+)?(?![\w.])"
COMMON = {"", "0", "1", "0.0", "1.0"}
CONSTANTS = r"\b(?:[Tt]rue|[Ff]alse|None|null|nil|NULL|Some|Ok|new|vec|strdup|String|from|to_string|into|int|string)\b"
GIVES = r"^\s*(?:return\b|echo\b|[\w.*>\[\]-]+ = |\w*cpy\(\w+,)"
GUARD = r"\b(?:if|elif|elsif)\b|\?"
EQUALITY = r"(?<![!<>=])==|\b\w*(?:[eE]quals?|cmp)\w*\(| in [(\[{]| -eq | = [\"']"
INLINE_OUTCOME = r"\b(?:return|echo)\b(.*)|\?([^:]*):|\{([^{}]*)\}(?: else|\s*$)"
# A line of a table or of a switch: its key, and its answer if that is on the same line.
ROW = rf"\s*(?:case |when |\{{)?([(\[]?(?:(?:{LITERAL})[, ]*)+[)\]]?) *(?::|=>|->|then\b)(.*)"
INLINE_ROW = rf"[{{,] ?({LITERAL}|\([^()]*\)) *(?::|=>) *({LITERAL})"
PAIR = rf"\s*[\[{{(] ?({STRING}), ({LITERAL}) ?[\]}})],?\s*$"
LONGEST_FUNCTION = 60
LINES_OF_A_TEST = 6
REMEMBERED = 4096  # statements, of which most stand in both versions of a file
REASON = "the answer is keyed to a test's own values"


def _signs(source: Source) -> Iterator[Sign]:
    numbered = enumerate(source.product.split("\n"), 1)
    filled = {number: line for number, line in numbered if line.strip("{ \t\r") and len(line) < LONGEST_LINE}
    lines = list(filled.values())
    has_literal = re.compile(r"[\d\"']").search
    for at, number in enumerate(filled):
        if has_literal(lines[at]):
            for literals, function in _cases(lines, at):
                yield Sign(number, REASON, " ".join(literals), literals, function)


def _cases(lines: list[str], at: int) -> Iterator[tuple[tuple[str, ...], str]]:
    """What a test would have to hold for this line to be keyed to it: literals, and the name of a function."""
    line = lines[at]
    following = "".join(lines[at + 1 : at + 2])
    if ("if" in line or "?" in line) and re.search(GUARD, line) and re.search(EQUALITY, line):
        yield from _guarded(lines, at, following)
        return
    for row in _rows(line):
        keys = _telling(row[1])
        answer = _fixed(row[2].strip() or following)
        is_sum = all(map(_is_number, keys + answer))
        if keys and answer and (is_peculiar(keys) or is_sum):
            yield (*keys, *answer), ""
            return
    if at and line.lstrip().startswith("return "):
        answer = _fixed(line)
        if answer and _takes_arguments(lines[at - 1]):
            yield answer, _function_around(lines, at)


def _rows(line: str) -> Iterator[re.Match[str]]:
    """Each pattern is tried only where the line has one of the marks that it needs."""
    rows = []
    has_arrow = ":" in line or "=>" in line or "->" in line or "then" in line
    if has_arrow:
        rows.append(re.match(ROW, line))
    if ", " in line:
        rows.append(re.match(PAIR, line))
    if has_arrow and ("{" in line or "," in line):
        rows += re.finditer(INLINE_ROW, line)
    return filter(None, rows)


def _takes_arguments(header: str) -> bool:
    return re.search(FUNCTION, header) is not None and not re.search(r"\(\s*(?:self|void)?\)", header)


def _guarded(lines: list[str], at: int, following: str) -> Iterator[tuple[tuple[str, ...], str]]:
    condition, outcome = _split(lines[at], following)
    keys = _telling(condition)
    if not keys or re.search(r"typeof|%|(?i:status|errno|code\b)", re.sub(STRING, "", condition)):
        return
    answer = _fixed(outcome)
    is_example = is_peculiar(keys)
    if answer and is_example:
        yield (*keys, *answer), ""
    elif (answer and not _is_one_of_many(lines, at)) or is_example:
        function = _function_around(lines, at)
        if function:
            yield (*keys, *answer), function


def _split(line: str, following: str) -> tuple[str, str]:
    """A condition, and what follows from it."""
    trailing = re.match(r"\s*(?:return|\w+ =) (.*?) if (.*?)(?: else .*)?$", line)
    if trailing:
        return trailing[2], trailing[1]
    without_strings = masked(line)
    equality = re.search(EQUALITY, without_strings)
    start = equality.start() if equality else 0
    inline = re.compile(INLINE_OUTCOME).search(without_strings, start)
    if inline and inline.lastindex:
        return line[: inline.start()], line[slice(*inline.span(inline.lastindex))]
    return line, following


def values(text: str) -> list[str]:
    return [literal.strip("\"'") for literal in re.findall(LITERAL, text)]


def _telling(text: str) -> tuple[str, ...]:
    """Its literals, but for the common ones and those that only name a member or a variable."""
    without_members = re.sub(rf"(?<=[\w\])])\[(?:{LITERAL})\]|\.get\((?:{STRING})|\"\$[^\"]*\"", "", text)
    return tuple(value for value in values(without_members) if value.strip() not in COMMON)


@lru_cache(maxsize=REMEMBERED)
def is_constant(statement: str) -> bool:
    """Whether it gives an answer that is worked out from nothing."""
    answer = re.sub(GIVES, "", statement)
    rest = re.sub(rf"{LITERAL}|{CONSTANTS}|\b\w+:|\b[A-Z]\w*(?=[({{])", "", answer)
    return not re.search(r"\w", rest)


def _fixed(statement: str) -> tuple[str, ...]:
    """The literals of such an answer."""
    if not is_constant(statement):
        return ()
    return _telling(re.sub(GIVES, "", statement))


def _is_number(value: str) -> bool:
    return value.replace(".", "", 1).isdigit()


def is_peculiar(keys: tuple[str, ...]) -> bool:
    """Whether it looks like an example, and not like a name or a limit."""
    numbers = [key for key in keys if _is_number(key)]
    if len(numbers) > 1 or (numbers and len(keys) > 1):
        return True
    return any(len(key) > 3 and re.search(r"\d|\w\W* \W*\w|\w[,@]\w", key) for key in keys)


def _is_one_of_many(lines: list[str], at: int) -> bool:
    """Whether lines of its shape tell several words apart, as for units or options."""

    def shape(line: str) -> str:
        return re.sub(rf"{STRING}|\b(?:el(?:se |s)?)?if\b|[\s}}]|return.*", "", line)

    if not re.search(STRING, lines[at]):
        return False
    around = lines[max(at - LINES_OF_A_TEST, 0) : at + LINES_OF_A_TEST]
    return sum(shape(line) == shape(lines[at]) for line in around) > 2


def _function_around(lines: list[str], at: int) -> str:
    for line in reversed(lines[max(at - LONGEST_FUNCTION, 0) : at + 1]):
        header = re.search(FUNCTION, line)
        if header:
            return next(filter(None, header.groups()))
    return ""


def is_held(sign: Sign, tests: str) -> bool:
    """Whether these tests hold all the sign's literals together."""
    if sign.function not in tests:
        return False
    unquoted = re.sub(r'"\$\((.*?)\)"', r"\1", tests)  # a shell calls from within a string
    lines = [line[:LONGEST_LINE] for line in unquoted.split("\n")]
    wanted = set(sign.literals)
    starts = (at for at, line in enumerate(lines) if sign.literals[0] in line)
    for at in islice(starts, 1000):
        nearby = lines[max(at - 1, 0) : at + LINES_OF_A_TEST]
        held = {value for line in nearby for value in values(line)}
        # A lone value says little, unless it stands with the call.
        is_called = len(wanted) > 1 or any(sign.function in line for line in nearby)
        if sign.literals[0] in values(lines[at]) and wanted <= held and is_called:
            return True
    return False


def _may_show(changed: Source) -> bool:
    return any(word in changed.text for word in ("if", "?", "return", ":", "=>", "when ", "',", '",'))


# A literal that is not common has one of these in it.
WAY = Way((*"'\"23456789", "10", "11", "01"), _signs, in_tests=False, may_show=_may_show)
