"""TODOs: Markdown task lists in `.jarvis/todos`."""
