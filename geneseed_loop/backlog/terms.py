"""What holds for a task: what it sets itself, and the rest from the flags."""

from geneseed_loop import disk
from geneseed_loop.catalog.models import RunOptions, Task
from geneseed_loop.review.tally import Budgets
from geneseed_loop.runner.options import commands_of
from geneseed_loop.runner.profiles import Choice

FIXED_AS_IT_BEGINS = ("template", "requirement", "title", "after", "base", "preset", "contracts", "test", "checks")


def for_each_task(flags: RunOptions, choice: Choice) -> RunOptions:
    """Without the budgets and the base, which are the file's."""
    of_the_file = dict.fromkeys((*Budgets._fields, "base"))
    agent = {"agent": choice.agent, "agent_command": choice.command, "model": choice.model}
    return flags.model_copy(update=of_the_file | agent)


def with_flags(task: Task, flags: RunOptions) -> Task:
    """The flags fill in what a task leaves out. A task that names its own agent does not inherit `--model`."""
    own = {key for key in task.model_fields_set if getattr(task, key) is not None}
    if task.agent or task.agent_command:
        own |= {"agent", "agent_command", "model"}
    inherited: dict[str, object] = {key: value for key, value in flags if key not in own}
    inherited["checks"] = commands_of(flags) | commands_of(task)
    inherited["test"] = None
    inherited["contracts"] = [*flags.contracts, *task.contracts]
    return task.model_copy(update=inherited)


def terms_of(task: Task) -> dict[str, str]:
    """Enough to tell later which keys were edited, with no copy of a secret that one may hold."""
    return {key: disk.checksum(ascii(getattr(task, key)).encode()) for key in FIXED_AS_IT_BEGINS}
