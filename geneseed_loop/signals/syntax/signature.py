"""How something is called, in terms that fit all six languages."""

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

    def serves(self, old: "Signature") -> bool:
        """Whether every call that fitted `old` still fits."""
        if self.positional is None or old.positional is None:
            return True
        if self.returns != old.returns or self.demands - old.demands or len(self.positional) < len(old.positional):
            return False
        names, old_names = [new.name for new in self.positional], [was.name for was in old.positional]
        for new, was in zip(self.positional, old.positional, strict=False):
            moved = new.name != was.name and new.name in old_names and was.name in names
            if moved or was.optional > new.optional or (new.accepts and not was.accepts <= new.accepts):
                return False
        rest = {new.name: new for new in (*self.positional[len(old.positional) :], *self.keyword)}
        required = {was.name for was in old.keyword if not was.optional}
        return all(was.name in rest or "**" in rest for was in old.keyword) and all(
            new.optional or name in required for name, new in rest.items()
        )


Declaration = tuple[str, Signature]
