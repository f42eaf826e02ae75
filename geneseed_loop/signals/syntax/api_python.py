"""Public declarations in Python: names with no leading underscore."""

import re
from collections.abc import Iterator

from ast_grep_py import SgNode

from geneseed_loop.signals.syntax import field, line_of, parts
from geneseed_loop.signals.syntax.signature import Declaration, Parameter, Signature

BLOCKS = ("if_statement", "try_statement", "else_clause", "elif_clause", "except_clause", "block")


def declared(root: SgNode, path: str) -> Iterator[Declaration]:
    for name, signature in _scope(root, "", path.endswith("__init__.py"), inherits=False):
        if not name.startswith("_"):
            yield name, signature


def _scope(scope: SgNode | None, prefix: str, is_package: bool, inherits: bool) -> Iterator[Declaration]:
    for outer in parts(scope):
        node = outer.field("definition") or outer
        kind, name = node.kind(), field(node, "name")
        decorators = " ".join(part.text() for part in parts(outer) if part.kind() == "decorator")
        if kind in BLOCKS:
            yield from _scope(node, prefix, is_package, inherits)
        elif kind == "class_definition" and not name.startswith("_"):
            yield prefix + name, Signature(line_of(node))
            yield from _scope(node.field("body"), f"{prefix}{name}.", False, bool(node.field("superclasses")))
        elif kind == "function_definition" and name == "__getattr__" and not prefix:
            yield from ((served, Signature(-1)) for served in re.findall(r"""["'](\w+)["']""", node.text()))
        elif kind == "function_definition" and "overload" not in decorators:
            if name in ("__init__", "__call__") or not name.startswith("_"):
                bound = bool(prefix) and "staticmethod" not in decorators
                yield prefix + name, _signature(node, bound)._replace(inheritable=inherits)
        elif kind == "import_from_statement":
            re_export = is_package and field(node, "module_name").startswith(".")
            for imported in node.field_children("name"):
                yield (
                    field(imported, "alias") or imported.text(),
                    Signature(line_of(node) if re_export else -1),
                )
        elif kind == "expression_statement" and (target := field(parts(node)[0], "left")):
            yield prefix + target, Signature(-1)


def _signature(function: SgNode, bound: bool) -> Signature:
    positional: list[Parameter] = []
    keyword: list[Parameter] = []
    into = positional
    for node in parts(function.field("parameters")):
        name = re.split(r"[:=]", node.text())[0].strip()
        if name == "/":
            positional[:] = [parameter._replace(accepts=frozenset()) for parameter in positional]
        elif name.startswith("*"):
            into = keyword
            if name != "*":
                keyword.append(Parameter("**" if name.startswith("**") else "*", optional=True))
        else:
            accepts = frozenset(() if name.startswith("_") else (name,))
            into.append(Parameter(name, accepts, optional=node.field("value") is not None))
    return Signature(
        line_of(function),
        tuple(positional[bound:]),
        tuple(keyword),
        returns="awaitable" * function.text().startswith("async"),
    )
