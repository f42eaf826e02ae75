"""What a run means for the loop: a pass, a failure with or without excuse, or a reproduction."""

from functools import cached_property

from geneseed_loop import disk
from geneseed_loop.engine import suite
from geneseed_loop.engine.facts import NeedChangedFiles, Result
from geneseed_loop.engine.risk import Finding
from geneseed_loop.engine.test_names import name_tests
from geneseed_loop.engine.text import plural
from geneseed_loop.evidence import changed_files, red_start
from geneseed_loop.evidence.baseline import Baseline
from geneseed_loop.evidence.reading import Reading
from geneseed_loop.evidence.scene import Scene

SUPPORT_FILES = ("conftest.py", "__init__.py")


class Judgement:
    def __init__(self, scene: Scene, check: str, baseline: Baseline, seen: Reading) -> None:
        self._scene = scene
        self._check = check
        self._baseline = baseline
        self._seen = seen
        self._past = baseline.past()
        debts = scene.state.debts + scene.state.unit.debts
        self._debts = [debt for debt in debts if debt.check == check]
        self._is_owed_whole = any(not debt.tests for debt in self._debts)

    @cached_property
    def _compared(self) -> suite.Comparison:
        return suite.compare(self._past, self._seen.tests, self._text_of, self._seen.how_they_fail())

    @cached_property
    def _unloaded(self) -> list[str]:
        excused = set(self._past.known).difference(self._past.mended)
        return [test for test in self._seen.broken if test not in excused]

    @property
    def mended(self) -> tuple[str, ...]:
        if self._seen.has_report and self._seen.is_whole and not self._unloaded:
            return self._compared.mended
        return tuple(self._past.mended)

    @property
    def tests_to_run(self) -> int:
        """The fewest that a run must count to pay for this one."""
        before = self._baseline.base().count
        if self._seen.count is None:
            return before
        if self._unloaded or not self._seen.is_whole:
            return max(before, self._seen.count)
        return self._seen.count

    @property
    def result(self) -> Result:
        seen = self._seen
        if seen.trouble:
            return self.as_a_whole()
        if self._unloaded:
            return self._of_load_failure()
        if seen.has_report:
            return self._by_test()
        if not seen.exited_clean:
            return self.as_a_whole()
        owed = self._baseline.owed()
        if self._is_owed_whole and seen.count is not None and seen.count < owed:
            detail = f"ran {plural(seen.count, 'test')}, and {owed} with the reproduction, which must run and pass"
            return Result("fail", f"{detail}. {self._way_back()}", still_red=True)
        return Result("pass", weakened=self._fewer_passes())

    def _fewer_passes(self) -> tuple[Finding, ...]:
        """Without a report, only the summary shows that a test was lost."""
        before = self._baseline.base().passes
        now = self._seen.passes
        if now >= before:
            return ()
        reason = f"the check `{self._check}` passed {plural(before, 'test')} before, and now counts {now}"
        if now == 0:
            return (Finding("test-weakened", reason, ()),)
        return (Finding("test-weakened", reason, (), missing_count=before - now),)

    def as_a_whole(self) -> Result:
        """Of a run that has failed."""
        seen = self._seen
        if seen.cannot_start:
            return Result("error", f"the check `{self._check}` {seen.fault}")
        detail = seen.fault
        if self._scene.state.untried and seen.passes and not seen.trouble and not seen.wants_report:
            detail += f". To begin beside tests that fail, {red_start.WITH_A_REPORT}"
        return Result("fail", detail, trouble=seen.trouble, still_red=True)

    def _of_load_failure(self) -> Result:
        """A test that was just written may fail to load for want of its code. Nothing else may."""
        names = [test.removesuffix("::") for test in self._unloaded]
        detail = f"could not load or set up {name_tests(names)}"
        if self._seen.is_malformed or not all(map(self._is_changed_test_file, self._unloaded)):
            return Result("fail", detail, trouble="crashed", still_red=True)
        if not self._seen.wants_report:
            return Result("fail", detail, still_red=True)
        compared = self._compared
        return Result(
            "fail",
            detail,
            still_red=True,
            known=compared.known,
            newly_red=tuple(dict.fromkeys((*self._unloaded, *compared.newly_red))),
            regressed=compared.regressed,
        )

    def _is_changed_test_file(self, test: str) -> bool:
        name = test.partition("::")[0]
        return any(suite.is_same_file(path, name) for path in self._changed_test_files)

    @cached_property
    def _changed_test_files(self) -> list[str]:
        from geneseed_loop.signals.paths import may_hold_tests

        changed = changed_files.find(NeedChangedFiles(self._scene.state.unit.start), self._scene)
        candidates = [path for path in changed if path.rpartition("/")[2] not in SUPPORT_FILES]
        return [path for path in candidates if may_hold_tests(path, self._text_of(path))]

    def _text_of(self, path: str) -> str:
        try:
            return (disk.read(f"{self._scene.git.root}/{path}") or b"").decode(errors="replace")
        except (OSError, ValueError):  # what a report calls a file need not be a path
            return ""

    def _by_test(self) -> Result:
        compared = self._compared
        objection = self._objection()
        detail = objection
        if not objection and compared.unpaid:
            detail = self._what_is_due()
        return Result(
            outcome="fail" if objection else "pass",
            detail=detail,
            still_red=bool(objection or compared.unpaid or self._owes_known_failures()),
            weakened=compared.weakened if self._seen.is_whole else (),
            known=compared.known,
            newly_red=compared.newly_red,
            regressed=compared.regressed,
            unpaid=compared.unpaid,
        )

    def _owes_known_failures(self) -> bool:
        """A reproduction that had no report may have been one of them, unless it brought failures of its own."""
        if not self._is_owed_whole or not self._compared.known:
            return False
        return self._check != self._scene.state.main_check or not red_start.load(self._scene).is_another_bug

    def _what_is_due(self) -> str:
        compared = self._compared
        if compared.gone:
            return f"{name_tests(compared.gone)} must still pass, but is missing or skipped. {self._way_back()}"
        return f"{name_tests(compared.unpaid)} must still pass"

    def _way_back(self) -> str:
        """To a reproduction that no longer runs."""
        debt = self._debts[0]
        advice = "Nothing else can stand for the reproduction, so put it back"
        if debt.tree and self._scene.git.has_object(debt.tree):
            advice += f" (`git show {debt.tree[:12]}:FILE` prints a file as it was then)"
        return f"{advice}. If it was wrong, a person can end the loop with `loop stop` and `loop close`"

    def _renaming_advice(self) -> str:
        compared = self._compared
        vanished = [test for test in self._past.known if test in self._past.base and test not in self._seen.tests]
        if not vanished or not compared.newly_red or not self._seen.is_whole:
            return ""
        return f". If that is {name_tests(vanished)}, which failed before, give it back its old name and place"

    def _objection(self) -> str:
        """Why the run is no pass."""
        seen = self._seen
        compared = self._compared
        unexcused = (*compared.regressed, *compared.newly_red)
        if unexcused and self._scene.state.untried and not seen.is_whole:
            return f"failed in {name_tests(unexcused)}, with no excuse: {seen.doubt}"
        if unexcused:
            return f"failed in {name_tests(unexcused)}{self._renaming_advice()}"
        if not compared.known:
            return "" if seen.exited_clean else f"{seen.fault}, though its report holds no failure"
        doubt = seen.doubt if seen.some_passed else "no test passed"
        if doubt:
            return f"failed in {name_tests(compared.known)}, as before, but that cannot be excused: {doubt}"
        return ""
