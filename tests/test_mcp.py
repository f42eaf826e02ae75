"""The MCP server, through the official client."""

import asyncio
import json
import os

from mcp import Client, StdioServerParameters

from tests.support import card


def test_a_loop_is_driven_through_typed_tools_and_none_gives_a_verdict(repo):
    async def drive():
        async with Client(StdioServerParameters(command="loop", args=["mcp"], env=dict(os.environ))) as client:

            async def call(tool, **arguments):
                result = await client.call_tool(tool, {"worktree": str(repo.path), **arguments})
                return result.content[0].text if result.is_error else json.loads(result.content[0].text)

            assert {tool.name for tool in (await client.list_tools()).tools} == {
                "check",
                "init",
                "next",
                "record",
                "score",
                "status",
            }
            assert "no loop here" in await call("next") and "bugfix" in (await call("check"))["templates"]
            await call("init", title="T", requirement="R", graph="bugfix", test="test ! -e red.txt")
            assert (await call("next"))["validate"]
            step = await call("score", card=json.loads(card("red.txt")))
            repo.write({"red.txt": "x\n"})
            assert "no outcome" in await call("record", step=step["step"], outcome="nope")
            assert (await call("record", step=step["step"], outcome="pass"))["node"] == "identify"
            assert (await call("status"))["iteration"] == 1

    asyncio.run(drive())
    assert repo.trailers()["Loop-Verified"] == "test"
