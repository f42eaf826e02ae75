"""The results, test by test, that a check's runs are compared with."""

import json
import os

from geneseed_loop import disk
from geneseed_loop.engine.errors import LoopError
from geneseed_loop.engine.standing import check_flag
from geneseed_loop.engine.suite import Tests
from geneseed_loop.evidence import junit, programs
from geneseed_loop.evidence.scene import Scene
from geneseed_loop.execute.logs import excerpt


class Baseline:
    def __init__(self, scene: Scene, check: str) -> None:
        self._scene = scene
        self._check = check

    def _file(self, tree: str) -> str:
        return f"{self._scene.files.tests}/{self._check} {tree}.json"

    @property
    def _tree(self) -> str:
        return self._scene.local.baselines.get(self._check, "")

    def tests(self) -> Tests:
        tests: Tests = json.loads(disk.read(self._file(self._tree)) or "{}")
        return tests

    def establish(self) -> bool:
        """Move on to the unit's start. Returns whether the check had to be run there."""
        scene = self._scene
        start = scene.state.unit.start
        is_lacking = not os.path.exists(self._file(start))
        if is_lacking and scene.snapshot.tree != start:
            return False
        if is_lacking:
            self.keep(start, self._run())
        scene.local.baselines[self._check] = start
        return is_lacking

    def _run(self) -> Tests:
        scene = self._scene
        run = programs.run(scene, "check", scene.local.checks[self._check], f"0-{self._check}")
        if run.ending in programs.CANNOT_START:
            raise LoopError(
                f"The check `{self._check}` cannot start in {scene.git.root}:\n{excerpt(run.log)}\n"
                f"Install what it needs, or give another command there: `loop resume {check_flag(self._check)}`."
            )
        return junit.read(scene.files.report, scene.git.root) or {}

    def keep(self, tree: str, tests: Tests) -> None:
        """Only the base's results and the newest are of use."""
        if tree == self._tree and os.path.exists(self._file(tree)):
            return
        for entry in os.scandir(self._scene.files.tests):
            if entry.name.startswith(f"{self._check} ") and entry.path != self._file(self._tree):
                disk.remove(entry.path)
        disk.replace(self._file(tree), json.dumps(tests).encode())
