"""Java: the tests of JUnit and TestNG. A name is public if it is `public`, `protected` or in an interface."""

import re
from collections.abc import Iterator

from geneseed_loop.signals.language import Case, Language
from geneseed_loop.signals.signature import Declaration, Signature, plain_type, typed
from geneseed_loop.signals.syntax import Node, around, field, line_of, parts, text_of

TYPES = ("class_declaration", "interface_declaration", "enum_declaration", "record_declaration")
UNCHECKED = r"Illegal|Unsupported|Unchecked|NullPointer|IndexOutOf|NumberFormat|.*Runtime"


def _cases(root: Node) -> Iterator[Case]:
    for node in root.find_all(kind="method_declaration"):
        classes = around(node, "class_declaration")
        name = field(node, "name")
        body = node.field("body")
        marks = text_of(node, "modifiers")
        is_junit3 = name.startswith("test") and any("TestCase" in field(owner, "superclass") for owner in classes)
        if body and (is_junit3 or re.search(r"@[\w.]*Test(Factory)?\b", marks)):
            group = " ".join(field(owner, "name") for owner in classes)
            marks += " ".join(text_of(owner, "modifiers") for owner in classes)
            yield Case(group, name, node, body, marks)


def _module(path: str) -> str:
    """A class is named by its package, whichever source folder holds it."""
    return path.rpartition("/java/")[2]


def _declarations(scope: Node | None, path: str, prefix: str = "", in_interface: bool = False) -> Iterator[Declaration]:
    for node in parts(scope):
        kind = node.kind()
        name = prefix + field(node, "name")
        modifiers = text_of(node, "modifiers").split()
        is_offered = in_interface or "public" in modifiers or "protected" in modifiers
        if kind == "enum_body_declarations":
            yield from _declarations(node, path, prefix)
        elif "private" in modifiers or not is_offered:
            continue
        elif kind in TYPES:
            yield name, Signature(line_of(node))
            yield from _declarations(node.field("body"), path, f"{name}.", in_interface=kind == "interface_declaration")
        elif kind in ("method_declaration", "constructor_declaration"):
            # What a method overrides is its supertype's promise.
            yield name, _signature(node, promised="@Override" not in modifiers)


def _signature(method: Node, promised: bool) -> Signature:
    parameters = []
    for parameter in parts(method.field("parameters")):
        type_name = field(parameter, "type") or parameter.text().rpartition("...")[0]
        parameters.append(typed(re.sub(r"<.*>|\bfinal\b", "", type_name)))
    thrown = [exception.text() for clause in parts(method, "throws") for exception in parts(clause)]
    checked = frozenset(exception for exception in thrown if not re.match(UNCHECKED, exception))
    returns = plain_type(re.sub(r"<.*>", "", field(method, "type")))
    return Signature(line_of(method), tuple(parameters), returns=returns, demands=checked, promised=promised)


LANGUAGE = Language(
    grammars={"java": "java"},
    cases=_cases,
    call_kinds=("method_invocation", "assert_statement"),
    declarations=_declarations,
    header=r"(?!return|new|throw|else|\*|/)(?:[\w<>\[\],.?@]+ )+\w+ ?\(|.*\b(?:class|interface|enum|record) ",
    header_ends_at_brace=True,
    module=_module,
)
