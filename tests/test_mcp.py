"""The MCP server, through the official client."""

import asyncio
import json
import os

from mcp import Client, StdioServerParameters

from geneseed_loop.engine.risk import WEIGHTS
from tests.support import Repo, card, cli


def with_client(use):
    async def connect():
        server = StdioServerParameters(command="loop", args=["mcp"], env=dict(os.environ))
        async with Client(server) as client:
            return await use(client)

    return asyncio.run(connect())


def test_no_tool_gives_a_verdict_and_the_cards_schema_lists_the_actions():
    listing = with_client(lambda client: client.list_tools())
    schemas = {tool.name: tool.input_schema for tool in listing.tools}
    assert schemas.keys() == {"check", "init", "next", "record", "score", "status"}
    for tool in ("record", "score"):
        keys = schemas[tool]["properties"]["card"]["anyOf"][0]["properties"]
        assert keys["actions"]["items"]["enum"] == list(WEIGHTS)


def test_a_loop_is_driven_through_typed_tools(repo):
    good_card = json.loads(card("red.txt"))

    async def drive(client):
        async def call(tool, **arguments):
            result = await client.call_tool(tool, {"worktree": str(repo.path), **arguments})
            text = result.content[0].text
            if result.is_error:
                return text
            return json.loads(text)

        assert "no loop here" in await call("next")
        assert "bugfix" in (await call("check"))["templates"]
        await call("init", title="T", requirement="R", graph="bugfix", test="test ! -e red.txt")
        assert (await call("next"))["validate"]
        assert "did you mean `logic`" in await call("score", card={**good_card, "actions": ["logik"]})
        assert "not permitted" in await call("score", card={**good_card, "files": []})
        step = (await call("score", card=good_card))["step"]
        repo.write({"red.txt": "x\n"})
        assert "no outcome" in await call("record", step=step, outcome="nope")
        assert (await call("record", step=step, outcome="pass"))["node"] == "identify"
        assert (await call("status"))["iteration"] == 1

    with_client(drive)
    assert repo.trailers()["Loop-Reproduced"] == "test"


def test_a_long_call_sends_progress(repo, tmp_path):
    """The tests end only once progress has been heard."""
    heard = tmp_path / "heard"
    repo.commit({".geneseed/loop.yaml": "checkTimeout: 30\n"})
    test = f"until [ -e {heard} ]; do sleep 0.1; done"
    arguments = {"worktree": str(repo.path), "title": "T", "requirement": "R", "graph": "feature", "test": test}

    async def hear(progress, total, message):
        heard.write_text(message)

    result = with_client(lambda client: client.call_tool("init", arguments, progress_callback=hear))
    assert not result.is_error
    assert "`init` has run" in heard.read_text()


def test_setup_gives_a_call_time_and_keeps_a_limit_of_the_users(home):
    Repo(home).write(
        {".gemini/settings.json": {"mcpServers": {"loop": {"command": "loop", "args": ["mcp"], "timeout": 7}}}}
    )
    cli("setup", "--host", "claude", "--host", "codex", "--host", "gemini", "--host", "pi")

    def limit(path):
        return json.loads((home / path).read_text())["mcpServers"]["loop"]["timeout"]

    assert limit(".claude.json") == 21_600_000
    assert limit(".pi/agent/mcp.json") == 21_600
    assert limit(".gemini/settings.json") == 7
    assert "tool_timeout_sec = 21600\n" in (home / ".codex/config.toml").read_text()
