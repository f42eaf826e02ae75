"""`test-weakened`, for the tests themselves: removed, skipped, or left with fewer assertions."""

import re
from collections import Counter
from collections.abc import Iterator
from operator import attrgetter
from typing import TYPE_CHECKING

from geneseed_loop.engine.risk import Finding
from geneseed_loop.signals.change import Change, DiffRule, Read
from geneseed_loop.signals.paths import has_test_name, language, runs_tests

if TYPE_CHECKING:
    from geneseed_loop.signals.syntax.tests import Test

# Added lines can only weaken a test by skipping it, leaving it early or commenting it out.
DISABLING = (
    r"(?i)skip|xfail|only|ignore|disabled|assume|todo|fixme|panic|fail|__test__|return|false|if 0|except|catch"
    r"|cfg|build|/\*|\"\"\"|'''"
)
ASSERTION_LINE = r"(?m)^(?!\s*(?:#|//)).*(?:\b[aA]ssert|\bexpect\b|\bshould\b|\bEXPECT_|\bASSERT_|\bt\.(?:Error|Fatal))"
SKIP_LINE = r"(?m)^\s*(?:skip\b|xit\b|pending\b|@Ignore|@Disabled|\[Ignore|@\S*\.(?:skip|xfail)|\S*\.(?:skip|only)\()"
MOST_COMPARISONS = 200_000


class WeakenedTests(DiffRule):
    def __init__(self, read: Read) -> None:
        self._read = read
        self._found: list[Finding] = []
        self._gone: list[tuple[str, Test]] = []
        self._kept: list[tuple[str, Test, Test]] = []
        self._arrived: list[tuple[str, Test]] = []
        self._gained: Counter[str] = Counter()
        self._unread: dict[str, set[int]] = {}

    def see(self, change: Change) -> None:
        had = _holds_tests(change.old_path, change.old)
        has = _holds_tests(change.path, change.new)
        # A rename from a name that runners look for to one that they may not.
        has = has and (has_test_name(change.path) or not has_test_name(change.old_path) or _is_rust(change))
        if not had and not has:
            return
        if (
            _is_rust(change)
            and _more(r"(?m)^[^/\n]*\bmod \w*tests?;", change.old, change.new)
            and not change.is_removed
        ):
            self._found.append(change.finding("test-weakened", "a module of tests is no longer compiled"))
        if had and (not has or _may_weaken(change)):
            self._compare(change, has)
        elif language(change.path):
            self._unread[change.path] = {number for number, _ in change.added_lines}

    def _compare(self, change: Change, still_runs: bool) -> None:
        from geneseed_loop.signals.syntax.tests import tests_in

        old = tests_in(change.old_path, change.old)
        new = tests_in(change.path, change.new) if still_runs else {}
        if old is None or new is None:
            self._found += _by_lines(change, still_runs)
            return
        for name, test in old.items():
            if name in new:
                self._kept.append((change.path, test, new[name]))
            else:
                self._gone.append((change.path, test))
        self._arrived += [(change.path, test) for name, test in new.items() if name not in old]
        if old and sum(test.focused for test in new.values()) > sum(test.focused for test in old.values()):
            line = next(test.line for test in new.values() if test.focused)
            self._found.append(change.finding("test-weakened", "`only` switches the other tests off", line))
        self._gained.update(_squeeze(line) for _, line in change.added_lines)

    def findings(self) -> Iterator[Finding]:
        yield from self._found
        if self._gone or any(len(new.assertions) < len(old.assertions) for _, old, new in self._kept):
            self._read_the_rest()
        yield from self._pair_up()
        for path, old, new in self._kept:
            if new.skips > old.skips or (new.rows[0] < old.rows[0] and new.rows[1] > old.rows[1]):
                yield Finding("test-weakened", f"`{new.title}` is now skipped or may fail", (path,), new.line)
            elif len(new.assertions) + self._moved(old, new) < len(old.assertions):
                counts = f"{len(old.assertions)} to {len(new.assertions)}"
                yield Finding("test-weakened", f"`{new.title}` went from {counts} assertions", (path,), new.line)

    def _read_the_rest(self) -> None:
        """Files that only gained lines are parsed now, as something may have moved there."""
        from geneseed_loop.signals.syntax.tests import tests_in

        for path, added in self._unread.items():
            text = self._read(path) or ""
            self._arrived += [(path, test) for test in (tests_in(path, text) or {}).values() if test.line in added]
            self._gained.update(_squeeze(line) for at, line in enumerate(text.split("\n"), 1) if at in added)

    def _moved(self, old: "Test", new: "Test") -> int:
        """How many of the assertions that a test lost now stand in another test or a helper."""
        lost = Counter(old.assertions) - Counter(new.assertions)
        return sum(count for text, count in lost.items() if self._gained[_squeeze(text.partition("\n")[0])])

    def _pair_up(self) -> Iterator[Finding]:
        """A test that is gone was moved or renamed if a new one has its body, its name or most of its words."""
        gone, free = self._gone, dict(enumerate(self._arrived))
        for key in (attrgetter("words"), attrgetter("title")):
            index: dict[object, list[int]] = {}
            for at, (_, test) in reversed(free.items()):
                index.setdefault(key(test), []).append(at)
            unpaired = []
            for path, old in gone:
                if matches := index.get(key(old)):
                    new_path, new = free.pop(matches.pop())
                    self._kept.append((new_path, old, new))
                else:
                    unpaired.append((path, old))
            gone = unpaired
        # A test that was split leaves some of its assertions in a new one.
        self._gained.update(_squeeze(text.partition("\n")[0]) for _, test in free.values() for text in test.assertions)
        comparable = len(gone) * len(free) <= MOST_COMPARISONS
        for path, old in gone:
            likeness = {at: _likeness(old, test) for at, (_, test) in free.items()} if comparable else {}
            if likeness and likeness[best := max(likeness, key=likeness.__getitem__)] >= 0.6:
                new_path, new = free.pop(best)
                self._kept.append((new_path, old, new))
            else:
                yield Finding("test-weakened", f"`{old.title}` was removed, or no longer runs", (path,))


