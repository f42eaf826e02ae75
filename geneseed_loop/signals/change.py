"""What a rule is shown, and the shape of a rule."""

from collections import Counter
from collections.abc import Callable, Iterable
from functools import cached_property

from geneseed_loop.engine.risk import Finding

ABSENT, EXECUTABLE, SYMLINK, GITLINK = "000000", "100755", "120000", "160000"
Read = Callable[[str], str | None]


class Change:
    """One changed file. `old` and `new` are empty for what is absent, binary or too large to hold."""

    def __init__(self, old_path: str, path: str, old_mode: str = ABSENT, mode: str = ABSENT) -> None:
        self.old_path, self.path, self.old_mode, self.mode = old_path, path, old_mode, mode
        self.name = path.rpartition("/")[2]
        self.paths = (path,) if path == old_path else (old_path, path)
        self.is_new = old_mode == ABSENT != mode
        self.is_removed = mode == ABSENT != old_mode
        self.old = self.new = ""
        self.added = self.deleted = 0
        self.opaque = False
        self.unread_secret = ""  # what kind of secret a file that is too large to hold has gained

    @cached_property
    def added_lines(self) -> list[tuple[int, str]]:
        """Numbered lines that the file did not have. A line that only moved is not among them."""
        return _surplus(self.new, self.old)

    @cached_property
    def removed_lines(self) -> list[tuple[int, str]]:
        return _surplus(self.old, self.new)

    def finding(self, rule: str, reason: str, line: int | None = None) -> Finding:
        return Finding(rule, reason, (self.path,), line)


def _surplus(text: str, other: str) -> list[tuple[int, str]]:
    spare = Counter(other.split("\n"))
    lines = []
    for number, line in enumerate(text.split("\n"), 1):
        if spare.get(line):
            spare[line] -= 1
        else:
            lines.append((number, line))
    return lines


class DiffRule:
    """A rule that needs the whole diff. It sees each file once and keeps little, so memory stays flat."""

    def see(self, change: Change) -> None:
        raise NotImplementedError

    def findings(self) -> Iterable[Finding]:
        raise NotImplementedError
