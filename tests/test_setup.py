"""`loop setup` and `loop doctor`, in a scratch HOME."""

import json
import os
import subprocess
import tomllib

import pytest

from geneseed_loop import hosts
from tests.support import Repo, cli

ALL = [flag for host in hosts.names() for flag in ("--host", host)]
THEIRS = {
    ".claude/settings.json": {
        "model": "é",
        "hooks": {"PreToolUse": [{"matcher": "Bash", "hooks": [{"type": "command", "command": "mine"}]}]},
    },
    ".claude.json": {"mcpServers": {"other": {"command": "x"}}},
    ".codex/config.toml": '# my comment\nmodel = "m"\n\n[mcp_servers.other]\ncommand = "x"\n',
    ".agents/skills/brick-forge/SKILL.md": "someone else's",
}


def files(folder):
    return {str(path.relative_to(folder)): path.read_text() for path in folder.rglob("*") if path.is_file()}


def test_setup_keeps_all_else_is_safe_twice_and_can_be_removed(home):
    Repo(home).write(THEIRS)
    (home / ".claude.json").chmod(0o600)
    before = files(home)
    assert "Would create" in cli("setup", *ALL, "--dry-run") and files(home) == before
    assert "another skill" in cli("setup", *ALL)
    after = files(home)
    assert {".claude/skills/geneseed-loop/SKILL.md", ".agents/skills/geneseed-loop/SKILL.md"} <= after.keys()
    assert json.loads(after[".claude/settings.json"])["hooks"]["PreToolUse"][0]["hooks"][0]["command"] == "mine"
    assert tomllib.loads(after[".codex/config.toml"])["mcp_servers"]["loop"]["args"] == ["mcp"]
    assert "# my comment" in after[".codex/config.toml"] and (home / ".claude.json").stat().st_mode & 0o777 == 0o600
    assert cli("setup", *ALL, "--json")["changes"] == [] and files(home) == after

    cli("setup", "--host", "codex", "--remove")
    assert ".agents/skills/geneseed-loop/SKILL.md" in files(home)
    cli("setup", "--remove")
    assert files(home).keys() == before.keys()
    assert json.loads(files(home)[".claude/settings.json"]) == THEIRS[".claude/settings.json"]
    assert files(home)[".codex/config.toml"].strip() == THEIRS[".codex/config.toml"].strip()


@pytest.mark.parametrize("text", ['{"a": 1,}', "[]", '{"hooks": 3}'])
def test_a_file_that_cannot_be_read_stops_everything(home, text):
    Repo(home).write({".gemini/settings.json": text})
    before = files(home)
    assert "settings.json" in cli("setup", *ALL, code=1) and files(home) == before


def test_setup_finds_the_hosts_on_path_and_follows_a_linked_file(home, tmp_path):
    assert "--host" in cli("setup", code=1)
    Repo(tmp_path).write({"bin/gemini": "#!/bin/sh\n", "dotfiles.json": "{}"})
    (tmp_path / "bin/gemini").chmod(0o755)
    os.environ["PATH"] += f":{tmp_path}/bin"
    (home / ".gemini").mkdir()
    (home / ".gemini/settings.json").symlink_to(tmp_path / "dotfiles.json")
    assert cli("setup", "--json")["hosts"] == ["gemini"] and "BeforeTool" in (tmp_path / "dotfiles.json").read_text()


def test_project_files_hold_no_path_of_this_machine(repo, home):
    repo.loop("setup", "--project", *ALL)
    written = [repo.read(name) for name in repo.git("ls-files", "--others").split()]
    assert (
        len(written) > 10 and not any("/bin/loop" in text for text in written) and list(files(home)) == [".gitconfig"]
    )


def test_a_missing_hook_program_refuses_only_on_a_loops_branch(repo):
    repo.loop("setup", "--project", "--host", "claude")
    line = json.loads(repo.read(".claude/settings.json"))["hooks"]["PreToolUse"][0]["hooks"][0]["command"]
    line = line.replace("loop-hook", "uninstalled")
    assert subprocess.run(line, shell=True, cwd=repo.path).returncode == 0
    repo.init()
    assert subprocess.run(line, shell=True, cwd=repo.path).returncode == 2


@pytest.mark.parametrize(
    ("project", "proposed"),
    [
        (
            {"package.json": {"scripts": {"test": "mocha"}}, "package-lock.json": ""},
            "test: npm test\nprepare: npm ci",
        ),
        ({"pyproject.toml": "[tool.pytest.ini_options]"}, "pytest -q --junitxml={junit}"),
        ({"go.mod": ""}, "go test ./..."),
    ],
)
def test_the_test_command_is_proposed_and_comments_stay(repo, project, proposed):
    repo.write({**project, ".geneseed/loop.yaml": "# ours\npreset: prudent  # careful\n"})
    repo.loop("setup", "--host", "claude")
    assert all(part in repo.read(".geneseed/loop.yaml") for part in ("# ours", "# careful", proposed))
    assert repo.loop("check")["ok"]


def test_doctor_gives_each_failure_its_remedy_and_changes_nothing(repo, home):
    def failures():
        before = files(home)
        checks = repo.loop("doctor", "--host", "claude", "--json", code=1)["checks"]
        assert files(home) == before and all(check["ok"] or check["remedy"] for check in checks)
        return {check["name"]: check["detail"] for check in checks if not check["ok"]}

    repo.write(
        {".geneseed/loop.yaml": "checks:\n  test: cd . && absent-runner\n  lint: python -m absent_module\n  ok: true"}
    )
    assert failures().keys() == {"check test", "check lint", "claude"}
    repo.loop("setup", "--host", "claude")
    assert failures().keys() == {"check test", "check lint"}
    settings = home / ".claude/settings.json"
    working = settings.read_text()
    settings.write_text(working.replace("/loop-hook", "/gone/loop-hook"))
    assert "does not answer" in failures()["claude"]
    settings.write_text(json.dumps({**json.loads(working), "disableAllHooks": True}))
    assert "switched off" in failures()["claude"]


@pytest.mark.parametrize(
    "text",
    [
        'mcp_servers.a.command = "a"\nmodel = "x"\n',
        '[mcp_servers.a]\ncommand = "a"\n[profiles.p]\nmodel = "x"\n[mcp_servers.b]\ncommand = "b"\n',
        "[mcp_servers]\n# none yet\n",
    ],
)
def test_any_layout_of_codexs_settings_comes_back_to_the_letter(home, text):
    Repo(home).write({".codex/config.toml": text})
    cli("setup", "--host", "codex")
    after, before = tomllib.loads(files(home)[".codex/config.toml"]), tomllib.loads(text)
    assert after["mcp_servers"].pop("loop")["args"] == ["mcp"] and after == before
    cli("setup", "--remove")
    assert files(home)[".codex/config.toml"] == text


def test_an_edited_skill_and_another_server_named_loop_are_left_alone(home):
    Repo(home).write({".claude.json": {"mcpServers": {"loop": {"command": "/opt/acme/loop", "args": ["serve"]}}}})
    (home / ".agents/skills").mkdir(parents=True)
    (home / ".claude").mkdir()
    (home / ".claude/skills").symlink_to(home / ".agents/skills")
    cli("setup", "--host", "claude", "--host", "pi")
    skill = home / ".claude/skills/geneseed-loop/SKILL.md"
    skill.write_text(skill.read_text() + "My own rule.\n")
    cli("setup", "--host", "claude"), cli("setup", "--remove")
    assert "My own rule." in skill.read_text() and "serve" in files(home)[".claude.json"]
