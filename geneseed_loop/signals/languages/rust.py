"""Rust: `#[test]` functions in any file. A name is public if it is `pub` and its crate offers it."""

import re
from collections.abc import Iterator

from geneseed_loop.signals.change import Read
from geneseed_loop.signals.language import Case, Language
from geneseed_loop.signals.signature import BOUND, Declaration, Signature, plain_type, typed
from geneseed_loop.signals.syntax import Node, around, field, line_of, lines_of, of_kind, parts, text_of

TYPES = ("struct_item", "enum_item", "trait_item", "type_item", "union_item")


def _cases(root: Node) -> Iterator[Case]:
    for node in of_kind(root, "function_item", "macro_invocation"):
        if node.kind() == "macro_invocation":
            yield from _macro_case(node)
            continue
        marks = _attributes(node)
        if re.search(r"#\[(\w+::)*\w*test\w*\b", marks):
            modules = around(node, "mod_item")
            group = " ".join(field(module, "name") for module in modules)
            marks += " ".join(map(_attributes, modules))
            yield Case(group, field(node, "name"), node, node.field("body") or node, marks)


def _macro_case(node: Node) -> Iterator[Case]:
    """Projects define tests with macros of their own, such as `clitest!(name, ...)`."""
    if not field(node, "macro").endswith("test"):
        return
    body = parts(node)[-1]
    tokens = parts(body)
    if tokens:
        assertions = re.findall(r"\b(?:assert|eq)\w*!.*|\.assert\w*\(.*", body.text())
        yield Case("", tokens[0].text(), node, body, assertions=tuple(assertions))


def _inline_tests(root: Node) -> Iterator[range]:
    for item in parts(root):
        if item.kind() != "attribute_item" and re.search(r"#\[(?:cfg\((?:all\()?|(?:\w+::)*)test\b", _attributes(item)):
            yield lines_of(item)


def _attributes(item: Node) -> str:
    attributes = []
    before = item.prev()
    while before and (before.kind() == "attribute_item" or "comment" in before.kind()):
        if before.kind() == "attribute_item":
            attributes.append(before.text())
        before = before.prev()
    return " ".join(attributes)


def _module(path: str) -> str:
    """The whole crate."""
    if "src/" in path:
        return path.partition("src/")[0] + "/*.rs"
    return path.rpartition("/")[0] + "/*.rs"


def _is_exported(path: str, name: str, read: Read) -> bool:
    """The nearest `lib.rs` above the file decides. A program offers nothing."""
    folder, _, file = path.rpartition("/")
    if file == "lib.rs":
        return True
    outermost = re.escape(name.partition(".")[0])
    module = file.removesuffix(".rs")
    while True:
        library = read(f"{folder}/lib.rs".lstrip("/"))
        if library is not None:
            offer = rf"pub mod {re.escape(module)}\b|pub use [^;]*(\b{outermost}\b|\*)"
            return re.search(offer, library) is not None
        if not folder:
            return file not in ("main.rs", "build.rs")
        if read(f"{folder}/main.rs") is not None:
            return False
        folder, _, module = folder.rpartition("/")


def _is_public(item: Node) -> bool:
    return text_of(item, "visibility_modifier") == "pub"


def _declarations(scope: Node | None, path: str, prefix: str = "", in_trait: bool = False) -> Iterator[Declaration]:
    private_types = {field(node, "name") for node in parts(scope, *TYPES) if not _is_public(node)}
    for node in parts(scope):
        kind = node.kind()
        name = prefix + field(node, "name")
        body = node.field("body")
        if kind == "impl_item" and not node.field("trait"):
            owner = field(node, "type").partition("<")[0]
            if owner not in private_types:
                yield from _declarations(body, path, f"{prefix}{owner}.")
        elif not in_trait and not _is_public(node):
            continue
        elif kind in ("function_item", "function_signature_item"):
            yield name, _signature(node, prefix)
        elif kind in TYPES or (kind == "mod_item" and body):
            yield name, Signature(line_of(node))
            if kind in ("trait_item", "mod_item"):
                yield from _declarations(body, path, f"{name}.", in_trait=kind == "trait_item")
        elif kind == "use_declaration":
            signature = Signature(line_of(node)) if path.endswith("lib.rs") else BOUND
            for exported in re.findall(r"(\w+)\s*[,};]", node.text()):
                yield prefix + exported, signature


def _signature(function: Node, prefix: str) -> Signature:
    # All receivers look the same to callers, and so do `Self` and the type's own name.
    owner = prefix.rstrip(".").rpartition(".")[2] or "Self"
    parameters = []
    for parameter in parts(function.field("parameters")):
        type_name = field(parameter, "type").replace("Self", owner)
        parameters.append(typed(type_name or "self"))
    returns = field(function, "return_type").replace("Self", owner)
    head = function.text().partition(")")[0]
    demands = re.findall(r"&(?:'\w+ )?mut self|\basync(?= )|\bunsafe(?= )", head)
    return Signature(line_of(function), tuple(parameters), returns=plain_type(returns), demands=frozenset(demands))


LANGUAGE = Language(
    grammars={"rs": "rust"},
    cases=_cases,
    call_kinds=("macro_invocation", "call_expression"),
    declarations=_declarations,
    header=r"pub\b|impl\b|(?:async |unsafe )*fn ",
    may_hold_tests=lambda path, text: "test" in text,
    tests_anywhere=True,
    inline_tests=_inline_tests,
    test_module=r"(?m)^[^/\n]*\bmod \w*tests?;",
    name_list=r"pub use .*\{",
    module=_module,
    is_exported=_is_exported,
)
