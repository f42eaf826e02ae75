"""Tests that no longer run, where there is no report and new tests make up the count."""

import re

from geneseed_loop.engine.risk import Finding
from geneseed_loop.engine.text import plural
from geneseed_loop.evidence import trial
from geneseed_loop.evidence.baseline import Results
from geneseed_loop.evidence.mixture import Mixture
from geneseed_loop.evidence.reading import Reading
from geneseed_loop.evidence.scene import Scene
from geneseed_loop.git.diff import Diff
from geneseed_loop.signals.change import Change
from geneseed_loop.signals.paths import may_hold_tests
from geneseed_loop.signals.tests import cases_in

# With such a word, one test in the source may be many in the run.
REPEATS = r"(?i)param|each\b|\bfor\b|repeat|test_?case\(|rstest"


def find(scene: Scene, check: str, tree: str, base: Results, seen: Reading) -> tuple[Finding, ...]:
    """Unless the diff explains the count, the unit's earlier test files are run on the new source."""
    start = scene.state.unit.start
    changes = [change for change in Diff(scene.git, start, tree) if _holds_tests(change)]
    if base.tree and (not changes or _gained(changes) == seen.passes - base.passes):
        return ()
    mixture = Mixture(scene.git, start, tree, scene.local.checks[check].line)
    test_files = {path for change in changes for path in change.paths}
    now = trial.of(scene, check, mixture.tree(spared=set(mixture.paths) - test_files)).ran
    if now is None or (base.tree and now >= base.count):
        return ()
    # A clean checkout may run fewer than the worktree, whatever has changed.
    before = trial.of(scene, check, start).ran
    if before is None or now >= before:
        return ()
    reason = f"the check `{check}` ran {plural(before, 'test')} before, and without the new ones now runs {now}"
    return (Finding("test-weakened", reason, ()),)


def _holds_tests(change: Change) -> bool:
    return may_hold_tests(change.old_path, change.old) or may_hold_tests(change.path, change.new)


def _gained(changes: list[Change]) -> int | None:
    """How many more tests these files hold, if their source can tell."""
    gained = 0
    for change in changes:
        old = cases_in(change.old_path, change.old)
        new = cases_in(change.path, change.new)
        repeats = any(re.search(REPEATS, line) for _, line in change.added_lines)
        if old is None or new is None or repeats:
            return None
        gained += len(new) - len(old)
    return gained
