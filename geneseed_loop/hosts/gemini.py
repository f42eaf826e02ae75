"""Gemini CLI."""

import os

from geneseed_loop.hosts.common.belongings import Belongings, under
from geneseed_loop.hosts.common.output import failed, objects, total
from geneseed_loop.hosts.common.record import (
    SHARED_SKILLS,
    Call,
    CommandHook,
    Fault,
    Hook,
    Host,
    Places,
    Said,
    Tools,
    folder_from,
    google_logins,
    in_home,
)

# No approval mode is read-only by itself: a headless call approves its own plan, and then may do anything.
READ_ONLY = """\
[[rule]]
toolName = ["enter_plan_mode", "exit_plan_mode", "run_shell_command", "write_file", "replace"]
decision = "deny"
priority = 999
"""
BEFORE_TOOL = "BeforeTool"
AT_STOP = "AfterAgent"


def _parse(out: str, err: str) -> Said:
    result = objects(out.strip() or err)[-1]
    error = result.get("error")
    if error:
        return failed(error["message"], error.get("code"))
    usages = [model["tokens"] for model in result["stats"]["models"].values()]
    return Said(
        text=result["response"],
        tokens_in=total("prompt", usages),
        tokens_out=total("candidates", usages),
    )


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
    call=Call(
        flags="-o json",
        parse=_parse,
        write_flags="--approval-mode yolo",
        read_flags="--approval-mode default --policy {policy}",
        model_flag="-m",
        variables={"GEMINI_CLI_TRUST_WORKSPACE": "true"},
        policy=READ_ONLY,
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
