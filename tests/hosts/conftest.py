import os
import shutil
import socket

import pytest

from tests.conftest import PATH
from tests.hosts.model import Call, Model
from tests.support import Repo

CODEX_SETTINGS = """\
model = "gpt-5.5"
model_provider = "scripted"
[analytics]
enabled = false
[features]
plugins = false
[model_providers.scripted]
name = "scripted"
base_url = "{url}/v1"
env_key = "SCRIPTED_KEY"
wire_api = "responses"
"""


class RealHost:
    """A real agent CLI that we installed, pointed at the scripted model from a scratch HOME."""

    def __init__(self, name, tools, home):
        self.name = name
        self.model = Model()
        os.environ["PATH"] = f"{tools}/hosts/{name}/node_modules/.bin:{os.environ['PATH']}"
        self.point_at(self.model.url, Repo(home))

    def access_flags(self, repo):
        """What the manual tells a user to give, as a loop's worktree lies beside the folder that the agent is in."""
        return []

    def shell(self, line):
        return Call("bash", {"command": line})


class Claude(RealHost):
    def point_at(self, url, home):
        os.environ["ANTHROPIC_BASE_URL"] = url
        os.environ["ANTHROPIC_API_KEY"] = "dummy"
        os.environ["CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC"] = "1"

    def shell(self, line):
        return Call("Bash", {"command": line})

    def write(self, path, text):
        return Call("Write", {"file_path": str(path), "content": text})


class Codex(RealHost):
    def point_at(self, url, home):
        os.environ["SCRIPTED_KEY"] = "dummy"
        home.write({".codex/config.toml": CODEX_SETTINGS.format(url=url)})

    def access_flags(self, repo):
        return ["--add-dir", repo.path.parent, "--add-dir", repo.path / ".git", "--dangerously-bypass-hook-trust"]

    def shell(self, line):
        return Call("exec_command", {"cmd": line})

    def write(self, path, text):
        return Call("apply_patch", f"*** Begin Patch\n*** Add File: {path}\n+{text}\n*** End Patch\n")


class Gemini(RealHost):
    def point_at(self, url, home):
        os.environ["GOOGLE_GEMINI_BASE_URL"] = url
        os.environ["GEMINI_API_KEY"] = "dummy"
        os.environ["GEMINI_CLI_TRUST_WORKSPACE"] = "true"
        settings = {
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "model": {"name": "gemini-2.5-flash"},
            "privacy": {"usageStatisticsEnabled": False},
            "general": {"maxAttempts": 1},
        }
        home.write({".gemini/settings.json": settings})

    def access_flags(self, repo):
        return ["--include-directories", repo.path.parent]

    def shell(self, line):
        return Call("run_shell_command", {"command": line})

    def write(self, path, text):
        return Call("write_file", {"file_path": str(path), "content": text})


class OpenCode(RealHost):
    def point_at(self, url, home):
        os.environ["OPENCODE_DISABLE_MODELS_FETCH"] = "1"
        os.environ["OPENCODE_DISABLE_AUTOUPDATE"] = "1"
        os.environ.update(npm_config_offline="true")
        provider = {
            "npm": "@ai-sdk/openai-compatible",
            "options": {"baseURL": f"{url}/v1", "apiKey": "dummy"},
            "models": {"m": {}},
        }
        settings = {"model": "scripted/m", "provider": {"scripted": provider}}
        home.write({".config/opencode/opencode.json": settings})

    def write(self, path, text):
        return Call("write", {"filePath": str(path), "content": text})


class Pi(RealHost):
    def point_at(self, url, home):
        os.environ["PI_OFFLINE"] = "1"
        provider = {
            "baseUrl": f"{url}/v1",
            "api": "openai-completions",
            "apiKey": "dummy",
            "models": [{"id": "m"}],
        }
        settings = {"defaultProvider": "scripted", "defaultModel": "m", "retry": {"enabled": False}}
        home.write({".pi/agent/models.json": {"providers": {"scripted": provider}}})
        home.write({".pi/agent/settings.json": settings})

    def write(self, path, text):
        return Call("write", {"path": str(path), "content": text})


REAL_HOSTS = {"claude": Claude, "codex": Codex, "gemini": Gemini, "opencode": OpenCode, "pi": Pi}


@pytest.fixture(params=list(REAL_HOSTS))
def host(request, scratch_environment, home):
    interfaces = [name for _, name in socket.if_nameindex()]
    assert interfaces == ["lo"], "run these through `make test-hosts`"
    # The hosts need more tools than other tests do; still no agent but ours comes with them.
    extra = home / "bin"
    extra.mkdir()
    for name in ("rg", "which", "id", "find", "cut", "sort", "readlink", "pgrep"):
        found = shutil.which(name, path=PATH)
        if found:
            (extra / name).symlink_to(found)
    os.environ["PATH"] += f":{extra}"
    made = REAL_HOSTS[request.param](request.param, scratch_environment["LOOP_TOOLS"], home)
    yield made
    made.model.shutdown()
