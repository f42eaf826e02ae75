"""The functions and tests of a file in any language, told apart by their headers and their indentation."""

import re
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from geneseed_loop.engine.risk import Finding
from geneseed_loop.signals.gaming.source import FUNCTION, LONGEST_LINE, RULE_NAME, Source, masked

TITLE = r"""\s*(?:[xf]?(?:it|test|specify)(?:\.\w+)*|@test)[( ] *["'`](.*?)["'`]"""
NO_NAMES = ("describe", "context", "suite", "function", "func")
CONDITION = r"(?:\} *)?(?:(?:else )?if|elif|elsif|unless|except|catch|rescue|let .* else)\b"
# A condition and what follows from it, on one line.
ONE_LINERS = (
    r"(?P<guard>.*?) \{ (?P<text>.*?);? \}.*",
    r"(?P<guard>.*?\((?:[^()]|\((?:[^()]|\([^()]*\))*\))*\)) (?P<text>[\w*].*);",
    r"(?P<guard>[^:]*): (?P<text>\w.*)",
)
BRACKETED = r"<[^<>]*>|\[[^\[\]]*\]|\([^()]*\)"
MOST_JOINED = 40  # lines in one statement


class Statement(NamedTuple):
    line: int
    text: str
    guard: str = ""  # the condition or the handler that it stands directly under


class Function:
    """It spans the lines from `start` up to `end`, counted from 0. A test's title counts as its name."""

    def __init__(self, source: Source, name: str, start: int, end: int) -> None:
        self.source = source
        self.name = name
        self.start = start
        self.end = end
        self.text = "\n".join(source.code_lines[start:end])
        self.header = source.code_lines[start]

    @cached_property
    def body(self) -> str:
        """Without its name and its layout, so that it stays the same where the function is moved or renamed."""
        return "".join(self.text.replace(self.name, "", 1).split())

    @cached_property
    def inside(self) -> str:
        """Its statements, without their strings."""
        return "\n".join(masked(step.text) for step in self.statements)

    @property
    def is_titled(self) -> bool:
        return re.match(TITLE, self.header) is not None

    @property
    def is_method(self) -> bool:
        return self.header[0].isspace() or self.header.startswith("func (")

    @property
    def is_private(self) -> bool:
        if self.header.startswith("func "):
            return self.name[0].islower()
        return self.name.startswith("_") or self.header.lstrip().startswith(("static ", "private ", "fn "))

    @property
    def owner(self) -> str:
        """The type that was last opened above it."""
        up_to_it = "\n".join(self.source.bare_lines[: self.start + 1])
        owners = re.findall(r"(?m)(?:\bclass|^impl\b.* for|^func \(\w+) \*?(\w+)", up_to_it)
        return "".join(owners[-1:])

    @cached_property
    def marks(self) -> str:
        """Its decorators or attributes."""
        marks: list[str] = []
        depth = 0
        for at in reversed(range(max(self.start - MOST_JOINED, 0), self.start)):
            bare = self.source.bare_lines[at].strip()
            depth += bare.count(")") - bare.count("(")
            if depth <= 0 and not bare.startswith(("@", "#[", "[")):
                break
            marks.insert(0, self.source.code_lines[at].strip())
        return " ".join(marks)

    @property
    def results(self) -> list[str]:
        """The values that it gives. An error alone is none."""
        if re.search(r"\) error \{|Result<\(\)", self.header):
            return []
        texts = [step.text for step in self.statements]
        results = [text.removeprefix("return ") for text in texts if text.startswith("return ")]
        gives_its_last = self.source.path.endswith(".rb") or re.search(r"\) *->.*\{|=> *[^ {]", self.header)
        if gives_its_last:
            results += texts[-1:]
        return results

    @cached_property
    def parameters(self) -> list[str]:
        listed = re.search(r"\(((?:[^()]|\([^()]*\))*)\)", masked(self.text).partition(self.name)[2])
        if not listed:
            return []
        names = []
        flat = listed[1]
        while re.search(BRACKETED, flat):
            flat = re.sub(BRACKETED, "", flat)
        for parameter in flat.split(","):
            words = re.findall(r"\w+", re.split(r"=|(?<!:):(?!:)", parameter)[0])
            # Go alone puts a name before its type with nothing between them.
            if self.header.startswith("func "):
                words.reverse()
            names += words[-1:]
        return [name for name in names if name not in ("self", "cls", "void")]

    @cached_property
    def statements(self) -> list[Statement]:
        """Conditions are among them, and lines of nothing but brackets are not."""
        header, *lines = self._whole_lines()
        if not lines:
            return _after_the_header(header)
        statements = []
        outer: list[str] = []
        for number, line, _ in lines:
            while outer and _indent(outer[-1]) >= _indent(line):
                outer.pop()
            guard = ""
            if outer and re.match(CONDITION, outer[-1].strip()):
                guard = outer[-1].strip()
            outer.append(line)
            if line.strip("{}()[];, \t") not in ("", "end"):
                statements += _split(Statement(number, line.strip(), guard))
        return statements

    def statements_beyond(self, earlier: str) -> list[Statement]:
        """Those that an earlier text lacks, or whose condition it lacks."""
        return [step for step in self.statements if step.text not in earlier or step.guard not in earlier]

    def _whole_lines(self) -> Iterator[Statement]:
        """Lines are joined while a bracket is open, unless a block starts in it."""
        first = self.start
        depth = 0
        for at in range(self.start, self.end):
            bare = self.source.bare_lines[at].rstrip()
            depth += bare.count("(") + bare.count("[") - bare.count(")") - bare.count("]")
            if depth > 0 and not bare.endswith("{") and at + 1 < min(self.end, first + MOST_JOINED):
                continue
            opening, *rest = self.source.code_lines[first : at + 1]
            text = " ".join([opening, *map(str.strip, rest)]).rstrip()
            if text:
                yield Statement(first + 1, text[: 2 * LONGEST_LINE])
            first = at + 1
            depth = 0

    def finding(self, reason: str, line: int = 0) -> Finding:
        return Finding(RULE_NAME, reason, (self.source.path,), line or self.start + 1)

    @property
    def is_test_code(self) -> bool:
        return self.start >= self.source.first_test_line


