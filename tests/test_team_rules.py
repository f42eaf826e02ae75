"""What a team tells every agent: rules, AGENTS.md and a brick's context."""

import os
import sys

import pytest

from tests.support import TOKEN, Repo, brick, plain_template

SAYING = "Spell colour with a u, for $5."


def prompt_of(repo, host=None):
    """What the first call of `loop run` is given."""
    scratch = Repo(repo.path.parent)
    program = scratch.path / "bin" / (host or "agent")
    scratch.write({program: f"#!/bin/sh\ncat > {scratch.path}/prompt\n"})
    program.chmod(0o755)
    os.environ["PATH"] += f":{program.parent}"
    choice = ("--agent", host) if host else ("--agent-command", program)
    repo.init()
    repo.loop("run", "--no-sandbox", "--max-calls", "1", *choice, code=4)
    return scratch.read("prompt")


def test_rules_add_up_once_each_reach_every_step_and_are_frozen(repo, home):
    Repo(home).write({".config/geneseed/loop.yaml": "rules: Be brief, and kind\n"})
    repo.commit({".geneseed/loop.yaml": "rules:\n  - No globals\n  - Be brief, and kind\n"})
    repo.init(graph=plain_template(rules=["No globals", "Test first"]))
    Repo(home).write({".config/geneseed/loop.yaml": "rules: Ramble\n"})
    expected = ["Be brief, and kind", "No globals", "Test first"]
    assert repo.loop("next")["rules"] == expected
    assert repo.begin()["rules"] == expected


def test_a_rule_that_yaml_takes_for_a_table_is_explained(repo):
    repo.write({".geneseed/loop.yaml": "rules:\n  - Fine\n  - Errors: name the cause\n"})
    (problem,) = repo.loop("check", code=1)["problems"]
    assert problem.startswith(".geneseed/loop.yaml:3:")
    assert "put it in quotes" in problem


def test_with_neither_an_agent_reads_nothing_more(repo):
    prompt = prompt_of(repo)
    assert prompt.startswith("You do one step")
    assert "AGENTS.md" not in prompt
    assert "rules" not in repo.loop("next")


def test_a_step_in_a_conversation_points_to_agents_md(repo):
    repo.commit({"AGENTS.md": SAYING})
    repo.init()
    (rule,) = repo.loop("next")["rules"]
    assert "AGENTS.md" in rule


@pytest.mark.parametrize(
    ("host", "files", "times"),
    [
        (None, {}, 1),
        ("gemini", {}, 1),
        ("gemini", {"GEMINI.md": "@./AGENTS.md\r\n"}, 0),
        ("claude", {"CLAUDE.md": "See AGENTS.md.\n```\n@AGENTS.md\n```\n"}, 1),
        ("claude", {"CLAUDE.md": "# Us\n@AGENTS.md\n"}, 0),
        ("claude", {"CLAUDE.md": SAYING}, 0),
        ("claude", {}, 0),
        ("codex", {}, 0),
    ],
)
def test_agents_md_joins_the_prompt_of_an_agent_that_does_not_read_it(repo, host, files, times):
    repo.commit({"AGENTS.md": SAYING, ".geneseed/loop.yaml": "rules: No globals\n", **files})
    prompt = prompt_of(repo, host)
    assert prompt.count(SAYING) == times
    assert "## Rules\n- No globals\n" in prompt


def test_a_long_agents_md_is_cut_and_says_so(repo):
    repo.commit({"AGENTS.md": f"\ufeff{SAYING}\n".encode() + b"caf\xe9\n" * 50_000})
    prompt = prompt_of(repo)
    assert f"<AGENTS.md>\n{SAYING}" in prompt
    assert "Read the rest in the file" in prompt
    assert len(prompt) < 40_000


@pytest.mark.parametrize(("target", "times"), [("rules.txt", 1), ("../private.txt", 0)])
def test_agents_md_may_be_a_link_only_within_the_worktree(repo, target, times):
    repo.write({target: SAYING})
    (repo.path / "AGENTS.md").symlink_to(target)
    repo.git("add", ".")
    repo.git("commit", "-m", "Link")
    assert prompt_of(repo).count(SAYING) == times


@pytest.mark.parametrize("length", [5000, 100_000])
def test_long_context_keeps_both_ends_and_no_secret(repo, length):
    script = f"print('START {TOKEN}', 'x ' * {length}, '{TOKEN} END')"
    settings = f"context:\n  big: {sys.executable} ../big.py\n"
    repo.write({"../big.py": script})
    head = brick("identify", outcomes="more, done", context="big")
    repo.commit({".geneseed/loop.yaml": settings, ".geneseed/bricks/identify.md": head})
    repo.init()
    prompt = repo.loop("next")["prompt"]
    assert "START [secret]" in prompt
    assert "the middle is left out" in prompt
    assert prompt.endswith("[secret] END")
    assert len(prompt) < 4200


def test_a_context_with_no_command_is_reported(repo):
    file = ".geneseed/bricks/identify.md"
    head = brick("identify", outcomes="more, done", context="survey, lint, absent")
    repo.commit({".geneseed/loop.yaml": "context:\n  survey: ls\nchecks:\n  lint: ls\n", file: head})
    (warning,) = repo.loop("check")["warnings"]
    assert "`identify` names the context `absent`" in warning
    assert repo.loop("check", file)["warnings"] == [warning]
    assert repo.loop("check", "--graph", "bugfix")["warnings"] == [warning]
    assert warning in repo.loop("check", "--format", "text")
    assert repo.loop("check", "--format", "github") == f"::warning ::{warning}\n"
    assert repo.init()["warnings"] == [warning]
