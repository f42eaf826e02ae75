"""The results that a check's runs are compared with: those of the loop's start, and those of the unit's base."""

import json
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from typing import TypeVar

from geneseed_loop import disk
from geneseed_loop.engine import suite
from geneseed_loop.engine.state import Awaiting, Stopped
from geneseed_loop.engine.suite import Failure, Past, Status
from geneseed_loop.evidence import programs, reading
from geneseed_loop.evidence.reading import Reading
from geneseed_loop.evidence.scene import Scene
from geneseed_loop.store.local_state import JUNIT, Program

Record = TypeVar("Record")


@dataclass(eq=False, repr=False)
class Start:
    """Of the loop's start."""

    tests: dict[str, Status] = field(default_factory=dict)
    known: list[str] = field(default_factory=list)
    shapes: list[str] = field(default_factory=list)  # of failing tests whose names differ at each run
    is_sound: bool = False
    failures: dict[str, tuple[str, int]] = field(default_factory=dict)  # how each red test failed
    parts: dict[str, list[str]] = field(default_factory=dict)  # its failed subtests, if they were the same twice


@dataclass(eq=False, repr=False)
class Results:
    """Of one tree."""

    tree: str = ""
    tests: dict[str, Status] = field(default_factory=dict)
    mended: list[str] = field(default_factory=list)
    count: int = 0
    passes: int = 0


class Baseline:
    """What is kept holds for one command. With another, there is none."""

    def __init__(self, scene: Scene, check: str, program: Program) -> None:
        self._scene = scene
        self._check = check
        self._program = program
        self._prefix = f"{scene.files.tests}/{check} {disk.checksum(program.line.encode(errors='replace'))}"

    @property
    def _start(self) -> str:
        """After a merge, the base branch as it was taken in stands for the loop's start."""
        merged = self._scene.state.merged
        return f"start at {merged}" if merged else "start"

    def _load(self, name: str, kind: Callable[..., Record]) -> Record | None:
        stored = disk.read(f"{self._prefix} {name}.json")
        return kind(**json.loads(stored)) if stored else None

    def _save(self, name: str, record: object) -> None:
        disk.replace(f"{self._prefix} {name}.json", json.dumps(vars(record)).encode())

    # What is known

    @property
    def is_to_be_red(self) -> bool:
        """Whether a run now is to show a reproduction."""
        state = self._scene.state
        brick = state.brick or state.graph.bricks.get(state.unit.last_mutate or "")
        return brick is not None and brick.expect_failure == self._check and not state.untried

    def base(self) -> Results:
        unit_start = self._scene.state.unit.start
        return self._load(unit_start, Results) or self._newest_at(unit_start) or self._earlier_base()

    def _newest_at(self, tree: str) -> Results | None:
        newest = self._load("newest", Results)
        return newest if newest and newest.tree == tree else None

    def _earlier_base(self) -> Results:
        return self._load(self._scene.local.baselines.get(self._check, "none"), Results) or Results()

    def past(self) -> Past:
        state = self._scene.state
        start = self._load(self._start, Start) or Start()
        base = self.base()
        mended = set(base.mended)
        # What passed in work that was set aside has not passed.
        if self._check in state.unit.proofs:
            mended.update((self._load("newest", Results) or base).mended)
        debts = state.debts
        if not self.is_to_be_red:  # a reproduction that is shown again replaces the unit's earlier one
            debts += state.unit.debts
        due = [test for debt in debts if debt.check == self._check for test in debt.tests]
        if self._check in state.graph.goals():
            return Past(start.tests, base.tests, set(), mended, due, failures={})
        failures = {test: Failure(gist, times, start.parts.get(test)) for test, (gist, times) in start.failures.items()}
        return Past(start.tests, base.tests, set(start.known), mended, due, failures)

    def read(self, run: programs.Run) -> Reading:
        seen = reading.read(self._program, run, self._scene.files.report)
        start = self._load(self._start, Start)
        if start:
            _steady(seen, start.shapes)
        return seen

    # What is kept of a run

    def keep(self, tree: str, seen: Reading, mended: tuple[str, ...]) -> None:
        base = self.base()
        self._save_base(base)
        self._save("newest", _results(tree, seen, base, list(mended)))

    def _save_base(self, base: Results) -> None:
        if base.tree == self._scene.state.unit.start:
            self._save(base.tree, base)
            self._scene.local.baselines[self._check] = base.tree

    def keep_pass(self, tree: str, seen: Reading) -> None:
        self._save("pass", seen)
        self._scene.local.just_passed[self._check] = f"{self._prefix} {tree}"

    def pass_at(self, tree: str) -> Reading | None:
        """The newest run, if it was on this tree and passed."""
        if self._scene.local.just_passed.get(self._check) != f"{self._prefix} {tree}":
            return None
        return self._load("pass", Reading)

    def owe(self, count: int) -> None:
        """Without a report, a debt is paid only by a run of this many tests."""
        self._save("owed", Results(count=count))

    def owed(self) -> int:
        return (self._load("owed", Results) or Results()).count

    # Running the check for what is lacking

    def establish(self) -> bool:
        """Returns whether the check was run in the worktree, where all that differs from the base is then its doing."""
        scene = self._scene
        state = scene.state
        if JUNIT not in self._program.line:
            return False
        is_at_base = state.untried or scene.snapshot.tree == state.unit.start
        has_run_here = False
        if self._needs_start():
            has_run_here = is_at_base and not state.has_commits
            self._take_start(has_run_here)
        base = self.base()
        if base.tree == state.unit.start:
            if scene.local.baselines.get(self._check) != base.tree:
                self._save_base(base)
            return has_run_here
        self._take_base(base, is_at_base)
        return has_run_here or is_at_base

    def _needs_start(self) -> bool:
        state = self._scene.state
        start = self._load(self._start, Start)
        if start is None:
            return True
        may_be_mended = isinstance(state.at, Stopped) or (isinstance(state.at, Awaiting) and state.at.kind == "error")
        return may_be_mended and (state.untried or not start.is_sound)

    def _take_start(self, is_here: bool) -> None:
        from geneseed_loop.evidence import scratch

        self._save(self._start, Start())
        if is_here:
            self.run_at_start()
            return
        with self._checkout(self._scene.state.merged or scratch.start_commit(self._scene)) as root:
            if root:
                self.run_at_start(root)

    def run_at_start(self, root: str | None = None) -> Reading:
        """Fix the known failures. Returns the last run."""
        state = self._scene.state
        first = last = self._run("0", root)
        may_excuse = _is_sound(first) and self._check not in state.graph.goals()
        if may_excuse and first.failing:
            last = self._run("0-again", root)
        start = _start(first, last)
        self._save(self._start, start)
        if not state.has_commits:
            self._save_base(Results(state.unit.start, start.tests, count=last.count or 0))
        return last

    def _take_base(self, earlier: Results, is_here: bool) -> None:
        scene = self._scene
        tree = scene.state.unit.start
        name = f"{scene.state.serial}-base"
        past = self.past()
        seen = Reading("", exited_clean=False, is_whole=False)
        if is_here:
            seen = self._run(name, None)
        else:
            with self._checkout(scene.local.diff_base) as root:
                seen = self._run(name, root) if root else seen
        _steady(seen, (self._load(self._start, Start) or Start()).shapes)
        mended = [test for test in past.known if seen.tests.get(test) == "passed"]
        before = Results(tests=earlier.tests or dict(past.start), count=earlier.count)
        self._save_base(_results(tree, seen, before, [*earlier.mended, *mended]))

    @contextmanager
    def _checkout(self, commit: str) -> Iterator[str | None]:
        """None where it cannot be prepared."""
        from geneseed_loop.evidence import scratch

        with ExitStack() as stack:
            root = None
            with suppress(scratch.CannotPrepare):
                root = stack.enter_context(scratch.clean_checkout(self._scene, commit))
                scratch.lend_packages(self._scene, root)
            yield root

    def _run(self, name: str, root: str | None) -> Reading:
        run = programs.run(self._scene, "check", self._program, f"{name}-{self._check}", root)
        return reading.read(self._program, run, self._scene.files.report)


