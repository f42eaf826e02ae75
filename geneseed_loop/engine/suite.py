"""One run of a test suite against the unit's base, test by test."""

from collections.abc import Callable, Mapping, Sequence
from typing import Literal

from geneseed_loop.engine.facts import Result
from geneseed_loop.engine.risk import Finding, abridge
from geneseed_loop.engine.state import Debt, State
from geneseed_loop.engine.test_names import MOST_NAMED
from geneseed_loop.engine.text import first_few

# Tests are named `group::name`. A file that could not be collected is `group::`, and is `broken`.
Status = Literal["passed", "failed", "skipped", "broken"]
Tests = Mapping[str, Status]
RED = ("failed", "broken")
WORST_FIRST: tuple[Status, ...] = ("broken", "failed", "passed", "skipped")


def owed(state: State, check: str, before: Tests) -> list[Debt]:
    """What was proven red. A test that the base no longer has was removed with a person's consent."""
    debts = []
    for debt in state.debts:
        kept = tuple(test for test in debt.tests if test in before or _is_file(test) or not before)
        if kept or not debt.tests:
            debts.append(debt._replace(tests=kept))
    debts += state.unit.debts
    return [debt for debt in debts if debt.check == check]


def compare(before: Tests, after: Tests, exited_clean: bool, debts: Sequence[Debt]) -> Result:
    failing = [test for test, status in after.items() if status in RED]
    broken = [test for test in failing if after[test] == "broken"]
    due = [test for debt in debts for test in debt.tests]
    if any(test not in before or test in due for test in broken):
        return Result("fail", f"could not load {first_few(broken)}", newly_red=tuple(broken), still_red=True)
    new = [test for test in failing if before.get(test) not in RED]
    nothing_ran = bool(broken) and len(broken) == len(after)
    passed = not new and not nothing_ran and (exited_clean or bool(failing))
    # A red test of this unit has run, and may not vanish any more than one of the base.
    ran: dict[str, Status] = {test: "failed" for test in due if not _is_file(test)}
    ran.update(before)
    renamed = _renamed(ran, after)
    unpaid = [test for test in due if not _is_green(renamed.get(test, test), after)]
    # Node.js does not say which file a test is from, so there any new test will do.
    if after.keys() <= before.keys():
        ran.update((test, "failed") for test in due if _is_file(test) and not _of_file(test, after))
    whole_check_is_owed = any(not debt.tests for debt in debts)
    return Result(
        outcome="pass" if passed else "fail",
        detail=_detail(new, unpaid),
        known=tuple(test for test in failing if test not in new),
        regressed=tuple(test for test in new if test in before),
        # A reproduction adds a test; breaking one that passed reproduces nothing.
        newly_red=tuple(test for test in new if test not in before),
        still_red=not passed or bool(unpaid) or (whole_check_is_owed and bool(failing)),
        weakened=abridge(_lost(ran, after, renamed)) if passed else (),
        unpaid=tuple(unpaid),
    )


def _detail(new: list[str], unpaid: list[str]) -> str:
    if new:
        return f"failed in {first_few(new, MOST_NAMED)}"
    if unpaid:
        return f"{first_few(unpaid, MOST_NAMED)} must still pass"
    return ""


def _is_file(test: str) -> bool:
    return test.endswith("::")


def _of_file(file: str, after: Tests) -> list[Status]:
    in_a_class = file.removesuffix("::") + "."
    return [status for test, status in after.items() if test.startswith((file, in_a_class))]


def _is_green(test: str, after: Tests) -> bool:
    if _is_file(test):
        return all(status == "passed" for status in _of_file(test, after))
    return after.get(test) == "passed"


def _renamed(before: Tests, after: Tests) -> dict[str, str]:
    """Pair each missing test with a new one that runs: of the same name, or else in the same group."""
    pairs: dict[str, str] = {}

    def pair_by(key: Callable[[str], str]) -> None:
        taken = set(pairs.values())
        arrivals: dict[str, list[str]] = {}
        for test, status in after.items():
            if test not in before and test not in taken and status != "skipped":
                arrivals.setdefault(key(test), []).append(test)
        for test in before:
            if test not in after and test not in pairs and arrivals.get(key(test)):
                pairs[test] = arrivals[key(test)].pop()

    pair_by(lambda test: test.partition("::")[2])
    pair_by(lambda test: test.partition("::")[0])
    return pairs


def _lost(before: Tests, after: Tests, renamed: Mapping[str, str]) -> list[Finding]:
    lost = []
    for test, status in before.items():
        now = after.get(test, "missing")
        if status in ("passed", "failed") and now in ("missing", "skipped") and test not in renamed:
            lost.append(Finding("test-weakened", f"`{test}` ran before and is now {now}", ()))
    return lost


def worst(statuses: Sequence[Status]) -> Status:
    """The status of tests that share a name."""
    return min(statuses, key=WORST_FIRST.index)
