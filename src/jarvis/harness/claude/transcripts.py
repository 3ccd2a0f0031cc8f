"""Where Claude Code keeps its transcripts."""

from pathlib import Path

from jarvis.harness.accounts import distinct
from jarvis.harness.claude import config_dirs


def folders() -> list[Path]:
    return distinct([folder / "projects" for folder in config_dirs()])


def folder_name(cwd: str) -> str:
    """Of the folder that holds the sessions which began in `cwd`."""
    return "".join(c if c.isascii() and c.isalnum() else "-" for c in cwd)
