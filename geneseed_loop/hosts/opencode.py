"""OpenCode 1.x."""

from collections.abc import Iterator

from geneseed_loop.hosts.common.belongings import PROVIDERS, Belongings, under
from geneseed_loop.hosts.common.failures import reported, unreported
from geneseed_loop.hosts.common.output import objects, of_type
from geneseed_loop.hosts.common.record import (
    SHARED_SKILLS,
    Call,
    Deed,
    Fault,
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
)
from geneseed_loop.hosts.common.usage import figures, with_usage

SHIM = """\
export const GeneseedLoop = async ({ directory }) => ({
  "tool.execute.before": async (call, { args }) => {
    const reason = refusal(directory, call.sessionID, call.tool, args);
    if (reason) throw new Error(reason);
  },
});
"""
TRIAL = """\
const handlers = await shim.GeneseedLoop({ directory: cwd });
await handlers["tool.execute.before"]({ tool: "bash" }, { args: input }).catch(console.log);
"""
SIGNS = Signs(later=r"usage limit (has been )?reached", mend=r"^ProviderAuthError$")
# Headless, it rejects a look outside the worktree, such as at a check's log, and the call ends with no answer.
MAY_WRITE = '{"external_directory":"allow"}'
MAY_READ = '{"external_directory":"allow","edit":"deny","bash":"deny"}'


def _parse(out: str, err: str) -> Said:
    events = objects(out)
    steps = of_type("step_finish", events)
    return with_usage(
        _ending(events, err),
        read=figures(steps, "part.tokens.input", "part.tokens.cache.read", "part.tokens.cache.write"),
        written=figures(steps, "part.tokens.output", "part.tokens.reasoning"),
        costs=figures(steps, "part.cost"),
    )


def _ending(events: list[Json], err: str) -> Said:
    last_word = [event for event in events if event.get("type") in ("text", "tool_use", "error")][-1:]
    match last_word:
        case [{"type": "text", "part": {"text": str(text)}}]:
            return Said(text)
        case [{"type": "error", "error": dict(error)}]:
            return _failure(error)
    return unreported(err, SIGNS)


def _failure(error: Json) -> Said:
    name, message, status, body = figures([error], "name", "data.message", "data.statusCode", "data.responseBody")
    return reported(message or name, SIGNS, status, code=f"{name}\n{body}")


def _deeds(event: Json) -> Iterator[Deed]:
    match event.get("type"), event.get("part"):
        case "text", {"text": str(text)}:
            yield Words(f"{text}\n")
        case "tool_use", {"tool": str(name), "state": {"input": dict(arguments)}}:  # once the tool has ended
            yield ToolUse(name, arguments)


def _project_places(root: str) -> Places:
    return Places(
        hooks=f"{root}/.opencode/plugins/geneseed-loop.js",
        mcp=f"{root}/opencode.json",
        skills=f"{root}/{SHARED_SKILLS}",
        other_skills=(f"{root}/.opencode/skills",),
    )


def _user_places() -> Places:
    folder = f"{folder_from('XDG_CONFIG_HOME', '.config')}/opencode"
    return Places(
        hooks=f"{folder}/plugins/geneseed-loop.js",
        mcp=f"{folder}/opencode.json",
        skills=in_home(SHARED_SKILLS),
        other_skills=(f"{folder}/skills", in_home(".opencode/skills")),
    )


def _diagnose(root: str) -> Fault | None:
    from geneseed_loop.hosts.common import probe

    if probe.output("opencode", "--version").startswith("1."):
        return None
    return Fault("only OpenCode 1.x runs this plugin", "Install opencode-ai 1.x.")


def _belongings() -> Belongings:
    config = f"{folder_from('XDG_CONFIG_HOME', '.config')}/opencode"
    data = f"{folder_from('XDG_DATA_HOME', '.local/share')}/opencode"
    cache = f"{folder_from('XDG_CACHE_HOME', '.cache')}/opencode"
    state = f"{folder_from('XDG_STATE_HOME', '.local/state')}/opencode"
    settings = under(config, "opencode.json opencode.jsonc config.json")
    return Belongings(
        state=(config, data, cache, state),
        logins=(*under(data, "auth.json mcp-auth.json"), *settings),
        variables=("OPENCODE_*", *PROVIDERS),
        guarded=(
            *settings,
            *under(config, "AGENTS.md plugin plugins tool tools agent agents command commands skills"),
            *under(".opencode", "plugin plugins"),
            "opencode.json",
        ),
    )


HOST = Host(
    preference=40,
    tested_version="1.19.5",
    call=Call(
        flags="run --format json --dir {root}",  # it works in $PWD, and not in the folder of its process
        parse=_parse,
        signs=SIGNS,
        deeds=_deeds,
        model_flag="-m",
        variables={"OPENCODE_PERMISSION": MAY_WRITE},
        read_variables={"OPENCODE_PERMISSION": MAY_READ},
    ),
    project_places=_project_places,
    user_places=_user_places,
    hook=Hook(
        kind=Plugin(SHIM, TRIAL),
        tools=Tools(
            shell=("bash",),
            edit=("write", "edit", "multiedit", "apply_patch", "patch"),
            mcp_prefix="loop_",
            folder_key="workdir",
            path_keys=("filePath",),
            patch_key="patchText",
        ),
    ),
    mcp=Mcp(table="mcp", entry=lambda program: {"type": "local", "command": [program, "mcp"]}),
    diagnose=_diagnose,
    belongings=_belongings,
)
