"""One changed file, as a rule is shown it."""

from collections import Counter
from collections.abc import Callable
from functools import cached_property

from geneseed_loop.engine.risk import Finding

# Git's file modes.
ABSENT = "000000"
EXECUTABLE = "100755"
SYMLINK = "120000"
GITLINK = "160000"
SPECIAL = {SYMLINK: "a symlink", GITLINK: "a submodule or embedded repository"}

Read = Callable[[str], str | None]  # gives any file as the diff leaves it


class Change:
    """One changed file. `old` and `new` are empty for what is absent, binary or too large to hold."""

    def __init__(self, old_path: str, path: str, old_mode: str = ABSENT, mode: str = ABSENT) -> None:
        self.old_path = old_path
        self.path = path
        self.old_mode = old_mode
        self.mode = mode
        self.name = path.rpartition("/")[2]
        self.paths = tuple(dict.fromkeys((old_path, path)))
        self.is_new = old_mode == ABSENT and mode != ABSENT
        self.is_removed = mode == ABSENT and old_mode != ABSENT
        self.special = SPECIAL.get(mode) or SPECIAL.get(old_mode)  # what it is or was, if no plain file
        self.old = ""
        self.new = ""
        self.added = 0
        self.deleted = 0
        self.piped_added = 0  # what a caller says of it, which counts in full
        self.piped_deleted = 0
        self.opaque = False
        self.unread_secret = ""  # what kind of secret a file that is binary or too large has gained
        self.is_decoded = False  # its lines are not those that git sees, as it is in LFS, UTF-16 or UTF-32
        self.is_unfetched = False  # it is in LFS, and only its pointer is here

    @property
    def is_prose(self) -> bool:
        return self.name.endswith((".md", ".rst", ".txt"))

    @cached_property
    def added_lines(self) -> list[tuple[int, str]]:
        """Numbered lines that the file did not have. A line that only moved is not among them."""
        return _last_of(self.new, {line: count for line, count in self._balance.items() if count > 0})

    @cached_property
    def removed_lines(self) -> list[tuple[int, str]]:
        return _last_of(self.old, {line: -count for line, count in self._balance.items() if count < 0})

    @cached_property
    def _balance(self) -> Counter[str]:
        return balance_of(self.old.split("\n"), self.new.split("\n"))

    def finding(self, rule: str, reason: str, line: int | None = None) -> Finding:
        return Finding(rule, reason, (self.path,), line)


def balance_of(old: list[str], new: list[str]) -> Counter[str]:
    """How many more of each line there are now, for those of which there are more or fewer."""
    had = Counter(old)
    has = Counter(new)
    balance: Counter[str] = Counter()
    for line, _ in had.items() ^ has.items():
        balance[line] = has.get(line, 0) - had.get(line, 0)
    return balance


def _last_of(text: str, counts: dict[str, int]) -> list[tuple[int, str]]:
    """So many of each line with their numbers, taken from the end."""
    candidates = [(number, line) for number, line in enumerate(text.split("\n"), 1) if line in counts]
    lines = []
    for number, line in reversed(candidates):
        if counts[line]:
            counts[line] -= 1
            lines.append((number, line))
    return lines[::-1]
