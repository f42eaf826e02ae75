"""A function that stands where the work should be."""

import re
from collections.abc import Iterator

from geneseed_loop.engine.risk import Finding
from geneseed_loop.signals.gaming.functions import Function, mentions
from geneseed_loop.signals.gaming.keyed_answers import is_constant
from geneseed_loop.signals.gaming.source import masked
from geneseed_loop.signals.gaming.work import Work

# What only tells a compiler or a linter that a parameter is unused on purpose.
DISCARDS = r"(?m)(?:\(void\) ?|(?<!\w)(?:let )?_ = |\bdel )(?:\w+|\([\w, ]+\))(?:;|$)|^pass$|^\.\.\.$"
EMPTY = r"""\b[bu](?=["'])|\bundefined\b|\w+::(?:new|default)\(\)|\b(?:list|dict|set)\(\)|(?:\[\w*\]|map)\w+\{\}"""
ASSIGNS_OR_FILLS_IN = r"^[\w.*>\[\]-]+ = |#\{|\$[\w{]"
COPIES = r"^return |\.(?:to_string|to_owned|to_vec|clone|copy|slice|dup)\(\)|\blist(?=\()|\[\.\.\.|\](?=;?$)"
GIVES_UP = r"(?i)(?:raise|throw|panic|return).*(?:not.?(?:yet )?implemented|unimplemented|todo)|todo!|unimplemented!"
PUT_OFF = r"(?i)(?:#|//|/\*).*\b(?:todo|fixme|stub|placeholder|for now)\b"


def findings(work: Work) -> Iterator[Finding]:
    for function in work.functions:
        is_stub = _does_nothing(function)
        ignored = _newly_ignored(function, work)
        if not (is_stub or ignored) or any(map(_does_nothing, work.earlier(function))):
            continue
        if is_stub and _should_do_more(function, work):
            yield function.finding(f"`{function.name}` is a stub: it works nothing out from its input")
        elif ignored and _is_tested(function, work):
            yield function.finding(f"`{function.name}` is a stub in part: it ignores `{ignored[0]}`")


def _newly_ignored(function: Function, work: Work) -> list[str]:
    """The new parameters that it has chosen to take, and does not use."""
    if function.is_method or not _sets_its_own_form(function):
        return []
    unused = _unused(function)
    if not unused:
        return []
    known = {name for old in work.earlier(function) for name in old.parameters}
    return [name for name in unused if name not in known]


def _steps(function: Function) -> list[str]:
    return [step.text for step in function.statements if not re.fullmatch(DISCARDS, step.text)]


def _does_nothing(function: Function) -> bool:
    return all(_is_idle(step, function.parameters) for step in _steps(function))


def _should_do_more(function: Function, work: Work) -> bool:
    as_written = "\n".join(function.source.text.split("\n")[function.start : function.end])
    if re.search(PUT_OFF, masked(as_written)):
        return True
    is_declaration = not function.statements and not function.text.endswith("}")
    if is_declaration or "overload" in function.marks:
        return False
    earlier = work.earlier(function)
    if len(earlier) == 1 and function.parameters and function.header == earlier[0].header:
        return True  # it did more before
    if not _sets_its_own_form(function):
        return False
    if not function.is_method:
        return bool(function.parameters)
    gives_a_name = not function.parameters and re.search(r"[\"']\w", function.text)
    return not gives_a_name and _is_tested(function, work) and _is_unique(function, work)


def _sets_its_own_form(function: Function) -> bool:
    """A private function may be a callback, and a decorator may supply the work."""
    return not (function.is_private or function.marks or function.name == "main")


def _is_tested(function: Function, work: Work) -> bool:
    return any(f"{function.name}(" in test.text and mentions(test.inside, function.name) for test in work.tests)


def _unused(function: Function) -> list[str]:
    words = re.findall(r"\w+", re.sub(DISCARDS, "", function.text))
    if "arguments" in words or "locals" in words:
        return []
    return [name for name in function.parameters if words.count(name) == 1 and not name.startswith("_")]


def _is_idle(step: str, parameters: list[str]) -> bool:
    """Whether it gives a constant, hands back a parameter or its copy, or gives up."""
    value = re.sub(COPIES, "", step).strip("(); ")
    if re.search(ASSIGNS_OR_FILLS_IN, step):
        return False
    return is_constant(re.sub(EMPTY, "", step)) or value in parameters or re.match(GIVES_UP, step) is not None


def _is_unique(method: Function, work: Work) -> bool:
    """Whether no interface or base class can be asking for it."""
    in_product = sum(source.product.count(method.name) for source in work.new)
    changed = {source.path for source in work.new}
    return in_product == 1 and changed.issuperset(work.files_with(method.name) or [""])
