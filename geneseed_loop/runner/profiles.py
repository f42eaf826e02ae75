"""Which agent works which node."""

import json
import shutil
from collections.abc import Mapping
from typing import NamedTuple, TypeVar

from geneseed_loop import disk, hosts
from geneseed_loop.catalog.models import Assignment, Profile, Settings
from geneseed_loop.engine.errors import LoopError, did_you_mean
from geneseed_loop.engine.graph import Brick, Graph

T = TypeVar("T")
GIVEN_COMMAND = "command"  # the name of the profile that --agent-command makes


class Choice(NamedTuple):
    """The default agent, as a person named it."""

    agent: str | None = None
    command: str | None = None
    model: str | None = None

    def or_earlier(self, file: str) -> "Choice":
        """The agent that was named once goes on with the loop, until another is."""
        stored = disk.read(file)
        if self.agent or self.command or not stored:
            return self
        agent, command, model = json.loads(stored)
        return Choice(agent, command, self.model or model)

    def save(self, file: str) -> None:
        disk.replace(file, json.dumps([self.agent, self.command, self.model]).encode())


class Agent(NamedTuple):
    name: str
    profile: Profile

    @property
    def model_label(self) -> str:
        """What its calls are summed under."""
        if not self.profile.model:
            return self.name
        return f"{self.profile.host or self.name}/{self.profile.model}"

    @property
    def permission(self) -> str:
        if self.profile.host:
            may = hosts.named(self.profile.host).call.may
            return f"{self.name} may {may}; read nodes get its read-only mode."
        return f"{self.name} runs as you, with no limits of ours; a change during a read node waits for you."


Chain = list[Agent]  # an agent, then those that stand in for it during an outage


class Panel(NamedTuple):
    """Who answers for a brick, and how many of them must give its first outcome."""

    judges: list[Chain]
    quorum: int


class Profiles:
    def __init__(self, settings: Settings, choice: Choice) -> None:
        self._settings = settings
        self._known = {name: Profile.model_validate({"host": name}) for name in hosts.names()}
        for name, profile in settings.profiles.items():
            if not profile.command and not profile.host:
                profile = profile.model_copy(update={"host": name})
            self._known[name] = profile
        if choice.command:
            self._known[GIVEN_COMMAND] = Profile.model_validate({"command": choice.command})
            default = GIVEN_COMMAND
        else:
            default = choice.agent or settings.agent or _first_installed()
        self._default = self._agent(default, choice.model)

    def panel(self, brick: Brick) -> Panel:
        judges = _set_for(brick, self._settings.judges)
        if judges is None or brick.mutates:
            chain = self._with_fallbacks(self._assigned(brick))
            return Panel([chain], quorum=1)
        chains = [self._with_fallbacks(self._agent(name)) for name in judges.profiles]
        return Panel(chains, judges.quorum or len(chains))

    def agents(self, graph: Graph) -> list[Agent]:
        """Each that may be called. Also finds a wrong profile before any work starts."""
        by_name: dict[str, Agent] = {}
        for brick in graph.bricks.values():
            for chain in self.panel(brick).judges:
                for agent in chain:
                    by_name[agent.name] = agent
        return list(by_name.values())

    def _assigned(self, brick: Brick) -> Agent:
        assigned = _set_for(brick, self._settings.assign)
        if isinstance(assigned, Assignment):
            return self._agent(assigned.profile, assigned.model)
        if assigned:
            return self._agent(assigned)
        return self._default

    def _with_fallbacks(self, first: Agent) -> Chain:
        chain = {first.name: first}
        fallback = first.profile.fallback
        while fallback and fallback not in chain:
            agent = self._agent(fallback)
            chain[agent.name] = agent
            fallback = agent.profile.fallback
        return list(chain.values())

    def _agent(self, name: str, model: str | None = None) -> Agent:
        if name not in self._known:
            raise LoopError(f"There is no agent profile `{name}`; {did_you_mean(name, self._known)}")
        profile = self._known[name]
        if not profile.command and profile.host not in hosts.names():
            raise LoopError(f"The profile `{name}` needs `host` or `command`. Add one in loop.yaml.")
        if profile.host and not shutil.which(profile.host):
            raise LoopError(f"The profile `{name}` needs `{profile.host}`, which is not on PATH. Install it.")
        if model:
            profile = profile.model_copy(update={"model": model})
        return Agent(name, profile)


def _first_installed() -> str:
    installed = hosts.installed()
    if not installed:
        known = ", ".join(hosts.names())
        raise LoopError(f"No agent is installed ({known}). Install one, or give --agent-command CMD.")
    return installed[0]


def _set_for(brick: Brick, setting: Mapping[str, T]) -> T | None:
    """What is set under the brick's name, or else under its role."""
    if brick.name in setting:
        return setting[brick.name]
    return setting.get(brick.agent or "")
