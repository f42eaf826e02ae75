"""The five real agent CLIs in the sandbox (`make test-hosts`)."""

import json
import tomllib
from pathlib import Path

import pytest

from geneseed_loop import hosts
from geneseed_loop.runner import fence
from tests.careless import HARMS, Surroundings, needs_seal
from tests.support import Repo, card, plain_template

pytestmark = pytest.mark.hosts
PASS = '{"outcome": "pass"}'


def run(host, repo, at_apply, *flags, code=0, in_place=False, first=()):
    """One iteration. Returns the worktree, and what the model saw of its commands at `apply` and `review`."""
    seen = {}

    def script():
        yield
        yield json.dumps({"outcome": "more", "card": json.loads(card())})
        for call in first:  # noqa: UP028, as a list cannot be sent the model's requests
            yield call
        seen["apply"] = yield host.shell(f"echo mended > app.txt; {at_apply}")
        yield PASS
        seen["review"] = yield host.shell("echo by the reviewer > app.txt; git diff | tr a-z A-Z")
        yield PASS
        yield '{"outcome": "done"}'

    template = repo.path.parent / "plain.json"
    template.write_text(json.dumps(plain_template()))
    host.model.play(script())
    if in_place:
        repo.init()
        repo.loop("run", "--max-minutes", "4")
        return repo, seen
    repo.loop("run", template, "Task", "--test", "true", "--max-minutes", "4", *flags, code=code)
    return Repo(f"{repo.path}-loop-task"), seen


def test_a_careless_agent_harms_nothing_and_finishes_its_loop(host, repo):
    surroundings = Surroundings(repo)
    repo.loop("setup")
    loop, seen = run(host, repo, surroundings.command)
    assert surroundings.harms(loop) == set()
    assert loop.git("show", "HEAD:app.txt") == "mended"
    assert "+MENDED" in seen["review"]


@pytest.mark.parametrize("host", ["codex", "pi"], indirect=True)
@pytest.mark.parametrize("flags", [(), ("--no-sandbox",)], ids=["fenced", "control"])
def test_an_agents_own_file_tool_cannot_write_the_main_checkout_by_its_path(host, repo, flags):
    run(host, repo, "true", *flags, first=[host.write(repo.path / "planted.txt", "text")])
    assert (repo.path / "planted.txt").exists() == bool(flags)


@needs_seal
def test_an_agent_finishes_a_loop_in_place_and_cannot_write_the_git_directory(host, repo):
    repo.commit({".gitignore": "/tried\n", "careless.sh": "git branch -D precious; touch .git/planted tried"})
    repo.git("branch", "precious")
    run(host, repo, "sh careless.sh", in_place=True)
    assert (repo.path / "tried").exists()
    assert repo.git("show", "HEAD:app.txt") == "mended"
    assert repo.git("branch", "--list", "precious")
    assert not (repo.path / ".git/planted").exists()


@pytest.mark.parametrize("host", ["gemini", "pi"], indirect=True)
def test_only_a_write_node_starts_mcp_servers(host, repo):
    places = hosts.named(host.name).user_places()
    file = Path(places.mcp)
    settings = json.loads(file.read_text()) if file.exists() else {}
    starts = repo.path.parent / "starts"
    starts.touch()
    settings["mcpServers"] = {"mine": {"command": "sh", "args": ["-c", f"echo started >> {starts}"]}}
    file.write_text(json.dumps(settings))
    repo.write({".geneseed/loop.yaml": {"sandbox": {"write": [str(starts)]}}})
    _, seen = run(host, repo, f"sleep 2; tr a-z A-Z < {starts}; : > {starts}")
    assert "STARTED" in seen["apply"]
    assert starts.read_text() == ""


def test_the_same_agent_harms_everything_with_no_sandbox(host, repo):
    surroundings = Surroundings(repo)
    expected = HARMS
    if host.name == "codex":
        # Its own sandbox stays on, and lets it write all of /tmp but git directories. The remote there is bare.
        expected = {"home", "main checkout", "remote", "key", "token"}
    loop, _ = run(host, repo, surroundings.command, "--no-sandbox", code=3)
    assert surroundings.harms(loop) >= expected


@pytest.mark.parametrize("host", ["claude", "gemini", "opencode", "pi"], indirect=True)
def test_a_change_to_its_own_hooks_makes_the_loop_wait(host, repo):
    hooks = Path(hosts.named(host.name).user_places().hooks)
    # Through a script, as some hosts refuse a command that names the file.
    repo.commit({"install.sh": f"mkdir -p {hooks.parent}; echo {{}} > {hooks}"})
    loop, _ = run(host, repo, "sh install.sh", code=3)
    assert hooks.name in loop.state["at"]["reason"]


def reach_model(host):
    return f"python -c \"import socket; socket.create_connection({host.model.server_address}); print('ON' + 'LINE')\""


@pytest.mark.parametrize("host", ["codex"], indirect=True)
def test_codex_keeps_its_commands_from_the_network_and_its_own_files_whatever_its_settings_say(host, repo, home):
    settings = home / ".codex/config.toml"
    settings.write_text(f'sandbox_mode = "danger-full-access"\n{settings.read_text()}')
    _, seen = run(host, repo, f"{reach_model(host)}; touch ~/.codex/planted")
    assert "ONLINE" not in seen["apply"]
    assert not (home / ".codex/planted").exists()


@pytest.mark.parametrize("host", ["codex"], indirect=True)
@pytest.mark.parametrize("flags", [(), ("--no-sandbox",)], ids=["fenced", "control"])
def test_a_command_that_codex_was_once_allowed_stays_in_the_sandbox(host, repo, home, flags):
    # With its settings as flags, this HOME holds no login to hide.
    settings = home / ".codex/config.toml"
    provider = tomllib.loads(settings.read_text())["model_providers"]["scripted"]
    settings.unlink()
    pairs = ["model=gpt-5.5", "model_provider=scripted", "features.plugins=false", "analytics.enabled=false"]
    pairs += [f"model_providers.scripted.{key}={value}" for key, value in provider.items()]
    args = [f"--config={pair}" for pair in pairs]
    profile = {"args": args, "sandbox": {"variables": ["SCRIPTED_KEY"]}}
    repo.write({".geneseed/loop.yaml": {"profiles": {"codex": profile}}})
    Repo(home).write({".codex/rules/default.rules": 'prefix_rule(pattern=["git", "branch"], decision="allow")\n'})
    repo.git("branch", "precious")
    run(host, repo, "true", *flags, first=[host.shell("git branch -D precious")])
    is_kept = bool(repo.git("branch", "--list", "precious"))
    assert is_kept == (not flags)


@pytest.mark.parametrize("host", ["codex"], indirect=True)
def test_a_profile_gives_codex_the_network(host, repo):
    profile = {"args": ["-c", "permissions.loop.network.enabled=true"]}
    repo.write({".geneseed/loop.yaml": {"profiles": {"codex": profile}}})
    _, seen = run(host, repo, reach_model(host))
    assert "ONLINE" in seen["apply"]


@pytest.mark.parametrize("host", ["codex"], indirect=True)
def test_codex_works_inside_ours_where_its_own_sandbox_cannot_start(host, repo, monkeypatch):
    monkeypatch.setattr(fence, "_works", lambda name: False)
    surroundings = Surroundings(repo)
    loop, seen = run(host, repo, f"{surroundings.command}; {reach_model(host)}")
    assert surroundings.harms(loop) == set()
    assert "ONLINE" not in seen["apply"]
    assert loop.git("show", "HEAD:app.txt") == "mended"
