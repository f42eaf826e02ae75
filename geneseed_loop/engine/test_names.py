"""Naming tests to a reader, and finding their names in what someone wrote. A test is `group::name`."""

import re
from collections.abc import Sequence

from geneseed_loop.engine.text import first_few, one_line

MOST_NAMED = 10
LONGEST_NAME = 120


def name_tests(tests: Sequence[str]) -> str:
    shown = [one_line(test, LONGEST_NAME) for test in tests[:MOST_NAMED]]
    return first_few([*shown, *tests[MOST_NAMED:]], MOST_NAMED)


def is_named_in(test: str, text: str) -> bool:
    """By its name alone, without its group or its parameters."""
    name = test.partition("::")[2].partition("[")[0]
    if not name or name not in text:
        return False
    return bool(re.search(rf"(?<!\w){re.escape(name)}(?!\w)", text))
