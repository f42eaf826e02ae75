"""What `doctor` says of a project's commands: whether they can start, and with `--run` what comes of them."""

import os
import re
import shutil
from collections.abc import Iterator

from geneseed_loop.catalog.models import TimedCommand
from geneseed_loop.engine.errors import LoopError
from geneseed_loop.engine.text import first_few
from geneseed_loop.execute import job
from geneseed_loop.gate import shell
from geneseed_loop.gate.shell import Invocation
from geneseed_loop.hosts.common import probe
from geneseed_loop.project import Project
from geneseed_loop.protocol import Diagnosis
from geneseed_loop.review.repository import common_dir
from geneseed_loop.setup.diagnosis import faulty, fine

COMMON_DIR = "$(git rev-parse --git-common-dir)"
FIND_PROGRAM = 'command -v "$1" && case $1 in */*) test -x "$1" || exit; esac && echo found'
FIND_MODULE = "import importlib.util, sys; print(importlib.util.find_spec(sys.argv[1].partition('.')[0]))"
# These bring their own programs, which need not be on PATH.
MANAGER = r"(?:^|[;&|(]\s*)(uv|uvx|poetry|pdm|hatch|pipenv|pipx|npx) "


def look_at(project: Project) -> Iterator[Diagnosis]:
    source = project.source()
    settings = source.settings()
    if "test" not in settings.checks:
        remedy = "Add `checks:` to loop.yaml."
        yield faulty("check test", "no command was found, so the agent's word stands", remedy)
    if source.proposed_checks:
        notes = ["no test command is set, so `loop run` uses a proposal, which `loop setup` writes down."]
        yield fine("settings", " ".join(notes + project.proposal().notes))
    for name, given in settings.checks.items():
        line = given.command if isinstance(given, TimedCommand) else given
        missing = _missing(line, project.root, is_prepared=settings.prepare is not None)
        if missing:
            remedy = "Install it, or mend the command in loop.yaml."
            yield faulty(f"check {name}", f"cannot start: {first_few(missing)} not found", remedy)
        else:
            yield fine(f"check {name}", line)


def run(project: Project, in_sandbox: bool) -> Iterator[Diagnosis]:
    try:
        trials = project.try_commands(in_sandbox)
    except LoopError as error:
        yield faulty("run", "nothing was tried", str(error))
        return
    for tried in trials:
        if tried.ok:
            yield fine(tried.name, tried.detail)
            continue
        detail = f"{tried.detail}\n{tried.output}".strip()
        yield faulty(tried.name, detail, "Mend the cause and commit, or mend the command in loop.yaml.")


def _missing(line: str, root: str, is_prepared: bool) -> list[str]:
    managers = re.findall(MANAGER, line)
    if managers:
        return [manager for manager in managers if not shutil.which(manager)]
    invocations = shell.invocations(line.replace(COMMON_DIR, common_dir(root)), root)
    return [lacking for invocation in invocations for lacking in _lacking(invocation, is_prepared)]


def _lacking(invocation: Invocation, is_prepared: bool) -> Iterator[str]:
    """The program or the Python module that is not there, unless `prepare` may bring it."""
    program = invocation.words[0]
    if program == shell.REDIRECT or shell.UNKNOWN in program:
        return
    if is_prepared and "/" in program and not os.path.isabs(program):
        return
    path = os.path.join(invocation.cwd, program) if "/" in program else program
    if not probe.output(*job.shell(FIND_PROGRAM), "-", path).endswith("found\n"):
        yield program
        return
    match invocation.arguments:
        case ["-m", module, *_] if invocation.program.startswith("python") and not is_prepared:
            spec = probe.output(path, "-B", "-c", FIND_MODULE, module)
            if spec.strip() == "None":
                yield module
