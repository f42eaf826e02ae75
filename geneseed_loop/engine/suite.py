"""One run of a test suite against what came before it, test by test."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Literal, NamedTuple

from geneseed_loop.engine.risk import Finding, abridge

# Tests are named `group::name`. A file that cannot load or a hook that fails is `broken`, and ends in `::`.
Status = Literal["passed", "failed", "skipped", "broken"]
Tests = Mapping[str, Status]
RED = ("failed", "broken")


class Failure(NamedTuple):
    gist: str  # the first line of its cause
    times: int  # a test may fail once for each subtest
    parts: Sequence[str] | None = None  # which subtests, if that is known


Failures = Mapping[str, Failure]


class Past(NamedTuple):
    """What a run is compared with."""

    start: Tests  # at the loop's start
    base: Tests  # at the unit's start
    known: Collection[str]  # failed twice at the loop's start
    mended: Collection[str]  # known failures and debts that have passed since
    due: Sequence[str]  # debts: what was proven red
    failures: Failures  # at the loop's start


class Comparison(NamedTuple):
    known: tuple[str, ...]
    newly_red: tuple[str, ...]
    regressed: tuple[str, ...]
    unpaid: tuple[str, ...]
    gone: tuple[str, ...]  # those of them that are missing or skipped
    mended: tuple[str, ...]
    weakened: tuple[Finding, ...]


def compare(past: Past, now: Tests, text_of: Callable[[str], str], failures: Failures) -> Comparison:
    """`text_of` gives the source of a test file."""
    open_debts = [debt for debt in past.due if debt in now or debt in past.base or debt not in past.mended]
    # A red test has run, and may not vanish any more than one of the base.
    ran: dict[str, Status] = {debt: "failed" for debt in open_debts if not stands_for_many(debt)}
    ran.update(past.base)
    heirs = _heirs(past, now, failures)
    renamed = _renamed(ran, now, heirs.values())
    payers = {debt: _payers(debt, past, now, renamed, text_of) for debt in open_debts}
    paid = [debt for debt, tests in payers.items() if tests and all(now[test] == "passed" for test in tests)]

    excused = set(past.known)
    for debt, tests in payers.items():
        if not stands_for_many(debt) and debt not in past.mended:
            excused.update(tests)
    excused.difference_update(past.mended, _grown(past, failures))
    excused.update(heirs.values())
    failing = [test for test, status in now.items() if status in RED]
    unexcused = [test for test in failing if test not in excused]
    # A test that was only ever skipped has never passed.
    old = {test for tests in (past.start, past.base) for test, status in tests.items() if status != "skipped"}

    lost = [test for test in ran if test not in renamed and not payers.get(test)]
    gone = [debt for debt, tests in payers.items() if all(now[test] == "skipped" for test in tests)]
    for debt in gone:
        if debt not in lost:
            ran[debt] = "failed"
            lost.append(debt)
    return Comparison(
        known=tuple(test for test in failing if test in excused),
        # A reproduction adds a test; breaking one that passed reproduces nothing.
        newly_red=tuple(test for test in unexcused if test not in old or now[test] == "broken"),
        regressed=tuple(test for test in unexcused if test in old and now[test] == "failed"),
        unpaid=tuple(debt for debt in open_debts if debt not in paid),
        gone=tuple(gone),
        mended=tuple({*past.mended, *paid, *(test for test in past.known if _has_passed(test, now))}),
        weakened=abridge(_weakened(lost, ran, now)),
    )


def stands_for_many(test: str) -> bool:
    return test.endswith("::")


def _group(test: str) -> str:
    return test.partition("::")[0]


def _name(test: str) -> str:
    return test.partition("::")[2]


def _without_module(test: str) -> str:
    """The name of a doctest or of a Rust test begins with its module, and changes when the code moves."""
    in_a_module = re.fullmatch(r"(?:\w+(?:\.|::))+(\w+)", _name(test))
    return in_a_module[1] if in_a_module else _name(test)


def _stem(test: str) -> str:
    """A test's own name, without its block, its row or its number among namesakes."""
    name = re.sub(r"(?:\[.*\])?(?: \(\d+\))?$", "", _name(test), count=1)
    return name.rpartition(" > ")[2]


def _grown(past: Past, failures: Failures) -> list[str]:
    """Known failures in which a subtest fails that did not at the start."""
    shared = [test for test in past.known if test in past.failures and test in failures]
    return [test for test in shared if not _is_within(failures[test], past.failures[test])]


def _is_within(failure: Failure, earlier: Failure) -> bool:
    if failure.times > earlier.times:
        return False
    if failure.parts is None or earlier.parts is None:
        return True
    return Counter(failure.parts) <= Counter(earlier.parts)


def _heirs(past: Past, now: Tests, failures: Failures) -> dict[str, str]:
    """The new id of each known failure that has one. It keeps its name, or else its group."""
    went = [test for test in past.known if test in past.failures and now.get(test, "passed") == "passed"]
    if not went:
        return {}
    came = {}
    for test, failure in failures.items():
        is_new = test not in past.start and past.base.get(test, "failed") == "failed" and test not in past.due
        if is_new and failure.gist:
            came[test] = failure
    heirs = _paired_by(_stem, went, came, past, now)
    # Under another name, a new failure could take the place of one that was mended.
    vanished = [test for test in went if test not in heirs and test not in now and test not in past.mended]
    unclaimed = {test: failure for test, failure in came.items() if test not in heirs.values()}
    return heirs | _paired_by(_group, vanished, unclaimed, past, now)


