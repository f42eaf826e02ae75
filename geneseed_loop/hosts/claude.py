"""Claude Code."""

import os
from collections.abc import Iterator

from geneseed_loop.hosts.common.belongings import Belongings, under
from geneseed_loop.hosts.common.failures import reported
from geneseed_loop.hosts.common.output import objects, of_type
from geneseed_loop.hosts.common.record import (
    Call,
    CommandHook,
    Deed,
    Fault,
    Hook,
    Host,
    Json,
    Places,
    Said,
    Signs,
    Tools,
    ToolUse,
    Words,
    folder_from,
    google_logins,
    in_home,
)
from geneseed_loop.hosts.common.usage import figures, with_usage

INPUT_TOKENS = ("usage.input_tokens", "usage.cache_read_input_tokens", "usage.cache_creation_input_tokens")
SIGNS = Signs(
    later=(
        r"^(usage_limit_reached|connection_failed)$|hit your [\w' -]{0,30}limit"
        r"|(usage|session|weekly|\d-hour) limit reached|· resets "
    ),
    mend=(
        r"^no_credential$|not logged in|please run /login|oauth token (revoked|has expired)"
        r"|credit balance is too low|(spend limit|out of usage credits)(?!.*resets)"
    ),
)


def _parse(out: str, err: str) -> Said:
    result = of_type("result", objects(out))[-1]
    if result.get("is_error"):
        message = result.get("result") or result.get("subtype")
        said = reported(message, SIGNS, result.get("api_error_status"), result.get("api_error"))
    else:
        said = Said(result.get("result", ""))
    return with_usage(
        said,
        read=figures([result], *INPUT_TOKENS),
        written=figures([result], "usage.output_tokens"),
        costs=figures([result], "total_cost_usd"),
    )


def _deeds(event: Json) -> Iterator[Deed]:
    match event:
        case {"type": "assistant", "message": {"content": [*parts]}}:
            for part in parts:
                match part:
                    case {"type": "text", "text": str(text)}:
                        yield Words(f"{text}\n")
                    case {"type": "tool_use", "name": str(name), "input": dict(arguments)}:
                        yield ToolUse(name, arguments)


def _project_places(root: str) -> Places:
    return Places(
        hooks=f"{root}/.claude/settings.json",
        mcp=f"{root}/.mcp.json",
        skills=f"{root}/.claude/skills",
    )


def _user_places() -> Places:
    folder = folder_from("CLAUDE_CONFIG_DIR", ".claude")
    return Places(
        hooks=f"{folder}/settings.json",
        mcp=f"{folder_from('CLAUDE_CONFIG_DIR')}/.claude.json",
        skills=f"{folder}/skills",
    )


def _diagnose(root: str) -> Fault | None:
    from geneseed_loop.hosts.common import probe

    for path in (_user_places().hooks, _project_places(root).hooks, f"{root}/.claude/settings.local.json"):
        if probe.settings(path).get("disableAllHooks"):
            return Fault(f"hooks are switched off in {path}", "Remove that setting.")
    return None


def _belongings() -> Belongings:
    folder = folder_from("CLAUDE_CONFIG_DIR", ".claude")
    variables = ["ANTHROPIC_*", "CLAUDE_*"]
    cloud_logins = []
    if os.environ.get("CLAUDE_CODE_USE_BEDROCK"):
        variables.append("AWS_*")
        cloud_logins.append(in_home(".aws"))
    if os.environ.get("CLAUDE_CODE_USE_VERTEX"):
        variables.append("GOOGLE_APPLICATION_CREDENTIALS")
        cloud_logins += google_logins()
    return Belongings(
        state=(folder,),
        logins=(*under(folder, ".credentials.json settings.json backups"), _user_places().mcp),
        cloud_logins=tuple(cloud_logins),
        variables=tuple(variables),
        temp_variables=("CLAUDE_CODE_TMPDIR",),
        guarded=(
            *under(folder, "settings.json settings.local.json CLAUDE.md hooks agents commands rules skills"),
            *under(".claude", "settings.json settings.local.json"),
            ".mcp.json",
        ),
    )


HOST = Host(
    preference=10,
    instructions=("CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md", "AGENTS.md"),
    tested_version="2.1.358",
    call=Call(
        flags="-p --output-format stream-json --verbose",
        parse=_parse,
        signs=SIGNS,
        deeds=_deeds,
        write_flags="--permission-mode acceptEdits --allowedTools Bash",
        read_flags="--permission-mode dontAsk --tools Read,Grep,Glob",
        variables={
            "CLAUDE_CODE_MAX_RETRIES": "2",  # its own ten take three minutes to report a bad key
            "CLAUDECODE": "",  # some versions will not start inside another session
        },
        may="edit files in the worktree and run any shell command as you",
    ),
    project_places=_project_places,
    user_places=_user_places,
    hook=Hook(
        kind=CommandHook(),
        tools=Tools(
            shell=("Bash", "Monitor"),
            edit=("Edit", "MultiEdit", "Write", "NotebookEdit"),
            path_keys=("file_path", "notebook_path"),
        ),
        can_ask=True,
    ),
    diagnose=_diagnose,
    belongings=_belongings,
)
