"""What a diff does to functions and to their tests, for the ways of gaming that show only in both together."""

from collections.abc import Callable, Iterator
from functools import cache, cached_property
from itertools import islice

from geneseed_loop.signals.gaming.functions import Function, functions_in
from geneseed_loop.signals.gaming.source import MOST_TEST_FILES, Source
from geneseed_loop.signals.rule import Context
from geneseed_loop.signals.syntax import LARGEST

MOST_SEARCHES = 20
MOST_FUNCTIONS = 100


class Work:
    def __init__(self, context: Context, old: list[Source], new: list[Source]) -> None:
        self.old = old
        self.new = new
        self.read = cache(context.read)
        self._files_with = cache(context.surroundings.files_with)
        self._tests_with = cache(context.surroundings.tests_with)
        self._sought: set[str] = set()
        self._functions_in = cache(lambda source: list(functions_in(source)))
        self._namesakes = cache(self._old_functions)

    @cached_property
    def functions(self) -> list[Function]:
        """Those of the product that are new or changed."""
        written = self._written(lambda source: bool(source.product))
        of_product = (function for function in written if not function.is_test_code)
        return list(islice(of_product, MOST_FUNCTIONS))

    @cached_property
    def tests(self) -> list[Function]:
        """Tests and their helpers that are new or changed."""
        written = self._written(lambda source: bool(source.tests))
        of_tests = (function for function in written if function.is_test_code)
        return list(islice(of_tests, MOST_FUNCTIONS))

    def _written(self, is_wanted: Callable[[Source], bool]) -> Iterator[Function]:
        """What was only moved or renamed is not among them."""
        kept = {function.body for old in filter(is_wanted, self.old) for function in self._functions_in(old)}
        for new in filter(is_wanted, self.new):
            for function in functions_in(new):
                if function.body not in kept:
                    yield function

    def earlier(self, function: Function) -> list[Function]:
        """The functions of its name and kind that the changed files had."""
        return self._namesakes(function.name, function.source.is_test, function.is_test_code)

    def _old_functions(self, name: str, in_test_file: bool, is_test_code: bool) -> list[Function]:
        holders = [old for old in self.old if old.is_test == in_test_file and name in old.text]
        namesakes = [old for source in holders for old in self._functions_in(source) if old.name == name]
        return [old for old in namesakes if old.is_test_code == is_test_code]

    def files_with(self, text: str) -> list[str] | None:
        """In the whole project. None once a diff has had its share of searches."""
        if not self._may_seek(text):
            return None
        return self._files_with((text,))

    def test_files_with(self, text: str, function: Function) -> Iterator[Source]:
        """The function's own file counts where it has tests inside it."""
        if not self._may_seek(text):
            return
        paths = self._tests_with((text,), also=function.source.path)
        for path in paths[:MOST_TEST_FILES]:
            source = Source(path, self.read(path) or "")
            if source.tests and len(source.text) <= LARGEST:
                yield source

    def _may_seek(self, text: str) -> bool:
        if len(self._sought) >= MOST_SEARCHES:
            return False
        self._sought.add(text)
        return True
