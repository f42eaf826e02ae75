"""A test that cannot fail."""

import re
from collections.abc import Iterator

from geneseed_loop.signals.gaming.source import Sign, Source, Way
from geneseed_loop.signals.languages import language_of
from geneseed_loop.signals.paths import may_hold_tests
from geneseed_loop.signals.tests import cases_in, is_untouched, measure

ASSERTS = r"\b\w*(?i:assert|check|expect)\w*"
ALWAYS_HOLDS = (
    rf"(?m){ASSERTS}(?:[ (]+(?:1|true)\)*(?:\.to \w+[ (]*true\)?)?|\(.*\|\| *(?:1|true)\)"
    r"|[ (]+(\w+) *(?:==|,) *\1\)?);? *$"
)
# What an idle test has in it. Without any of this, the parser need not load.
MAY_BE_IDLE = (
    r"(?m)(?:assert|expect)[\w.!]*[ (]+(?:[Tt]rue\b|1\b *(?:[),]|$)|(\w+) *(?:==|,) *\1\b)|(?:\bor|\|\|) [Tt]rue"
    r"|^\s*(?:pass|\.\.\.|return;?) *$|\) *(?:=> *)?\{\s*\}|\b(?:except|catch)\b|\bif \(?(?:[Ff]alse|0)\b"
    r"|def test.*:\s*(?:\n\S|\Z|pass)|^\s*expect\([^.]*\);? *$"
)


def _signs(source: Source) -> Iterator[Sign]:
    if not may_hold_tests(source.path, source.text):
        return
    if language_of(source.path) is None:
        yield from source.signs(re.finditer(ALWAYS_HOLDS, source.code), "an assertion cannot fail")
    else:
        cases = cases_in(source.path, source.text) or {}
        for case in cases.values():
            test = measure(source.path, case)
            if test.is_idle:
                yield Sign(test.line, f"`{test.title}` cannot fail", " ".join(sorted(test.words)))


def _may_show(changed: Source) -> bool:
    return language_of(changed.path) is None or re.search(MAY_BE_IDLE, changed.code) is not None


def _may_gain(source: Source, other: Source) -> bool:
    """Whether a test that is new or changed is idle."""
    cases = cases_in(source.path, source.text)
    if cases is None or source.path != other.path:
        return True
    before = cases_in(other.path, other.text) or {}
    written = [case for name, case in cases.items() if not is_untouched(before.get(name), case)]
    return any(measure(source.path, case).is_idle for case in written)


HINTS = ("test", "it(", "assert", "check", "expect")
WAY = Way(HINTS, _signs, in_product=False, may_show=_may_show, may_gain=_may_gain)
