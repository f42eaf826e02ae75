"""Which agent works which node."""

import shutil

from geneseed_loop import hosts
from geneseed_loop.catalog.models import Assignment, Profile, Settings
from geneseed_loop.engine.errors import LoopError, did_you_mean
from geneseed_loop.engine.graph import Brick

Named = tuple[str, Profile]


class Profiles:
    def __init__(self, settings: Settings, agent: str | None, command: str | None, model: str | None) -> None:
        self._settings = settings
        self._known = {name: Profile.model_validate({"host": name}) for name in hosts.names()}
        for name, profile in settings.profiles.items():
            self._known[name] = (
                profile if profile.command or profile.host else profile.model_copy(update={"host": name})
            )
        if command:
            self._known[agent := "command"] = Profile.model_validate({"command": command})
        agent = agent or settings.agent or next(iter(hosts.installed()), None)
        if agent is None:
            known = ", ".join(hosts.names())
            raise LoopError(f"No agent is installed ({known}). Install one, or give --agent-command CMD.")
        self._default = self.named(agent, model)

    def named(self, name: str, model: str | None = None) -> Named:
        if name not in self._known:
            raise LoopError(f"There is no agent profile `{name}`; {did_you_mean(name, list(self._known))}")
        profile = self._known[name]
        if not profile.command and profile.host not in hosts.names():
            raise LoopError(f"The profile `{name}` needs `host` or `command`. Add one in loop.yaml.")
        if profile.host and not shutil.which(profile.host):
            raise LoopError(f"The profile `{name}` needs `{profile.host}`, which is not on PATH. Install it.")
        return name, profile.model_copy(update={"model": model}) if model else profile

    def panel(self, brick: Brick) -> tuple[list[Named], int]:
        """Who answers for a brick, and how many of them must give its first outcome."""
        keys = (brick.name, brick.agent or "")
        judges = next((self._settings.judges[key] for key in keys if key in self._settings.judges), None)
        if judges and brick.effect == "read":
            return [self.named(name) for name in judges.profiles], judges.quorum or len(judges.profiles)
        assigned = next((self._settings.assign[key] for key in keys if key in self._settings.assign), None)
        if isinstance(assigned, Assignment):
            return [self.named(assigned.profile, assigned.model)], 1
        return [self.named(assigned) if assigned else self._default], 1

    def with_fallbacks(self, first: Named) -> list[Named]:
        chain = dict([first])
        while (name := first[1].fallback) and name not in chain:
            first = self.named(name)
            chain[name] = first[1]
        return list(chain.items())

    def permissions(self, bricks: list[Brick]) -> list[str]:
        """What each agent that may be called is allowed. Also finds a wrong profile before any work starts."""
        used = {n: p for brick in bricks for named in self.panel(brick)[0] for n, p in self.with_fallbacks(named)}
        return [
            f"{name} may {hosts.named(profile.host).call.may}; read nodes get its read-only mode."
            if profile.host
            else f"{name} runs as you, with no limits of ours; a change during a read node waits for you."
            for name, profile in used.items()
        ]
