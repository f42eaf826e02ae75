"""Which lines a diff really takes away and brings: not those that only moved, or only changed their layout."""

from collections import Counter
from collections.abc import Iterable
from itertools import islice

from geneseed_loop.signals.change import Change, balance_of
from geneseed_loop.signals.paths import is_code

# What a formatter adds, drops or swaps. A line of nothing else is blank.
LAYOUT = " \t\r\f\\()[]{},;'\""
MOST_LINES = 100_000  # once so many are held, further files count as git counts them
OPENING = 24  # so many characters tell where a run of lines may have gone
MOST_TRIES = 8

Lines = Counter[int]  # by hash, so that long lines take no more memory than short ones
BLANK = 0


def _essence(text: str) -> str:
    # Bytes are translated many times faster than a text that is not all ASCII.
    return text.encode().translate(None, LAYOUT.encode()).decode()


class Moves:
    def __init__(self, changes: Iterable[Change]) -> None:
        self._lost: dict[str, Lines] = {}  # by the path before the diff
        self._gained: dict[str, Lines] = {}  # by the path after it
        self._new_files: set[str] = set()
        self._own_files: set[str] = set()  # the earlier diff's new files
        self._rewritten: Counter[str] = Counter()  # the lines that it put in files which were there before
        held = 0
        for change in changes:
            if change.is_new:
                self._new_files.add(change.path)
            if held > MOST_LINES or not _can_follow(change):
                continue
            lost, gained = _difference(change)
            self._lost[change.old_path] = lost
            self._gained[change.path] = gained
            held += len(lost) + len(gained)
        all_lost = _together(self._lost)
        _take_out(_together(self._gained), self._lost)
        _take_out(all_lost, self._gained)

    def forget(self, earlier: "Moves") -> None:
        """What an earlier diff brought is no loss when this one takes it away. What it only moved still is."""
        for path, lost in self._lost.items():
            own = lost & earlier._gained.get(path, Counter())
            lost -= own
            if path not in earlier._new_files:
                self._rewritten[path] = own.total()
        self._own_files = earlier._new_files

    def deleted(self, path: str, at_most: int) -> int:
        return _count(self._lost.get(path), at_most)

    def added(self, path: str, at_most: int) -> int:
        return _count(self._gained.get(path), at_most)

    def lives_on(self, path: str, but_for: int) -> bool:
        """Whether a file that is gone is found elsewhere but for so many lines, or was the earlier diff's own."""
        if path not in self._lost:
            return path in self._own_files
        return self.deleted(path, at_most=but_for + 1) + self._rewritten[path] <= but_for


def _can_follow(change: Change) -> bool:
    if change.opaque or change.special or change.added + change.deleted > MOST_LINES:
        return False
    return not (_is_blank(change.old) and _is_blank(change.new))


def _is_blank(text: str) -> bool:
    return all(character in LAYOUT or character.isspace() for character in text)


def _count(lines: Lines | None, at_most: int) -> int:
    """Blank lines count as far as they go with others."""
    if lines is None:
        return at_most
    filled = lines.total() - lines[BLANK]
    return min(filled + min(lines[BLANK], filled), at_most)


def _together(by_path: dict[str, Lines]) -> Lines:
    together: Lines = Counter()
    for lines in by_path.values():
        together.update(lines)
    return together


def _take_out(spare: Lines, by_path: dict[str, Lines]) -> None:
    """Each spare line stands for one line at most."""
    for lines in by_path.values():
        for line in lines.keys() & spare.keys():
            matched = min(lines[line], spare[line])
            lines[line] -= matched
            spare[line] -= matched


def _difference(change: Change) -> tuple[Lines, Lines]:
    """The lines that one file lost and gained."""
    old = _essence(change.old).splitlines()
    new = _essence(change.new).splitlines()
    balance = balance_of(old, new)
    if change.old and change.new:
        _settle_rewrapped(list(filter(None, old)), list(filter(None, new)), balance)
    return _hashed(-balance, change.old_path), _hashed(+balance, change.path)


def _hashed(lines: Counter[str], path: str) -> Lines:
    """Code that turns up in a note or a backup has not moved."""
    kind = is_code(path)
    return Counter({hash((kind, line)) if line else BLANK: count for line, count in lines.items()})


def _settle_rewrapped(old: list[str], new: list[str], balance: Counter[str]) -> None:
    """Take out of the balance each run of lines that is only broken in other places."""
    starts: dict[str, list[int]] = {}
    for at, line in enumerate(new):
        if balance.get(line, 0) > 0:
            starts.setdefault(_opening(new, at), []).append(at)
    settled_to = 0
    for at, line in enumerate(old):
        if at < settled_to or balance.get(line, 0) >= 0:
            continue
        candidates = starts.get(_opening(old, at), [])
        for start in islice(candidates, MOST_TRIES):
            ends = _ends_of_same_run(old, at, new, start)
            if ends:
                settled_to, end = ends
                balance.update(old[at:settled_to])
                balance.subtract(new[start:end])
                candidates.remove(start)
                break


def _opening(lines: list[str], at: int) -> str:
    return "".join(lines[at : at + OPENING])[:OPENING]


def _ends_of_same_run(old: list[str], old_at: int, new: list[str], new_at: int) -> tuple[int, int] | None:
    was = old[old_at]
    now = new[new_at]
    while was != now:
        if now.startswith(was) and old_at + 1 < len(old):
            old_at += 1
            was += old[old_at]
        elif was.startswith(now) and new_at + 1 < len(new):
            new_at += 1
            now += new[new_at]
        else:
            return None
    return old_at + 1, new_at + 1
