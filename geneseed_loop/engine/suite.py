"""One run of a test suite against the unit's base, test by test."""

from collections.abc import Mapping, Sequence
from typing import Literal

from geneseed_loop.engine.events import Result
from geneseed_loop.engine.risk import Finding, abridge
from geneseed_loop.engine.state import Debt, State
from geneseed_loop.engine.text import first_few

# Tests are named `group::name`. A file that could not be collected is `group::`, and is `broken`.
Status = Literal["passed", "failed", "skipped", "broken"]
Tests = Mapping[str, Status]


def owed(state: State, check: str, before: Tests) -> list[Debt]:
    """What was proven red. A test that the base no longer has was removed with a person's consent."""

    def kept(debt: Debt) -> tuple[str, ...]:
        return tuple(test for test in debt.tests if test in before or test.endswith("::") or not before)

    earlier = [debt._replace(tests=kept(debt)) for debt in state.debts if kept(debt) or not debt.tests]
    return [debt for debt in (*earlier, *state.unit.debts) if debt.check == check]


def compare(before: Tests, after: Tests, exited_clean: bool, debts: Sequence[Debt]) -> Result:
    failing = [test for test, status in after.items() if status in ("failed", "broken")]
    broken = [test for test in failing if after[test] == "broken"]
    due = [test for debt in debts for test in debt.tests]
    if any(test not in before or test in due for test in broken):
        return Result("fail", f"could not load {first_few(broken)}", newly_red=tuple(broken), still_red=True)
    new = [test for test in failing if before.get(test) not in ("failed", "broken")]
    nothing_ran = bool(broken) and len(broken) == len(after)
    passed = not new and not nothing_ran and (exited_clean or bool(failing))
    # A red test of this unit has run, and may not vanish any more than one of the base.
    ran: Tests = {**{test: "failed" for test in due if not test.endswith("::")}, **before}
    renamed = _renamed(ran, after)
    unpaid = [test for test in due if not _green(renamed.get(test, test), after)]
    # Node.js does not say which file a test is from, so there any new test will do.
    hollow = [
        test for test in due if test.endswith("::") and not _of_file(test, after) and after.keys() <= before.keys()
    ]
    lost = _lost({**ran, **dict.fromkeys(hollow, "failed")}, after, renamed)
    return Result(
        "pass" if passed else "fail",
        f"failed in {first_few(new, 10)}" if new else f"{first_few(unpaid, 10)} must still pass" if unpaid else "",
        known_failures=len(failing) - len(new),
        # A reproduction adds a test; breaking one that passed reproduces nothing.
        newly_red=tuple(test for test in new if test not in before),
        still_red=not passed or bool(unpaid) or any(failing and not debt.tests for debt in debts),
        weakened=abridge(lost) if passed else (),
        failing=tuple((new or unpaid)[:10]),
    )


def _of_file(broken: str, after: Tests) -> list[Status]:
    return [status for name, status in after.items() if name.startswith((broken, broken.removesuffix("::") + "."))]


def _green(test: str, after: Tests) -> bool:
    if test.endswith("::"):
        return all(status == "passed" for status in _of_file(test, after))
    return after.get(test) == "passed"


def _renamed(before: Tests, after: Tests) -> dict[str, str]:
    """Pair each missing test with a new one that runs: of the same name, or else in the same group."""
    pairs: dict[str, str] = {}
    for part in (2, 0):
        taken = set(pairs.values())
        arrivals: dict[str, list[str]] = {}
        for test, status in after.items():
            if test not in before and test not in taken and status != "skipped":
                arrivals.setdefault(test.partition("::")[part], []).append(test)
        for test in before:
            if test not in after and test not in pairs and (new := arrivals.get(test.partition("::")[part])):
                pairs[test] = new.pop()
    return pairs


def _lost(before: Tests, after: Tests, renamed: Mapping[str, str]) -> list[Finding]:
    return [
        Finding("test-weakened", f"`{test}` ran before and is now {after.get(test, 'missing')}", ())
        for test, status in before.items()
        if status in ("passed", "failed") and test not in renamed and after.get(test, "skipped") == "skipped"
    ]


def worst(statuses: Sequence[Status]) -> Status:
    """The status of tests that share a name."""
    return min(statuses, key=("broken", "failed", "passed", "skipped").index)
