"""The MCP server, through the official client."""

import asyncio
import json
import os

from mcp import Client, StdioServerParameters

from geneseed_loop.engine.risk import WEIGHTS
from tests.support import card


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
    assert repo.trailers()["Loop-Verified"] == "test"
