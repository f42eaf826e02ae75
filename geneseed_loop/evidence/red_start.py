"""A loop that began on failures which its command cannot excuse. Only its reproduction shows if they are the bug."""

import json
from dataclasses import dataclass, field

from geneseed_loop import disk
from geneseed_loop.engine.facts import Result
from geneseed_loop.engine.test_names import name_tests
from geneseed_loop.evidence import failed_tests
from geneseed_loop.evidence.reading import Reading
from geneseed_loop.evidence.scene import Scene

WITH_A_REPORT = "name the runner itself, with a report, as in `loop resume --test 'pytest --junitxml={junit}'`"


@dataclass(eq=False, repr=False)
class RedStart:
    """It outlasts a change of the command, as that is the remedy."""

    failing: list[str] = field(default_factory=list)
    is_another_bug: bool = False  # the reproduction has failures of its own
    has_waited: bool = False


def load(scene: Scene) -> RedStart:
    return RedStart(**json.loads(disk.read(_path(scene)) or "{}"))


def _save(scene: Scene, start: RedStart) -> None:
    disk.replace(_path(scene), json.dumps(vars(start)).encode())


def _path(scene: Scene) -> str:
    return f"{scene.files.tests}/red start.json"


def follow(scene: Scene, seen: Reading, result: Result, is_reproduction: bool) -> Result:
    """Of a failed run of the main check. The loop waits, once, when only the start's failures are left."""
    failing = _failing(seen)
    if scene.state.untried:
        _save(scene, RedStart(failing))
        return result
    start = load(scene)
    is_as_at_start = set(failing).issubset(start.failing)
    if is_reproduction:
        start.is_another_bug = bool(start.failing) and not is_as_at_start
        _save(scene, start)
        return result
    if not failing or not is_as_at_start or not start.is_another_bug or start.has_waited:
        return result
    start.has_waited = True
    _save(scene, start)
    return Result(
        "error",
        "the reproduction no longer fails, but this command cannot excuse what failed before any work was done. "
        f"To leave that failing, {WITH_A_REPORT}, and answer `ok`. With `ok` alone, the agent has to mend it. "
        f"It is: {name_tests(failing)}",
    )


def _failing(seen: Reading) -> list[str]:
    """Where the log does not name them, they are numbered."""
    named = [*failed_tests.in_run(seen, seen.plain_log()), *seen.broken]
    return named or [f"failure {number + 1}" for number in range(seen.fails)]
