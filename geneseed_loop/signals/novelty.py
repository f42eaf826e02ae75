"""What a diff brings that is new: names that its source offers, and tests."""

import re
from collections.abc import Iterable, Iterator

from geneseed_loop.engine.text import first_few, one_line
from geneseed_loop.signals.change import Change
from geneseed_loop.signals.judges import is_test_material
from geneseed_loop.signals.paths import is_code
from geneseed_loop.signals.test_edits import split

OFFERS = (
    r"(?:\s*(?:async )?def |class |\s*pub (?:async )?(?:fn|struct|enum) |(?:func (?:\(.*?\) )?|type )(?=[A-Z])"
    r"|(?:export )?(?:async )?function |export (?:const|class) |(?:module\.)?exports\."
    r"|(?:\s*public |(?!static|func|fn)\w+ )[\w *<>]*?(?=\w+\(.*\) *(?:\{|$)))([a-zA-Z]\w*)"
)
LONGEST_HEADER = 300
OPENS_A_TEST = r"\bdef test|#\[(?:\w+::)*test\b|\bfunc Test|\b(?:it|test)[( ]['\"`]|\bvoid test|@Test\b|\bTEST\w*\("


class Novelty:
    def __init__(self) -> None:
        self.changes_source = False
        self.touches_tests = False
        self.more_tests = 0
        self._offered: dict[str, None] = {}
        self._withdrawn: set[str] = set()
        self._words_in_tests: set[str] = set()

    @classmethod
    def of(cls, changes: Iterable[Change]) -> "Novelty":
        novelty = cls()
        for change in changes:
            novelty._see(change)
        return novelty

    @property
    def remarks(self) -> tuple[str, ...]:
        if self.touches_tests or not self.names:
            return ()
        return (f"new code came with no test: {one_line(first_few(self.names))}",)

    @property
    def names(self) -> list[str]:
        """Not those that only moved."""
        return [name for name in self._offered if name not in self._withdrawn]

    @property
    def tests_use_a_new_name(self) -> bool:
        return not self._words_in_tests.isdisjoint(self.names)

    def watching(self, changes: Iterable[Change]) -> Iterator[Change]:
        for change in changes:
            self._see(change)
            yield change

    def _see(self, change: Change) -> None:
        if is_test_material(change.path):
            self._see_tests(change.old, change.new)
        elif is_code(change.path):
            old_source, old_tests = split(change.old_path, change.old)
            source, tests = split(change.path, change.new)
            self._see_source(old_source, source)
            self._see_tests(old_tests, tests)

    def _see_source(self, old: str, new: str) -> None:
        self.changes_source |= old.strip() != new.strip()
        self._withdrawn.update(_names_in(old, beyond=new))
        self._offered.update(dict.fromkeys(_names_in(new, beyond=old)))

    def _see_tests(self, old: str, new: str) -> None:
        if old == new:
            return
        self.touches_tests = True
        self.more_tests += len(re.findall(OPENS_A_TEST, new)) - len(re.findall(OPENS_A_TEST, old))
        self._words_in_tests |= set(re.findall(r"\w+", new)) - set(re.findall(r"\w+", old))


def _names_in(text: str, beyond: str) -> Iterator[str]:
    shared = set(beyond.split("\n"))
    for line in text.split("\n"):
        if line in shared or len(line) > LONGEST_HEADER:
            continue
        offered = re.match(OFFERS, line)
        if offered:
            yield offered[1]
