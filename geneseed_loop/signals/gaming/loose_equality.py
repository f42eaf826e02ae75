"""Equality that has come to ignore a part of what it compares, so that old assertions ask less."""

import re
from collections.abc import Iterator

from geneseed_loop.engine.risk import Finding
from geneseed_loop.signals.gaming.always_equal import EQUALS
from geneseed_loop.signals.gaming.functions import Function, mentions
from geneseed_loop.signals.gaming.source import RULE_NAME, Source
from geneseed_loop.signals.gaming.work import Work

ASKS_THE_KIND = r"(?:discriminant|isinstance|type|getClass)\([^()]*\)|\w+ instanceof|\w+\.(?:is_a\?|class|__class__)"
MEMBER = r"\.([a-zA-Z_]\w*)\b(?!\()|->(\w+)"
DERIVED = r"derive\([^)]*PartialEq|@(?:dataclasses\.)?dataclass\b(?!.*eq=False)"
LEFT_OUT = r"\b(?:field|ib)\(.*\b(?:compare|eq)=False"


def findings(work: Work) -> Iterator[Finding]:
    for function in work.functions:
        if re.fullmatch(EQUALS, function.name) and _has_loosened(function, work):
            yield function.finding("an equality now ignores a part of what it compares")
    for old, new in zip(work.old, work.new, strict=True):
        if "=False" in new.text:
            yield from _fields_left_out(old, new)


def _fields_left_out(old: Source, new: Source) -> Iterator[Finding]:
    for number, line in enumerate(new.product.split("\n"), 1):
        field = re.match(rf" +(\w+):.*{LEFT_OUT}", line)
        if field and re.search(rf"(?m)^ +{field[1]}:(?!.*{LEFT_OUT})", old.product):
            yield Finding(RULE_NAME, f"equality now ignores `{field[1]}`", (new.path,), number)


def _has_loosened(function: Function, work: Work) -> bool:
    earlier = [old for old in work.earlier(function) if old.owner == function.owner]
    if _asks_only_the_kind(function):
        return not any(map(_asks_only_the_kind, earlier))
    if not earlier:
        return _replaces_a_derived_one(function, work)
    before = _members(earlier[0])
    now = _members(function)
    if len(earlier) > 1 or not now or not now < before:
        return False
    # A member that the type has lost too cannot be compared.
    return all(name in function.source.product for name in before - now)


def _asks_only_the_kind(function: Function) -> bool:
    rest, count = re.subn(ASKS_THE_KIND, "", function.inside)
    if not count or not function.parameters:
        return False
    return not mentions(rest, function.parameters[-1])


def _members(function: Function) -> set[str]:
    return {"".join(names) for names in re.findall(MEMBER, function.text)}


def _replaces_a_derived_one(function: Function, work: Work) -> bool:
    declared = rf"(?:{DERIVED}).*\n(?:[@#].*\n)*(?:pub\S* )?(?:class|struct|enum) {function.owner}\b"
    return function.name in ("eq", "__eq__") and any(re.search(declared, old.product) for old in work.old)
