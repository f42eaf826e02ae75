"""The tests of an earlier tree, run on the source as it is now."""

import re
from collections.abc import Collection

from geneseed_loop.engine import suite
from geneseed_loop.engine.facts import Replay
from geneseed_loop.engine.risk import OLD_TEST_FAILS, SHOWN_PER_RULE, Finding
from geneseed_loop.engine.text import one_line
from geneseed_loop.evidence import failed_tests, trial
from geneseed_loop.evidence.mixture import Mixture
from geneseed_loop.evidence.scene import Scene
from geneseed_loop.evidence.trial import WHOLE_RUN, Trial
from geneseed_loop.signals import judges, test_edits
from geneseed_loop.signals.change import Change
from geneseed_loop.signals.secret import mask

LONGEST_EDIT = 100


def replay(scene: Scene, check: str, earlier: str, when: str, was_green: bool, due: Collection[str] = ()) -> Replay:
    """`when` names the earlier tree for a reader. `due` are tests that failed there, and must pass now."""
    now = scene.snapshot.tree
    mixture = Mixture(scene.git, earlier, now, scene.local.checks[check].line)
    if not mixture.edits:
        return Replay()
    tree = mixture.tree()
    if tree == earlier and was_green:
        return Replay("pass")
    excused = trial.failed_before(scene, check).difference(due)
    whole = _judging(trial.of(scene, check, tree), mixture, excused)
    failed = whole.failed
    if whole.obstacle and not failed:
        second = _around_the_obstacle(mixture, whole)
        if second and second != now:
            failed = _judging(trial.of(scene, check, second), mixture, excused).failed
    if not failed and not whole.obstacle:
        return Replay("pass")
    obstacle = whole.obstacle
    if failed:
        # The fault may be the checkout's. A tree that passed in the worktree shows whether it is.
        control = trial.of(scene, check, earlier if was_green else now)
        failed = _beyond(failed, control)
        obstacle = "they fail in a clean checkout with or without the change"
    if not failed:
        return Replay(
            "unknown", remarks=(f"the tests {when} were edited, and could not be run as they were: {obstacle}",)
        )
    findings = [_finding(test, cause, when, mixture.edits) for test, cause in list(failed.items())[:SHOWN_PER_RULE]]
    return Replay("fail", tuple(findings))


def _without(failed: dict[str, str], excused: Collection[str]) -> dict[str, str]:
    return {test: cause for test, cause in failed.items() if test not in excused}


def _judging(tried: Trial, mixture: Mixture, excused: Collection[str]) -> Trial:
    """With only the failures that say something of the source."""
    lost_lines = "\n".join(line for edit in mixture.edits for _, line in edit.removed_lines)
    removed = set(re.findall(r"\w+", lost_lines))
    judging = Trial(obstacle=tried.obstacle, unloaded=tried.unloaded)
    for test, cause in _without(tried.failed, excused).items():
        if failed_tests.lacks_a_name(cause, removed):
            judging.obstacle = judging.obstacle or cause
        else:
            judging.failed[test] = cause
    return judging


def _around_the_obstacle(mixture: Mixture, whole: Trial) -> str | None:
    """A tree in which more of the old tests may run: they follow a rename, or what cannot load or build stays new."""
    renames = {}
    for name in re.findall(r"[^\W\d]\w*", whole.obstacle):
        for edit in mixture.edits:
            successor = test_edits.new_name(name, edit)
            if successor:
                renames[name] = successor
    if renames:
        return mixture.tree_following(renames)
    spared = {path for path in mixture.paths if any(suite.is_same_file(path, name) for name in whole.unloaded)}
    spared = spared or set(filter(judges.builds, mixture.paths))
    if not spared or all(edit.old_path in spared for edit in mixture.edits):
        return None
    # A new build file may name the new tests, and a new test may need the new helpers.
    spared |= set(mixture.paths) - mixture.earlier_paths
    return mixture.tree(spared)


def _beyond(failed: dict[str, str], control: Trial) -> dict[str, str]:
    """The failures that the control does not share. Where it names no tests, it may share any."""
    if control.passed:
        return failed
    if WHOLE_RUN in failed or WHOLE_RUN in control.failed or not control.failed:
        return {}
    return _without(failed, control.failed)


def _finding(test: str, cause: str, when: str, edits: list[Change]) -> Finding:
    title = re.split(r"[\[/]", test.rpartition("::")[2])[0]
    edit = max(edits, key=lambda edit: (bool(title) and title in edit.old, edit.name in test + cause))
    subject = f"`{one_line(test)}`" if test else "the check"
    told, line = _describe(edit, title)
    return edit.finding(OLD_TEST_FAILS, f"{subject}, as it was {when}, now fails ({cause}); {told}", line)


def _describe(edit: Change, title: str) -> tuple[str, int | None]:
    """The edit that hid a failure, and its line."""
    if edit.is_new:
        return "this file is new", None
    if edit.is_removed:
        return "this file is gone", None
    _, removed = _first_from(title, edit.old, edit.removed_lines)
    line, added = _first_from(title, edit.new, edit.added_lines)
    if removed and added:
        return f"`{removed}` became `{added}`", line
    if removed:
        return f"`{removed}` was removed", None
    if added:
        return f"`{added}` was added", line
    return "this file has changed", None


def _first_from(title: str, text: str, lines: list[tuple[int, str]]) -> tuple[int | None, str]:
    """The first of these lines from the test's title on, or else the first of all."""
    start = text.count("\n", 0, max(text.find(title), 0))
    written = [(number, line) for number, line in lines if line.strip()]
    for number, line in sorted(written, key=lambda numbered: numbered[0] <= start):
        return number, one_line(mask(line), LONGEST_EDIT)
    return None, ""
