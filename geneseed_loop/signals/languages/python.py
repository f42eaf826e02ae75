"""Python: the tests of pytest and unittest. A name is public unless it starts with an underscore."""

import re
from collections.abc import Iterator

from geneseed_loop.signals.change import Read
from geneseed_loop.signals.language import Case, Language, module_by_file
from geneseed_loop.signals.signature import BOUND, Declaration, Parameter, Signature
from geneseed_loop.signals.syntax import Node, field, line_of, parts, text_of

BLOCKS = ("if_statement", "try_statement", "else_clause", "elif_clause", "except_clause", "block")
# Statements that switch off the tests of their module or class.
SWITCHES = r"pytestmark\b|__test__ = False|(\w+ = )?pytest\.(importor)?skip\("


def _may_hold_tests(path: str, text: str) -> bool:
    name = path.rpartition("/")[2]
    return name.startswith("test") or name.endswith("_test.py")


def _cases(root: Node) -> list[Case]:
    # A second definition of a name replaces the first, which then no longer runs.
    by_name = {(case.group, case.title): case for case in _cases_in(root, group="", marks="")}
    return list(by_name.values())


def _cases_in(scope: Node | None, group: str, marks: str) -> Iterator[Case]:
    statements = parts(scope)
    marks += " ".join(part.text() for part in statements if re.match(SWITCHES, part.text()))
    for statement in statements:
        node = statement.field("definition") or statement
        name = field(node, "name")
        body = node.field("body")
        own_marks = marks + text_of(statement, "decorator")
        if node.kind() == "class_definition" and (name.startswith("Test") or node.field("superclasses")):
            yield from _cases_in(body, f"{group} {name}", own_marks)
        elif node.kind() == "function_definition" and name.startswith("test") and body:
            rows = _rows(statement)
            off = [row for row in rows if re.search(r"marks=.*(skip|xfail)", row.text())]
            # The mark of one row does not switch the whole test off.
            own_marks = re.sub(r"marks=\S+", "", own_marks)
            yield Case(group, name, node, body, own_marks, rows_on=len(rows) - len(off), rows_off=len(off))


def _rows(test: Node) -> list[Node]:
    """The items of the first list in each part before the test's last, such as `parametrize`."""
    rows = []
    for part in parts(test)[:-1]:
        if "[" in part.text():
            rows += parts(part.find(kind="list"))
    return rows


def _module(path: str) -> str:
    """Imports do not name the `src` folder."""
    below_src = f"/{path}".rpartition("/src/")[2]
    return module_by_file(below_src.lstrip("/"))


def _front(path: str) -> str:
    """A private module is reached through its package."""
    folder, _, file = path.rpartition("/")
    if not file.startswith("_"):
        return path
    return f"{folder}/__init__.py".lstrip("/")


def _is_exported(path: str, name: str, read: Read) -> bool:
    """A private module offers only what its package names."""
    if _front(path) == path:
        return True
    package = read(_front(path)) or ""
    outermost = re.escape(name.partition(".")[0])
    return re.search(rf"\b{outermost}\b", package) is not None


def _declarations(root: Node, path: str) -> Iterator[Declaration]:
    for name, signature in _declared_in(root, "", is_package=path.endswith("__init__.py"), inherits=False):
        if not name.startswith("_"):
            yield name, signature


def _declared_in(scope: Node | None, prefix: str, is_package: bool, inherits: bool) -> Iterator[Declaration]:
    for statement in parts(scope):
        node = statement.field("definition") or statement
        kind = node.kind()
        name = field(node, "name")
        if kind in BLOCKS:
            yield from _declared_in(node, prefix, is_package, inherits)
        elif kind == "class_definition" and not name.startswith("_"):
            yield prefix + name, Signature(line_of(node))
            has_bases = node.field("superclasses") is not None
            yield from _declared_in(node.field("body"), f"{prefix}{name}.", is_package=False, inherits=has_bases)
        elif kind == "function_definition" and name == "__getattr__" and not prefix:
            for served in re.findall(r"""["'](\w+)["']""", node.text()):
                yield served, BOUND
        elif kind == "function_definition":
            decorators = text_of(statement, "decorator")
            is_public = name in ("__init__", "__call__") or not name.startswith("_")
            if is_public and "overload" not in decorators:
                takes_self = bool(prefix) and "staticmethod" not in decorators
                yield prefix + name, _signature(node, takes_self, inherits)
        elif kind == "import_from_statement":
            yield from _imported(node, is_package)
        elif kind == "expression_statement":
            target = field(parts(node)[0], "left")
            if target:
                yield prefix + target, BOUND


def _imported(statement: Node, is_package: bool) -> Iterator[Declaration]:
    """A package promises what it imports from its own modules."""
    signature = BOUND
    if is_package and field(statement, "module_name").startswith("."):
        signature = Signature(line_of(statement))
    for imported in statement.field_children("name"):
        yield field(imported, "alias") or imported.text(), signature


def _signature(function: Node, takes_self: bool, inherits: bool) -> Signature:
    positional: list[Parameter] = []
    keyword: list[Parameter] = []
    into = positional
    for node in parts(function.field("parameters")):
        name = re.split(r"[:=]", node.text())[0].strip()
        if name == "/":
            positional[:] = [parameter._replace(accepts=frozenset()) for parameter in positional]
        elif name.startswith("*"):
            into = keyword
            if name.startswith("**"):
                keyword.append(Parameter("**", optional=True))
            elif name != "*":
                keyword.append(Parameter("*", optional=True))
        else:
            parameter = Parameter(name, optional=node.field("value") is not None)
            if not name.startswith("_"):
                parameter = parameter._replace(accepts=frozenset([name]))
            into.append(parameter)
    if takes_self:
        positional = positional[1:]
    returns = "awaitable" if function.text().startswith("async") else ""
    return Signature(line_of(function), tuple(positional), tuple(keyword), returns=returns, inheritable=inherits)


LANGUAGE = Language(
    grammars={"py": "python"},
    cases=_cases,
    call_kinds=("call", "assert_statement", "raise_statement"),
    declarations=_declarations,
    header=r"(?:async )?def |class |from \.",
    test_helpers=("conftest.py",),
    may_hold_tests=_may_hold_tests,
    module=_module,
    front=_front,
    forwards_all=r"(?m)^from \S+ import \*",
    is_exported=_is_exported,
)
