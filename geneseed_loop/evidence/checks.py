"""Running a project's commands: checks, `prepare` and a brick's context."""

import json
import os
import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

from geneseed_loop import disk
from geneseed_loop.engine.errors import LoopError
from geneseed_loop.engine.events import Result
from geneseed_loop.engine.replies import check_flag
from geneseed_loop.engine.state import State
from geneseed_loop.engine.text import printable
from geneseed_loop.execute import process
from geneseed_loop.execute.job import Ending, Job, shell
from geneseed_loop.git.worktree import Snapshot, Worktree
from geneseed_loop.signals.secret import mask
from geneseed_loop.store.local import Command, Local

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

    def execute(self, name: str, command: Command, snapshot: Snapshot, serial: int) -> tuple[Ending, str]:
        git, log = self._worktree.git, f"{self._folder}/logs/{serial}-{name}.log"
        line = command.line
        if JUNIT in line:
            disk.remove(self._report)
            if re.fullmatch(r"[\w./-]+", self._report):
                line = line.replace(JUNIT, self._report)
            else:  # through a variable, so that no character of the path reaches the shell as code
                line = re.sub(r"""(["']?)\{junit\}\1""", '"$LOOP_JUNIT"', line)
        env = environment({**git.env, "LOOP_JUNIT": self._report}, git.root, self._local)
        _drop_bytecode(git.root, snapshot.changed)
        self._worktree.left_out.check_starts(snapshot.status.untracked, log)
        ending = process.run(Job("check", shell(line), git.root, env, command.timeout, log, locks=git.held))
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

    def run_on_base(self, name: str, snapshot: Snapshot) -> None:
        ending, log = self.execute(name, self._local.checks[name], snapshot, 0)
        if ending in CANNOT_START:
            raise LoopError(
                f"The check `{name}` cannot start in {self._worktree.git.root}:\n{excerpt(log)}\n"
                f"Install what it needs, or give another command there: `loop resume {check_flag(name)}`."
            )
        self._keep(name, snapshot.tree, self._reported() or {})
        self._local.baselines = {**self._local.baselines, name: snapshot.tree}

    def run(self, name: str, snapshot: Snapshot, state: State, repeat: int | None) -> Result:
        """Leaves what the next node should know of a failure in `Local.feedback`."""
        command, runs = self._local.checks[name], []
        for attempt in range(repeat or 1):
            runs.append(self.execute(f"{name}-{attempt}" if attempt else name, command, snapshot, state.serial))
            if runs[-1][0] in CANNOT_START or (runs[-1][0] == 0) != (runs[0][0] == 0):
                break
        ending, log = max(runs, key=lambda run: run[0] != 0)
        shown = log
        causes = {"timeout": f"ran over its {command.timeout:g} s", "flood": "printed without end"}
        fault = "" if ending == 0 else causes.get(str(ending), f"failed (exit {ending})")
        if ending in CANNOT_START:
            result = Result("error", f"the check `{name}` could not start; see its output in `loop status`")
        elif JUNIT in command.line and repeat is None and isinstance(ending, int):
            result = self._by_test(name, snapshot.tree, ending == 0, state)
            fault = result.detail or (fault if result.outcome != "pass" else "")
        else:
            outcome = "pass" if ending == 0 else "flaky" if any(run[0] == 0 for run in runs) else "fail"
            result = Result(outcome, still_red=outcome != "pass")
        if fault and result.known_failures and result.failing:
            from geneseed_loop.evidence import junit

            # The log's tail would be about failures that were there before.
            disk.write(
                shown := f"{log}.failures",
                junit.messages(self._report, self._worktree.git.root, result.failing).encode(),
            )
            fault += "; any other failure was there before"
        if fault:
            self._local.feedback = printable(f"The check `{name}`: {fault}. Whole log: {log}\n{excerpt(shown)}")
        return result

    def _reported(self) -> "Tests | None":
        from geneseed_loop.evidence import junit

        return junit.read(self._report, self._worktree.git.root)

    def _by_test(self, name: str, tree: str, clean: bool, state: State) -> Result:
        from geneseed_loop.engine import suite

        tests = self._reported()
        if tests is None and clean:
            return Result("error", f"the check `{name}` wrote no JUnit report; mend its command")
        before: Tests = json.loads(disk.read(self._tests_file(name, self._local.baselines.get(name, ""))) or "{}")
        result = Result("fail", still_red=True)
        if tests is not None:
            result = suite.compare(before, tests, clean, suite.owed(state, name, before))
        # A run that broke says nothing about the other tests, so the earlier base carries over.
        broke = tests is None or any(tests[test] == "broken" for test in result.newly_red or ())
        if tree != self._local.baselines.get(name):
            self._keep(name, tree, before if broke or tests is None else tests)
        return result

    def _keep(self, name: str, tree: str, tests: "Tests") -> None:
        """Only the base's results and the newest are of use."""
        base = self._tests_file(name, self._local.baselines.get(name, ""))
        earlier = (entry.path for entry in os.scandir(f"{self._folder}/tests") if entry.name.startswith(f"{name} "))
        disk.remove(*(path for path in earlier if path != base))
        disk.replace(self._tests_file(name, tree), json.dumps(tests).encode())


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
