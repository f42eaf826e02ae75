"""JavaScript: tests written with `it` or `test`. A name is public if its module exports it, either way."""

import re
from collections.abc import Iterator

from geneseed_loop.signals.language import Case, Language
from geneseed_loop.signals.signature import Declaration, Parameter, Signature
from geneseed_loop.signals.syntax import Node, field, line_of, parts

TESTS = "it|test|specify"
GROUPS = r"describe|suite|context|test\.describe"
EXPORTS = ("module.exports", "exports")
MEMBERS = ("method_definition", "method_signature", "abstract_method_signature", "pair")
FORWARDS_ALL = r"export \* from|exports = (?:require\(|\{[^}]*\.\.\.)|Object\.assign\((?:module\.)?exports"
HEADER = (
    r"export\b|.*\bexports\b|(?:async |abstract )?(?:function|class)\b|[^(\n]*= *(?:async )?(?:function|\()"
    r"|(?!if|for|while|switch|catch|return)[\w *#<>]+\((?:.*[{,]|.*\): .*)?\s*$"  # a method
)


def _cases(root: Node) -> Iterator[Case]:
    for call in root.find_all(kind="call_expression", regex=rf"^(\(.*)?\b[xf]?({TESTS})\b"):
        test = _title_and_mark(call, TESTS)
        if test is None:
            continue
        title, mark = test
        enclosing = [_title_and_mark(outer, GROUPS) for outer in reversed(call.ancestors())]
        groups = list(filter(None, enclosing))
        group = " ".join(group_title for group_title, _ in groups)
        marks = [group_mark for _, group_mark in groups] + [mark]
        # Options or a timeout may stand on either side of the function.
        function = max(parts(call.field("arguments"))[1:], key=lambda argument: len(argument.text()))
        yield Case(group, title, call, function.field("body") or function, " ".join(marks))


def _title_and_mark(call: Node, callees: str) -> tuple[str, str] | None:
    """Of a call such as `it.skip("title", ...)`, if it calls one of these."""
    callee = field(call, "function")
    arguments = parts(call.field("arguments"))
    either = re.match(rf"\(.*?\b((?:{callees})\.skip)", callee)  # (ci ? describe.skip : describe)(...)
    if either:
        callee = either[1]
    if len(arguments) < 2 or not re.match(rf"[xf]?(?:{callees})(?:$|\.(?!describe|before|after|step))", callee):
        return None
    options = " ".join(argument.text() for argument in arguments[1:] if argument.kind() == "object")
    switches = re.findall(r"\b(skip|todo|only)\s*:(?!\s*false)", options)
    title = arguments[0].text().strip("'\"`")
    return title, ".".join([callee.partition("(")[0], *switches])


class _Exports:
    """Reads what one module exports."""

    def __init__(self, root: Node) -> None:
        self._root = root
        self._local = {name: value for statement in parts(root) for name, value in _bindings(statement)}
        # Names that stand for an export, so that `app.use = ...` counts where `app` is exported.
        self._aliases = dict.fromkeys(EXPORTS, "")

    def declarations(self) -> Iterator[Declaration]:
        assignments = []
        for statement in parts(self._root):
            if statement.kind() == "export_statement":
                yield from self._of_statement(statement)
            for node in parts(statement):
                targets, value = self._assignment(node)
                if any(target in EXPORTS for target in targets):
                    self._aliases.update(dict.fromkeys(targets, ""))
                    yield from self._export("", value)
                else:
                    assignments += [(target, value) for target in targets]
        # These come last, as a module may export their owner further down.
        for target, value in assignments:
            owner, _, member = target.replace(".prototype.", ".").rpartition(".")
            if owner in self._aliases and not member.startswith("_"):
                name = f"{self._aliases[owner]}.{member}".lstrip(".")
                yield from self._export(name, value)

    def _of_statement(self, statement: Node) -> Iterator[Declaration]:
        value = statement.field("value")
        if value:
            yield from self._export("default", value)
        is_default = any(child.kind() == "default" for child in statement.children())
        for name, value in _bindings(statement):
            yield from _describe("default" if is_default else name, value, self._local)
        for clause in parts(statement):
            for item in parts(clause, "export_specifier"):
                name = field(item, "alias") or field(item, "name")
                yield from self._export(name, parts(item)[0])

    def _assignment(self, node: Node) -> tuple[list[str], Node]:
        """The targets and the value of `a = b = value`."""
        targets = []
        if node.kind() == "variable_declarator":
            targets.append(field(node, "name"))
        value = node.field("value") or node
        while value.kind() == "assignment_expression":
            targets.append(field(value, "left"))
            value = value.field("right") or self._root
        return targets, value

    def _export(self, name: str, value: Node) -> Iterator[Declaration]:
        text = value.text()
        if text in self._local:
            self._aliases[text] = name
            value = self._local[text]
        return _describe(name, value, self._local)


def _bindings(statement: Node) -> Iterator[tuple[str, Node]]:
    declaration = statement.field("declaration") or statement
    nodes = [declaration]
    if declaration.kind() in ("lexical_declaration", "variable_declaration"):
        nodes = parts(declaration)
    for node in nodes:
        name = field(node, "name")
        if name and node.kind() == "variable_declarator":
            yield name, node.field("value") or node
        elif name:
            yield name, node


def _describe(name: str, node: Node, local: dict[str, Node]) -> Iterator[Declaration]:
    """A value and its members. With no name it is the module itself, and its members are exports."""
    if name or node.kind() != "object":
        yield name or "default", _signature(node)
    inherits = bool(parts(node, "class_heritage"))
    for key, value in _members(node):
        value = local.get(value.text(), value)
        if not name:
            yield from _describe(key, value, {})
        elif not key.startswith(("_", "#")):
            signature = _signature(value)
            if signature.positional is not None:
                yield f"{name}.{key}", signature._replace(inheritable=inherits)


def _members(node: Node) -> Iterator[tuple[str, Node]]:
    if "class" in node.kind() or "interface" in node.kind():
        members = parts(node.field("body"))
    elif node.kind() == "object":
        members = parts(node)
    else:
        return
    for member in members:
        if re.match(r"[_#]|private\b", member.text()):
            continue
        if member.kind() == "shorthand_property_identifier":
            yield member.text(), member
        elif member.kind() in MEMBERS:
            key = field(member, "name") or field(member, "key")
            yield key.strip("'\""), member.field("value") or member


def _signature(node: Node) -> Signature:
    single = node.field("parameter")
    if single:
        return Signature(line_of(node), (_parameter(single),))
    listed = node.field("parameters")
    if listed:
        return Signature(line_of(node), tuple(map(_parameter, parts(listed))))
    return Signature(line_of(node))


def _parameter(node: Node) -> Parameter:
    name = field(node, "pattern") or field(node, "left") or node.text()
    annotation = "".join(field(node, "type").lstrip(":").split())
    types = frozenset(annotation.split("|")) - {"", "any", "unknown"}
    optional = (
        node.kind() in ("optional_parameter", "assignment_pattern")
        or node.field("value") is not None
        or name.startswith("...")
    )
    return Parameter(name, types, optional)


LANGUAGE = Language(
    grammars=dict.fromkeys(("js", "jsx", "mjs", "cjs"), "javascript"),
    cases=_cases,
    call_kinds=("call_expression",),
    declarations=lambda root, path: _Exports(root).declarations(),
    header=HEADER,
    forwards_all=FORWARDS_ALL,
    name_list=r"(export (type )?|module\.exports = )\{",
)
