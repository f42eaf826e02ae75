"""`loop mcp`: the MCP server, on stdio."""

from importlib.util import find_spec

from geneseed_loop.cli.base import command, missing_extra


@command("mcp")
def mcp_command() -> None:
    if find_spec("mcp") is None:
        raise missing_extra("mcp")
    from geneseed_loop.mcp import server

    server.run()
