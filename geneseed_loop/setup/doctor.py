"""`loop doctor`: is everything in place, and does each hook really answer?"""

import json
import os
import re
import shutil
from collections.abc import Iterator, Sequence

from geneseed_loop import hosts
from geneseed_loop.engine.text import first_few
from geneseed_loop.execute import job, proof
from geneseed_loop.execute.sandbox import enclosure
from geneseed_loop.hosts.common import probe
from geneseed_loop.hosts.common.record import Fault, Hook, Plugin
from geneseed_loop.project import Project
from geneseed_loop.protocol import Diagnosis, Doctor
from geneseed_loop.review.repository import git_identity, required_root, root_of
from geneseed_loop.setup import commands, hooks, skills, versions
from geneseed_loop.setup.diagnosis import faulty, fine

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


def examine(names: Sequence[str], run: bool = False, in_sandbox: bool = True) -> Doctor:
    checkout = required_root(".") if run else root_of(".")
    root = checkout or os.getcwd()
    checks = [*_git(root), _loop_on_path()]
    if in_sandbox:
        checks.append(_sandbox())
    checks += _project(Project(root), in_repository=checkout is not None, run=run, in_sandbox=in_sandbox)
    checks += _agents(names or hosts.installed(), root)
    return Doctor(ok=all(check["ok"] for check in checks), checks=checks)


def _git(root: str) -> Iterator[Diagnosis]:
    numbers = re.findall(r"\d+", probe.output("git", "--version"))[:2]
    version = ".".join(numbers)
    if tuple(map(int, numbers)) >= OLDEST_GIT:
        yield fine("git", version)
    else:
        yield faulty("git", version or "not found", "Install git 2.36 or newer.")
    if version:
        yield _identity(root)


def _identity(root: str) -> Diagnosis:
    identity = git_identity(root)
    if identity:
        return fine("identity", identity)
    return faulty("identity", "git has none", "Run `git config --global user.name NAME`, and the same for user.email.")


def _loop_on_path() -> Diagnosis:
    if shutil.which("loop"):
        return fine("loop", "on PATH")
    return faulty("loop", "not on PATH", "Run `pipx ensurepath`.")


def _sandbox() -> Diagnosis:
    try:
        proof.require_sandbox()
    except enclosure.NoSandbox as lack:
        return faulty("sandbox", lack.cause, f"`loop run` refuses to start. {enclosure.WITHOUT}")
    try:
        proof.require_sandbox(in_place=True)
    except enclosure.NoSandbox:
        return fine("sandbox", f"{enclosure.NAME} refused a write outside it; here a loop needs its own worktree")
    return fine("sandbox", f"{enclosure.NAME} refused a write outside it, and one to a git directory inside it")


def _project(project: Project, in_repository: bool, run: bool, in_sandbox: bool) -> Iterator[Diagnosis]:
    problems, _ = project.catalog.check()
    if problems:
        listed = first_few([str(problem) for problem in problems], 3)
        yield faulty("catalogue", listed, "Mend what `loop check` lists.")
        return
    yield fine("catalogue", "no problems")
    if in_repository:
        yield from commands.look_at(project)
    if run:
        yield from commands.run(project, in_sandbox)


def _agents(names: Sequence[str], root: str) -> Iterator[Diagnosis]:
    if not names:
        yield fine("agents", f"none on PATH ({', '.join(hosts.names())}); `loop run` needs --agent-command")
    for name in names:
        fault = versions.too_old(name) or _fault(name, root)
        if fault:
            yield faulty(name, fault.detail, fault.remedy)
        else:
            yield fine(name, "the skill is installed, and the hook answers")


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
