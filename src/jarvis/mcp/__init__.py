"""The MCP server: Jarvis's actions as tools."""
