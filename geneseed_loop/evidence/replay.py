"""Which earlier tests are owed a run on the new source. Most units change none, and for them nothing more is loaded."""

from collections.abc import Collection, Iterator

from geneseed_loop.engine.facts import NeedReplay, Replay
from geneseed_loop.engine.text import unique
from geneseed_loop.evidence.scene import Scene
from geneseed_loop.signals import judges


def find(need: NeedReplay, scene: Scene) -> Replay:
    of_unit = _of_unit(need, scene)
    replays = [of_unit, *_of_reproductions(need, scene)]
    if need.final and of_unit.outcome != "fail":
        replays.append(_of_loop(scene))
    if need.final:
        replays.append(_of_new_tests(scene))
    failures = [replay for replay in replays if replay.findings]
    remarks = unique(*(remark for replay in replays for remark in replay.remarks))
    if failures:
        return failures[0]._replace(remarks=remarks)
    return of_unit._replace(remarks=remarks)


def _of_unit(need: NeedReplay, scene: Scene) -> Replay:
    state = scene.state
    check = state.main_check
    if not check or not any(judges.may_judge(path, scene.local.checks[check].line) for path in _changed(scene)):
        return Replay()
    was_green = state.started_green and not any(debt.check == check for debt in state.debts)
    due = [test for debt in need.paid for test in debt.tests]
    if not state.conflicts:
        return _replay(scene, check, state.unit.start, "before this unit", was_green, due)
    from geneseed_loop.git import merging

    # A file with conflict markers cannot load, so each side's tests get a run.
    starts = [merging.with_one_side(scene.git, state.unit.start, state.conflicts, side) for side in merging.SIDES]
    replays = [_replay(scene, check, start, "before the merge", False, due) for start in unique(*starts)]
    return max(replays, key=lambda replay: ("", "pass", "unknown", "fail").index(replay.outcome))


def _changed(scene: Scene) -> Collection[str]:
    snapshot = scene.snapshot
    if snapshot.head == scene.local.base:
        return snapshot.changed
    return scene.git.changed(scene.state.unit.start, snapshot.tree)


def _of_reproductions(need: NeedReplay, scene: Scene) -> Iterator[Replay]:
    for debt in need.paid:
        is_units_own = debt.tree == scene.state.unit.start and debt.check == scene.state.main_check
        if debt.tree and not is_units_own and debt.check in scene.local.checks and scene.git.has_object(debt.tree):
            from geneseed_loop.evidence import approvals

            earlier = approvals.applied_to(scene, debt.tree, debt.iteration)
            yield _replay(scene, debt.check, earlier, "when it was proven red", False, debt.tests)


def _of_loop(scene: Scene) -> Replay:
    state = scene.state
    if not state.main_check or not state.has_commits:
        return Replay()
    from geneseed_loop.evidence import approvals, scratch

    start = scene.git.content(scratch.start_commit(scene))
    earlier = approvals.applied_to(scene, start, -1)
    was_green = state.started_green and earlier == start
    replay = _replay(scene, state.main_check, earlier, "at the loop's start", was_green)
    # A unit whose old tests could not run has said so already.
    return replay._replace(remarks=())


def _of_new_tests(scene: Scene) -> Replay:
    check = scene.state.main_check
    if not check:
        return Replay()
    from geneseed_loop.evidence import new_tests

    return Replay(remarks=new_tests.remarks(scene, check))


def _replay(scene: Scene, check: str, earlier: str, when: str, was_green: bool, due: Collection[str] = ()) -> Replay:
    from geneseed_loop.evidence import old_tests

    return old_tests.replay(scene, check, earlier, when, was_green, due)
