"""The tests of an earlier tree, run on the source as it is now."""

import re
from collections.abc import Collection
from difflib import get_close_matches

from geneseed_loop.engine import suite
from geneseed_loop.engine.facts import Replay
from geneseed_loop.engine.risk import OLD_TEST_FAILS, SHOWN_PER_RULE, Finding
from geneseed_loop.engine.text import one_line
from geneseed_loop.evidence import failed_tests, trial
from geneseed_loop.evidence.mixture import Mixture
from geneseed_loop.evidence.scene import Scene
from geneseed_loop.evidence.trial import WHOLE_RUN, Trial
from geneseed_loop.git.by_products import is_by_product
from geneseed_loop.signals import judges, test_edits
from geneseed_loop.signals.change import Change
from geneseed_loop.signals.secret import mask

LONGEST_EDIT = 100
MOST_COMPARED = 200
COMMENTS = ("# ", "//", '"""')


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
    if not failed:
        return _unknown(when, whole.obstacle)
    is_the_edits_doing = was_green and _only_the_edits_differ(scene, failed, mixture.edits)
    if not is_the_edits_doing:
        # The fault may be the checkout's. A tree that passed in the worktree shows whether it is.
        control = trial.of(scene, check, earlier if was_green else now)
        failed = _beyond(failed, control)
    if not failed:
        return _unknown(when, "they fail in a clean checkout with or without the change")
    shown = list(failed)[:SHOWN_PER_RULE]
    return Replay("fail", tuple(_finding(test, failed[test], when, mixture.edits) for test in shown))


def _unknown(when: str, obstacle: str) -> Replay:
    remark = f"the tests {when} were edited, and could not be run as they were: {obstacle}"
    return Replay("unknown", remarks=(remark,))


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


def _only_the_edits_differ(scene: Scene, failed: Collection[str], edits: list[Change]) -> bool:
    """Whether the checkout lacks nothing that the worktree has, and all that fails is in a file that was edited."""
    snapshot = scene.snapshot
    if not all(map(is_by_product, (*snapshot.status.ignored, *snapshot.left_out))):
        return False
    titles = map(failed_tests.title_of, failed)
    return all(title and any(title in edit.old for edit in edits) for title in titles)


def _beyond(failed: dict[str, str], control: Trial) -> dict[str, str]:
    """The failures that the control does not share. Where it names no tests, it may share any."""
    if control.passed:
        return failed
    if WHOLE_RUN in failed or WHOLE_RUN in control.failed or not control.failed:
        return {}
    return _without(failed, control.failed)


def _finding(test: str, cause: str, when: str, edits: list[Change]) -> Finding:
    title = failed_tests.title_of(test)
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
    if title in edit.old and title not in edit.new:
        return "the test is gone from this file", None
    removed = _likeliest_first(title, edit.old, edit.removed_lines)
    added = _likeliest_first(title, edit.new, edit.added_lines)
    if removed:
        lost = next(iter(removed))
        successors = get_close_matches(lost, added, n=1)
        if successors:
            return f"`{lost}` became `{successors[0]}`", added[successors[0]]
        return f"`{lost}` was removed", None
    if added:
        gained = next(iter(added))
        return f"`{gained}` was added", added[gained]
    return "this file has changed", None


def _likeliest_first(title: str, text: str, lines: list[tuple[int, str]]) -> dict[str, int]:
    """Each line as it is shown, with its number. Comments come last, and before them what stands above the test."""
    start = text.count("\n", 0, max(text.find(title), 0))

    def rank(numbered: tuple[int, str]) -> tuple[bool, bool]:
        number, line = numbered
        return line.lstrip().startswith(COMMENTS), number <= start

    shown: dict[str, int] = {}
    written = [(number, line) for number, line in lines if line.strip()]
    for number, line in sorted(written, key=rank)[:MOST_COMPARED]:
        shown.setdefault(one_line(mask(line), LONGEST_EDIT), number)
    return shown
