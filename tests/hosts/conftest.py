import os
import socket
from pathlib import Path

import pytest

from tests.conftest import PATH
from tests.hosts.model import Call, Model
from tests.support import Repo


class Host:
    """A real agent CLI that we installed, pointed at the scripted model from a scratch HOME."""

    def __init__(self, name, tools, home):
        self.name, self.model = name, Model()
        os.environ["PATH"] = f"{tools}/hosts/{name}/node_modules/.bin:{os.environ['PATH']}"
        url, write = self.model.url, Repo(home).write
        if name == "claude":
            os.environ.update(
                ANTHROPIC_BASE_URL=url,
                ANTHROPIC_API_KEY="dummy",
                CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC="1",
            )
        elif name == "codex":
            os.environ["SCRIPTED_KEY"] = "dummy"
            provider = f'name = "scripted"\nbase_url = "{url}/v1"\nenv_key = "SCRIPTED_KEY"\nwire_api = "responses"\n'
            model = 'model = "gpt-5.5"\nmodel_provider = "scripted"\n'
            quiet = "[analytics]\nenabled = false\n[features]\nplugins = false\n"
            write({".codex/config.toml": f"{model}{quiet}[model_providers.scripted]\n{provider}"})
        elif name == "gemini":
            os.environ.update(GOOGLE_GEMINI_BASE_URL=url, GEMINI_API_KEY="dummy", GEMINI_CLI_TRUST_WORKSPACE="true")
            settings = {
                "security": {"auth": {"selectedType": "gemini-api-key"}},
                "model": {"name": "gemini-2.5-flash"},
            }
            write(
                {
                    ".gemini/settings.json": settings
                    | {"privacy": {"usageStatisticsEnabled": False}, "general": {"maxAttempts": 1}}
                }
            )
        elif name == "opencode":
            os.environ.update(
                OPENCODE_DISABLE_MODELS_FETCH="1", OPENCODE_DISABLE_AUTOUPDATE="1", npm_config_offline="true"
            )
            provider = {
                "npm": "@ai-sdk/openai-compatible",
                "options": {"baseURL": f"{url}/v1", "apiKey": "dummy"},
                "models": {"m": {}},
            }
            write(
                {
                    ".config/opencode/opencode.json": {
                        "model": "scripted/m",
                        "provider": {"scripted": provider},
                    }
                }
            )
        else:
            os.environ["PI_OFFLINE"] = "1"
            provider = {
                "baseUrl": f"{url}/v1",
                "api": "openai-completions",
                "apiKey": "dummy",
                "models": [{"id": "m"}],
            }
            settings = {"defaultProvider": "scripted", "defaultModel": "m", "retry": {"enabled": False}}
            write(
                {
                    ".pi/agent/models.json": {"providers": {"scripted": provider}},
                    ".pi/agent/settings.json": settings,
                }
            )

    def shell(self, line):
        tool = {"claude": "Bash", "codex": "exec_command", "gemini": "run_shell_command"}.get(self.name, "bash")
        return Call(tool, {"cmd" if self.name == "codex" else "command": line})

    def write(self, path, text):
        if self.name == "codex":
            return Call("apply_patch", f"*** Begin Patch\n*** Add File: {path}\n+{text}\n*** End Patch\n")
        tool = {"claude": "Write", "gemini": "write_file"}.get(self.name, "write")
        return Call(
            tool,
            {{"opencode": "filePath", "pi": "path"}.get(self.name, "file_path"): str(path), "content": text},
        )


@pytest.fixture(params=["claude", "codex", "gemini", "opencode", "pi"])
def host(request, scratch_environment, home):
    assert [name for _, name in socket.if_nameindex()] == ["lo"], "run these through `make test-hosts`"
    # The hosts need more tools than other tests do; still no agent but ours comes with them.
    (extra := home / "bin").mkdir()
    for folder in PATH.split(":"):
        for name in ("rg", "which", "id", "find", "cut", "sort", "readlink", "pgrep"):
            if Path(folder, name).exists() and not (extra / name).exists():
                (extra / name).symlink_to(Path(folder, name))
    os.environ["PATH"] += f":{extra}"
    made = Host(request.param, scratch_environment["LOOP_TOOLS"], home)
    yield made
    made.model.shutdown()
