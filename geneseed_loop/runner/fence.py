"""What an agent may have in the sandbox, beyond what every program of the loop may."""

import os
from collections.abc import Sequence
from functools import cache

from geneseed_loop import hosts
from geneseed_loop.catalog.models import Profile, Settings
from geneseed_loop.engine.graph import ERROR
from geneseed_loop.execute import proof
from geneseed_loop.execute.job import Fence, Job
from geneseed_loop.execute.sandbox import credentials, refusals, rights
from geneseed_loop.execute.sandbox.enclosure import NoSandbox
from geneseed_loop.hosts.common.belongings import PROVIDERS, Belongings, OwnSandbox
from geneseed_loop.hosts.common.record import Call
from geneseed_loop.review.view import LoopView
from geneseed_loop.runner.answers import Answer, NoAnswer
from geneseed_loop.runner.profiles import Agent


def call_of(host: str, view: LoopView) -> Call:
    """In the sandbox a read node keeps its shell. It gets no MCP servers, as those may write outside the sandbox."""
    record = hosts.named(host)
    call = record.call
    if view.sandbox is None:
        return call
    flags = "" if record.own_sandbox else call.write_flags
    return call._replace(write_flags=flags, read_flags=f"{flags} {call.no_mcp_flags}", read_variables={})


def around(job: Job, profile: Profile, read_only: bool, view: LoopView) -> Job:
    if job.fence is None:
        return job
    widening = profile.sandbox.resolved(view.settings_root)
    write = (*job.fence.write, *widening.write)
    if read_only:
        write = tuple(path for path in write if not f"{path}/".startswith(f"{view.root}/"))
    fence = job.fence._replace(
        write=write,
        read=(*job.fence.read, *widening.read),
        variables=(*job.fence.variables, *widening.variables),
    )
    if profile.host is None:
        return job._replace(fence=fence._replace(variables=(*fence.variables, *PROVIDERS)))
    host = hosts.named(profile.host)
    belongings = host.belongings()
    fence = fence._replace(variables=(*fence.variables, *belongings.variables))
    if host.own_sandbox and _works(profile.host):
        fence = _left_to_the_agent(fence)
        return job._replace(argv=(*job.argv, *_flags(host.own_sandbox, fence)), fence=fence)
    if host.own_sandbox:
        job = job._replace(argv=(*job.argv, *host.own_sandbox.nested_flags))
    return job._replace(fence=_with_belongings(fence, belongings))


def _with_belongings(fence: Fence, belongings: Belongings) -> Fence:
    for folder in belongings.state:
        os.makedirs(folder, mode=0o700, exist_ok=True)
    return fence._replace(
        write=(*fence.write, *belongings.state),
        read=(*fence.read, *belongings.logins, *belongings.cloud_logins),
        temp_variables=belongings.temp_variables,
    )


def _left_to_the_agent(fence: Fence) -> Fence:
    """Its sandbox does not start inside ours. Its commands have no network, and so get no caches."""
    return fence._replace(self_enforced=True, caches=False, protected=(*fence.protected, *fence.pinned))


def _flags(sandbox: OwnSandbox, fence: Fence) -> list[str]:
    granted = rights.of(fence)
    read = granted.read
    write = granted.write
    writable = write.allowed
    readable = [path for path in (*read.allowed, *write.denied) if path not in writable]
    hidden = [path for path in read.denied if path not in read.allowed]
    return sandbox.flags(readable, writable, hidden)


@cache
def _works(host: str) -> bool:
    """Whether the host's own sandbox holds here. A default container denies it the namespaces that it needs."""
    sandbox = hosts.named(host).own_sandbox
    assert sandbox

    def in_its_sandbox(job: Job) -> Job:
        assert job.fence
        fence = _left_to_the_agent(job.fence)
        return job._replace(argv=(host, *sandbox.trial, *_flags(sandbox, fence), "--", *job.argv), fence=fence)

    try:
        proof.require_sandbox(in_its_sandbox, in_place=True)
    except NoSandbox:
        return False
    return True


def permissions(agents: Sequence[Agent], settings: Settings, in_sandbox: bool) -> list[str]:
    """What a person is told as a run starts."""
    if not in_sandbox:
        return ["There is no sandbox.", *(agent.permission for agent in agents)]
    names = ", ".join(agent.name for agent in agents)
    lines = [
        f"In the sandbox: {names}, and the project's commands. They may write the worktree and caches, "
        "and read all but credentials. The network stays on."
    ]
    withheld = credentials.variables(os.environ, settings.sandbox.variables)
    if withheld:
        lines.append(f"Withheld, but for an agent's own key: {', '.join(withheld)}. `sandbox.variables` allows one.")
    return lines


def explained(answer: Answer | NoAnswer, view: LoopView) -> Answer | NoAnswer:
    """Where an agent gives up, name the sandbox setting that may help. It comes first, as the reason may be cut."""
    if view.sandbox is None:
        return answer
    withheld = credentials.variables(os.environ, view.sandbox.variables)

    def with_hints(reason: str) -> str:
        hints = [hint for hint in refusals.hints(reason, withheld) if hint not in reason]
        return " ".join((*hints, reason))

    if isinstance(answer, NoAnswer):
        return answer._replace(reason=with_hints(answer.reason))
    if answer.outcome == ERROR:
        return answer._replace(note=with_hints(answer.note))
    return answer
