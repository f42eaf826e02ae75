"""Running a project's commands: checks, `prepare` and a brick's context."""

import json
import os
import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

from geneseed_loop.engine.events import Result
from geneseed_loop.engine.state import Debt
from geneseed_loop.engine.text import first_few, printable
from geneseed_loop.repo import disk, process
from geneseed_loop.repo.local import Command, Local
from geneseed_loop.repo.worktree import Snapshot, Worktree
from geneseed_loop.signals.secret import mask

if TYPE_CHECKING:
    from geneseed_loop.engine.suite import Tests

TAIL = 2500
JUNIT = "{junit}"
CANNOT_START = (126, 127)  # the shell's "not executable" and "not found"


def environment(base: dict[str, str], root: str, local: Local) -> dict[str, str]:
    """An editable install points at the checkout that it was made in, so this worktree's sources go first."""
    paths = [os.path.normpath(f"{root}/{folder}") for folder in local.python_path]
    inherited = [base["PYTHONPATH"]] if base.get("PYTHONPATH") else []
    return {**base, "PWD": root, **({"PYTHONPATH": os.pathsep.join(paths + inherited)} if paths else {})}


def excerpt(log: str, size: int = TAIL) -> str:
    """The end of a log, fit to be shown."""
    # Masked before it is cut, so that the cut cannot hide half a secret from the mask.
    text = mask(re.sub(r"\x1b\[[0-9;?]*[A-Za-z]", "", disk.tail(log, 8 * size))).strip()
    return printable(text if len(text) <= size else "…" + text[-size:])


class Checks:
    def __init__(self, worktree: Worktree, folder: str, local: Local) -> None:
        self._worktree, self._folder, self._local = worktree, folder, local

    def execute(self, name: str, command: Command, snapshot: Snapshot, serial: int) -> tuple[process.Ending, str]:
        git, log = self._worktree.git, f"{self._folder}/logs/{serial}-{name}.log"
        line = command.line
        if JUNIT in line:
            disk.remove(self._report)
            # Through a variable, so that no character of the path reaches the shell as code.
            line = re.sub(r"""(["']?)\{junit\}\1""", '"$LOOP_JUNIT"', line)
        env = environment({**git.env, "LOOP_JUNIT": self._report}, git.root, self._local)
        _drop_bytecode(git.root, snapshot.changed)
        self._worktree.left_out.check_starts(snapshot.status.untracked, log)
        ending = process.run(process.shell(line), git.root, env, command.timeout, log, held=git.held)
        os.utime(log)
        self._worktree.forget()
        _drop_bytecode(git.root, snapshot.changed)
        return ending, log

    @property
    def _report(self) -> str:
        return f"{self._folder}/junit.xml"

    def _tests_file(self, name: str, tree: str) -> str:
        return f"{self._folder}/tests/{name} {tree}.json"

    def lacking_baseline(self, start: str) -> list[str]:
        """The checks with a report that have not yet been run on the unit's base."""
        reporting = [name for name, command in self._local.checks.items() if JUNIT in command.line]
        known = {name: start for name in reporting if os.path.exists(self._tests_file(name, start))}
        self._local.baselines = {**self._local.baselines, **known}
        return [name for name in reporting if name not in known]

    def run(
        self,
        name: str,
        snapshot: Snapshot,
        serial: int,
        debts: Sequence[Debt],
        repeat: int | None,
        is_base: bool,
    ) -> Result:
        """Leaves what the next node should know of a failure in `Local.feedback`."""
        command, logs = self._local.checks[name], []
        endings: list[process.Ending] = []
        while len(endings) < (repeat or 1) and len({ending == 0 for ending in endings}) < 2:
            ending, log = self.execute(f"{name}-{len(endings)}" if endings else name, command, snapshot, serial)
            endings.append(ending)
            logs.append(log)
            if ending in CANNOT_START:
                break
        ending, log = max(zip(endings, logs, strict=True), key=lambda run: run[0] != 0)
        how = {"timeout": f"ran over its {command.timeout:g} s", "flood": "printed without end"}.get(str(ending))
        how = how or f"failed (exit {ending})"
        if ending in CANNOT_START:
            result = Result("error", f"the check `{name}` could not start; see its output in `loop status`")
            how = "could not start"
        elif JUNIT in command.line and repeat is None and isinstance(ending, int):
            result, failing = self._by_test(name, snapshot.tree, ending == 0, debts, is_base)
            how = f"failed in {first_few(failing, 10)}" if failing else how
        else:
            outcome = "pass" if ending == 0 else "flaky" if 0 in endings else "fail"
            result = Result(outcome, still_red=outcome != "pass")
        if result.outcome != "pass" or (result.still_red and debts):
            self._local.feedback = printable(f"The check `{name}` {how}. Whole log: {log}\n{excerpt(log)}")
        return result

    def _by_test(
        self, name: str, tree: str, clean: bool, debts: Sequence[Debt], is_base: bool
    ) -> tuple[Result, list[str]]:
        from geneseed_loop.engine import suite
        from geneseed_loop.repo import junit

        tests = junit.read(self._report, self._worktree.git.root)
        if tests is None and clean:
            return Result("error", f"the check `{name}` wrote no JUnit report; mend its command"), []
        base = self._tests_file(name, self._local.baselines.get(name, ""))
        before: Tests = json.loads(disk.read(base) or "{}")
        result = suite.compare(before, tests, clean, debts) if tests is not None else Result("fail", still_red=True)
        # A run that broke says nothing about the other tests, so the earlier base carries over.
        broke = tests is None or (not is_base and any(tests[test] == "broken" for test in result.newly_red or ()))
        if (kept := self._tests_file(name, tree)) != base:
            old = (entry.path for entry in os.scandir(f"{self._folder}/tests") if entry.name.startswith(f"{name} "))
            disk.remove(*(path for path in old if path != base))
            disk.replace(kept, json.dumps(before if broke else tests).encode())
        failing = [test for test, status in (tests or {}).items() if status in ("failed", "broken")]
        return result, sorted(failing, key=lambda test: before.get(test) == "failed")


def _drop_bytecode(root: str, changed: Sequence[str]) -> None:
    """Python trusts bytecode whose source has the same size and second, so a quick edit could go untested."""
    stems: dict[str, set[str]] = {}
    for path in changed:
        if path.endswith(".py"):
            folder, name = os.path.split(path)
            stems.setdefault(os.path.join(root, folder, "__pycache__"), set()).add(name.removesuffix(".py"))
    for cache, names in stems.items():
        if os.path.isdir(cache):
            disk.remove(*(entry.path for entry in os.scandir(cache) if entry.name.partition(".")[0] in names))
