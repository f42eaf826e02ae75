"""Reading source code with a real parser, which loads only when a diff calls for it."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ast_grep_py import SgNode

    Node = SgNode
else:
    Node = object

LARGEST = 1_000_000


def parse(text: str, grammar: str) -> Node | None:
    """The syntax tree, or None where the path and line rules must do."""
    if len(text) > LARGEST:
        return None
    from ast_grep_py import SgRoot

    root = SgRoot(text, grammar).root()
    if root.find(kind="ERROR"):
        return None
    return root


def field(node: Node, name: str) -> str:
    child = node.field(name)
    return child.text() if child else ""


def parts(node: Node | None, *kinds: str) -> list[Node]:
    """The named children but comments, or only those of the given kinds."""
    if node is None:
        return []
    if kinds:
        return [child for child in node.named_children() if child.kind() in kinds]
    return [child for child in node.named_children() if "comment" not in child.kind()]


def text_of(node: Node, kind: str) -> str:
    """The text of all children of one kind, such as decorators or modifiers."""
    return " ".join(part.text() for part in parts(node, kind))


def of_kind(node: Node, *kinds: str) -> list[Node]:
    """At any depth."""
    return node.find_all(any=[{"kind": kind} for kind in kinds])


def around(node: Node, kind: str) -> list[Node]:
    """The nodes of one kind that enclose this one, innermost first."""
    return [outer for outer in node.ancestors() if outer.kind() == kind]


def line_of(node: Node) -> int:
    named = node.field("name") or node
    return named.range().start.line + 1


def lines_of(node: Node) -> range:
    """The lines that it spans with its decorators and attributes, counted from 0."""
    first = node
    before = node.prev()
    while before and (before.kind() in ("decorator", "attribute_item") or "comment" in before.kind()):
        if "comment" not in before.kind():
            first = before
        before = before.prev()
    return range(first.range().start.line, node.range().end.line + 1)
