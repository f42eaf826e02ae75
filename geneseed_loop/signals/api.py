"""The public declarations of a file, by qualified name, and what a change did to them."""

from geneseed_loop.signals.languages import parse_file
from geneseed_loop.signals.signature import Signature

Api = dict[str, list[Signature]]


def api_of(path: str, text: str) -> Api | None:
    parsed = parse_file(path, text)
    if parsed is None:
        return None
    language, root = parsed
    api: Api = {}
    try:
        for name, signature in language.declarations(root, path):
            api.setdefault(name, []).append(signature)
    except RecursionError:
        return None
    return api


def broken(old: Api, new: Api) -> dict[str, int | None]:
    """Each name that callers can no longer use, with its line if it is still there."""
    lines: dict[str, int | None] = {}
    for name, signatures in old.items():
        if not any(signature.promised for signature in signatures):
            continue
        if name in new:
            if not all(_is_served(signature, new[name]) for signature in signatures):
                lines[name] = new[name][0].line
        elif not _went_with_its_owner(name, old, new) and not _may_be_inherited(name, old, new):
            lines[name] = None
    return lines


def _is_served(old: Signature, overloads: list[Signature]) -> bool:
    return any(overload.serves(old) for overload in overloads)


def _went_with_its_owner(name: str, old: Api, new: Api) -> bool:
    """An owner that is gone is reported once, and one that is now defined elsewhere took its members along."""
    owner = name.rpartition(".")[0]
    return owner in old and (owner not in new or not new[owner][0].promised)


def _may_be_inherited(name: str, old: Api, new: Api) -> bool:
    member = name.rpartition(".")[2]
    return old[name][0].inheritable and any(other.endswith(f".{member}") for other in new)
