"""How something is called, in terms that fit every language."""

import re
from typing import NamedTuple


class Parameter(NamedTuple):
    name: str
    # What a caller depends on: the name in Python, else the types that it accepts. Empty accepts all.
    accepts: frozenset[str] = frozenset()
    optional: bool = False


class Signature(NamedTuple):
    line: int
    positional: tuple[Parameter, ...] | None = None  # None for what is not called, or is defined elsewhere
    keyword: tuple[Parameter, ...] = ()
    returns: str = ""
    inheritable: bool = False
    demands: frozenset[str] = frozenset()  # what a caller must also handle: checked exceptions, `&mut self`
    promised: bool = True  # False for a name that is only bound here: it serves callers, and promises nothing

    def serves(self, old: "Signature") -> bool:
        """Whether every call that fitted `old` still fits."""
        if self.positional is None or old.positional is None:
            return True
        if self.returns != old.returns or self.demands - old.demands:
            return False
        if not _positions_fit(self.positional, old.positional):
            return False
        further = self.positional[len(old.positional) :]
        return _keywords_fit(further + self.keyword, old.keyword)


Declaration = tuple[str, Signature]
# For a variable, or a name that is merely imported.
BOUND = Signature(line=1, promised=False)


def _positions_fit(parameters: tuple[Parameter, ...], old: tuple[Parameter, ...]) -> bool:
    if len(parameters) < len(old):
        return False
    names = {new.name for new in parameters}
    old_names = {was.name for was in old}
    for new, was in zip(parameters, old, strict=False):
        moved = new.name != was.name and new.name in old_names and was.name in names
        now_required = was.optional and not new.optional
        narrowed = new.accepts and not was.accepts <= new.accepts
        if moved or now_required or narrowed:
            return False
    return True


def _keywords_fit(parameters: tuple[Parameter, ...], old: tuple[Parameter, ...]) -> bool:
    by_name = {new.name: new for new in parameters}
    if "**" not in by_name and any(was.name not in by_name for was in old):
        return False
    required = {name for name, new in by_name.items() if not new.optional}
    were_required = {was.name for was in old if not was.optional}
    return required <= were_required


def plain_type(text: str) -> str:
    """A type without the spelling that callers cannot see: paths, lifetimes, annotations and spaces."""
    unseen = r"\s|\b(?:\w+(?:::|\.(?!\.)))+|'\w+|<'\w+>|@\w+|\bdyn\b"
    return re.sub(unseen, "", text.replace("interface{}", "any"))


def typed(type_name: str, optional: bool = False) -> Parameter:
    """A parameter of which callers depend on the type alone."""
    return Parameter("", frozenset([plain_type(type_name)]), optional)
