"""Where Claude Code keeps its transcripts."""

import re
from pathlib import Path

from jarvis.harness.accounts import distinct
from jarvis.harness.claude import config_dirs


def folders() -> list[Path]:
    return distinct([folder / "projects" for folder in config_dirs()])


def folder_name(cwd: str) -> str:
    """Return the name of the folder that holds the sessions which began in `cwd`."""
    return re.sub("[^A-Za-z0-9]", "-", cwd)
