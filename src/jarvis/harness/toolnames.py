"""The names by which a run declares its tools, whatever its harness calls them."""

from collections.abc import Iterable

EDITING_TOOLS = ("Edit", "Write", "MultiEdit", "NotebookEdit")
READING_TOOLS = ("Read", "Glob", "Grep")
TOOLS = (*EDITING_TOOLS, *READING_TOOLS, "Bash", "WebFetch", "WebSearch", "Task", "Agent", "TodoWrite")


def server_of(name: str, servers: Iterable[str]) -> str | None:
    """Return the server that `mcp__SERVER` or `mcp__SERVER__TOOL` means. One's name can be the start of another's."""
    return max((each for each in servers if f"{name}__".startswith(f"mcp__{each}__")), key=len, default=None)
