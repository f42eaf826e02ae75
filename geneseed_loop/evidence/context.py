"""The output of the project commands that a brick names, for its prompt."""

from geneseed_loop import disk
from geneseed_loop.evidence.checks import environment, excerpt
from geneseed_loop.execute import process
from geneseed_loop.execute.job import Job, shell
from geneseed_loop.git.command import Git
from geneseed_loop.store.store import Store

SIZE = 4000


def for_step(store: Store, names: tuple[str, ...]) -> str:
    """Runs once for each step, however often the step is handed out."""
    kept = f"{store.folder}/logs/{store.state.id}-{store.state.step}.context"
    if (text := disk.read(kept)) is None:
        text = "".join(f"\n\nOutput of `{name}`{_output(store, name)}" for name in names).encode()
        disk.replace(kept, text)
    return text.decode()


def _output(store: Store, name: str) -> str:
    command = store.local.context.get(name) or store.local.checks.get(name)
    if command is None:
        return ": the project has no such command (`context` in loop.yaml)."
    root, log = store.checkout.root, f"{store.folder}/logs/{store.state.serial}-context-{name}.log"
    env = environment(Git(root).env, root, store.local)
    ending = process.run(
        Job("context", shell(command.line.replace("{junit}", "/dev/null")), root, env, command.timeout, log)
    )
    failure = "" if ending == 0 else f" (it failed: {'exit ' if isinstance(ending, int) else ''}{ending})"
    return f"{failure}:\n{excerpt(log, SIZE)}"
