"""Where each host keeps its hooks, skills and MCP servers."""

import os
from pathlib import Path
from typing import NamedTuple

NAMES = ("claude", "codex", "gemini", "opencode", "pi")


class Layout(NamedTuple):
    hooks: Path
    mcp: Path
    skills: Path


def layout(host: str, project: Path | None) -> Layout:
    """For a project, or else for the user."""

    def home(variable: str, default: str) -> Path:
        return Path(os.environ.get(variable) or Path.home() / default)

    # Resolved, as people link these folders to one another.
    shared = ((project or Path.home()) / ".agents/skills").resolve()
    match host:
        case "claude":
            base = project / ".claude" if project else home("CLAUDE_CONFIG_DIR", ".claude")
            mcp = project / ".mcp.json" if project else home("CLAUDE_CONFIG_DIR", "") / ".claude.json"
            return Layout(base / "settings.json", mcp, (base / "skills").resolve())
        case "codex":
            base = project / ".codex" if project else home("CODEX_HOME", ".codex")
            return Layout(base / "hooks.json", base / "config.toml", shared)
        case "gemini":
            settings = (project or home("GEMINI_CLI_HOME", "")) / ".gemini/settings.json"
            return Layout(settings, settings, shared)
        case "opencode":
            base = project / ".opencode" if project else home("XDG_CONFIG_HOME", ".config") / "opencode"
            return Layout(base / "plugins/geneseed-loop.js", (project or base) / "opencode.json", shared)
    base = project / ".pi" if project else home("PI_CODING_AGENT_DIR", ".pi/agent")
    return Layout(base / "extensions/geneseed-loop.js", base / "mcp.json", shared)
