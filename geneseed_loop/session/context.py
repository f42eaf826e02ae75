"""The output of the project's commands that a brick names, for its prompt."""

from geneseed_loop import disk
from geneseed_loop.engine.events import AdoptChanges
from geneseed_loop.evidence import git_watch, programs
from geneseed_loop.execute.logs import both_ends
from geneseed_loop.session.session import Session

SIZE = 4000


def gather(session: Session, names: tuple[str, ...], file: str) -> None:
    scene = session.scene
    git_watch.require_unchanged(scene)
    was_accounted_for = scene.snapshot.tree == session.state.unit.seen
    text = "".join(f"\n\nOutput of `{name}`{_output(session, name)}" for name in names)
    if was_accounted_for:
        session.apply(AdoptChanges())
        session.keeper.save()
    disk.replace(file, text.encode())


def _output(session: Session, name: str) -> str:
    program = session.local.context.get(name) or session.local.checks.get(name)
    if program is None:
        return ": the project has no such command (`context` in loop.yaml)."
    run = programs.run(session.scene, "context", program, f"{session.state.serial}-context-{name}")
    output = both_ends(run.log, SIZE)
    if run.ending == 0:
        return f":\n{output}"
    if isinstance(run.ending, int):
        return f" (it failed: exit {run.ending}):\n{output}"
    return f" (it failed: {run.ending}):\n{output}"
