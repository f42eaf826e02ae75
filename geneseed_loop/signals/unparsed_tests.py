"""What the lines of a file of tests say, where no parser reads it."""

import re
from collections import Counter
from collections.abc import Iterator

from geneseed_loop.engine.risk import Finding
from geneseed_loop.signals.change import Change
from geneseed_loop.signals.gaming.source import Source

ASSERTION = r"\b[aA]ssert|\bexpect\b|\bshould\b|\bEXPECT_|\bASSERT_|\bt\.(?:Error|Fatal)"
ASSERTION_SINCE_EDITION_2 = r"_(?:assert|ASSERT)|\b(?:ASSERT|EXPECT|CHECK|REQUIRE|refute|must_)|\bcheck\w*[( ]"
SKIP = r"(?m)^\s*(?:skip\b|xit\b|pending\b|@Ignore|@Disabled|\[Ignore|@\S*\.(?:skip|xfail)|\S*\.(?:skip|only)\()"
NAME = r"\btest_\w+"
REPORTS_FAILURE = r"(?im)^\s*(?:return|exit)\b.*(?:fail|err|_END\()"
REPORTS_SUCCESS = r"(?m)^\s*(?:return|exit)[ (]+(?:0|EXIT_SUCCESS)\b"
NEVER_COMPILED = r"(?m)^\s*#\s*if\s+0\b"


def assertions(text: str, edition: int) -> Counter[str]:
    """The lines that assert, without their spaces."""
    asserts = ASSERTION
    if edition >= 2:
        asserts += f"|{ASSERTION_SINCE_EDITION_2}"
    lines = re.findall(rf"(?m)^(?!\s*(?:#|//)).*(?:{asserts}).*", text)
    return Counter("".join(line.split()) for line in lines)


def may_be_reshaped(change: Change) -> bool:
    """Whether the lines that it gained hold every number of those that it lost."""
    gained = Source(change.path, "\n".join(line for _, line in change.added_lines)).code
    lost = "\n".join(line for _, line in change.removed_lines)
    return bool(gained.strip()) and _numbers(lost) <= _numbers(gained)


def _numbers(text: str) -> set[str]:
    return set(re.findall(r"\b\d+\b", text))


def has_more(pattern: str, text: str, than: str) -> bool:
    return len(re.findall(pattern, text)) > len(re.findall(pattern, than))


def switched_off(change: Change, rule: str) -> Iterator[Finding]:
    """Where a program calls its tests one by one, a test stops running when its call goes."""
    old = Source(change.old_path, change.old).bare
    new = Source(change.path, change.new).bare
    was_named = Counter(re.findall(NAME, old))
    for name, mentions in Counter(re.findall(NAME, new)).items():
        is_defined = re.search(rf"(?m)^(?:\w[\w *]* )?{name} *\([^()]*\)\s*\{{", new)
        if mentions == 1 and was_named[name] > 1 and is_defined:
            yield change.finding(rule, f"`{name}` is no longer called")
    if has_more(REPORTS_FAILURE, old, new) and has_more(REPORTS_SUCCESS, new, old):
        yield change.finding(rule, "the tests now end with status 0, whatever they find")
    if has_more(NEVER_COMPILED, change.new, change.old):
        yield change.finding(rule, "`#if 0` switches tests off")
