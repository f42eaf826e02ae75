"""Which of the real agent CLIs read AGENTS.md by themselves."""

import json

import pytest

pytestmark = pytest.mark.hosts
SAYING = "Spell colour with a u."
OWN_FILES = [
    {},
    {"CLAUDE.md": "Be brief.\n", "GEMINI.md": "Be brief.\n"},
    {"CLAUDE.md": "@AGENTS.md\n", "GEMINI.md": "@AGENTS.md\n"},
    {".claude/CLAUDE.md": "Be brief.\n"},
    {"CLAUDE.local.md": "Be brief.\n"},
]


@pytest.mark.parametrize("files", OWN_FILES)
def test_the_model_is_given_agents_md_once(host, repo, files):
    repo.commit({"AGENTS.md": SAYING, **files})
    repo.init()
    host.model.play(json.dumps({"outcome": "done"}) for _ in range(10))
    repo.spawn("run", "--no-sandbox", "--max-calls", "1", "--max-minutes", "2").communicate()
    assert max(json.dumps(request).count(SAYING) for request in host.model.heard) == 1
