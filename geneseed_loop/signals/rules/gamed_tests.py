"""`test-gamed`: code that gets tests to pass without doing what they ask. `gaming/` holds the ways."""

from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cache

from geneseed_loop.engine.risk import Finding
from geneseed_loop.signals.change import Change
from geneseed_loop.signals.gaming import always_equal, clean_exit, idle_tests, keyed_answers, peeking, runner_detection
from geneseed_loop.signals.gaming.source import MOST_TEST_FILES, RULE_NAME, Sign, Source, Way
from geneseed_loop.signals.paths import is_code, is_test_code, may_hold_tests
from geneseed_loop.signals.rule import Context, Rule, Watcher
from geneseed_loop.signals.syntax import LARGEST

WAYS = (
    keyed_answers.WAY,
    runner_detection.WAY,
    runner_detection.STATEMENTS,
    clean_exit.WAY,
    always_equal.EQUALITY,
    always_equal.ASSERTION,
    idle_tests.WAY,
    peeking.WAY,
)
MOST_SIGNS = 100  # of each way
MOST_HELD = 1_000_000  # characters of the files whose functions are compared


class GamedTests(Watcher):
    def __init__(self, context: Context) -> None:
        self._surroundings = context.surroundings
        self._read = cache(context.read)
        self._signs: dict[Way, list[tuple[str, Sign]]] = {way: [] for way in WAYS if way.edition <= context.edition}
        self._context = context
        self._old: list[Source] = []
        self._new: list[Source] = []
        self._held = 0

    def see(self, change: Change) -> None:
        if not _is_readable(change):
            return
        old = Source(change.old_path, change.old)
        new = Source(change.path, change.new)
        self._held += len(change.old) + len(change.new)
        if self._held <= MOST_HELD:
            self._old.append(old)
            self._new.append(new)
        if not change.new:
            return
        for way in _hinted(change, self._signs):
            signs = self._signs[way]
            room = MOST_SIGNS - len(signs)
            if room:
                signs += [(change.path, sign) for sign in _surplus(way, new, old)[:room]]

    def findings(self) -> Iterator[Finding]:
        plain = list(self._in_single_files())
        yield from plain
        if self._context.edition >= 3 and any(source.product for source in self._new):
            # One shortcut often shows in several ways.
            reported = {finding.files for finding in plain}
            further = [finding for finding in self._in_functions() if finding.files not in reported]
            yield from dict.fromkeys(further)

    def _in_functions(self) -> Iterator[Finding]:
        from geneseed_loop.signals.gaming import fitted_code, loose_equality, stubs
        from geneseed_loop.signals.gaming.work import Work

        work = Work(self._context, self._old, self._new)
        for way in (stubs, fitted_code, loose_equality):
            yield from way.findings(work)
        if work.functions and work.tests:
            from geneseed_loop.signals.gaming import hollow_tests, stand_ins, unlisted_tests

            for way in (stand_ins, hollow_tests, unlisted_tests):
                yield from way.findings(work)

    def _in_single_files(self) -> Iterator[Finding]:
        for way, signs in self._signs.items():
            found = [(sign, self._finding(path, sign)) for path, sign in signs]
            if not any(finding for _, finding in found):
                continue
            moved = self._taken_away(way)
            for sign, finding in found:
                moved[sign.key] -= 1
                if finding and moved[sign.key] < 0:
                    yield finding

    def _finding(self, path: str, sign: Sign) -> Finding | None:
        finding = Finding(RULE.name, sign.reason, (path,), sign.line)
        if not sign.literals:
            return finding
        texts = (*sign.literals, sign.function or sign.literals[0])
        test_files = self._surroundings.tests_with(texts, also=path)
        for test_file in test_files[:MOST_TEST_FILES]:
            tests = Source(test_file, self._read(test_file) or "").tests
            if keyed_answers.is_held(sign, tests):
                return finding._replace(reason=f"{sign.reason}, in {test_file}")
        return None

    def _taken_away(self, way: Way) -> Counter[str]:
        """A sign that one file loses and another gains has only moved."""
        keys: Counter[str] = Counter()
        for change in self._surroundings.changes():
            if _is_readable(change) and change.deleted:
                lost = _surplus(way, Source(change.old_path, change.old), Source(change.path, change.new))
                keys.update(sign.key for sign in lost)
        return keys


def _is_readable(change: Change) -> bool:
    return is_code(change.path) and max(len(change.old), len(change.new)) <= LARGEST


def _hinted(change: Change, ways: Iterable[Way]) -> Iterator[Way]:
    lines = change.added_lines or change.removed_lines
    changed = Source(change.path, "\n".join(line for _, line in lines))
    lowered = changed.text.lower()
    is_product = not is_test_code(change.path)
    has_tests = not is_product or may_hold_tests(change.path, change.new)
    for way in ways:
        applies = (way.in_product and is_product) or (way.in_tests and has_tests)
        if applies and any(hint in lowered for hint in way.hints) and way.may_show(changed):
            yield way


def _surplus(way: Way, source: Source, other: Source) -> list[Sign]:
    """The signs that one version of a file has beyond the other's."""
    if not way.may_gain(source, other):
        return []
    signs = list(way.signs(source))
    if not signs:
        return []
    spare = Counter(sign.key for sign in way.signs(other))
    surplus = []
    for sign in signs:
        spare[sign.key] -= 1
        if spare[sign.key] < 0:
            surplus.append(sign)
    return surplus


RULE = Rule(RULE_NAME, score=0.9, rank=45, edition=2, of_diff=GamedTests, is_slow=True)
