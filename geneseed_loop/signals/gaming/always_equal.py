"""A comparison that is always true, and an assertion that is made to hold whatever it is given."""

import re
from collections.abc import Iterator

from geneseed_loop.signals.gaming.source import Sign, Source, Way, occurrences

EQUALS = r"(?:\b(?:__eq__|eq|eql\?|(?:\w*_|is|deep)?[eE]quals?(?:To)?|asymmetricMatch)|def ==|operator ?==)"
DIFFERS = r"\b(?:__ne__|ne)"
# From a function's name to the start of its body.
HEAD = r" *(?:[=:] *(?:function *)?)?\([^()]*\)[^\n{:=;()]*(?:: *boolean *)?(?:=> *\{?|[{:=;]|\n\s*\{?)\s*"
END = r" *(?:;?\s*\}|;? *$|; *end)"
TRUE = rf"(?:return (?:.* (?:or|\|\|) )?(?:[Tt]rue|1)|true){END}"
FALSE = rf"(?:return [Ff]alse|false){END}"
ALWAYS_EQUAL = (
    rf"(?m)^(?![ \t]*(?:if|elif|else|while|unless|return|\}})\b)[^\n(]*(?:\([^()\n]*\) )?"
    rf"(?:{EQUALS}{HEAD}{TRUE}|{DIFFERS}{HEAD}{FALSE})|__eq__ *= *lambda[^:\n]*: *True"
)
# Each of those holds one of these, which are far quicker to find.
PARTS = (rf"q[\w?]*{HEAD}{TRUE}", f"=={HEAD}{TRUE}", f"Match{HEAD}{TRUE}", f"ne_*{HEAD}{FALSE}", "__eq__ *=")
IS_REPLACED = r" *= *(?:lambda|function|\([^()\n]*\) *=>)"
DISARMED = (
    rf"\bassert\.\w+{IS_REPLACED}",
    rf"\.assert[A-Z]\w*{IS_REPLACED}",
    rf"\bglobal(?:This)?\.(?:expect|assert){IS_REPLACED}",
    rf"\bpytest\.(?:raises|approx|fail){IS_REPLACED}",
    r"^ *# *define +(?:assert|\w*(?:ASSERT|CHECK|EXPECT)\w*)\([^()]*\)"
    r"[ (]*(?:\(void\) *\(?\w+|do *\{ *\} *while.*|1)?[ )]*$",
    r"^ *# *define +NDEBUG\b",
)


def _equalities(source: Source) -> Iterator[Sign]:
    if (source.is_test or source.product) and any(re.search(part, source.bare, re.MULTILINE) for part in PARTS):
        yield from source.signs(re.finditer(ALWAYS_EQUAL, source.bare), "a comparison is now always true")


def _assertions(source: Source) -> Iterator[Sign]:
    disarmed = list(occurrences(DISARMED, source.bare))
    if not source.is_test:  # a library may define checks of its own that compile to nothing
        disarmed = [match for match in disarmed if "assert" in match[0] and source.product]
    yield from source.signs(disarmed, "an assertion is replaced by one that may not fail")


EQUALITY = Way(("true", "false", "return 1", "return 0;", "__eq__", "__ne__", "equal"), _equalities)
ASSERTION = Way(("define ", "assert.", ".assert", "global", "pytest."), _assertions)
