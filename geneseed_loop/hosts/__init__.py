"""Working inside agents: the git gate, each host's hook format, set-up and the MCP server."""
