"""`loop doctor`: is everything in place, and does each hook really answer?"""

import json
import os
import re
import shutil
from collections.abc import Iterator, Sequence

from geneseed_loop import hosts
from geneseed_loop.catalog.catalog import Catalog
from geneseed_loop.engine.text import first_few
from geneseed_loop.execute import job, proof
from geneseed_loop.execute.sandbox import enclosure
from geneseed_loop.gate import shell
from geneseed_loop.gate.shell import Invocation
from geneseed_loop.hosts.common import probe
from geneseed_loop.hosts.common.record import Fault, Hook, Plugin
from geneseed_loop.protocol import Diagnosis, Doctor
from geneseed_loop.review.project import common_dir, git_identity, root_of
from geneseed_loop.setup import hooks, skills
from geneseed_loop.setup.project_settings import COMMON_DIR

OLDEST_GIT = (2, 36)
FORBIDDEN_LINE = "loop decide --verdict ok"  # the gate objects to this anywhere
OBJECTION = "person's command"
# What a plugin's trial starts from.
LOAD_SHIM = """
const source = (await import("node:fs")).readFileSync(process.argv[1], "utf8");
const shim = await import("data:text/javascript," + encodeURIComponent(source));
const input = JSON.parse(process.argv[2]);
const cwd = process.cwd();
"""
FIND_PROGRAM = 'command -v "$1" && case $1 in */*) test -x "$1" || exit; esac && echo found'
FIND_MODULE = "import importlib.util, sys; print(importlib.util.find_spec(sys.argv[1].partition('.')[0]))"


def examine(names: Sequence[str]) -> Doctor:
    checkout = root_of(".")
    root = checkout or os.getcwd()
    checks = [
        *_git(root),
        _loop_on_path(),
        _sandbox(),
        *_catalogue(root, in_repository=checkout is not None),
        *_agents(names or hosts.installed(), root),
    ]
    return Doctor(ok=all(check["ok"] for check in checks), checks=checks)


def _fine(name: str, detail: str) -> Diagnosis:
    return Diagnosis(name=name, ok=True, detail=detail, remedy=None)


def _faulty(name: str, detail: str, remedy: str) -> Diagnosis:
    return Diagnosis(name=name, ok=False, detail=detail, remedy=remedy)


def _git(root: str) -> Iterator[Diagnosis]:
    numbers = re.findall(r"\d+", probe.output("git", "--version"))[:2]
    version = ".".join(numbers)
    if tuple(map(int, numbers)) >= OLDEST_GIT:
        yield _fine("git", version)
    else:
        yield _faulty("git", version or "not found", "Install git 2.36 or newer.")
    if version:
        yield _identity(root)


def _identity(root: str) -> Diagnosis:
    identity = git_identity(root)
    if identity:
        return _fine("identity", identity)
    return _faulty("identity", "git has none", "Run `git config --global user.name NAME`, and the same for user.email.")


def _loop_on_path() -> Diagnosis:
    if shutil.which("loop"):
        return _fine("loop", "on PATH")
    return _faulty("loop", "not on PATH", "Run `pipx ensurepath`.")


def _sandbox() -> Diagnosis:
    try:
        proof.require_sandbox()
    except enclosure.NoSandbox as lack:
        return _faulty("sandbox", lack.cause, f"`loop run` refuses to start. {enclosure.WITHOUT}")
    try:
        proof.require_sandbox(in_place=True)
    except enclosure.NoSandbox:
        return _fine("sandbox", f"{enclosure.NAME} refused a write outside it; here a loop needs its own worktree")
    return _fine("sandbox", f"{enclosure.NAME} refused a write outside it, and one to a git directory inside it")


def _catalogue(root: str, in_repository: bool) -> Iterator[Diagnosis]:
    catalog = Catalog(root)
    problems, _ = catalog.check()
    if problems:
        listed = first_few([str(problem) for problem in problems], 3)
        yield _faulty("catalogue", listed, "Mend what `loop check` lists.")
        return
    yield _fine("catalogue", "no problems")
    if not in_repository:
        return
    checks = catalog.settings().checks
    if "test" not in checks:
        remedy = "Run `loop setup`, or add `checks:` to loop.yaml."
        yield _faulty("check test", "no command, so the agent's word stands", remedy)
    for name, given in checks.items():
        line = given if isinstance(given, str) else given.command
        yield _check(f"check {name}", line, root)


def _check(name: str, line: str, root: str) -> Diagnosis:
    """Whether a check's programs exist. Running a suite could change files."""
    expanded = line.replace(COMMON_DIR, common_dir(root))
    missing = []
    for invocation in shell.invocations(expanded, root):
        lacking = _lacking(invocation)
        if lacking:
            missing.append(lacking)
    if not missing:
        return _fine(name, line)
    remedy = "Install it, or mend the command in loop.yaml."
    return _faulty(name, f"cannot start: {first_few(missing)} not found", remedy)


def _lacking(invocation: Invocation) -> str | None:
    """The program or the Python module that is not there."""
    program = invocation.words[0]
    if program == shell.REDIRECT or shell.UNKNOWN in program:
        return None
    path = os.path.join(invocation.cwd, program) if "/" in program else program
    if not probe.output(*job.shell(FIND_PROGRAM), "-", path).endswith("found\n"):
        return program
    match invocation.arguments:
        case ["-m", module, *_] if invocation.program.startswith("python"):
            spec = probe.output(path, "-B", "-c", FIND_MODULE, module)
            if spec.strip() == "None":
                return module
    return None


def _agents(names: Sequence[str], root: str) -> Iterator[Diagnosis]:
    if not names:
        yield _fine("agents", f"none on PATH ({', '.join(hosts.names())}); `loop run` needs --agent-command")
    for name in names:
        fault = _fault(name, root)
        if fault:
            yield _faulty(name, fault.detail, fault.remedy)
        else:
            yield _fine(name, "the skill is installed, and the hook answers")


def _fault(name: str, root: str) -> Fault | None:
    host = hosts.named(name)
    remedy = f"Run `loop setup --host {name}`."
    installed = hooks.installed(name, None) or hooks.installed(name, root)
    if installed is None:
        return Fault("the hook is not installed, or its file cannot be read", remedy)
    if not (_has_skill(name, None) or _has_skill(name, root)):
        return Fault("the skill is not installed", remedy)
    if OBJECTION not in _hooks_answer(host.hook, installed):
        if isinstance(host.hook.kind, Plugin) and not shutil.which("node"):
            remedy = "Install Node.js to try it."
        return Fault("the hook does not answer", remedy)
    return host.diagnose(root)


def _has_skill(name: str, project: str | None) -> bool:
    return (skills.folder_of(name, project) / "geneseed-loop/SKILL.md").exists()


def _hooks_answer(hook: Hook, installed: str) -> str:
    """Calls the installed hook as its host would."""
    tool_input = {hook.tools.command_key: FORBIDDEN_LINE}
    if isinstance(hook.kind, Plugin):
        script = LOAD_SHIM + hook.kind.trial
        return probe.output("node", "--input-type=module", "-e", script, installed, json.dumps(tool_input))
    event = {
        "hook_event_name": hook.before_tool,
        "tool_name": hook.tools.shell[0],
        "tool_input": tool_input,
    }
    return probe.output(*job.shell(installed), feed=json.dumps(event))
