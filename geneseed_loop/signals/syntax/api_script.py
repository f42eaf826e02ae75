"""Public declarations in JavaScript and TypeScript: what a module exports, either way."""

import re
from collections.abc import Iterator

from ast_grep_py import SgNode

from geneseed_loop.signals.syntax import field, line_of, parts
from geneseed_loop.signals.syntax.signature import Declaration, Parameter, Signature

EXPORTS = ("module.exports", "exports")
MEMBERS = ("method_definition", "method_signature", "abstract_method_signature", "pair")


def declared(root: SgNode, path: str) -> Iterator[Declaration]:
    local = {name: value for statement in parts(root) for name, value in _bindings(statement)}
    # Names that stand for an export, so that `app.use = ...` counts where `app` is exported.
    aliases = dict.fromkeys(EXPORTS, "")

    def export(name: str, value: SgNode) -> Iterator[Declaration]:
        if value.text() in local:
            aliases[value.text()] = name
        return _describe(name, local.get(value.text(), value), local)

    assignments = []
    for statement in parts(root):
        if statement.kind() == "export_statement":
            default = any(child.kind() == "default" for child in statement.children())
            if value := statement.field("value"):
                yield from export("default", value)
            for name, value in _bindings(statement):
                yield from _describe("default" if default else name, value, local)
            for item in (item for clause in parts(statement) for item in parts(clause)):
                if item.kind() == "export_specifier":
                    yield from export(field(item, "alias") or field(item, "name"), parts(item)[0])
        for node in parts(statement):
            targets = [field(node, "name")] if node.kind() == "variable_declarator" else []
            value = node.field("value") or node
            while value.kind() == "assignment_expression":
                targets.append(field(value, "left"))
                value = value.field("right") or root
            if any(target in EXPORTS for target in targets):
                aliases.update(dict.fromkeys(targets, ""))
                yield from export("", value)
            else:
                assignments += [(target, value) for target in targets]
    for target, value in assignments:
        owner, _, member = target.replace(".prototype.", ".").rpartition(".")
        if owner in aliases and not member.startswith("_"):
            yield from export(f"{aliases[owner]}.{member}".lstrip("."), value)


def _bindings(statement: SgNode) -> Iterator[tuple[str, SgNode]]:
    node = statement.field("declaration") or statement
    for named in parts(node) if node.kind() in ("lexical_declaration", "variable_declaration") else [node]:
        if name := field(named, "name"):
            yield name, (named.field("value") if named.kind() == "variable_declarator" else None) or named


def _describe(name: str, node: SgNode, local: dict[str, SgNode]) -> Iterator[Declaration]:
    if name or node.kind() != "object":
        yield name or "default", _signature(node)
    holds_members = "class" in node.kind() or "interface" in node.kind()
    inherits = any(part.kind() == "class_heritage" for part in parts(node))
    for member in parts(node.field("body") if holds_members else node if node.kind() == "object" else None):
        shorthand = member.kind() == "shorthand_property_identifier"
        key = member.text() if shorthand else (field(member, "name") or field(member, "key")).strip("'\"")
        if (shorthand or member.kind() in MEMBERS) and not re.match(r"[_#]|private\b", member.text()):
            value = member.field("value") or member
            value = local.get(value.text(), value)
            if not name:
                yield from _describe(key, value, {})
            elif not key.startswith(("_", "#")) and (signature := _signature(value)).positional is not None:
                yield f"{name}.{key}", signature._replace(inheritable=inherits)


def _signature(node: SgNode) -> Signature:
    single, listed = node.field("parameter"), node.field("parameters")
    if single is None and listed is None:
        return Signature(line_of(node))
    parameters = []
    for parameter in [single] if single else parts(listed):
        types = frozenset("".join(field(parameter, "type").lstrip(":").split()).split("|")) - {
            "",
            "any",
            "unknown",
        }
        optional = parameter.kind() in ("optional_parameter", "assignment_pattern") or parameter.field("value")
        name = field(parameter, "pattern") or field(parameter, "left") or parameter.text()
        parameters.append(Parameter(name, types, bool(optional) or name.startswith("...")))
    return Signature(line_of(node), tuple(parameters))