def _paired_by(key: Callable[[str], str], went: list[str], came: Failures, past: Past, now: Tests) -> dict[str, str]:
    """Where as many came as went, with the same key and cause, and the tests of that key are no worse."""
    departures = _by_cause(key, {test: past.failures[test] for test in went})
    before = _tally(key, past.base)
    after = _tally(key, now)
    pairs: dict[str, str] = {}
    for (kind, gist), new_ids in _by_cause(key, came).items():
        old_ids = departures.get((kind, gist), [])
        is_worse = after[kind, "passed"] < before[kind, "passed"] or after[kind, "failed"] > before[kind, "failed"]
        if len(old_ids) == len(new_ids) and not is_worse:
            pairs.update(zip(old_ids, new_ids, strict=True))
    return {old: new for old, new in pairs.items() if _is_within(came[new], past.failures[old])}


def _by_cause(key: Callable[[str], str], failures: Failures) -> dict[tuple[str, str], list[str]]:
    tests: dict[tuple[str, str], list[str]] = {}
    for test, failure in failures.items():
        tests.setdefault((key(test), failure.gist), []).append(test)
    return tests


def _tally(key: Callable[[str], str], tests: Tests) -> Counter[tuple[str, Status]]:
    return Counter((key(test), status) for test, status in tests.items())


def _has_passed(test: str, now: Tests) -> bool:
    if stands_for_many(test):
        return test not in now
    return now.get(test) == "passed"


def _payers(debt: str, past: Past, now: Tests, renamed: Mapping[str, str], text_of: Callable[[str], str]) -> list[str]:
    """The tests of this run that a debt stands for."""
    if debt in now:
        return [debt]
    if stands_for_many(debt):
        return _tests_of(_group(debt), past, now, text_of)
    # Earlier versions grouped some runners' tests otherwise, and a test may move to another file.
    namesakes = [test for test in now if _name(test) == _name(debt) and past.start.get(test) != "passed"]
    if debt in renamed and not namesakes:
        return [renamed[debt]]
    return namesakes


def _tests_of(file: str, past: Past, now: Tests, text_of: Callable[[str], str]) -> list[str]:
    tests = [test for test in now if is_same_file(file, _group(test)) or _group(test).startswith(f"{file}.")]
    # Go and Node.js do not say which file a test is from.
    text = text_of(file)
    if not tests and text:
        tests = [test for test in now if _is_defined_in(text, _name(test).partition("/")[0])]
    if not tests:
        tests = [test for test in now if test not in past.base]
    # What failed or was skipped before is not the reproduction's, unless the file has nothing else.
    own = [test for test in tests if test not in past.known and past.base.get(test) != "skipped"]
    return own or tests


def _is_defined_in(text: str, name: str) -> bool:
    return any(form in text for form in (f" {name}(", f'"{name}"', f"'{name}'", f"`{name}`"))


def is_same_file(path: str, name: str) -> bool:
    """Runners name a file by its path or as a module, and from a folder of their own."""
    if not name:
        return False
    module = path.rpartition(".")[0].replace("/", ".")
    return f"/{path}".endswith(f"/{name}") or f".{module}".endswith(f".{name}")


def _renamed(before: Tests, now: Tests, heirs: Collection[str]) -> dict[str, str]:
    """Pair each missing test with a new one that is no worse: of the same name, or else in the same group."""
    pairs: dict[str, str] = {}
    missing = [test for test, status in before.items() if test not in now and status in ("passed", "failed")]
    missing_red = [test for test in missing if before[test] == "failed"]
    new_red = [heir for heir in heirs if heir not in before]
    new_green = [test for test, status in now.items() if test not in before and status == "passed"]
    for key in (_stem, _group):
        _pair(pairs, key, missing_red, new_red)
    missing_green = [test for test in missing if before[test] == "passed"]
    _pair(pairs, _name, missing, new_green)
    _pair(pairs, _without_module, missing_green, new_green)
    _pair(pairs, _group, missing, new_green)
    return pairs


def _pair(pairs: dict[str, str], key: Callable[[str], str], missing: list[str], new: list[str]) -> None:
    taken = set(pairs.values())
    arrivals: dict[str, list[str]] = {}
    for test in new:
        if test not in taken:
            arrivals.setdefault(key(test), []).append(test)
    for test in missing:
        if test not in pairs and arrivals.get(key(test)):
            pairs[test] = arrivals[key(test)].pop()


def _weakened(suspects: Sequence[str], ran: Tests, now: Tests) -> list[Finding]:
    findings = []
    for test in suspects:
        status = now.get(test, "missing")
        if ran[test] not in ("passed", "failed"):
            continue
        reason = f"`{test}` ran before and is now {status}"
        if status == "missing":
            findings.append(Finding("test-weakened", reason, (), missing_test=test))
        elif status == "skipped":
            findings.append(Finding("test-weakened", reason, ()))
    return findings


def shape(test: str) -> str:
    """A test's name without what may differ at each run: times, addresses, ports, random numbers."""
    group, _, name = test.partition("::")
    parts = re.split(r"([0-9a-fA-F][0-9a-fA-Fx.:-]*)", name)
    return f"{group}::" + "".join("#" if re.search(r"\d", part) else part for part in parts)


def steadied(tests: Tests, shapes: Collection[str]) -> dict[str, str]:
    """For each test of these shapes, a name that is the same at each run."""
    names: dict[str, str] = {}
    counts = dict.fromkeys(shapes, 0)
    for test in tests if shapes else ():
        form = shape(test)
        if form in counts:
            counts[form] += 1
            names[test] = f"{form} ({counts[form]})"
    return names
