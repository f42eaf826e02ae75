"""A task file and the flags, tried against the project before any work."""

from pathlib import Path

from geneseed_loop.backlog import terms
from geneseed_loop.backlog.board import TaskRow
from geneseed_loop.catalog.catalog import Catalog
from geneseed_loop.catalog.models import RunOptions, Task
from geneseed_loop.engine.errors import LoopError, did_you_mean
from geneseed_loop.engine.graph import Graph
from geneseed_loop.engine.risk import parse_preset
from geneseed_loop.runner import fence, options
from geneseed_loop.runner.profiles import Agent, Profiles


class Plan:
    def __init__(self, root: str, folder: str, file: Path, flags: RunOptions) -> None:
        if flags.preset:
            parse_preset(flags.preset)
        catalog = Catalog(root, folder=folder)
        self._settings = catalog.settings()
        self._flags = flags
        self._agents: dict[bool, dict[str, Agent]] = {}  # by whether they are in the sandbox, and by name
        self.rows: list[TaskRow] = []
        catalog.tasks(file, self._add)

    @property
    def needs_sandbox(self) -> bool:
        return True in self._agents

    def rows_for(self, only: str | None) -> list[TaskRow]:
        """All, or that task and those that it comes after."""
        if only is None:
            return self.rows
        after = {row.task.name: row.task.after for row in self.rows}
        if only not in after:
            raise LoopError(f"There is no task `{only}`; {did_you_mean(only, after)}")
        wanted = [only]
        for name in wanted:
            wanted += set(after[name]).difference(wanted)
        return [row for row in self.rows if row.task.name in wanted]

    def permissions(self) -> list[str]:
        lines = []
        for in_sandbox, agents in self._agents.items():
            lines += fence.permissions(list(agents.values()), self._settings, in_sandbox)
        return lines

    def _add(self, written: Task, graph: Graph) -> None:
        task = terms.with_flags(written, self._flags)
        agents = self._agents.setdefault(not task.no_sandbox, {})
        for agent in Profiles(self._settings, options.choice_of(task)).agents(graph):
            agents[agent.name] = agent
        self.rows.append(TaskRow(task, terms.terms_of(written)))
