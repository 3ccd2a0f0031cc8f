"""Where Claude Code keeps its transcripts."""

from pathlib import Path

from jarvis.harness.claude import config_dir


def folders() -> list[Path]:
    return [config_dir() / "projects"]


def folder_name(cwd: str) -> str:
    """Of the folder that holds the sessions which began in `cwd`."""
    return "".join(c if c.isascii() and c.isalnum() else "-" for c in cwd)
