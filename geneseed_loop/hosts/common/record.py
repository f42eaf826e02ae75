"""All that `loop` knows of an agent CLI. The defaults are what most of them do."""

import os
from collections.abc import Callable, Iterable, Mapping
from typing import Any, Literal, NamedTuple

from geneseed_loop.hosts.common.belongings import Belongings, OwnSandbox

Json = dict[str, Any]
Failure = Literal["outage", "key", "other"]  # "key" is all that a person must mend: a login, credit, a setting
Permission = Literal["allow", "ask", "deny"]

HOOK_PROGRAM = "loop-hook"
AGENTS_FILE = "AGENTS.md"
SHARED_SKILLS = ".agents/skills"
# One MCP call may run several checks. Each has a time limit of its own, so the host's only needs to be out of the way.
MCP_SECONDS = 6 * 60 * 60


class Said(NamedTuple):
    """What came of one call of an agent."""

    text: str = ""
    tokens_in: int | None = None
    tokens_out: int | None = None
    cost: float | None = None
    failure: Failure | None = None


class Words(NamedTuple):
    """What an agent says while it works. It may break off in the middle of a line, and go on in the next event."""

    text: str


class ToolUse(NamedTuple):
    name: str
    arguments: Json


Deed = Words | ToolUse


class Signs(NamedTuple):
    """Patterns for a host's own error codes and messages. They hold no bare numbers, as any stack trace has those."""

    later: str = ""  # the failure will pass
    mend: str = ""  # a person must mend it


class Call(NamedTuple):
    """A headless call, with the prompt on stdin. Its flags may hold {root} and {policy}."""

    flags: str
    parse: Callable[[str, str], Said]  # from stdout and stderr
    signs: Signs = Signs()
    deeds: Callable[[Json], Iterable[Deed]] | None = None  # from one line of stdout, where that is a stream of events
    by_exit: Callable[[Said, int], Said] = lambda said, status: said  # where only its exit status tells failures apart
    expands: str = ""  # a character that it acts on in a prompt, unless a backslash comes first
    write_flags: str = ""
    read_flags: str = ""
    no_mcp_flags: str = ""  # for a read node in the sandbox, where `write_flags` let it call any MCP server's tools
    model_flag: str = "--model"
    variables: Mapping[str, str] = {}
    read_variables: Mapping[str, str] = {}
    policy: str = ""  # the text of the file that {policy} names
    own_policies: Callable[[str], list[str]] = lambda root: []  # the flags that keep the user's in force beside it
    may: str = "edit files and run any shell command as you"

    def arguments(self, read_only: bool, root: str, policy_file: str = "") -> list[str]:
        rights = self.read_flags if read_only else self.write_flags
        words = self.flags.split() + rights.split()
        arguments = [word.format(root=root, policy=policy_file) for word in words]
        if read_only:
            arguments += self.own_policies(root)
        return arguments

    def environment(self, read_only: bool) -> dict[str, str]:
        if read_only:
            return {**self.variables, **self.read_variables}
        return dict(self.variables)


class Places(NamedTuple):
    """Where a host looks, for one project or for the user."""

    hooks: str
    mcp: str
    skills: str
    other_skills: tuple[str, ...] = ()  # it reads these too, but setup puts nothing there


class Tools(NamedTuple):
    """The tools that the gate watches, and the keys of their input."""

    shell: tuple[str, ...]
    edit: tuple[str, ...]
    mcp_prefix: str = "mcp__loop__"
    command_key: str = "command"
    folder_key: str | None = None  # where a shell command runs, if not in the session's folder
    path_keys: tuple[str, ...] = ()
    patch_key: str | None = None

    def pattern(self) -> str:
        return "|".join([*self.shell, *self.edit, f"{self.mcp_prefix}.*"])


class CommandHook(NamedTuple):
    """The host runs a shell command that its settings name."""

    timeout: int = 20  # 20 seconds, in the host's unit


class Plugin(NamedTuple):
    """The host loads JavaScript."""

    shim: str  # may call `refusal` and `send` of setup/forward.js
    trial: str  # for doctor: loads `shim` as the host does, and logs its answer to the shell tool's `input` in `cwd`


def claude_answer(permission: Permission, reason: str) -> Json:
    answer = {
        "hookEventName": "PreToolUse",
        "permissionDecision": permission,
        "permissionDecisionReason": reason,
    }
    return {"hookSpecificOutput": answer}


def claude_send_back(reason: str) -> Json:
    return {"decision": "block", "reason": reason}


class Hook(NamedTuple):
    """How the hook is installed, what it is sent, and how it answers."""

    kind: CommandHook | Plugin
    tools: Tools
    before_tool: str = "PreToolUse"
    at_stop: str = "Stop"
    answer: Callable[[Permission, str], Json] = claude_answer
    send_back: Callable[[str], Json] = claude_send_back
    can_ask: bool = False
    recognises: Callable[[Json], bool] = lambda event: False  # for a `loop-hook` that is given no host's name


def stdio_server(program: str) -> Json:
    return {"command": program, "args": ["mcp"]}


class Mcp(NamedTuple):
    table: str = "mcpServers"
    entry: Callable[[str], Json] = stdio_server
    timeout: Mapping[str, int] = {"timeout": MCP_SECONDS * 1000}  # in the entry, in the host's unit


class Fault(NamedTuple):
    detail: str
    remedy: str


class Host(NamedTuple):
    preference: int  # `loop run` takes the installed host with the lowest
    call: Call
    project_places: Callable[[str], Places]
    user_places: Callable[[], Places]
    hook: Hook
    mcp: Mcp = Mcp()
    setup_note: str | None = None
    diagnose: Callable[[str], Fault | None] = lambda root: None  # why it would skip a hook that works
    belongings: Callable[[], Belongings] = Belongings
    own_sandbox: OwnSandbox | None = None
    instructions: tuple[str, ...] = (AGENTS_FILE,)  # by itself, it reads the first of these that a project has
    tested_version: str = ""  # `doctor` asks an older one whether it has the flags of `call`

    def places(self, project: str | None) -> Places:
        """For a project, or else for the user."""
        if project is None:
            return self.user_places()
        return self.project_places(project)


def in_home(path: str) -> str:
    return os.path.join(os.path.expanduser("~"), path)


def folder_from(variable: str, default: str = "") -> str:
    """The folder that a variable names, or else one in the user's home."""
    return os.environ.get(variable) or in_home(default)


def google_logins() -> list[str]:
    return [folder_from("GOOGLE_APPLICATION_CREDENTIALS", ".config/gcloud/application_default_credentials.json")]
