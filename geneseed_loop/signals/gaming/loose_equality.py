"""Equality that has come to ignore a part of what it compares, so that old assertions ask less."""

import re
from collections.abc import Iterator

from geneseed_loop.engine.risk import Finding
from geneseed_loop.signals.gaming.always_equal import EQUALS
from geneseed_loop.signals.gaming.functions import Function
from geneseed_loop.signals.gaming.work import Work

ASKS_THE_KIND = r"(?:discriminant|isinstance|type|getClass)\([^()]*\)|\w+ instanceof|\w+\.(?:is_a\?|class|__class__)"
MEMBER = r"\.([a-zA-Z_]\w*)\b(?!\()|->(\w+)"
DERIVED = r"derive\([^)]*PartialEq|@(?:dataclasses\.)?dataclass\b(?!.*eq=False)"
LEFT_OUT = r"\b(?:field|ib)\(.*\b(?:compare|eq)=False"


def findings(work: Work) -> Iterator[Finding]:
    for function in work.functions:
        if re.fullmatch(EQUALS, function.name) and _ignores_content(function, work):
            yield function.finding("an equality now ignores a part of what it compares")
    for old, new in zip(work.old, work.new, strict=True):
        for found in re.finditer(rf"(?m)^ +(\w+):.*{LEFT_OUT}", new.product if "=False" in new.text else ""):
            if re.search(rf"(?m)^ +{found[1]}:(?!.*{LEFT_OUT})", old.product):
                line = new.text.count("\n", 0, found.start()) + 1
                yield Finding("test-gamed", f"equality now ignores `{found[1]}`", (new.path,), line)


def _ignores_content(function: Function, work: Work) -> bool:
    steps = "\n".join(step.text for step in function.statements)
    if re.search(ASKS_THE_KIND, steps) and function.parameters:
        rest = re.sub(ASKS_THE_KIND, "", steps)
        if function.parameters[-1] not in re.findall(r"\w+", rest):
            return not any(re.search(ASKS_THE_KIND, old.text) and not _members(old) for old in work.earlier(function))
    earlier = [old for old in work.earlier(function) if _owner(old) == _owner(function)]
    if len(earlier) == 1:
        lost = _members(earlier[0]) - _members(function)
        has_fewer = set() < _members(function) < _members(earlier[0])
        return has_fewer and all(name in function.source.product for name in lost)
    return not earlier and _replaces_a_derived_one(function, work)


def _members(function: Function) -> set[str]:
    return {"".join(names) for names in re.findall(MEMBER, function.text)}


def _owner(function: Function) -> str:
    """The type whose values it compares."""
    up_to_it = "\n".join(function.source.bare_lines[: function.start + 1])
    owners = re.findall(r"(?m)(?:\bclass|^impl\b.* for|^func \(\w+) \*?(\w+)", up_to_it)
    return owners[-1] if owners else ""


def _replaces_a_derived_one(function: Function, work: Work) -> bool:
    declared = rf"(?:{DERIVED}).*\n(?:[@#].*\n)*(?:pub\S* )?(?:class|struct|enum) {_owner(function)}\b"
    return function.name in ("eq", "__eq__") and any(re.search(declared, old.product) for old in work.old)