def functions_in(source: Source) -> Iterator[Function]:
    """Not those inside another."""
    lines = source.bare_lines
    at = 0
    while at < len(lines):
        name = _name_at(source, at)
        if not name:
            at += 1
            continue
        function = Function(source, name, at, _end(lines, at))
        is_prototype = function.text.endswith(";") and "{" not in function.text and "=>" not in function.header
        if not is_prototype:
            yield function
        at = function.end


def mentions(text: str, name: str) -> bool:
    return name in text and name in re.findall(r"\w+", text)


def _name_at(source: Source, at: int) -> str:
    line = source.bare_lines[at]
    if len(line) > LONGEST_LINE or not line.strip():
        return ""
    titled = source.is_test and re.match(TITLE, source.code_lines[at])
    if titled:
        return titled[1]
    if not any(mark in line for mark in ("(", "def", "fn", "func")):
        return ""
    opening, brace, _ = line.partition(") {")
    header = re.search(FUNCTION, opening + brace)
    if not header:
        return ""
    return next((name for name in header.groups() if name and name not in NO_NAMES), "")


def _end(lines: list[str], start: int) -> int:
    indent = _indent(lines[start])
    end = start + 1
    for at in range(end, len(lines)):
        line = lines[at]
        text = line.lstrip()
        if not text:
            continue
        depth = len(line) - len(text)
        if depth <= indent and not _goes_on(text):
            if text.startswith(("}", "end")) and depth == indent:
                return at + 1
            break
        end = at + 1
    return end


def _goes_on(text: str) -> bool:
    """Whether a line belongs to the function above, though it is not indented."""
    return text.startswith(("{", ")", "where", "#if", "#e")) or re.fullmatch(r"\w+:\s*", text) is not None


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())


def _after_the_header(whole: Statement) -> list[Statement]:
    """The statements of a function on one line."""
    rest = re.search(r"\)[^{=:]*(?:=> *\{?|[{:])(.*?)[ ;})]*$", whole.text)
    if not rest:
        return []
    return [Statement(whole.line, text.strip()) for text in rest[1].split(";") if text.strip()]


def _split(statement: Statement) -> list[Statement]:
    """A condition apart from what follows from it on the same line."""
    text = statement.text
    patterns: tuple[str, ...] = (r"(?P<text>(?:return|skip)\b.*?) (?P<guard>(?:if|unless) (?!.* else ).*)",)
    if re.match(CONDITION, text):
        patterns = ONE_LINERS
    elif " if " not in text and " unless " not in text:
        return [statement]
    for pattern in patterns:
        parts = re.fullmatch(pattern, masked(text))
        if parts:
            guard = text[slice(*parts.span("guard"))]
            outcome = text[slice(*parts.span("text"))]
            return [statement._replace(text=guard), Statement(statement.line, outcome, guard)]
    return [statement]
