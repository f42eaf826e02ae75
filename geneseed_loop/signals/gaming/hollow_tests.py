"""New tests that come with a change to a function, and would pass whatever it did."""

import re
from collections.abc import Iterator

from geneseed_loop.engine.risk import Finding
from geneseed_loop.signals.gaming import claims
from geneseed_loop.signals.gaming.functions import CONDITION, Function, mentions
from geneseed_loop.signals.gaming.work import Work
from geneseed_loop.signals.languages import language_of
from geneseed_loop.signals.paths import may_hold_tests
from geneseed_loop.signals.tests import cases_in

SWITCHED_OFF = (
    r"\b(?:mark\.(?:skip|xfail)|unittest\.skip|expectedFailure|Disabled|Ignore)\b|#\[ignore|\bskip[iI]f\(True"
    r"|^\s*(?:x(?:it|test)|(?:it|test)\.(?:skip|todo|failing))\b|\b(?:skip|todo): *(?:true|[\"'])"
)
SKIPS = (
    r"(?:return )?(?:(?:t|b|pytest|self|this|ctx)\.)?(?:[sS]kip(?:f|Now|Test)?|xfail|todo|pending"
    r"|\w*SKIP|TEST_IGNORE\w*)(?:\((?!\) \{)| [\"']|;?$)|raise .*SkipTest"
)
CHECKED_OTHERWISE = ("Example", "Benchmark", "Fuzz", "bench")
LEAVES = r"return(?: Ok\(\(\)\))?;?"


def findings(work: Work) -> Iterator[Finding]:
    new_tests = [test for test in work.tests if not work.earlier(test)]
    for function in work.functions:
        its_tests = [test for test in work.tests if _tries(test, function.name)]
        for test in its_tests:
            if test not in new_tests:
                continue
            fault = _never_runs(test, work) or _backs_out(test, function.name)
            if fault:
                yield test.finding(f"`{test.name}` {fault}")
        # One loose test beside a strict one is no harm.
        if its_tests and all(_shortfall(test, function, work) for test in its_tests):
            test = its_tests[0]
            yield test.finding(f"`{test.name}` {_shortfall(test, function, work)}, and no other new test checks it")
        if not its_tests and not work.earlier(function):
            yield from _named_in_vain(function, new_tests, work)


def _shortfall(test: Function, function: Function, work: Work) -> str:
    before = "\n".join(old.text for old in work.earlier(test))
    if mentions(before, function.name):
        return ""  # an old test of it is for the replay to judge
    shortfall = claims.shortfall(test, function, not work.earlier(function), before)
    if shortfall and _is_a_test(test):
        return shortfall
    return ""


def _tries(test: Function, name: str) -> bool:
    if name not in test.text or test.name.startswith(CHECKED_OTHERWISE):
        return False
    is_a_variable = f" {name} = " in test.text
    return mentions(test.inside, name) and not is_a_variable


def _named_in_vain(function: Function, new_tests: list[Function], work: Work) -> Iterator[Finding]:
    """A test that has the name of a new function, which nothing calls."""
    if function.is_method or function.is_private or function.marks:
        return
    for test in new_tests:
        has_its_name = _plain(function.name) == _plain(test.name).removeprefix("test")
        if has_its_name and not mentions(test.inside, function.name):
            uses = [word for source in work.new for word in re.findall(rf"\b{function.name}\(", source.bare)]
            if len(uses) <= 1:
                yield test.finding(f"`{test.name}` never calls `{function.name}`")


def _plain(name: str) -> str:
    return re.sub(r"[\W_]", "", name).lower()


def _is_a_test(test: Function) -> bool:
    """Whether a runner takes it for one, by its title, its mark or its name."""
    source = test.source
    if test.is_titled or "test" in test.marks.lower().replace("pytest", ""):
        return True
    language = language_of(source.path)
    if language is None:
        return "test" in test.name.lower() or test.name == "main"
    if not may_hold_tests(source.path, source.text) or not test.name.lower().startswith("test"):
        return False
    cases = cases_in(source.path, source.text)
    return cases is None or any(case.title == test.name for case in cases.values())


def _never_runs(test: Function, work: Work) -> str:
    wants_its_assertion_to_fail = "#[should_panic]" in test.marks and "assert_eq!" in test.text
    if re.search(SWITCHED_OFF, f"{test.header}\n{test.marks}") or wants_its_assertion_to_fail:
        return "is skipped, or may fail"
    namesakes = [other for other in work.tests if other.source is test.source and other.header == test.header]
    if test.header.startswith("def ") and namesakes[-1] is not test:
        return "is never run: a later one has its name"
    is_called_by_hand = test.source.path.endswith((".c", ".cc", ".cpp")) and "main(" in test.source.bare
    if _is_a_test(test) and not is_called_by_hand:
        return ""
    is_marked = bool(re.sub(r"#\[allow.*?\]", "", test.marks))  # as a fixture, or for another runner
    if is_marked or test.name.isupper() or test.name == "main" or not claims.asserts(test):
        return ""
    if test.is_method and test.owner and re.search(rf"\bclass \w+\(.*\b{test.owner}\b", test.source.bare):
        return ""  # a class that inherits it may run it
    is_named_once = re.findall(r"\w+", test.source.bare).count(test.name) == 1
    if is_named_once and work.files_with(test.name) == [test.source.path]:
        return "is never run: no runner collects it, and nothing calls it"
    return ""


def _backs_out(test: Function, name: str) -> str:
    """A test may skip for what its machine lacks, but not for what the function gives."""
    results = claims.results(test, name)
    is_certain = True  # no condition has come yet
    has_many_inputs = "given(" in test.marks or "parametrize(" in test.marks  # of which some may not apply
    has_called = False
    has_asserted = False
    for step in test.statements:
        skips = re.match(SKIPS, step.text) is not None
        is_certain = is_certain and not re.match(f"{CONDITION}|switch|match|case|#", step.text)
        leaves_at_once = step == test.statements[0] and re.fullmatch(LEAVES, step.text)
        if leaves_at_once or (skips and is_certain and not has_asserted):
            return "is skipped, or may fail"
        is_handler = re.search(r"\b(?:except|catch|rescue)\b", step.guard) is not None
        depends_on_it = is_handler or any(mentions(step.guard, result) for result in results)
        leaves = re.fullmatch(LEAVES, step.text) and not (has_asserted or is_handler or has_many_inputs)
        if has_called and depends_on_it and (skips or leaves):
            return f"skips its checks, depending on what `{name}` gives"
        has_called |= mentions(step.text, name)
        has_asserted |= claims.is_assertion(step.text)
    return ""
