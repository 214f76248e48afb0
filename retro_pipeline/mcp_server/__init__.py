"""The MCP server: what was learned, for the agent to ask about."""