def _is_sound(seen: Reading) -> bool:
    return seen.is_whole and seen.some_passed


def _start(first: Reading, last: Reading) -> Start:
    if not (_is_sound(first) and _is_sound(last)):
        return Start({test: status for test, status in first.tests.items() if status == "passed"})
    gone = {suite.shape(test) for test in first.failing if test not in last.tests}
    shapes = sorted(gone & {suite.shape(test) for test in last.failing if test not in first.tests})
    _steady(first, shapes)
    _steady(last, shapes)
    failed_first = set(first.failing)
    known = [test for test in last.failing if test in failed_first]
    failures = {test: (failure.gist, failure.times) for test, failure in last.how_they_fail().items()}
    parts = {test: failed for test, failed in last.parts.items() if failed == first.parts.get(test)}
    return Start(last.tests, known, shapes, is_sound=True, failures=failures, parts=parts)


def _steady(seen: Reading, shapes: list[str]) -> None:
    names = suite.steadied(seen.tests, shapes)
    if names:
        seen.tests = {names.get(test, test): status for test, status in seen.tests.items()}
        seen.causes = {names.get(test, test): cause for test, cause in seen.causes.items()}
        seen.failures = {names.get(test, test): times for test, times in seen.failures.items()}
        seen.parts = {names.get(test, test): failed for test, failed in seen.parts.items()}


def _results(tree: str, seen: Reading, base: Results, mended: list[str]) -> Results:
    if seen.is_whole and not seen.broken:
        return Results(tree, seen.tests, mended, seen.count or 0, seen.passes)
    # Such a run says nothing of the tests that it lacks, so the base's carry over.
    ran = {test: status for test, status in seen.tests.items() if status in ("passed", "failed")}
    return Results(tree, base.tests | ran, mended, max(base.count, seen.count or 0), max(base.passes, seen.passes))
