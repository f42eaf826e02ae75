"""pi."""

from collections.abc import Iterator

from geneseed_loop.hosts.common.belongings import PROVIDERS, Belongings, under
from geneseed_loop.hosts.common.failures import reported, status_in, unreported
from geneseed_loop.hosts.common.output import objects, of_type
from geneseed_loop.hosts.common.record import (
    MCP_SECONDS,
    SHARED_SKILLS,
    Call,
    Deed,
    Hook,
    Host,
    Json,
    Mcp,
    Places,
    Plugin,
    Said,
    Signs,
    Tools,
    ToolUse,
    Words,
    folder_from,
    in_home,
    stdio_server,
)
from geneseed_loop.hosts.common.usage import figures, with_usage

SHIM = """\
export default function (pi) {
  const session = `pi${process.pid}t${Date.now()}`;
  pi.on("tool_call", async (call, { cwd }) => {
    const reason = refusal(cwd, session, call.toolName, call.input);
    return reason ? { block: true, reason } : undefined;
  });
  pi.on("agent_before_settle", async (event, { cwd }) => {
    try {
      const { reason } = send({ hook_event_name: "Stop", cwd, session_id: session });
      const nudge = { type: "custom_message", customType: "loop", content: reason, display: true };
      return reason ? { continue: true, entries: [...event.entries, nudge] } : undefined;
    } catch {
      return undefined;
    }
  });
}
"""
TRIAL = """\
const handlers = {};
shim.default({ on: (name, handler) => (handlers[name] = handler) });
console.log(await handlers.tool_call({ toolName: "bash", input }, { cwd }));
"""
STATUS = r"^(?P<status>\d{3})[: ]"
SIGNS = Signs(
    later=r"try again in ~\d|hit your [\w ]{0,30}usage limit|^terminated$|other side closed",
    mend=r"no api key (found|for)|no models available",
)


def _parse(out: str, err: str) -> Said:
    messages = [event["message"] for event in of_type("message_end", objects(out))]
    turns = [message for message in messages if message["role"] == "assistant"]
    return with_usage(
        _ending(turns[-1], err),
        read=figures(turns, "usage.input", "usage.cacheRead", "usage.cacheWrite"),
        written=figures(turns, "usage.output"),
        costs=figures(turns, "usage.cost.total"),
    )


def _ending(turn: Json, err: str) -> Said:
    if turn.get("stopReason") in ("error", "aborted"):
        message = str(turn.get("errorMessage", ""))
        return reported(message, SIGNS, status_in(message, STATUS))
    if turn.get("stopReason") == "toolUse":  # it died in the middle of its work
        return unreported(err, SIGNS)
    return Said("".join(part.get("text", "") for part in turn["content"]))


def _deeds(event: Json) -> Iterator[Deed]:
    match event:
        case {"type": "message_end", "message": {"role": "assistant", "content": [*parts]}}:
            for text in figures(parts, "text"):
                if text:
                    yield Words(f"{text}\n")
        case {"type": "tool_execution_start", "toolName": str(name), "args": dict(arguments)}:
            yield ToolUse(name, arguments)


def _places(folder: str, shared_skills: str) -> Places:
    return Places(
        hooks=f"{folder}/extensions/geneseed-loop.js",
        mcp=f"{folder}/mcp.json",
        skills=shared_skills,
        other_skills=(f"{folder}/skills",),
    )


def _mcp_entry(program: str) -> Json:
    # Without "direct", the model is not offered the server's tools.
    return {**stdio_server(program), "exposure": "direct"}


def _belongings() -> Belongings:
    folder = folder_from("PI_CODING_AGENT_DIR", ".pi/agent")
    return Belongings(
        state=(folder,),
        logins=under(folder, "auth.json models.json mcp.json"),
        variables=("PI_*", *PROVIDERS),
        guarded=(
            *under(folder, "settings.json models.json mcp.json trust.json AGENTS.md SYSTEM.md extensions skills"),
            *under(".pi", "settings.json mcp.json extensions"),
        ),
    )


HOST = Host(
    preference=50,
    tested_version="1.11.0",
    call=Call(
        flags="--mode json --no-session",
        parse=_parse,
        signs=SIGNS,
        deeds=_deeds,
        read_flags="--tools read,grep,find,ls --no-mcp",  # `--tools` only hides the tools of MCP servers
        no_mcp_flags="--no-mcp",
    ),
    project_places=lambda root: _places(f"{root}/.pi", f"{root}/{SHARED_SKILLS}"),
    user_places=lambda: _places(folder_from("PI_CODING_AGENT_DIR", ".pi/agent"), in_home(SHARED_SKILLS)),
    hook=Hook(
        kind=Plugin(SHIM, TRIAL),
        tools=Tools(shell=("bash",), edit=("write", "edit"), path_keys=("path",)),
    ),
    mcp=Mcp(entry=_mcp_entry, timeout={"timeout": MCP_SECONDS}),
    belongings=_belongings,
)
