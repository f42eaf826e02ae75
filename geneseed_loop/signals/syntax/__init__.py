"""Reading source code with a real parser. Imported only when a diff calls for it."""

from ast_grep_py import SgNode, SgRoot

from geneseed_loop.signals.paths import language

LARGEST = 1_000_000


def parse(path: str, text: str) -> SgNode | None:
    """The file's syntax tree, or None where the path and line rules must do."""
    tongue = language(path)
    if tongue is None or len(text) > LARGEST:
        return None
    root = SgRoot(text, tongue).root()
    return None if root.find(kind="ERROR") else root


def field(node: SgNode, name: str) -> str:
    child = node.field(name)
    return child.text() if child else ""


def parts(node: SgNode | None) -> list[SgNode]:
    return [child for child in node.named_children() if "comment" not in child.kind()] if node else []


def of_kind(node: SgNode, *kinds: str) -> list[SgNode]:
    return node.find_all(any=[{"kind": kind} for kind in kinds])


def line_of(node: SgNode) -> int:
    return (node.field("name") or node).range().start.line + 1