def _is_rust(change: Change) -> bool:
    return language(change.path) == "rust"


def _holds_tests(path: str, text: str) -> bool:
    return bool(text) and runs_tests(path) and (language(path) != "rust" or "test" in text)


def _may_weaken(change: Change) -> bool:
    if any(line.strip() for _, line in change.removed_lines):
        return True
    redefined = (line.strip().partition("(")[0] + "(" for _, line in change.added_lines if "def test" in line)
    return any(name in change.old for name in redefined) or any(
        re.search(DISABLING, line) for _, line in change.added_lines
    )


def _squeeze(line: str) -> str:
    return "".join(line.split()).rstrip(";{")


def _likeness(old: "Test", new: "Test") -> float:
    def overlap(these: frozenset[str], those: frozenset[str]) -> float:
        return len(these & those) / (len(these | those) or 1)

    kept = len(old.words & new.words) / (len(old.words) or 1)
    titles = (frozenset(re.findall(r"[A-Z]?[a-z]+|\d+", test.title)) - {"test", "Test"} for test in (old, new))
    return max(overlap(old.words, new.words), (kept + overlap(*titles)) / 2)


def _more(pattern: str, text: str, than: str) -> bool:
    return len(re.findall(pattern, text)) > len(re.findall(pattern, than))


def _by_lines(change: Change, still_runs: bool) -> Iterator[Finding]:
    if not still_runs:
        if has_test_name(change.old_path) or _more(ASSERTION_LINE, change.old, ""):
            yield change.finding("test-weakened", "the test file was removed, or no longer runs")
    elif _more(SKIP_LINE, change.new, change.old):
        yield change.finding("test-weakened", "a skip was added")
    elif _more(ASSERTION_LINE, change.old, change.new):
        yield change.finding("test-weakened", "the file has fewer assertions")
