"""Gemini CLI."""

import os
from collections.abc import Iterator

from geneseed_loop.hosts.common.belongings import Belongings, under
from geneseed_loop.hosts.common.failures import HTTP_ERRORS, reported
from geneseed_loop.hosts.common.output import objects, of_type
from geneseed_loop.hosts.common.record import (
    SHARED_SKILLS,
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

# No approval mode is read-only by itself: a headless call approves its own plan, and then may do anything.
READ_ONLY = """\
[[rule]]
toolName = ["enter_plan_mode", "exit_plan_mode", "run_shell_command", "write_file", "replace"]
decision = "deny"
priority = 999
"""
BEFORE_TOOL = "BeforeTool"
AT_STOP = "AfterAgent"
NEEDS_A_PERSON = (41, 52, 55)  # its exit statuses for a login, settings and trust
SIGNS = Signs(
    later=r"reset after \d|no capacity available|exhausted your (capacity|daily quota)",
    mend=r"please set an auth method|must specify the GEMINI_API_KEY",
)


def _parse(out: str, err: str) -> Said:
    events = objects(out)
    result = of_type("result", events)[-1]
    if result["status"] == "success":
        said = Said(_last_words(events))
    else:
        # A reply that was empty or blocked is explained in an event before the result.
        error = result.get("error") or of_type("error", events)[-1]
        said = reported(error["message"], SIGNS)
    read, total = figures([result], "stats.input_tokens", "stats.total_tokens")
    written = None
    if isinstance(read, int) and isinstance(total, int):
        written = total - read  # its `output_tokens` leaves out the thoughts
    return with_usage(said, read=[read], written=[written])


def _last_words(events: list[Json]) -> str:
    pieces: list[str] = []
    for event in events:
        for deed in _deeds(event):
            if isinstance(deed, Words):
                pieces.append(deed.text)
            else:
                pieces.clear()
    return "".join(pieces)


def _by_exit(said: Said, status: int) -> Said:
    """Its events hold no HTTP status. It exits with that, of which the system keeps the low byte."""
    if status in NEEDS_A_PERSON:
        return said._replace(failure="key")
    http_status = 256 + status
    if http_status in HTTP_ERRORS:
        return said._replace(failure=reported(said.text, SIGNS, http_status).failure)
    return said


def _deeds(event: Json) -> Iterator[Deed]:
    match event:
        case {"type": "message", "role": "assistant", "content": str(piece)}:
            yield Words(piece)
        case {"type": "tool_use", "tool_name": str(name), "parameters": dict(arguments)}:
            yield ToolUse(name, arguments)


def _own_policies(root: str) -> list[str]:
    """`--policy` replaces the user's policies, so they are named again."""
    from geneseed_loop.hosts.common import probe

    paths = [f"{folder_from('GEMINI_CLI_HOME')}/.gemini/policies"]
    for project in (None, root):
        match probe.settings(HOST.places(project).hooks):
            case {"policyPaths": [_, *_] as named}:
                paths += named
    return [f"--policy={path}" for path in paths]


def _places(parent: str, shared_skills: str) -> Places:
    settings = f"{parent}/.gemini/settings.json"
    return Places(
        hooks=settings,
        mcp=settings,
        skills=shared_skills,
        other_skills=(f"{parent}/.gemini/skills",),
    )


def _diagnose(root: str) -> Fault | None:
    from geneseed_loop.hosts.common import probe

    for project in (None, root):
        path = HOST.places(project).hooks
        match probe.settings(path):
            case {"hooksConfig": {"enabled": False}}:
                return Fault(f"hooks are switched off in {path}", "Remove that setting.")
    return None


def _belongings() -> Belongings:
    folder = os.path.join(folder_from("GEMINI_CLI_HOME"), ".gemini")
    variables = ["GEMINI_*", "GOOGLE_API_KEY"]
    cloud_logins = []
    if os.environ.get("GOOGLE_GENAI_USE_VERTEXAI"):
        variables.append("GOOGLE_APPLICATION_CREDENTIALS")
        cloud_logins += google_logins()
    return Belongings(
        state=(folder,),
        logins=under(folder, "oauth_creds.json gemini-credentials.json mcp-oauth-tokens.json .env settings.json"),
        cloud_logins=tuple(cloud_logins),
        variables=tuple(variables),
        guarded=(
            *under(folder, "settings.json trustedFolders.json .env GEMINI.md policies extensions commands skills"),
            ".gemini/settings.json",
        ),
    )


HOST = Host(
    preference=30,
    instructions=("GEMINI.md",),
    tested_version="0.72.0",
    call=Call(
        flags="-o stream-json",
        parse=_parse,
        signs=SIGNS,
        deeds=_deeds,
        by_exit=_by_exit,
        expands="@",  # to the file or the subagent that the next word names
        write_flags="--approval-mode yolo",
        read_flags="--approval-mode default --policy {policy}",
        no_mcp_flags="--allowed-mcp-server-names=no-server",
        model_flag="-m",
        variables={"GEMINI_CLI_TRUST_WORKSPACE": "true"},
        policy=READ_ONLY,
        own_policies=_own_policies,
    ),
    project_places=lambda root: _places(root, f"{root}/{SHARED_SKILLS}"),
    user_places=lambda: _places(folder_from("GEMINI_CLI_HOME"), in_home(SHARED_SKILLS)),
    hook=Hook(
        kind=CommandHook(timeout=20_000),
        tools=Tools(
            shell=("run_shell_command",),
            edit=("write_file", "replace"),
            mcp_prefix="mcp_loop_",
            folder_key="dir_path",
            path_keys=("file_path",),
        ),
        before_tool=BEFORE_TOOL,
        at_stop=AT_STOP,
        answer=lambda permission, reason: {"decision": permission, "reason": reason},
        can_ask=False,  # it hangs when the hook asks
        recognises=lambda event: event.get("hook_event_name") in (BEFORE_TOOL, AT_STOP),
    ),
    diagnose=_diagnose,
    belongings=_belongings,
)
