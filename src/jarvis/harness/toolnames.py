"""The names by which a run declares its tools, whatever its harness calls them."""

EDITING_TOOLS = ("Edit", "Write", "MultiEdit", "NotebookEdit")
READING_TOOLS = ("Read", "Glob", "Grep")
TOOLS = (*EDITING_TOOLS, *READING_TOOLS, "Bash", "WebFetch", "WebSearch", "Task", "Agent", "TodoWrite")
