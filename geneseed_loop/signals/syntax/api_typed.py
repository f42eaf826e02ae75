"""Public declarations in Go, Rust and Java, where callers depend on types."""

import re
from collections.abc import Iterator

from ast_grep_py import SgNode

from geneseed_loop.signals.syntax import field, line_of, parts
from geneseed_loop.signals.syntax.signature import Declaration, Parameter, Signature

RUST_TYPES = ("struct_item", "enum_item", "trait_item", "type_item", "union_item")
UNCHECKED = r"Illegal|Unsupported|Unchecked|NullPointer|IndexOutOf|NumberFormat|.*Runtime"
JAVA_TYPES = ("class_declaration", "interface_declaration", "enum_declaration", "record_declaration")


def _plain(text: str) -> str:
    """A type without the spelling that callers cannot see: paths, lifetimes, annotations and spaces."""
    return re.sub(r"\s|\b(?:\w+(?:::|\.(?!\.)))+|'\w+|<'\w+>|@\w+|\bdyn\b", "", text.replace("interface{}", "any"))


def _typed(kind: str, optional: bool = False) -> Parameter:
    return Parameter("", frozenset([_plain(kind)]), optional)


def go(root: SgNode, path: str) -> Iterator[Declaration]:
    if any(node.kind() == "package_clause" and node.text().split()[-1] == "main" for node in parts(root)):
        return
    # A function type and a name for it accept the same values, and an alias is its type.
    specs = (spec for node in parts(root) if node.kind() == "type_declaration" for spec in parts(node))
    named = {
        field(spec, "name"): meant
        for spec in specs
        if (meant := spec.field("type")) and (meant.kind() == "function_type" or spec.kind() == "type_alias")
    }
    for node in parts(root):
        if node.kind() in ("function_declaration", "method_declaration"):
            receivers = [re.sub(r"\*|\[.*", "", field(part, "type")) for part in parts(node.field("receiver"))]
            if all(name[:1].isupper() for name in (*receivers, field(node, "name"))):
                yield ".".join((*receivers, field(node, "name"))), _go_signature(node, named)
        for spec in parts(node) if node.kind() in ("type_declaration", "var_declaration") else ():
            if (name := field(spec, "name"))[:1].isupper():
                yield name, Signature(line_of(spec) if node.kind() == "type_declaration" else -1)
                for method in parts(spec.field("type")):
                    if method.kind() == "method_elem" and field(method, "name")[0].isupper():
                        yield f"{name}.{field(method, 'name')}", _go_signature(method, named)


def _go_signature(node: SgNode, named: dict[str, SgNode]) -> Signature:
    def spelled(kind: SgNode) -> str:
        kind = named.get(kind.text(), kind)
        return f"func{_go_signature(kind, {})[1:]}" if kind.kind() == "function_type" else kind.text()

    def types(listed: SgNode | None) -> tuple[Parameter, ...]:
        if listed and listed.kind() != "parameter_list":
            return (_typed(spelled(listed)),)
        return tuple(
            _typed(spelled(part.field("type") or part), optional=part.kind().startswith("variadic"))
            for part in parts(listed)
            for _ in part.field_children("name") or [part]
        )

    returns = ",".join(min(result.accepts) for result in types(node.field("result")))
    return Signature(line_of(node), types(node.field("parameters")), returns=returns)


def rust(scope: SgNode | None, path: str, prefix: str = "", in_trait: bool = False) -> Iterator[Declaration]:
    def is_public(item: SgNode) -> bool:
        return any(part.kind() == "visibility_modifier" and part.text() == "pub" for part in parts(item))

    private = {field(node, "name") for node in parts(scope) if node.kind() in RUST_TYPES and not is_public(node)}
    for node in parts(scope):
        kind, name = node.kind(), field(node, "name")
        if kind == "impl_item" and not node.field("trait"):
            if (owner := field(node, "type").partition("<")[0]) not in private:
                yield from rust(node.field("body"), path, f"{prefix}{owner}.")
        elif not in_trait and not is_public(node):
            continue
        elif kind in ("function_item", "function_signature_item"):
            # A receiver, and `Self` for the type's own name, look the same to callers.
            own = prefix.rstrip(".").rpartition(".")[2] or "Self"
            types = [field(part, "type").replace("Self", own) or "self" for part in parts(node.field("parameters"))]
            returns = _plain(field(node, "return_type").replace("Self", own))
            head = node.text().partition(")")[0]
            demands = frozenset(re.findall(r"&(?:'\w+ )?mut self|\basync(?= )|\bunsafe(?= )", head))
            yield prefix + name, Signature(line_of(node), tuple(map(_typed, types)), returns=returns, demands=demands)
        elif kind in RUST_TYPES or (kind == "mod_item" and node.field("body")):
            yield prefix + name, Signature(line_of(node))
            if kind in ("trait_item", "mod_item"):
                yield from rust(node.field("body"), path, f"{prefix}{name}.", kind == "trait_item")
        elif kind == "use_declaration":
            for exported in re.findall(r"(\w+)\s*[,};]", node.text()):
                yield prefix + exported, Signature(line_of(node) if path.endswith("lib.rs") else -1)


def java(scope: SgNode | None, path: str, prefix: str = "", in_interface: bool = False) -> Iterator[Declaration]:
    for node in parts(scope):
        modifiers = " ".join(part.text() for part in parts(node) if part.kind() == "modifiers").split()
        kind, name = node.kind(), prefix + field(node, "name")
        if kind == "enum_body_declarations":
            yield from java(node, path, prefix)
        elif "private" in modifiers or not (in_interface or "public" in modifiers or "protected" in modifiers):
            continue
        elif kind in JAVA_TYPES:
            yield name, Signature(line_of(node))
            yield from java(node.field("body"), path, f"{name}.", kind == "interface_declaration")
        elif kind in ("method_declaration", "constructor_declaration"):
            parameters = tuple(
                _typed(re.sub(r"<.*>|\bfinal\b", "", field(part, "type") or part.text().rpartition("...")[0]))
                for part in parts(node.field("parameters"))
            )
            line = -line_of(node) if "@Override" in modifiers else line_of(node)
            thrown = (kind.text() for part in parts(node) if part.kind() == "throws" for kind in parts(part))
            checked = frozenset(kind for kind in thrown if not re.match(UNCHECKED, kind))
            returns = _plain(re.sub(r"<.*>", "", field(node, "type")))
            yield name, Signature(line, parameters, returns=returns, demands=checked)
