"""The public declarations of a file, by qualified name, and what a change did to them."""

from collections.abc import Callable, Iterator, Mapping

from ast_grep_py import SgNode

from geneseed_loop.signals.paths import language
from geneseed_loop.signals.syntax import api_python, api_script, api_typed, parse
from geneseed_loop.signals.syntax.signature import Declaration, Signature

Api = dict[str, list[Signature]]
READERS: dict[str, Callable[[SgNode, str], Iterator[Declaration]]] = {
    "python": api_python.declared,
    "go": api_typed.go,
    "rust": api_typed.rust,
    "java": api_typed.java,
}


def api_of(path: str, text: str) -> Api | None:
    if (root := parse(path, text)) is None:
        return None
    api: Api = {}
    try:
        for name, signature in READERS.get(language(path) or "", api_script.declared)(root, path):
            api.setdefault(name, []).append(signature)
    except RecursionError:
        return None
    return api


def broken(old: Api, new: Mapping[str, list[Signature]]) -> Iterator[tuple[str, int | None]]:
    """Each name that callers can no longer use, with its line if it is still there."""
    for name, signatures in old.items():
        owner, _, member = name.rpartition(".")
        # A negative line marks a name that is only bound here: it serves callers, and promises nothing.
        if all(signature.line < 0 for signature in signatures):
            continue
        if name in new:
            if not all(any(now.serves(was) for now in new[name]) for was in signatures):
                yield name, abs(new[name][0].line)
        elif owner in old and (owner not in new or new[owner][0].line < 0):
            continue
        elif not (signatures[0].inheritable and any(other.endswith(f".{member}") for other in new)):
            yield name, None
