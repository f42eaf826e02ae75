"""Which of the real agent CLIs read AGENTS.md by themselves."""

import json

import pytest

pytestmark = pytest.mark.hosts
SAYING = "Spell colour with a u."


@pytest.mark.parametrize("own_text", [None, "Be brief.\n", "@AGENTS.md\n"])
def test_the_model_is_given_agents_md_once(host, repo, own_text):
    repo.commit({"AGENTS.md": SAYING})
    if own_text:
        repo.commit({"CLAUDE.md": own_text, "GEMINI.md": own_text})
    repo.init()
    host.model.play(json.dumps({"outcome": "done"}) for _ in range(10))
    repo.spawn("run", "--no-sandbox", "--max-calls", "1", "--max-minutes", "2").communicate()
    assert max(json.dumps(request).count(SAYING) for request in host.model.heard) == 1
