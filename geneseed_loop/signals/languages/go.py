"""Go: the tests of `go test`. A name is public if it starts with a capital."""

import re
from collections.abc import Iterator

from geneseed_loop.signals.language import Case, Language
from geneseed_loop.signals.signature import BOUND, Declaration, Parameter, Signature, typed
from geneseed_loop.signals.syntax import Node, field, line_of, parts


def _may_hold_tests(path: str, text: str) -> bool:
    return path.endswith("_test.go") and "testdata/" not in path


def _cases(root: Node) -> Iterator[Case]:
    marks = " ".join(node.text() for node in root.children() if node.text().startswith("//go:build"))
    for node in parts(root):
        name = field(node, "name")
        body = node.field("body")
        if body and re.match(r"(Test|Fuzz|Example)([^a-z]|$)", name):
            yield Case("", name, node, body, marks)


def _module(path: str) -> str:
    folder = path.rpartition("/")[0]
    return f"{folder}/*.go"


def _is_public(name: str) -> bool:
    return name[:1].isupper()


def _declarations(root: Node, path: str) -> Iterator[Declaration]:
    packages = [clause.text().split()[-1] for clause in parts(root, "package_clause")]
    if "main" in packages:
        return
    synonyms = _synonyms(root)
    for node in parts(root):
        if node.kind() in ("function_declaration", "method_declaration"):
            receivers = [field(receiver, "type") for receiver in parts(node.field("receiver"))]
            names = [re.sub(r"\*|\[.*", "", receiver) for receiver in receivers]
            names.append(field(node, "name"))
            if all(map(_is_public, names)):
                yield ".".join(names), _signature(node, synonyms)
        elif node.kind() in ("type_declaration", "var_declaration"):
            yield from _specified(node, synonyms)


def _specified(declaration: Node, synonyms: dict[str, Node]) -> Iterator[Declaration]:
    """Types and variables, with the methods of those that are interfaces."""
    for spec in parts(declaration):
        name = field(spec, "name")
        if not _is_public(name):
            continue
        if declaration.kind() == "type_declaration":
            yield name, Signature(line_of(spec))
        else:
            yield name, BOUND
        for method in parts(spec.field("type"), "method_elem"):
            member = field(method, "name")
            if _is_public(member):
                yield f"{name}.{member}", _signature(method, synonyms)


def _synonyms(root: Node) -> dict[str, Node]:
    """A function type and a name for it accept the same values, and an alias is its type."""
    synonyms = {}
    for declaration in parts(root, "type_declaration"):
        for spec in parts(declaration):
            meant = spec.field("type")
            if meant and (meant.kind() == "function_type" or spec.kind() == "type_alias"):
                synonyms[field(spec, "name")] = meant
    return synonyms


def _signature(node: Node, synonyms: dict[str, Node]) -> Signature:
    results = _types(node.field("result"), synonyms)
    returns = ",".join(name for result in results for name in result.accepts)
    return Signature(line_of(node), _types(node.field("parameters"), synonyms), returns=returns)


def _types(listed: Node | None, synonyms: dict[str, Node]) -> tuple[Parameter, ...]:
    if listed and listed.kind() != "parameter_list":
        return (typed(_spelled(listed, synonyms)),)
    parameters = []
    for part in parts(listed):
        type_name = _spelled(part.field("type") or part, synonyms)
        parameter = typed(type_name, optional=part.kind().startswith("variadic"))
        # `a, b int` is two parameters, and a bare `int` is one.
        count = len(part.field_children("name")) or 1
        parameters += [parameter] * count
    return tuple(parameters)


def _spelled(node: Node, synonyms: dict[str, Node]) -> str:
    meant = synonyms.get(node.text(), node)
    if meant.kind() != "function_type":
        return meant.text()
    signature = _signature(meant, {})
    parameters = [_spelling(parameter) for parameter in signature.positional or ()]
    return f"func({','.join(parameters)})({signature.returns})"


def _spelling(parameter: Parameter) -> str:
    [type_name] = parameter.accepts
    return f"[...]{type_name}" if parameter.optional else type_name


LANGUAGE = Language(
    grammars={"go": "go"},
    cases=_cases,
    call_kinds=("call_expression",),
    declarations=_declarations,
    header=r"func |type |[A-Z]\w*(?:\(| struct| interface)",
    may_hold_tests=_may_hold_tests,
    module=_module,
)
