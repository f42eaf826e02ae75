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


def first_hook(settings):
    return json.loads(settings)["hooks"]["PreToolUse"][0]["hooks"][0]["command"]


def put_on_path(folder, name, script):
    Repo(folder).write({f"bin/{name}": f"#!/bin/sh\n{script}\n"})
    (folder / "bin" / name).chmod(0o755)
    os.environ["PATH"] += f":{folder}/bin"


def test_the_hosts_keep_their_documented_order():
    documented = ["claude", "codex", "gemini", "opencode", "pi"]
    assert [name for name in hosts.names() if name in documented] == documented


def test_a_dry_run_changes_nothing(home):
    before = files(home)
    assert "Would create" in cli("setup", *ALL, "--dry-run")
    assert files(home) == before


def test_setup_keeps_all_else(home):
    Repo(home).write(THEIRS)
    (home / ".claude.json").chmod(0o600)
    assert "another skill" in cli("setup", *ALL)
    after = files(home)
    assert ".claude/skills/geneseed-loop/SKILL.md" in after
    assert ".agents/skills/geneseed-loop/SKILL.md" in after
    assert first_hook(after[".claude/settings.json"]) == "mine"
    assert tomllib.loads(after[".codex/config.toml"])["mcp_servers"]["loop"]["args"] == ["mcp"]
    assert "# my comment" in after[".codex/config.toml"]
    assert (home / ".claude.json").stat().st_mode & 0o777 == 0o600


def test_a_second_setup_changes_nothing(home):
    Repo(home).write(THEIRS)
    cli("setup", *ALL)
    before = files(home)
    assert cli("setup", *ALL, "--json")["changes"] == []
    assert files(home) == before


def test_removing_leaves_what_was_there_before(home):
    Repo(home).write(THEIRS)
    before = files(home)
    cli("setup", *ALL)
    cli("setup", "--host", "codex", "--remove")
    assert ".agents/skills/geneseed-loop/SKILL.md" in files(home)
    cli("setup", "--remove")
    after = files(home)
    assert after.keys() == before.keys()
    assert json.loads(after[".claude/settings.json"]) == THEIRS[".claude/settings.json"]
    assert after[".codex/config.toml"] == THEIRS[".codex/config.toml"]


@pytest.mark.parametrize("text", ['{"a": 1,}', "[]", '{"hooks": 3}'])
def test_a_file_that_cannot_be_read_stops_everything(home, text):
    Repo(home).write({".gemini/settings.json": text})
    before = files(home)
    assert "settings.json" in cli("setup", *ALL, code=1)
    assert files(home) == before


def test_setup_finds_the_hosts_on_path_and_follows_a_linked_file(home, tmp_path):
    assert "--host" in cli("setup", code=1)
    put_on_path(tmp_path, "gemini", "")
    (tmp_path / "dotfiles.json").write_text("{}")
    (home / ".gemini").mkdir()
    (home / ".gemini/settings.json").symlink_to(tmp_path / "dotfiles.json")
    assert cli("setup", "--json")["hosts"] == ["gemini"]
    assert "BeforeTool" in (tmp_path / "dotfiles.json").read_text()


def test_project_files_hold_no_path_of_this_machine(repo, home):
    repo.loop("setup", "--project", *ALL)
    written = [repo.read(name) for name in repo.git("ls-files", "--others").split()]
    assert len(written) > 10
    assert "/bin/loop" not in "".join(written)
    assert list(files(home)) == [".gitconfig"]


def test_a_missing_hook_program_refuses_only_on_a_loops_branch(repo):
    repo.loop("setup", "--project", "--host", "claude")
    line = first_hook(repo.read(".claude/settings.json")).replace("loop-hook", "uninstalled")
    assert subprocess.run(line, shell=True, cwd=repo.path).returncode == 0
    repo.init()
    assert subprocess.run(line, shell=True, cwd=repo.path).returncode == 2


@pytest.mark.parametrize(
    ("project", "proposed"),
    [
        (
            {"package.json": {"scripts": {"test": "ava"}}, "package-lock.json": ""},
            "test: npm test\nprepare: npm ci",
        ),
        ({"pyproject.toml": "", "test_a.py": ""}, "pytest -q --junitxml={junit}"),
        ({"go.mod": "", "a_test.go": ""}, "go test ./..."),
    ],
)
def test_the_test_command_is_proposed_and_comments_stay(repo, project, proposed):
    repo.commit({**project, ".geneseed/loop.yaml": "# ours\npreset: prudent  # careful\n"})
    repo.loop("setup", "--host", "claude")
    for part in ("# ours", "# careful", proposed):
        assert part in repo.read(".geneseed/loop.yaml")
    assert repo.loop("check")["ok"]


def test_doctor_gives_each_failure_its_remedy_and_changes_nothing(repo, home):
    def failures():
        before = files(home)
        checks = repo.loop("doctor", "--host", "claude", "--json", code=1)["checks"]
        assert files(home) == before
        failed = [check for check in checks if not check["ok"]]
        assert all(check["remedy"] for check in failed)
        return {check["name"]: check["detail"] for check in failed if check["name"] != "sandbox"}

    checks = "checks:\n  test: cd . && absent-runner\n  lint: python -m absent_module\n  ok: true"
    repo.write({".geneseed/loop.yaml": checks})
    assert failures().keys() == {"check test", "check lint", "claude"}
    repo.loop("setup", "--host", "claude")
    assert failures().keys() == {"check test", "check lint"}
    settings = home / ".claude/settings.json"
    working = settings.read_text()
    settings.write_text(working.replace("/loop-hook", "/gone/loop-hook"))
    assert "does not answer" in failures()["claude"]
    settings.write_text(json.dumps({**json.loads(working), "disableAllHooks": True}))
    assert "switched off" in failures()["claude"]


def diagnosis(host):
    out = Repo(".").spawn("doctor", "--host", host, "--json").communicate()[0]
    return json.loads(out)["checks"][-1]["detail"]


@pytest.mark.parametrize(
    ("hooks", "detail"),
    [
        ([{"command": "loop-hook codex", "trustStatus": "trusted"}], "the hook answers"),
        ([{"command": "loop-hook codex", "trustStatus": "modified"}], "it is modified"),
        ([{"command": "theirs", "trustStatus": "trusted"}], "it is not loaded"),
        ([{"command": "loop-hook codex"}], "gave no answer"),
    ],
)
def test_doctor_asks_codex_whether_it_trusts_the_hook(tmp_path, hooks, detail):
    listing = json.dumps({"id": 2, "result": {"data": [{"hooks": hooks}]}})
    put_on_path(tmp_path, "codex", f"read a; read b; read c; echo '{listing}'; read more")
    cli("setup")
    assert detail in diagnosis("codex")


def test_doctor_sees_that_geminis_hooks_are_switched_off(home):
    Repo(home).write({".gemini/settings.json": {"hooksConfig": {"enabled": False}}})
    cli("setup", "--host", "gemini")
    assert "switched off" in diagnosis("gemini")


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
    after = tomllib.loads(files(home)[".codex/config.toml"])
    assert after["mcp_servers"].pop("loop")["args"] == ["mcp"]
    assert after == tomllib.loads(text)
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
    cli("setup", "--host", "claude")
    cli("setup", "--remove")
    assert "My own rule." in skill.read_text()
    assert "serve" in files(home)[".claude.json"]
