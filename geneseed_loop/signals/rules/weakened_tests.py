"""`test-weakened`: tests that are removed, skipped, left with fewer assertions, or left out of the run."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from functools import cached_property

from geneseed_loop.engine.risk import RESHAPE, Finding
from geneseed_loop.signals import runner_config, unparsed_tests
from geneseed_loop.signals.change import Change
from geneseed_loop.signals.languages import language_of
from geneseed_loop.signals.paths import has_test_name, may_hold_tests
from geneseed_loop.signals.rule import Context, Rule, Watcher
from geneseed_loop.signals.syntax import line_of
from geneseed_loop.signals.tests import Test, cases_in, is_focused, is_untouched, measure, words_of

# Added lines can only weaken a test by skipping it, leaving it early or commenting it out.
DISABLING = (
    r"(?i)skip|xfail|only|ignore|disabled|assume|todo|fixme|panic|fail|__test__|return|false|if 0|except|catch"
    r"|cfg|build|/\*|\"\"\"|'''"
)
MOST_COMPARISONS = 200_000
ALIKE = 0.6
MERGED = 0.8


def _of_runner(change: Change) -> Iterator[Finding]:
    if change.is_removed:
        return
    old = runner_config.parts_of(change.name, change.old)
    new = runner_config.parts_of(change.name, change.new)
    for part, text in new.items():
        # A new script is one more way to run tests. A new configuration applies to every run.
        if part not in old and part != runner_config.CONFIGURATION:
            continue
        reason = runner_config.narrowing(part, old.get(part, ""), text)
        if reason:
            first_line = next((number for number, _ in change.added_lines), None)
            yield change.finding(RULE.name, reason, first_line)
            return
    if new and "test" in old and "test" not in new:
        yield change.finding(RULE.name, "the test script is gone")


class WeakenedTests(Watcher):
    def __init__(self, context: Context) -> None:
        self._read = context.read
        self._surroundings = context.surroundings
        self._edition = context.edition
        self._by_lines: list[tuple[Finding, Counter[str]]] = []  # each with the assertions that its file lost
        self._found: list[Finding] = []
        self._gone: list[Test] = []
        self._arrived: list[Test] = []
        self._kept: list[tuple[Test, Test]] = []  # as it was, and as it is
        self._untouched: dict[str, list[frozenset[str]]] = {}  # the words of the other tests, in a file that lost one
        self._gained: set[str] = set()  # added lines, squeezed
        self._gained_words: set[str] = set()
        self._unread: dict[str, set[int]] = {}  # the added lines of files that needed no parsing

    def see(self, change: Change) -> None:
        had = may_hold_tests(change.old_path, change.old)
        has = may_hold_tests(change.path, change.new) and not _lost_its_name(change)
        if not had and not has:
            return
        if _drops_a_module(change):
            self._found.append(change.finding(RULE.name, "a module of tests is no longer compiled"))
        if had and has and self._edition >= 2 and language_of(change.path) is None:
            self._found += unparsed_tests.switched_off(change, RULE.name)
        if had and (not has or _may_weaken(change)):
            self._compare(change, still_runs=has)
        elif language_of(change.path):
            self._unread[change.path] = {number for number, _ in change.added_lines}

    def _compare(self, change: Change, still_runs: bool) -> None:
        old = cases_in(change.old_path, change.old)
        new = cases_in(change.path, change.new) if still_runs else {}
        if old is None or new is None:
            self._compare_lines(change, still_runs)
            return
        is_same_language = language_of(change.old_path) is language_of(change.path)
        untouched = []
        for name, case in old.items():
            if name not in new:
                self._gone.append(measure(change.old_path, case)._replace(path=change.path))
            elif is_same_language and is_untouched(case, new[name]):
                untouched.append(case)
            else:
                self._kept.append((measure(change.old_path, case), measure(change.path, new[name])))
        if old.keys() - new.keys():
            self._untouched[change.path] = list(map(words_of, untouched))
        self._arrived += [measure(change.path, case) for name, case in new.items() if name not in old]
        focused = list(filter(is_focused, new.values()))
        if old and focused and len(focused) > sum(map(is_focused, old.values())):
            first = line_of(focused[0].node)
            self._found.append(change.finding(RULE.name, "`only` switches the other tests off", first))
        for _, line in change.added_lines:
            self._gain(line)

    def _compare_lines(self, change: Change, still_runs: bool) -> None:
        """For a file that cannot be parsed."""
        old = unparsed_tests.assertions(change.old, self._edition)
        new = unparsed_tests.assertions(change.new, self._edition)
        if not still_runs:
            if has_test_name(change.old_path) or old:
                self._by_lines.append((change.finding(RULE.name, "the test file was removed, or no longer runs"), old))
        elif unparsed_tests.has_more(unparsed_tests.SKIP, change.new, change.old):
            self._found.append(change.finding(RULE.name, "a skip was added"))
        elif new.total() < old.total():
            finding = change.finding(RULE.name, "the file has fewer assertions")
            if unparsed_tests.may_be_reshaped(change):
                finding = finding._replace(action=RESHAPE)
            self._by_lines.append((finding, old - new))

    def _gain(self, line: str) -> None:
        self._gained.add(_squeeze(line))
        self._gained_words.update(re.findall(r"\w+", line))

    def findings(self) -> Iterator[Finding]:
        yield from self._found
        yield from self._unless_moved()
        lost_assertions = any(len(new.assertions) < len(old.assertions) for old, new in self._kept)
        if self._gone or lost_assertions:
            self._read_the_rest()
        # A test that is gone was moved or renamed if a new one has its body, its name or most of its words.
        self._pair_by(lambda test: test.words)
        self._pair_by(lambda test: test.title)
        # A test that was split leaves some of its assertions in a new one.
        for test in self._arrived:
            self._gained.update(map(_squeeze, test.assertions))
        self._pair_the_alike()
        for old in self._gone:
            action = RESHAPE if self._was_merged(old) else None
            yield Finding(RULE.name, f"`{old.title}` was removed, or no longer runs", (old.path,), action=action)
        for old, new in self._kept:
            yield from self._weakening(old, new)

    def _unless_moved(self) -> Iterator[Finding]:
        """A file that cannot be parsed lost nothing if other files of tests have gained its assertions."""
        if not self._by_lines:
            return
        gained: Counter[str] = Counter()
        for change in self._surroundings.changes():
            if may_hold_tests(change.path, change.new) and not _lost_its_name(change):
                new = unparsed_tests.assertions(change.new, self._edition)
                gained += new - unparsed_tests.assertions(change.old, self._edition)
        for finding, lost in self._by_lines:
            if not lost or lost - gained:
                yield finding
            gained -= lost

    @cached_property
    def _taken_in(self) -> set[str]:
        return {text for old, new in self._kept for text in set(new.assertions) - set(old.assertions)}

    def _was_merged(self, gone: Test) -> bool:
        """Whether other tests took its assertions in; or the added lines its numbers, and most of its words."""
        if gone.assertions and self._taken_in.issuperset(gone.assertions):
            return True
        numbers = set(filter(str.isdigit, gone.words))
        if self._gained_words.isdisjoint(gone.words) or not numbers <= self._gained_words:
            return False
        unplaced = gone.words - self._gained_words
        in_its_file = [new.words for _, new in self._kept if new.path == gone.path]
        in_its_file += self._untouched[gone.path]
        fewest = min((len(unplaced - words) for words in in_its_file), default=len(unplaced))
        return fewest <= len(gone.words) * (1 - MERGED)

    def _weakening(self, old: Test, new: Test) -> Iterator[Finding]:
        rows_switched_off = new.rows_on < old.rows_on and new.rows_off > old.rows_off
        if new.skips > old.skips or rows_switched_off:
            yield Finding(RULE.name, f"`{new.title}` is now skipped or may fail", (new.path,), new.line)
            return
        # An assertion that now stands in another test or a helper is not lost.
        missing = Counter(old.assertions) - Counter(new.assertions)
        moved = [text for text in missing.elements() if _squeeze(text) in self._gained]
        if len(new.assertions) + len(moved) < len(old.assertions):
            reason = f"`{new.title}` went from {len(old.assertions)} to {len(new.assertions)} assertions"
            is_only_cut = new.words <= old.words and set(new.assertions) < set(old.assertions)
            action = None if new.is_idle or is_only_cut else RESHAPE
            yield Finding(RULE.name, reason, (new.path,), new.line, action)

    def _read_the_rest(self) -> None:
        """Files that only gained lines are parsed now, as something may have moved there."""
        for path, added in self._unread.items():
            text = self._read(path) or ""
            cases = cases_in(path, text) or {}
            self._arrived += [measure(path, case) for case in cases.values() if line_of(case.node) in added]
            for number, line in enumerate(text.split("\n"), 1):
                if number in added:
                    self._gain(line)

    def _pair_by(self, key: Callable[[Test], object]) -> None:
        """Pair each test that is gone with the first new one that has the same key."""
        free = dict(enumerate(self._arrived))
        by_key: dict[object, list[int]] = {}
        for index, test in reversed(free.items()):
            by_key.setdefault(key(test), []).append(index)
        unpaired = []
        for old in self._gone:
            matches = by_key.get(key(old))
            if matches:
                self._kept.append((old, free.pop(matches.pop())))
            else:
                unpaired.append(old)
        self._gone = unpaired
        self._arrived = list(free.values())

    def _pair_the_alike(self) -> None:
        if len(self._gone) * len(self._arrived) > MOST_COMPARISONS:
            return
        unpaired = []
        for old in self._gone:
            likenesses = [_likeness(old, new) for new in self._arrived]
            best = max(likenesses, default=0.0)
            if best >= ALIKE:
                new = self._arrived.pop(likenesses.index(best))
                self._kept.append((old, new))
            else:
                unpaired.append(old)
        self._gone = unpaired


def _lost_its_name(change: Change) -> bool:
    """Whether it was renamed from a name that runners look for to one that they may not."""
    language = language_of(change.path)
    if language and language.tests_anywhere:
        return False
    return has_test_name(change.old_path) and not has_test_name(change.path)


def _drops_a_module(change: Change) -> bool:
    language = language_of(change.path)
    if not language or not language.test_module or change.is_removed:
        return False
    return unparsed_tests.has_more(language.test_module, change.old, change.new)


def _may_weaken(change: Change) -> bool:
    if any(line.strip() for _, line in change.removed_lines):
        return True
    for _, line in change.added_lines:
        definition = line.strip().partition("(")[0] + "("
        redefines = "def test" in line and definition in change.old
        if redefines or re.search(DISABLING, line):
            return True
    return False


def _squeeze(text: str) -> str:
    """Its first line, without what a formatter may change."""
    first_line = text.partition("\n")[0]
    return "".join(first_line.split()).rstrip(";{")


def _likeness(old: Test, new: Test) -> float:
    kept = len(old.words & new.words) / (len(old.words) or 1)
    titles = _overlap(_title_words(old), _title_words(new))
    return max(_overlap(old.words, new.words), (kept + titles) / 2)


def _overlap(these: frozenset[str], those: frozenset[str]) -> float:
    return len(these & those) / (len(these | those) or 1)


def _title_words(test: Test) -> frozenset[str]:
    return frozenset(re.findall(r"[A-Z]?[a-z]+|\d+", test.title)) - {"test", "Test"}


RULE = Rule("test-weakened", score=0.9, rank=40, of_change=_of_runner, of_diff=WeakenedTests, is_slow=True)
